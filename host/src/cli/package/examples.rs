//! `pxlab package test`: runs a package's examples as a Project would, under the same limits.

use std::collections::BTreeMap;
use std::path::Path;

use pxflow_core::json::{self, Json};
use pxflow_core::port::Ports;
use pxflow_core::run::{Run, RunState, WireValue};
use pxflow_core::value::Author;
use pxflow_core::{Code, Diagnostic, Faults};
use pxflow_runtime::Trial;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::build;
use crate::cli::component::{self, TrialGrants};
use crate::cli::inputs::{self, Given};
use crate::cli::outcome::{self, Snapshot};
use crate::cli::{Done, context, terminal};
use crate::{client, files};

const RELATIVE_TOLERANCE: f64 = 1e-9;

#[derive(Deserialize, JsonSchema)]
struct Example {
    name: String,
    /// Of the Component or Function, where the package has several.
    key: Option<String>,
    #[serde(default)]
    inputs: BTreeMap<String, Value>,
    #[serde(default)]
    settings: BTreeMap<String, Value>,
    /// Some or all of the results. A record may give only some fields.
    #[serde(default)]
    results: BTreeMap<String, Value>,
    /// Text that the failure must hold, for an example that is meant to fail.
    fails: Option<String>,
}

pub fn test(folder: &Path, grants: &TrialGrants) -> Done {
    let examples: Vec<Example> = files::decode(&folder.join("examples.json"), |bytes| {
        let none = Diagnostic::new(Code::SchemaInvalid, "there is no example to run");
        Ok(Some(json::decode(bytes)?).filter(|examples: &Vec<_>| !examples.is_empty()).ok_or(none)?)
    })?;
    let scratch = context::temporary_folder()?;
    let package = scratch.path().join("package");
    context::authoring(async |authoring| {
        build::build(authoring, folder, &package, false).await?;
        let trial =
            Trial::of(context::machine()?, &package, grants.to(super::open(&package)?.key().as_str())?)
                .await?;
        let mut failed = 0;
        for example in &examples {
            let (used, checked) = match example.run(&trial, folder).await {
                Ok((used, checked)) => (format!(": {used}"), checked),
                Err(refused) => (String::new(), example.judge_failure(refused)),
            };
            terminal::print(&terminal::plain(&format!(
                "{} {}{used}",
                if checked.is_ok() { "ok    " } else { "FAILED" },
                example.name
            )))?;
            failed += usize::from(checked.inspect_err(terminal::show_faults).is_err());
        }
        terminal::say(&format!("{} of {} examples passed.", examples.len() - failed, examples.len()));
        Ok(failed == 0)
    })
}

impl Example {
    /// What the call used, and whether it did as expected.
    async fn run(&self, trial: &Trial, folder: &Path) -> Result<(String, Result<(), Faults>), Faults> {
        let (draft, allowance) = trial.flow(self.key.as_deref(), |_| Ok(json::to_value(&self.settings)))?;
        let interface = &draft.flow.wiring().interface;
        let given =
            self.inputs.iter().map(|(name, value)| Given { name, json: Json::of(value), folder }).collect();
        let run = trial
            .run(&draft, &inputs::collect(&interface.inputs, given, &|path| component::upload(trial, path))?)
            .await?;
        run.tasks.iter().for_each(|task| terminal::show_log(&self.name, &task.log));
        let checked = match (run.state, &self.fails) {
            (RunState::Succeeded, None) => self.compare(&run, &interface.results),
            (RunState::Succeeded, Some(text)) => {
                Err(mismatch(format!("it should have failed with {text:?}")).into())
            }
            _ => self.judge_failure(run.diagnostics.clone()),
        };
        Ok((
            run.tasks.first().map_or("it did not start".into(), |task| outcome::used(task, allowance)),
            checked,
        ))
    }

    fn judge_failure(&self, faults: Faults) -> Result<(), Faults> {
        let is_expected = self.fails.as_ref().is_some_and(|text| {
            faults.iter().any(|fault| fault.message.contains(text) || fault.code.as_str() == text)
        });
        if is_expected { Ok(()) } else { Err(faults) }
    }

    fn compare(&self, run: &Run, ports: &Ports) -> Result<(), Faults> {
        let (snapshot, mut faults) = (Snapshot::of(run)?, Faults::default());
        for (name, expected) in &self.results {
            let Some(port) = faults
                .note(ports.position_by_name(name).map(|at| &ports[at]).ok_or_else(|| ports.no_result(name)))
            else {
                continue;
            };
            let found: WireValue = client::parse(snapshot.results[port.key()].get().as_bytes())?;
            // A whole value is read as an input is, so it may carry a unit. A part of one is taken as written.
            let whole = port.read(&Json::of(expected), Author::Person, &pxflow_core::Path::Root(""));
            differences(
                &whole.as_ref().map_or(expected.clone(), json::to_value),
                &found.value,
                name,
                &mut faults,
            );
        }
        faults.or(())
    }
}

fn mismatch(message: String) -> Diagnostic {
    Diagnostic::new(Code::ComponentContractMismatch, message)
}

fn differences(expected: &Value, found: &Value, place: &str, faults: &mut Faults) {
    match (expected, found) {
        (Value::Object(expected), Value::Object(_)) => {
            for (name, expected) in expected {
                differences(
                    expected,
                    found.get(name).unwrap_or(&found[name.to_lowercase()]),
                    &format!("{place}.{name}"),
                    faults,
                );
            }
        }
        (Value::Array(expected), Value::Array(found)) if expected.len() == found.len() => {
            for (index, (expected, found)) in expected.iter().zip(found).enumerate() {
                differences(expected, found, &format!("{place}[{index}]"), faults);
            }
        }
        (Value::Number(a), Value::Number(b)) if a.as_f64().zip(b.as_f64()).is_some_and(is_close) => {}
        // An int64 comes back as text.
        (Value::Number(expected), Value::String(found)) if expected.to_string() == *found => {}
        _ if expected == found => {}
        _ => faults.push(mismatch(format!("`{place}` is {found}, and the example expects {expected}"))),
    }
}

/// Nothing is relatively close to zero, so there the tolerance is absolute.
fn is_close((expected, found): (f64, f64)) -> bool {
    (expected - found).abs() <= RELATIVE_TOLERANCE * if expected == 0.0 { 1.0 } else { expected.abs() }
}
