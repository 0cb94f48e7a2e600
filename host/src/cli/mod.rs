//! The command line. Data goes to stdout and everything else to stderr. The exit code is 0 for success,
//! 1 when the work failed or was refused, and 2 for wrong usage.

mod accounts;
mod app;
mod batch;
mod batches;
mod care;
mod changes;
mod component;
mod context;
mod dependency;
mod grant;
mod inputs;
mod inspect;
mod interrupt;
mod outcome;
mod package;
mod prepare;
mod progress;
mod project;
mod report;
mod results;
mod run;
mod runs;
mod source;
mod studio;
mod supervisor;
mod terminal;
mod trust;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use pxflow_core::Faults;
use pxflow_runtime::compiler;

use crate::server::settings::Settings;

/// Runs typed calculations, each in a fresh WebAssembly sandbox, and keeps every Run.
#[derive(Parser)]
#[command(name = "pxlab", version, after_help = ENVIRONMENT)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const ENVIRONMENT: &str = "Environment:
  PXLAB_URL            A server to use in place of this machine, with PXLAB_TOKEN
  PXLAB_HOME           Where Projects and Runs are kept
  PXLAB_CACHE          Where compiled code is kept; safe to delete
  PXLAB_MEMORY_MB      The most that running sandboxes may use together
  PXLAB_NODE_CACHE_MB  The most that reusable results may take on disk
  PXLAB_PYTHON         The Python whose pip finds libraries";

#[derive(Subcommand)]
enum Command {
    /// Save a Flow, run it and print its results
    Run(run::Arguments),
    /// List, show, follow, cancel, approve and reconcile Runs
    Runs(runs::Arguments),
    /// Run a Flow for each case in a CSV or xlsx file
    Batch(batch::Arguments),
    /// List, show, follow, cancel, retry and approve Batches
    Batches(batches::Arguments),
    /// List, show, run, sign and export Reports
    Report(report::Arguments),
    /// Review and approve the changes of AI assistants that wait for a person
    Changes(changes::Arguments),
    /// Serve the MCP tools to an AI assistant, on standard input and output
    Mcp,
    /// Publish a Flow as an app, and list and remove apps
    App(app::Arguments),
    /// Open PXFLOW Studio and the Report Workbench in a browser
    Studio(studio::Arguments),
    /// Show a Flow's digests, ports and faults, without running it
    Inspect(inspect::Arguments),
    /// Add, remove and list the Python libraries that Functions may import
    #[command(subcommand)]
    Dependency(dependency::Command),
    /// Make, check, publish, install and activate packages
    #[command(subcommand)]
    Package(package::Command),
    /// Try a built .wasm file directly
    #[command(subcommand)]
    Component(component::Command),
    /// Allow a Function or a package a capability, or list the grants
    Grant(grant::GrantArguments),
    /// Show or set the most that a Project's Nodes may ask for, and whether effects need approval
    Policy(grant::PolicyArguments),
    /// Make a publisher's signing key
    #[command(subcommand)]
    Key(trust::KeyCommand),
    /// Choose whose signatures this installation accepts
    #[command(subcommand)]
    Trust(trust::Command),
    /// Move a Project's work in or out
    #[command(subcommand)]
    Project(project::Command),
    /// Verify every digest in the home, or in a backup
    Check {
        backup: Option<PathBuf>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Copy the home, with its secrets and keys, to a new folder
    Backup {
        folder: PathBuf,
        #[command(flatten)]
        settings: Settings,
    },
    /// Make a new home from a backup, or fill an empty database from one
    Restore {
        folder: PathBuf,
        #[command(flatten)]
        settings: Settings,
    },
    /// Show whether the supervisor is running, and where
    Status(supervisor::StatusArguments),
    /// Stop the supervisor; unfinished Runs go on when it next starts
    Stop,
    /// Be a server, or the supervisor in the foreground
    Serve(supervisor::ServeArguments),
    /// Compute the Runs of a shared database
    Worker(supervisor::ServeArguments),
    #[command(flatten)]
    People(accounts::Command),
    /// Compile the Python interpreter now, instead of on first use
    Prepare(prepare::Arguments),
    /// Print the script with which a shell completes these commands
    Completions { shell: clap_complete::Shell },
}

/// Whether a command did its work. One that did not has said why, or returns the faults.
type Done = Result<bool, Faults>;

pub fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == compiler::COMMAND) {
        return compiler::serve();
    }
    let arguments = Arguments::parse();
    if !matches!(arguments.command, Command::Serve(_) | Command::Worker(_)) {
        terminal::log_from(tracing::Level::WARN);
    }
    let done = match arguments.command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Runs(arguments) => runs::main(arguments),
        Command::Batch(arguments) => batch::run(&arguments),
        Command::Batches(arguments) => batches::main(arguments),
        Command::Report(arguments) => report::main(arguments),
        Command::App(arguments) => app::main(arguments),
        Command::Studio(arguments) => studio::main(&arguments),
        Command::Check { backup, settings } => care::check(backup, &settings),
        Command::Backup { folder, settings } => care::backup(&folder, &settings),
        Command::Restore { folder, settings } => care::restore(&folder, &settings),
        Command::Changes(arguments) => changes::main(&arguments),
        Command::Mcp => context::installation()
            .and_then(|client| context::block_on(crate::mcp::over_stdio(client)))
            .map(|()| true),
        Command::Inspect(arguments) => inspect::inspect(&arguments),
        Command::Package(command) => package::main(command),
        Command::Component(command) => component::main(command),
        Command::Grant(arguments) => grant::grant(arguments),
        Command::Policy(arguments) => grant::policy(&arguments),
        Command::Key(command) => trust::key(command),
        Command::Trust(command) => trust::main(command),
        Command::Project(command) => project::main(command),
        Command::Status(arguments) => supervisor::status(&arguments),
        Command::Stop => supervisor::stop(),
        Command::Serve(arguments) => supervisor::serve(&arguments, false),
        Command::Worker(arguments) => supervisor::serve(&arguments, true),
        Command::People(command) => accounts::main(command),
        Command::Prepare(arguments) => prepare::prepare(&arguments),
        Command::Dependency(command) => dependency::main(command),
        Command::Completions { shell } => completions(shell),
    };
    match done.inspect_err(terminal::show_faults) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) | Err(_) => ExitCode::FAILURE,
    }
}

fn completions(shell: clap_complete::Shell) -> Done {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "pxlab", &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end())?;
    Ok(true)
}
