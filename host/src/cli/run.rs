//! `pxlab run`: saves a Flow, runs it and prints its results. Ctrl-C cancels the Run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::SIGINT;

use super::context::InProject;
use super::inputs::InputArguments;
use super::outcome::OutputArguments;
use super::progress::Reports;
use super::source::Source;
use super::{Done, runs};
use crate::client::{self, Payload};
use crate::protocol::broken;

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
    let interrupted = catch_interrupt().map_err(|error| broken("listen for Ctrl-C", error))?;
    let is_interrupted = || interrupted.load(Ordering::Relaxed);
    let run = client::parse(&client.submit(target, &inputs, requested, None, Reports::INTERVAL)?)?;
    let run = runs::follow(&client, run, is_interrupted)?;
    let done =
        arguments.output.show(&run, &draft.flow, None, &|artifact, path| client.download(artifact, path));
    if is_interrupted() {
        // So that a shell's loop stops too.
        signal_hook::low_level::emulate_default_handler(SIGINT).ok();
    }
    done
}

/// The first Ctrl-C only sets the flag. A second ends this process at once.
fn catch_interrupt() -> std::io::Result<Arc<AtomicBool>> {
    let interrupted = Arc::<AtomicBool>::default();
    signal_hook::flag::register_conditional_default(SIGINT, interrupted.clone())?;
    signal_hook::flag::register(SIGINT, interrupted.clone()).map(|_| interrupted)
}
