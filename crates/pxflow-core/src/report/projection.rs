//! Showing a Run's results in its Report, and the record of whether that happened.

use std::collections::{BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Connection, Outcome, ReportDocument};
use crate::flow::NodeTarget;
use crate::json::Nullable;
use crate::run::{ResultSnapshot, RunState};
use crate::{BatchKey, CaseKey, ConnectionKey, Digest, Faults, ReportKey, RunRef, SnapshotRef};

/// The Report that a Run or a Batch was started from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReportOrigin {
    pub report_key: ReportKey,
    pub connection_key: ConnectionKey,
    pub report_revision_ref: Digest,
}

/// Whether a Run's results have reached its Report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Projection {
    pub state: ProjectionState,
    #[schemars(with = "Nullable<SnapshotRef>")]
    pub snapshot_ref: Option<SnapshotRef>,
    /// The revision that applying it made.
    #[schemars(with = "Nullable<Digest>")]
    pub report_revision_ref: Option<Digest>,
    #[schemars(with = "Nullable<RefusalReason>")]
    pub refusal_reason: Option<RefusalReason>,
    pub diagnostics: Faults,
    /// For people. Programs go by the other members.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ProjectionState {
    #[default]
    Pending,
    Applied,
    Refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum RefusalReason {
    ReportProjectionReportChanged,
    ReportProjectionSuperseded,
    ReportProjectionResultMissing,
    ReportProjectionValueUnavailable,
    ComputationFailed,
    ComputationCancelled,
    ComputationIndeterminate,
    /// Only while it is pending.
    StorageUnavailable,
}

#[derive(Clone, Debug)]
pub struct Refusal(RefusalReason, Faults);

impl Refusal {
    pub fn with(reason: RefusalReason, faults: Faults) -> Self {
        Self(reason, faults)
    }

    /// `None` for a Run that has results.
    pub fn of_computation(state: RunState) -> Option<Self> {
        Some(match state {
            RunState::Succeeded => return None,
            RunState::Cancelled => RefusalReason::ComputationCancelled.into(),
            RunState::Indeterminate => RefusalReason::ComputationIndeterminate.into(),
            _ => RefusalReason::ComputationFailed.into(),
        })
    }
}

impl From<RefusalReason> for Refusal {
    fn from(reason: RefusalReason) -> Self {
        Self(reason, Faults::default())
    }
}

impl Projection {
    pub fn pending() -> Self {
        Self { detail: "the results have yet to reach the Report".into(), ..Self::default() }
    }

    pub fn applied(revision_ref: Digest) -> Self {
        let detail = "the Report shows the results".into();
        Self {
            state: ProjectionState::Applied,
            report_revision_ref: Some(revision_ref),
            detail,
            ..Self::default()
        }
    }

    pub fn refused(Refusal(reason, diagnostics): Refusal) -> Self {
        use RefusalReason::*;
        let detail = match reason {
            ReportProjectionReportChanged => "the Report was edited while the Run was going",
            ReportProjectionSuperseded => "the connection has been run again since",
            ReportProjectionResultMissing => "the Run lacks a result that the Report shows",
            ReportProjectionValueUnavailable => "a result does not fit its place in the Report",
            ComputationFailed => "the Run failed",
            ComputationCancelled => "the Run was cancelled",
            ComputationIndeterminate => "the Run's effects are in doubt",
            StorageUnavailable => "the Report cannot be written just now, and that will be tried again",
        };
        let state =
            if reason == StorageUnavailable { ProjectionState::Pending } else { ProjectionState::Refused };
        Self { state, refusal_reason: Some(reason), diagnostics, detail: detail.into(), ..Self::default() }
    }
}

/// What a connection's results were computed from, and with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InputProjection {
    pub flow_revision_ref: Digest,
    pub mapping_generation: u64,
    /// Of the Report's values that it read.
    pub sources_digest: Digest,
    pub computed_by: ComputedBy,
    /// Each of these three is a set of lines for people to read.
    pub functions: BTreeSet<String>,
    pub packages: BTreeSet<String>,
    pub environment: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ComputedBy {
    Run {
        run_ref: RunRef,
        snapshot_ref: SnapshotRef,
        input_digest: Digest,
    },
    /// With all its cases, whether or not they have results.
    Batch {
        batch_key: BatchKey,
        generation: u32,
        case_keys: Vec<CaseKey>,
    },
}

impl ComputedBy {
    pub fn run(snapshot: &ResultSnapshot) -> Self {
        let ResultSnapshot { run_ref, snapshot_ref, provenance, .. } = snapshot;
        Self::Run {
            run_ref: run_ref.clone(),
            snapshot_ref: snapshot_ref.clone(),
            input_digest: provenance.input_digest,
        }
    }
}

impl InputProjection {
    /// `snapshot` is any of those that `computed_by` gave.
    pub fn new(
        report: &ReportDocument,
        connection: &Connection,
        computed_by: ComputedBy,
        snapshot: &ResultSnapshot,
    ) -> Self {
        let (provenance, [mut functions, mut packages, mut environment]) =
            (&snapshot.provenance, [(); 3].map(|()| BTreeSet::new()));
        for node in &provenance.nodes {
            if let NodeTarget::ProjectFunction { function_key, version_ref } = &node.target {
                let version = node.version.clone().unwrap_or_else(|| version_ref.short());
                functions.insert(format!("{function_key} {version}"));
            }
            packages.extend(node.target.release().map(|release| {
                let pin = &release.package;
                format!(
                    "{}/{} {} {}",
                    release.publisher,
                    pin.package_key,
                    pin.package_version,
                    pin.package_digest.short()
                )
            }));
            let used = node
                .environment
                .and_then(|it| provenance.environments.get(&it))
                .unwrap_or(&provenance.environment);
            environment.insert(format!("{} {}", used.interpreter, used.interpreter_digest.short()));
            environment.extend(used.distributions.iter().map(|pin| format!("{} {}", pin.name, pin.version)));
        }
        Self {
            flow_revision_ref: connection.flow_target.revision_ref,
            mapping_generation: connection.mapping_generation,
            sources_digest: report.sources_digest(connection),
            computed_by,
            functions,
            packages,
            environment,
        }
    }
}

impl ReportDocument {
    /// The cases of one Batch add to each other, in the Batch's order. Anything else replaces what was shown.
    pub fn project(&mut self, key: &ConnectionKey, from: InputProjection, outcomes: Vec<Outcome>) {
        let goes_on =
            self.input_projections.get(key).is_some_and(|before| before.computed_by == from.computed_by);
        let order: HashMap<_, _> = match &from.computed_by {
            ComputedBy::Batch { case_keys, .. } => case_keys.iter().zip(0usize..).collect(),
            ComputedBy::Run { .. } => HashMap::new(),
        };
        let mut by_item = HashMap::<_, Vec<_>>::new();
        outcomes
            .into_iter()
            .flat_map(|outcome| outcome.0)
            .for_each(|(item, shown)| by_item.entry(item).or_default().push(shown));
        for (item, mut newest_first) in by_item {
            let Some(results) = self.results_mut(&item) else { continue };
            newest_first.extend(results.drain(..).filter(|_| goes_on));
            newest_first.sort_by_cached_key(|shown| {
                shown.case_key.as_ref().and_then(|case| order.get(case).copied())
            });
            newest_first.dedup_by(|a, b| a.case_key == b.case_key);
            *results = newest_first;
        }
        self.input_projections.insert(key.clone(), from);
    }
}
