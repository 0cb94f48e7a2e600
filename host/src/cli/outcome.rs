//! Prints how a Run ended, and saves its artifacts.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use pxflow_core::flow::Flow;
use pxflow_core::limits::{Allowance, Limit};
use pxflow_core::run::{ArtifactProvenance, Attempt, Reuse, Run, RunState, Task, WireValue};
use pxflow_core::{Digest, Faults, PortKey, RunRef, json};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Done, results, terminal};
use crate::protocol::broken;
use crate::{client, files};

#[derive(clap::Args)]
pub struct OutputArguments {
    /// Print JSON, with exact values
    #[arg(long)]
    pub json: bool,
    /// Save the artifacts among the results in this folder
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

/// How much of a Run to show.
#[derive(Clone, Copy)]
pub enum Detail {
    Results,
    /// Also what each Node did.
    Tasks,
    /// It is a trial of one Node: also what that used of these limits.
    Trial(Allowance),
}

/// A command that was refused has no Run, and so no `runRef` or `state`.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Printed<'a> {
    run_ref: Option<&'a RunRef>,
    state: Option<RunState>,
    results: BTreeMap<PortKey, &'a RawValue>,
    diagnostics: Faults,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<&'a Task>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tasks: Option<&'a [Task]>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    effects: &'a [Attempt],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    awaits_approval: bool,
}

#[derive(Default, Deserialize)]
pub struct Snapshot<'a> {
    #[serde(borrow)]
    pub results: BTreeMap<PortKey, &'a RawValue>,
    provenance: Files,
}

#[derive(Default, Deserialize)]
struct Files {
    #[serde(default)]
    artifacts: Vec<ArtifactProvenance>,
}

impl<'a> Snapshot<'a> {
    /// Empty for a Run that did not succeed.
    pub fn of(run: &'a Run) -> Result<Self, Faults> {
        let snapshot = run.snapshot.as_ref().map(|snapshot| serde_json::from_str(snapshot.get())).transpose();
        Ok(snapshot.map_err(|error| broken("read the results", error))?.unwrap_or_default())
    }
}

/// Copies an artifact to a path.
type Download<'a> = &'a dyn Fn(Digest, &Path) -> Result<(), Faults>;

impl OutputArguments {
    /// With `--json`, a refusal is JSON too.
    pub fn or_refusal(&self, done: Done) -> Done {
        if let (Err(faults), true) = (&done, self.json) {
            terminal::print_json(&Printed { diagnostics: faults.clone(), ..Printed::default() })?;
        }
        done
    }

    pub fn show(&self, run: &Run, flow: &Flow, detail: Detail, download: Download<'_>) -> Done {
        run.tasks.iter().for_each(|task| terminal::show_log(task.node_key.as_str(), &task.log));
        let snapshot = Snapshot::of(run)?;
        if let Some(folder) = &self.out {
            save_artifacts(&snapshot, flow, folder, download)?;
        }
        let (results, usage) =
            (snapshot.results, run.tasks.first().filter(|_| matches!(detail, Detail::Trial(_))));
        let tasks = matches!(detail, Detail::Tasks).then_some(&run.tasks[..]);
        if self.json {
            let diagnostics = run.diagnostics.clone();
            terminal::print_json(&Printed {
                run_ref: Some(&run.run_ref),
                state: Some(run.state),
                results,
                diagnostics,
                usage,
                tasks,
                effects: &run.effects,
                awaits_approval: run.awaits_approval,
            })?;
        } else if !results.is_empty() {
            terminal::print(&results::describe(flow, &results)?)?;
        }
        terminal::show_faults(&run.diagnostics);
        match (usage, detail) {
            _ if self.json => {}
            (Some(task), Detail::Trial(allowance)) => terminal::note(&used(task, allowance)),
            (_, Detail::Tasks) => terminal::note(&[account(run), standing(run)].concat()),
            _ => terminal::note(&standing(run)),
        }
        Ok(run.state == RunState::Succeeded)
    }
}

pub fn standing(run: &Run) -> String {
    let count = |reuse| run.tasks.iter().filter(|task| task.reuse == Some(reuse)).count();
    let more = match count(Reuse::Reused) {
        _ if run.awaits_approval => {
            format!(", until its effects are approved: pxlab runs approve {}", run.run_ref)
        }
        0 => String::new(),
        reused => format!(" ({reused} of {} Nodes reused)", run.tasks.len() - count(Reuse::Constant)),
    };
    format!("{} {}{more}", run.run_ref, run.state)
}

/// A line for each Task, and for each Attempt that has more to tell.
fn account(run: &Run) -> String {
    let tasks = run.tasks.iter().filter(|task| task.reuse != Some(Reuse::Constant)).map(|task| {
        let how = match (&task.reused_from, task.reuse) {
            (Some(earlier), _) => format!("reused from {earlier}"),
            (None, Some(reuse)) => {
                format!("ran for {:.2} ms: {}", task.micros as f64 / 1000.0, reuse.meaning())
            }
            (None, None) => String::new(),
        };
        vec![task.node_key.to_string(), task.state.to_string(), how]
    });
    let attempts = run.interruptions.iter().chain(&run.effects).map(|attempt| {
        let found = attempt.reconciliation.as_ref().map(|it| {
            format!(
                "{} according to {} ({})",
                it.outcome, it.evidence.source, it.evidence.external_identifier
            )
        });
        let name =
            attempt.effect_ref.as_ref().map_or(format!("Attempt {}", attempt.ordinal), ToString::to_string);
        let told = found.or(attempt.reason.clone()).map(|text| format!(": {text}")).unwrap_or_default();
        vec![
            attempt.node_key.iter().map(ToString::to_string).collect(),
            attempt.state.to_string(),
            name + &told,
        ]
    });
    results::columns(&tasks.chain(attempts).collect::<Vec<_>>(), |_| false)
        .lines()
        .flat_map(|line| [line, "\n"])
        .collect()
}

/// What a call used, against its limits.
pub fn used(task: &Task, allowance: Allowance) -> String {
    let (megabytes, milliseconds) =
        (task.memory_bytes as f64 / f64::from(1 << 20), task.micros as f64 / 1000.0);
    let [fuel, memory, seconds] =
        [Limit::Fuel, Limit::MemoryMb, Limit::Seconds].map(|limit| allowance.of(limit));
    format!(
        "fuel {} of {fuel:e}, memory {megabytes:.1} of {memory} MiB, time {milliseconds:.2} ms of {seconds} s",
        task.fuel
    )
}

/// Each file is named for its result, and never by the Node that made it.
fn save_artifacts(
    snapshot: &Snapshot<'_>,
    flow: &Flow,
    folder: &Path,
    download: Download<'_>,
) -> Result<(), Faults> {
    let made = snapshot.provenance.artifacts.iter();
    let extensions: HashMap<_, _> =
        made.filter_map(|artifact| Some((artifact.artifact_ref, artifact.extension.as_ref()?))).collect();
    for port in flow.wiring().interface.results.iter().filter(|port| port.holds_artifacts()) {
        let Some(result) = snapshot.results.get(port.key()) else { continue };
        let result: WireValue = client::parse(result.get().as_bytes())?;
        let mut value = json::Json::of(&result.value);
        let digests: Vec<Digest> = port
            .artifact_places(&mut value)
            .iter()
            .filter_map(|place| place.as_str()?.parse().ok())
            .collect();
        for (number, digest) in (1..).zip(&digests) {
            let stem = if digests.len() > 1 { format!("{}-{number}", port.key()) } else { port.key().into() };
            let path =
                folder.join(stem).with_extension(extensions.get(digest).map_or("", |extension| extension));
            std::fs::create_dir_all(folder).map_err(|error| files::unwritable(folder, error))?;
            download(*digest, &path)?;
            terminal::note(&format!("saved {}", path.display()));
        }
    }
    Ok(())
}
