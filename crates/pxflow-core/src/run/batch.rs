//! Batches: one Flow revision run for many cases, each as an ordinary Run.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Inputs, RunState};
use crate::{BatchKey, CaseKey, Digest, Faults, FlowKey, PortKey, RunRef};

pub const MAX_CASES: usize = 1_000_000;

pub struct Case {
    pub key: CaseKey,
    pub inputs: Inputs,
}

/// One generation of a Batch, as it stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Batch {
    pub batch_key: BatchKey,
    /// From 1. Running a key again with another Flow, environment or cases starts the next.
    pub generation: u32,
    pub flow_key: FlowKey,
    pub flow_revision_ref: Digest,
    pub requested_results: Vec<PortKey>,
    pub bounded_parallelism: u32,
    pub has_effects: bool,
    pub created_at_micros: i64,
    pub counts: Counts,
}

/// How many cases there are, by the state of each one's current Run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub cases: u32,
    pub succeeded: u32,
    pub failed: u32,
    pub cancelled: u32,
    pub indeterminate: u32,
    pub unfinished: u32,
    /// Among the unfinished.
    pub awaiting_approval: u32,
}

/// A case, with what its current Run has come to.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CaseOutcome {
    pub case_key: CaseKey,
    pub run_ref: RunRef,
    pub state: RunState,
    /// Canonical values, in their ports' units. Empty unless it succeeded.
    #[schemars(with = "BTreeMap<PortKey, crate::json::TypedValue>")]
    pub results: BTreeMap<PortKey, Box<RawValue>>,
    pub diagnostics: Faults,
}
