//! The command line. Data goes to stdout and everything else to stderr. The exit code is 0 for success,
//! 1 when the work failed or was refused, and 2 for wrong usage.

mod inspect;
mod progress;
mod results;
mod run;
mod source;
mod supervisor;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use pxflow_core::Faults;

/// Runs typed Python calculations, each in a fresh WebAssembly sandbox, and keeps every Run.
#[derive(Parser)]
#[command(name = "pxlab", version, after_help = ENVIRONMENT)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const ENVIRONMENT: &str = "Environment:
  PXLAB_HOME   Where Projects and Runs are kept
  PXLAB_CACHE  Where the compiled interpreter is kept; safe to delete";

#[derive(Subcommand)]
enum Command {
    /// Save a Flow, run it and print its results
    Run(run::Arguments),
    /// Show a Flow's digests, ports and faults, without running it
    Inspect(inspect::Arguments),
    /// Show whether the supervisor is running, and where
    Status(supervisor::StatusArguments),
    /// Stop the supervisor; unfinished Runs go on when it next starts
    Stop,
    /// Be the supervisor, in the foreground; other commands start one when they need it
    Serve(supervisor::ServeArguments),
    /// Compile the Python interpreter now, instead of on first use
    Prepare,
}

/// Whether a command did its work. One that did not has said why, or returns the faults.
type Done = Result<bool, Faults>;

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(tracing::Level::WARN).init();
    let done = match arguments.command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Inspect(arguments) => inspect::inspect(&arguments),
        Command::Status(arguments) => supervisor::status(&arguments),
        Command::Stop => supervisor::stop(),
        Command::Serve(arguments) => supervisor::serve(&arguments),
        Command::Prepare => supervisor::prepare(),
    };
    match done.inspect_err(terminal::show_faults) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) | Err(_) => ExitCode::FAILURE,
    }
}

/// For the commands that use a sandbox in this process.
fn block_on<T>(work: impl Future<Output = T>) -> Result<T, Faults> {
    let executor =
        pxflow_runtime::executor().map_err(|error| crate::protocol::broken("start threads", error))?;
    Ok(executor.block_on(work))
}
