//! Batches: one Flow revision run for many cases, each as an ordinary Run.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Inputs, RunState};
use crate::json::{self, Json};
use crate::port::Ports;
use crate::{
    BatchKey, CaseKey, Code, CommandId, Diagnostic, Digest, Faults, FlowKey, FlowTarget, PortKey, RunRef,
};

pub const MAX_CASES: usize = 1_000_000;

pub struct Case {
    pub key: CaseKey,
    pub inputs: Inputs,
}

/// The command that starts a Batch, or reopens the one that its key names.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BatchCommand {
    pub batch_key: BatchKey,
    pub target: FlowTarget,
    /// There can be many, so they are read and written apart from the rest.
    #[serde(skip_serializing, rename = "cases")]
    #[schemars(with = "Vec<WireCase>")]
    _cases: IgnoredAny,
    /// A set.
    pub requested_results: Vec<PortKey>,
    /// How many cases may run at once. By default, twice the cores.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 64))]
    pub bounded_parallelism: Option<u32>,
    /// Compute every Node, whatever the Node cache holds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refresh: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WireCase {
    case_key: CaseKey,
    /// Each value is in its port's unit.
    #[schemars(with = "BTreeMap<PortKey, json::TypedValue>")]
    inputs: Box<RawValue>,
}

impl BatchCommand {
    pub fn new(batch_key: BatchKey, target: FlowTarget, requested_results: Vec<PortKey>) -> Self {
        Self {
            batch_key,
            target,
            _cases: IgnoredAny,
            requested_results,
            bounded_parallelism: None,
            refresh: false,
        }
    }

    /// The command, and its cases for [`Case::read_each`].
    pub fn decode(bytes: &[u8]) -> Result<(Self, Vec<Json<'_>>), Faults> {
        let (mut command, cases) = json::decode_apart::<Self>(bytes, "cases")?;
        command.requested_results.sort();
        command.requested_results.dedup();
        match cases {
            Json::Array(cases) if (1..=MAX_CASES).contains(&cases.len()) => Ok((command, cases)),
            _ => {
                let message = format!("a Batch needs from 1 to {MAX_CASES} cases");
                Err(Diagnostic::new(Code::ResourceLimit, message).at("/cases").into())
            }
        }
    }

    pub fn encode(&self, ports: &Ports, cases: Vec<Case>) -> String {
        let wire = cases.into_iter().map(|case| WireCase {
            case_key: case.key,
            inputs: RawValue::from_string(case.inputs.values(ports)).expect("values are JSON"),
        });
        json::compact_with(self, "cases", &json::compact(&wire.collect::<Vec<_>>()))
    }
}

impl Case {
    /// Hands each sound case to `take`, so that no more than one is held in this form.
    pub fn read_each(
        ports: &Ports,
        cases: Vec<Json<'_>>,
        mut take: impl FnMut(Self) -> Result<(), Faults>,
    ) -> Result<(), Faults> {
        let (mut keys, mut faults) = (HashSet::new(), Faults::default());
        for (index, case) in cases.into_iter().enumerate() {
            let mut read = || {
                let key: CaseKey = case.get("caseKey").and_then(Json::as_str).unwrap_or_default().parse()?;
                if !keys.insert(key.clone()) {
                    return Err(
                        Diagnostic::new(Code::KeyConflict, format!("two cases are named `{key}`")).into()
                    );
                }
                let inputs = Inputs::from_values(ports, case.get("inputs").unwrap_or(&Json::Null));
                inputs.and_then(|inputs| take(Self { key: key.clone(), inputs })).map_err(|faults| {
                    faults.map(|mut fault| {
                        fault.message = format!("in the case `{key}`, {}", fault.message);
                        fault.param("caseKey", &key)
                    })
                })
            };
            faults.note(read().map_err(|faults: Faults| faults.under(format_args!("/cases/{index}"))));
            if faults.is_full() {
                break;
            }
        }
        faults.or(())
    }
}

/// Some of a Batch's cases, to cancel or to run again.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CasesCommand {
    pub command_id: CommandId,
    /// Left out, it means all those that it safely can.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case_keys: Option<Vec<CaseKey>>,
}

/// The place of a Run in a Batch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Membership {
    pub batch_key: BatchKey,
    pub generation: u32,
    pub case_key: CaseKey,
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
    pub refresh: bool,
    pub has_effects: bool,
    pub created_at_micros: i64,
    pub counts: Counts,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<crate::report::ReportOrigin>,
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

/// A case, with what it was given.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CaseRow {
    /// Among all the cases, from 0.
    pub position: u32,
    pub outcome: CaseOutcome,
    #[schemars(with = "BTreeMap<PortKey, crate::json::TypedValue>")]
    pub inputs: BTreeMap<PortKey, Box<RawValue>>,
}

impl CaseRow {
    /// Without the values that would not fit in a cell, and with only the gist of its first fault.
    pub fn abridged(mut self) -> Self {
        const MAX_CELL_BYTES: usize = 2048;
        for values in [&mut self.inputs, &mut self.outcome.results] {
            values.retain(|_, value| value.get().len() <= MAX_CELL_BYTES);
        }
        let first = self.outcome.diagnostics.first().map(|it| Diagnostic::new(it.code, it.message.clone()));
        self.outcome.diagnostics = first.map(Faults::from).unwrap_or_default();
        self
    }
}
