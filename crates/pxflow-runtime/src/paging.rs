//! Reads a Run's inputs and results one at a time, and a long list or table a page at a time.

use std::collections::BTreeMap;

use pxflow_core::access::Permission;
use pxflow_core::run::{ArtifactProvenance, WireValue};
use pxflow_core::{Code, Diagnostic, Faults, PortKey, PrincipalRef, Project, RunRef, json};
use pxflow_store::Error;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::task::block_in_place;

use crate::Service;

#[derive(Clone, Copy)]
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

type Values<'a> = BTreeMap<PortKey, WireValue<&'a RawValue>>;

#[derive(Default, Deserialize)]
struct Snapshot<'a> {
    #[serde(borrow)]
    results: Values<'a>,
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    artifacts: Vec<ArtifactProvenance>,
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
            let (run, payload) = (self.stored_run(&access, run_ref)?, &mut Vec::new());
            let (snapshot, code, noun) = match (side, &run.snapshot) {
                (Side::Inputs, _) => {
                    *payload = self.store.read(&access, |reader| reader.object(run.input_digest))?;
                    let inputs = serde_json::from_slice(payload);
                    (
                        inputs.map(|results| Snapshot { results, ..Snapshot::default() }),
                        Code::PortNotFound,
                        "input",
                    )
                }
                (Side::Results, Some(snapshot)) => {
                    (serde_json::from_str(snapshot.get()), Code::ResultNotFound, "result")
                }
                (Side::Results, None) => {
                    let message = format!("{run_ref} is {}, and has no results", run.state);
                    return Err(Diagnostic::new(Code::ResultNotFound, message).into());
                }
            };
            let damaged =
                |error| Error::Damaged(format!("the values of {run_ref} cannot be read: {error}").into());
            let Snapshot { results: values, provenance } = snapshot.map_err(damaged)?;
            let Some(key) = key else { return Ok(json::compact(&values)) };
            let missing = || {
                Diagnostic::new(code, format!("{run_ref} has no {noun} `{key}`"))
                    .suggest(key, values.keys().map(PortKey::as_str))
            };
            let WireValue { ty, unit, value } = values.get(key).ok_or_else(missing)?.clone();
            let (value, total) = match serde_json::from_str::<Vec<&RawValue>>(value.get()) {
                Ok(items) => {
                    let page = items.iter().skip(window.offset).take(window.limit.unwrap_or(usize::MAX));
                    (json::raw(&page.collect::<Vec<_>>()), Some(items.len()))
                }
                Err(_) if window.offset == 0 && window.limit.is_none() => (value.to_owned(), None),
                Err(_) => {
                    let message = format!("the {noun} `{key}` is not a list or a table, and has no pages");
                    return Err(Diagnostic::new(Code::TypeIncompatible, message).into());
                }
            };
            let is_named = |artifact: &ArtifactProvenance| value.get().contains(&artifact.artifact_ref.hex());
            let artifacts = provenance.artifacts.into_iter().filter(is_named).collect();
            Ok(json::compact(&Page { value: WireValue { ty, unit, value }, total, artifacts }))
        })
    }
}
