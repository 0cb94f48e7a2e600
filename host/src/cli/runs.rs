//! `pxlab runs`: lists, shows, follows and cancels a Project's Runs.

use std::time::Duration;

use pxflow_core::flow::Flow;
use pxflow_core::run::{Run, RunState, RunSummary};
use pxflow_core::{Faults, RunRef};

use super::context::InProject;
use super::outcome::OutputArguments;
use super::progress::Reports;
use super::{Done, results, terminal};
use crate::client::{self, Client, Method, Payload, escaped};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    list: List,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the Runs, newest first
    List(List),
    /// Show a Run as it is now: its results, faults and what it printed
    Show(Shown),
    /// Wait for a Run to end, showing its progress, and then show it
    Follow(Shown),
    /// Stop a Run
    Cancel(Named),
}

#[derive(clap::Args)]
struct List {
    /// How many, up to 1,000
    #[arg(long, default_value_t = 20)]
    limit: u32,
    /// Only those older than this Run
    #[arg(long, value_name = "RUN")]
    before: Option<String>,
    #[command(flatten)]
    project: InProject,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Named {
    #[arg(value_name = "RUN", value_parser = |text: &str| match text {
        "" => Err("a Run's reference is never empty"),
        text => Ok(RunRef::from(text.to_owned())),
    })]
    run: RunRef,
    #[command(flatten)]
    project: InProject,
}

#[derive(clap::Args)]
struct Shown {
    #[command(flatten)]
    named: Named,
    #[command(flatten)]
    output: OutputArguments,
}

pub fn main(arguments: Arguments) -> Done {
    match arguments.command.unwrap_or(Command::List(arguments.list)) {
        Command::List(list) => list.print(),
        Command::Show(shown) => shown.output.or_refusal(shown.print(false).map(|_| true)),
        Command::Follow(shown) => shown.output.or_refusal(shown.print(true)),
        Command::Cancel(Named { run, project }) => {
            let run: Run = client::parse(&project.client()?.cancel(&run)?)?;
            terminal::show_faults(&run.diagnostics);
            terminal::say(&format!("{} {}", run.run_ref, run.state));
            Ok(run.state == RunState::Cancelled)
        }
    }
}

/// Returns the Run once it has ended, which it is told to as soon as `is_unwanted`.
pub fn follow(client: &Client, mut run: Run, is_unwanted: impl Fn() -> bool) -> Result<Run, Faults> {
    let reports = Reports::default();
    while !run.state.is_terminal() {
        reports.show(&run);
        run = client::parse(&match is_unwanted() {
            true => client.cancel(&run.run_ref)?,
            false => client.run(&run.run_ref, Reports::INTERVAL)?,
        })?;
    }
    Ok(run)
}

impl List {
    fn print(&self) -> Done {
        let before = self.before.as_ref().map(|run| format!("&before={}", escaped(run))).unwrap_or_default();
        let route = format!("/runs?limit={}{before}", self.limit);
        let runs: Vec<_> = self.project.client()?.ask(Method::GET, &route, Payload::Nothing)?;
        let row = |run: &RunSummary| {
            let began = jiff::Timestamp::from_microsecond(run.created_at_micros).unwrap_or_default();
            let took = run.ended_at_micros.map(|ended| (ended - run.created_at_micros) as f64 / 1e6);
            vec![
                run.run_ref.to_string(),
                run.flow_key.to_string(),
                run.state.to_string(),
                format!("{began:.0}"),
                took.map(|seconds| format!("{seconds:.3} s")).unwrap_or_default(),
            ]
        };
        results::list(&runs, self.json, row, "The Project has no such Runs.")
    }
}

impl Shown {
    fn print(&self, wait: bool) -> Done {
        let client = self.named.project.client()?;
        let run = client::parse(&client.run(&self.named.run, Duration::ZERO)?)?;
        let run = if wait { follow(&client, run, || false)? } else { run };
        let document = client.flow_revision(&run.flow_key, run.flow_revision_ref)?;
        let flow = Flow::decode(&document).map_err(|undecodable| undecodable.faults)?;
        self.output.show(&run, &flow, None, &|artifact, path| client.download(artifact, path))
    }
}
