//! `pxlab run`: saves a Flow, runs it and prints its results.

use pxflow_core::run::Run;

use super::Done;
use super::context::InProject;
use super::inputs::InputArguments;
use super::outcome::OutputArguments;
use super::progress::Reports;
use super::source::Source;
use crate::client::{self, Payload};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    inputs: InputArguments,
    /// Compute only this result, and only the Nodes that it needs
    #[arg(short = 'r', long = "result", value_name = "NAME")]
    results: Vec<String>,
    #[command(flatten)]
    project: InProject,
    #[command(flatten)]
    output: OutputArguments,
}

pub fn run(arguments: &Arguments) -> Done {
    arguments.output.or_refusal(execute(arguments))
}

/// The inputs are checked first, so that a mistake in them saves no Flow.
fn execute(arguments: &Arguments) -> Done {
    let (draft, client) = (arguments.source.open().draft?, arguments.project.client()?);
    let interface = &draft.flow.wiring().interface;
    let inputs = arguments.inputs.read(&interface.inputs, &|path| client.upload(Payload::File(path)))?;
    let requested = interface.results.requested(&arguments.results)?;
    let target = client.target(&draft.flow.flow_key, client.save(&draft)?.new_revision_ref);
    let reports = Reports::default();
    let mut run: Run =
        client::parse(&client.submit(target, &inputs, requested, None, reports.interval())?)?;
    while !run.state.is_terminal() {
        reports.show(&run);
        run = client::parse(&client.run(&run.run_ref, reports.interval())?)?;
    }
    drop(reports);
    arguments.output.show(&run, &draft.flow, None, &|artifact, path| client.download(artifact, path))
}
