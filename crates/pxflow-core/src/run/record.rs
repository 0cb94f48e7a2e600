//! What is kept of a Run: its record, its Tasks and its ResultSnapshot.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Approval, Attempt, AttemptState, History, Membership, Reason, Reuse, RunState, WireValue};
use crate::environment::Environment;
use crate::flow::NodeTarget;
use crate::report::{Projection, ProjectionState, ReportOrigin};
use crate::{Digest, Faults, FlowKey, NodePath, PortKey, RunRef, SnapshotRef};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub run_ref: RunRef,
    pub flow_key: FlowKey,
    pub flow_revision_ref: Digest,
    pub input_digest: Digest,
    pub requested_results: Vec<PortKey>,
    pub reason: Reason,
    /// Whether it was asked to reuse nothing from the Node cache.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refresh: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<Membership>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<ReportOrigin>,
    /// Null, unless it is a Report's.
    #[serde(default)]
    #[schemars(with = "crate::json::Nullable<Projection>")]
    pub projection: Option<Projection>,
    pub state: RunState,
    pub history: History,
    /// It has effects, and stays queued until someone approves it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_approval: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_snapshot_ref: Option<SnapshotRef>,
    pub diagnostics: Faults,
    /// Once the Run has ended, each Node that started, in the order that they ended.
    pub tasks: Vec<Task>,
    /// Once it has ended, each Attempt of a Node with effects, in no particular order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<Attempt>,
    /// Once it has ended, each Attempt that a fault of the host cut short.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub interruptions: Vec<Attempt>,
    /// While it runs: the latest report of each running Node that has made one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub progress: Vec<NodeProgress>,
    /// The ResultSnapshot, byte for byte as it was recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<ResultSnapshot>")]
    pub snapshot: Option<Box<RawValue>>,
}

impl Run {
    pub fn created(
        run_ref: RunRef,
        flow_key: FlowKey,
        flow_revision_ref: Digest,
        input_digest: Digest,
        requested_results: Vec<PortKey>,
        history: History,
    ) -> Self {
        Self {
            run_ref,
            flow_key,
            flow_revision_ref,
            input_digest,
            requested_results,
            reason: Reason::User,
            refresh: false,
            batch: None,
            report: None,
            projection: None,
            state: history.state(),
            history,
            awaits_approval: false,
            approval: None,
            result_snapshot_ref: None,
            diagnostics: Faults::default(),
            tasks: Vec::new(),
            effects: Vec::new(),
            interruptions: Vec::new(),
            progress: Vec::new(),
            snapshot: None,
        }
    }

    /// The same Run, as a Report's connection starts it.
    pub fn of_report(self, report: Option<ReportOrigin>) -> Self {
        Self { projection: report.as_ref().map(|_| Projection::pending()), report, ..self }
    }

    pub fn set_projection(&mut self, projection: Projection) {
        self.projection = Some(Projection { snapshot_ref: self.result_snapshot_ref.clone(), ..projection });
    }

    /// Whether it has ended, and its Report has yet to take or refuse its results.
    pub fn awaits_projection(&self) -> bool {
        self.state.is_terminal()
            && self.projection.as_ref().is_some_and(|it| it.state == ProjectionState::Pending)
    }

    /// Shows those that its Tasks do not already tell of.
    pub fn show_attempts(&mut self, attempts: Vec<Attempt>) {
        (self.effects, self.interruptions) = (attempts.into_iter())
            .filter(|attempt| attempt.effect_ref.is_some() || attempt.state == AttemptState::Interrupted)
            .partition(|attempt| attempt.effect_ref.is_some());
    }
}

/// Which Runs to list.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunFilter {
    pub flow_key: Option<FlowKey>,
    pub state: Option<RunState>,
    /// Leaves out the cases of Batches.
    #[serde(default)]
    pub without_cases: bool,
}

/// A Run in a list.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    pub run_ref: RunRef,
    pub flow_key: FlowKey,
    pub state: RunState,
    pub created_at_micros: i64,
    pub ended_at_micros: Option<i64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_approval: bool,
}

impl RunSummary {
    pub fn new(run_ref: RunRef, flow_key: FlowKey, history: &History, awaits_approval: bool) -> Self {
        let (state, [created_at_micros, last]) = (history.state(), history.span());
        Self {
            run_ref,
            flow_key,
            state,
            created_at_micros,
            ended_at_micros: state.is_terminal().then_some(last),
            awaits_approval,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeProgress {
    pub node_key: NodePath,
    pub fraction: f64,
    pub message: String,
}

/// The computing of one Node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub node_key: NodePath,
    pub state: RunState,
    /// From 1. Only a fault of the host leads to another.
    pub attempt: u32,
    pub fuel: u64,
    pub memory_bytes: u64,
    pub micros: u64,
    /// Unlike `micros`, the time from this to its end includes waiting for memory and preparing the sandbox.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at_micros: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at_micros: Option<i64>,
    /// Whether its results came from the Node cache, or why not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reuse: Option<Reuse>,
    /// The Run that computed them, and printed its log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reused_from: Option<RunRef>,
    /// What the body printed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub log: String,
}

impl Task {
    pub fn running(node_key: NodePath, attempt: u32) -> Self {
        Self {
            node_key,
            state: RunState::Running,
            attempt,
            fuel: 0,
            memory_bytes: 0,
            micros: 0,
            started_at_micros: None,
            ended_at_micros: None,
            reuse: None,
            reused_from: None,
            log: String::new(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResultSnapshot<V = serde_json::Value> {
    pub snapshot_ref: SnapshotRef,
    pub run_ref: RunRef,
    pub results: BTreeMap<PortKey, WireValue<V>>,
    pub provenance: Provenance,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Provenance {
    pub schema_version: u32,
    pub flow_key: FlowKey,
    pub flow_revision_ref: Digest,
    pub input_digest: Digest,
    /// Of each Python Node that names no other.
    pub environment: Environment,
    /// Those that Nodes name, by their digests.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub environments: BTreeMap<Digest, Environment>,
    /// Each Node that the results needed, in the document's order.
    pub nodes: Vec<NodeProvenance>,
    /// The files that its Nodes made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<ArtifactProvenance>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactProvenance {
    pub artifact_ref: Digest,
    pub size: u64,
    /// As the Node says. Nothing checks it against the bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub media_type: Option<String>,
    /// Of the file that the Node wrote, where it had a plain one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extension: Option<String>,
    pub source: ArtifactSource,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactSource {
    pub node_key: NodePath,
    pub result_key: PortKey,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeProvenance {
    pub node_key: NodePath,
    pub target: NodeTarget,
    /// A Project Function's explicit version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Where it has libraries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<Digest>,
    pub attempt: u32,
    /// The Run that computed its results, where they came from the Node cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reused_from: Option<RunRef>,
}
