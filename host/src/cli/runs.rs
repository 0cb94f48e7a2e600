//! `pxlab runs`: lists, shows, follows, cancels, approves and reconciles a Project's Runs.

use std::collections::HashMap;
use std::time::Duration;

use pxflow_core::run::{EffectOutcome, Evidence, Reconcile, Run, RunState, RunSummary};
use pxflow_core::{Faults, NodePath, RunRef};

use super::context::InProject;
use super::interrupt::Interrupt;
use super::outcome::{Detail, OutputArguments, standing};
use super::progress::Reports;
use super::{Done, results, terminal};
use crate::client::{self, Client, Method, Payload, View, escaped};

const LIVE: View = View { live: true, snapshot: true };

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
    /// Show a Run as it is now: its results, faults, logs and what each Node did
    Show(Shown),
    /// Wait for a Run to end, showing its progress and logs, and then show it
    Follow(Shown),
    /// Stop a Run
    Cancel(Named),
    /// Let a Run that has effects start
    Approve(Named),
    /// Record whether an indeterminate effect happened, with the evidence
    Reconcile(Finding),
}

#[derive(clap::Args)]
struct Finding {
    #[command(flatten)]
    named: Named,
    /// Which Node's effect, where the Run has several
    #[arg(long, value_name = "KEY")]
    node: Option<NodePath>,
    #[arg(long, value_parser = ["applied", "not-applied"])]
    outcome: String,
    /// The system in which you looked it up
    #[arg(long, value_name = "TEXT")]
    source: String,
    /// What that system calls the thing that you looked for
    #[arg(long, value_name = "TEXT")]
    external_id: String,
    /// When you looked, as 2027-01-04T09:30:00Z
    #[arg(long, value_name = "TIME")]
    lookup_time: String,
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
        Command::Approve(Named { run, project }) => {
            project.client()?.approve(&run)?;
            terminal::say(&format!("Approved {run}"));
            Ok(true)
        }
        Command::Reconcile(Finding { named, node, outcome, source, external_id, lookup_time }) => {
            let outcome =
                if outcome == "applied" { EffectOutcome::Applied } else { EffectOutcome::NotApplied };
            let evidence = Evidence { source, lookup_time, external_identifier: external_id };
            named
                .project
                .client()?
                .reconcile(&named.run, &Reconcile { node_key: node, outcome, evidence })?;
            terminal::say(&format!("Recorded the effect of {} as {outcome}", named.run));
            Ok(true)
        }
    }
}

/// Shows each line that the Run prints, and returns it once it has ended, with the rest of its logs.
pub fn follow(client: &Client, mut run: Run, interrupt: &Interrupt) -> Result<Run, Faults> {
    let (reports, mut shown, mut was_waiting) = (Reports::default(), HashMap::new(), false);
    while !run.state.is_terminal() {
        reports.show(&run);
        if run.awaits_approval && !std::mem::replace(&mut was_waiting, true) {
            reports.aside(|| terminal::note(&standing(&run)));
        }
        for task in &run.tasks {
            let done: &mut usize = shown.entry((task.node_key.clone(), task.attempt)).or_default();
            let lines = task.log.get(*done..).and_then(|new| new.rsplit_once('\n')).map(|(lines, _)| lines);
            if let Some(lines) = lines {
                reports.aside(|| {
                    terminal::show_log(task.node_key.as_str(), &task.log[*done..=*done + lines.len()])
                });
                *done += lines.len() + 1;
            }
        }
        run = client::parse(&match interrupt.has_come() {
            true => client.cancel(&run.run_ref)?,
            false => client.run(&run.run_ref, Reports::INTERVAL, LIVE)?,
        })?;
    }
    for task in &mut run.tasks {
        let done = shown.get(&(task.node_key.clone(), task.attempt)).copied().unwrap_or(0);
        task.log.drain(..task.log.floor_char_boundary(done));
    }
    Ok(run)
}

impl List {
    fn print(&self) -> Done {
        let before = self.before.as_ref().map(|run| format!("&before={}", escaped(run))).unwrap_or_default();
        let route = format!("/runs?limit={}{before}", self.limit);
        let runs: Vec<_> = self.project.client()?.ask(Method::GET, &route, Payload::Nothing)?;
        let row = |run: &RunSummary| {
            let took = run.ended_at_micros.map(|ended| (ended - run.created_at_micros) as f64 / 1e6);
            vec![
                run.run_ref.to_string(),
                run.flow_key.to_string(),
                if run.awaits_approval { "awaits approval".into() } else { run.state.to_string() },
                results::moment(run.created_at_micros),
                took.map(|seconds| format!("{seconds:.3} s")).unwrap_or_default(),
            ]
        };
        results::list(&runs, self.json, row, "The Project has no such Runs.")
    }
}

impl Shown {
    fn print(&self, wait: bool) -> Done {
        let client = self.named.project.client()?;
        let run = client::parse(&client.run(&self.named.run, Duration::ZERO, LIVE)?)?;
        let run = if wait { follow(&client, run, &Interrupt::default())? } else { run };
        let flow = client.flow(&run.flow_key, run.flow_revision_ref)?;
        self.output.show(&run, &flow, Detail::Tasks, &|artifact, path| client.download(artifact, path))
    }
}
