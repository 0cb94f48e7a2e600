//! `pxlab run`: saves a Flow, runs it and prints its results. Ctrl-C cancels the Run.

use pxflow_core::run::RunCommand;

use super::context::InProject;
use super::inputs::InputArguments;
use super::interrupt::Interrupt;
use super::outcome::{Detail, OutputArguments};
use super::progress::Reports;
use super::source::Source;
use super::{Done, runs};
use crate::client::{self, Payload, unique_name};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    output: OutputArguments,
}

/// What a Run and a Batch are both asked with.
#[derive(clap::Args)]
pub struct Request {
    #[command(flatten)]
    pub inputs: InputArguments,
    /// Compute only this result, and only the Nodes that it needs
    #[arg(short = 'r', long = "result", value_name = "NAME")]
    pub results: Vec<String>,
    /// Compute every Node, and reuse no earlier result
    #[arg(long)]
    pub refresh: bool,
    #[command(flatten)]
    pub project: InProject,
}

pub fn run(arguments: &Arguments) -> Done {
    arguments.output.or_refusal(execute(arguments))
}

/// The inputs are checked first, so that a mistake in them saves no Flow.
fn execute(Arguments { source, request, output }: &Arguments) -> Done {
    let client = request.project.client()?;
    let draft = client.while_connecting(|| source.open(&client)).draft?;
    let interface = &draft.flow.wiring().interface;
    let inputs = request.inputs.read(&interface.inputs, &|path| client.upload(Payload::File(path)))?;
    let requested = interface.results.requested(&request.results)?;
    let target = client.target(&draft.flow.flow_key, client.save(&draft)?.new_revision_ref);
    let mut command = RunCommand::new(unique_name().into(), target, requested);
    command.refresh = request.refresh;
    let interrupt = Interrupt::catch()?;
    let run = client::parse(&client.submit(&command, &inputs, Reports::INTERVAL)?)?;
    let run = runs::follow(&client, run, &interrupt)?;
    let done =
        output.show(&run, &draft.flow, Detail::Results, &|artifact, path| client.download(artifact, path));
    interrupt.pass_on();
    done
}
