//! Reads a Run's inputs and results one at a time, and a long list or table a page at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::run::{ArtifactProvenance, WireValue};
use pxflow_core::value::failed_checks;
use pxflow_core::{Code, Diagnostic, Faults, PortKey, PrincipalRef, Project, RunRef, json};
use pxflow_store::Error;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::task::block_in_place;

use crate::Service;
use crate::recent::Recent;

/// Values that are smaller than this are as quickly read again.
const WORTH_KEEPING_BYTES: usize = 256 << 10;

/// So that the pages of a large value do not each read, check and parse all of it.
pub type OpenValues = Recent<(Project, RunRef, Side), Indexed>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Inputs,
    Results,
}

/// Some of the items of a list, or the rows of a table.
#[derive(Clone, Copy, Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Window {
    pub offset: usize,
    pub limit: Option<usize>,
}

type Values = BTreeMap<PortKey, WireValue<Box<RawValue>>>;

#[derive(Default, Deserialize)]
struct Snapshot {
    results: Values,
    provenance: Files,
}

#[derive(Default, Deserialize)]
struct Files {
    #[serde(default)]
    artifacts: Vec<ArtifactProvenance>,
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct Page {
    #[serde(flatten)]
    #[schemars(with = "WireValue")]
    value: WireValue<Box<RawValue>>,
    /// Of a list or a table: how long the whole is.
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<usize>,
    /// In the whole value, and not only in this page.
    #[serde(rename = "failedChecks", skip_serializing_if = "Option::is_none")]
    failed_checks: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    artifacts: Vec<ArtifactProvenance>,
}

/// A Run's inputs or results, and where the items of each list or table are.
pub struct Indexed {
    snapshot: Snapshot,
    /// In the value's text: the bracket or the comma before each item, and then the closing bracket.
    marks: BTreeMap<PortKey, Vec<usize>>,
    /// Of the values that have any.
    failed_checks: BTreeMap<PortKey, usize>,
}

impl Indexed {
    fn new(snapshot: Snapshot) -> Self {
        let marks = snapshot.results.iter().filter_map(|(key, WireValue { value, .. })| {
            let items: Vec<&RawValue> = serde_json::from_str(value.get()).ok()?;
            let after = |item: &&RawValue| {
                item.get().as_bytes().as_ptr_range().end.addr() - value.get().as_ptr().addr()
            };
            Some((key.clone(), [0].into_iter().chain(items.iter().map(after)).collect()))
        });
        let failed =
            snapshot.results.iter().map(|(key, wire)| (key.clone(), failed_checks(wire.value.get())));
        Self { marks: marks.collect(), failed_checks: failed.filter(|it| it.1 > 0).collect(), snapshot }
    }

    fn size(&self) -> usize {
        let texts = self.snapshot.results.values().map(|wire| wire.value.get().len());
        texts.chain(self.marks.values().map(|marks| size_of_val(&marks[..]))).sum()
    }
}

/// Some of the items of a list's text, which is canonical and so has no spaces between them.
fn cut(list: &RawValue, marks: &[usize], window: Window) -> serde_json::Result<Box<RawValue>> {
    let end = window.offset.saturating_add(window.limit.unwrap_or(usize::MAX)).min(marks.len() - 1);
    let items = if window.offset < end { &list.get()[marks[window.offset] + 1..marks[end]] } else { "" };
    RawValue::from_string(format!("[{items}]"))
}

fn damaged(run_ref: &RunRef, error: &serde_json::Error) -> Error {
    Error::Damaged(format!("the values of {run_ref} cannot be read: {error}").into())
}

impl Service {
    /// As JSON: the one that has `key`, or else all of them by their keys.
    pub fn read_values(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        run_ref: &RunRef,
        (side, key): (Side, Option<&str>),
        window: Window,
    ) -> Result<String, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadRun)?;
        block_in_place(|| {
            let Some(key) = key else {
                return Ok(json::compact(&self.values(&access, run_ref, side)?.results));
            };
            let indexed = self.indexed(&access, run_ref, side)?;
            let Snapshot { results: values, provenance } = &indexed.snapshot;
            let (code, noun) = match side {
                Side::Inputs => (Code::PortNotFound, "input"),
                Side::Results => (Code::ResultNotFound, "result"),
            };
            let missing = || {
                Diagnostic::new(code, format!("{run_ref} has no {noun} `{key}`"))
                    .suggest(key, values.keys().map(PortKey::as_str))
            };
            let WireValue { ty, unit, value } = values.get(key).ok_or_else(missing)?;
            let (value, total) = match indexed.marks.get(key) {
                Some(marks) => (
                    cut(value, marks, window).map_err(|error| damaged(run_ref, &error))?,
                    Some(marks.len() - 1),
                ),
                None if window.offset == 0 && window.limit.is_none() => (value.clone(), None),
                None => {
                    let message = format!("the {noun} `{key}` is not a list or a table, and has no pages");
                    return Err(Diagnostic::new(Code::TypeIncompatible, message).into());
                }
            };
            let is_named =
                |artifact: &&ArtifactProvenance| value.get().contains(&artifact.artifact_ref.hex());
            let artifacts = provenance.artifacts.iter().filter(is_named).cloned().collect();
            let value = WireValue { ty: ty.clone(), unit: unit.clone(), value };
            let failed_checks = indexed.failed_checks.get(key).copied();
            Ok(json::compact(&Page { value, total, failed_checks, artifacts }))
        })
    }

    fn indexed(&self, access: &Authorized, run_ref: &RunRef, side: Side) -> Result<Arc<Indexed>, Faults> {
        let key = (access.project().clone(), run_ref.clone(), side);
        if let Some(known) = self.open_values.get(&key) {
            return Ok(known);
        }
        let indexed = Arc::new(Indexed::new(self.values(access, run_ref, side)?));
        if indexed.size() >= WORTH_KEEPING_BYTES {
            self.open_values.keep(key, indexed.clone(), indexed.size());
        }
        Ok(indexed)
    }

    fn values(&self, access: &Authorized, run_ref: &RunRef, side: Side) -> Result<Snapshot, Faults> {
        let run = self.stored_run(access, run_ref)?;
        let snapshot = match (side, &run.snapshot) {
            (Side::Inputs, _) => {
                let payload = self.store.read(access, |reader| reader.object(run.input_digest))?;
                serde_json::from_slice(&payload).map(|results| Snapshot { results, ..Snapshot::default() })
            }
            (Side::Results, Some(snapshot)) => serde_json::from_str(snapshot.get()),
            (Side::Results, None) => {
                let message = format!("{run_ref} is {}, and has no results", run.state);
                return Err(Diagnostic::new(Code::ResultNotFound, message).into());
            }
        };
        Ok(snapshot.map_err(|error| damaged(run_ref, &error))?)
    }
}
