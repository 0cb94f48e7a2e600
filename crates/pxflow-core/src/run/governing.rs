//! Finds the case of a Batch that governs a result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CaseOutcome;
use crate::flow::Flow;
use crate::json::Json;
use crate::types::Type;
use crate::{CaseKey, Code, Diagnostic, FieldKey, PortKey, RunRef};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Extreme {
    /// The furthest from zero, since a moment of -900 is worse than one of 400.
    #[default]
    Magnitude,
    Max,
    Min,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Governing {
    pub case_key: CaseKey,
    pub run_ref: RunRef,
    pub value: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The cases that have not succeeded, any of which might be worse.
    pub missing_cases: u32,
}

/// The worst so far of one number among the results.
pub struct Measure {
    port_key: PortKey,
    fields: Vec<FieldKey>,
    unit: Option<String>,
    extreme: Extreme,
    worst: Option<(f64, CaseKey, RunRef)>,
    missing_cases: u32,
}

impl Measure {
    /// `path` is a result and then its fields, as `check.demand`. A check stands for its utilization, and a
    /// list or a table for all of its items.
    pub fn new(flow: &Flow, requested: &[PortKey], path: &str, extreme: Extreme) -> Result<Self, Diagnostic> {
        let (ports, mut names) = (&flow.wiring().interface.results, path.split('.'));
        let first = names.next().unwrap_or_default();
        let port = &ports[ports.position_by_name(first).ok_or_else(|| ports.no_result(first))?].port;
        if !requested.contains(&port.port_key) {
            return Err(Diagnostic::new(
                Code::ResultNotFound,
                format!("the Batch did not ask for `{first}`"),
            ));
        }
        let (mut ty, mut unit, mut fields) = (&port.ty, &port.unit, Vec::new());
        loop {
            let record_key = match ty {
                Type::List { item, .. } => {
                    ty = item;
                    continue;
                }
                Type::Record { record_key } | Type::Table { record_key } => record_key,
                Type::Float64 | Type::Int64 | Type::Decimal if names.next().is_none() => break,
                _ => {
                    return Err(Diagnostic::new(Code::TypeIncompatible, format!("`{path}` is not a number")));
                }
            };
            let records = flow.type_definitions.iter().flat_map(|definitions| &definitions.records);
            let known =
                || records.clone().filter(|it| it.record_key == *record_key).flat_map(|it| &it.fields);
            let name =
                names.next().unwrap_or(if record_key.as_str() == "check" { "utilization" } else { "" });
            let field = known().find(|field| name == field.name() || name == field.field_key.as_str());
            let field = field.ok_or_else(|| {
                Diagnostic::new(
                    Code::ResultNotFound,
                    format!("`{path}` does not name a field of `{record_key}`"),
                )
                .suggest(name, known().map(|field| field.name()))
            })?;
            (ty, unit) = (&field.ty, &field.unit);
            fields.push(field.field_key.clone());
        }
        Ok(Self {
            port_key: port.port_key.clone(),
            fields,
            unit: unit.clone(),
            extreme,
            worst: None,
            missing_cases: 0,
        })
    }

    /// Gives the worst that this case has. Of equal cases, the first governs.
    pub fn see(&mut self, case: &CaseOutcome) -> Option<f64> {
        let (result, mut numbers) = (case.results.get(&self.port_key), Vec::new());
        match result.and_then(|result| Json::parse(result.get().as_bytes()).ok()) {
            Some(tree) => gather(&tree, &self.fields, &mut numbers),
            None => self.missing_cases += 1,
        }
        let rank = |number: f64| match self.extreme {
            Extreme::Magnitude => number.abs(),
            Extreme::Max => number,
            Extreme::Min => -number,
        };
        let number =
            numbers.into_iter().reduce(|worst, it| if rank(it) > rank(worst) { it } else { worst })?;
        if self.worst.as_ref().is_none_or(|(worst, ..)| rank(number) > rank(*worst)) {
            self.worst = Some((number, case.case_key.clone(), case.run_ref.clone()));
        }
        Some(number)
    }

    pub fn finish(self) -> Result<Governing, Diagnostic> {
        let (value, case_key, run_ref) = self.worst.ok_or_else(|| {
            Diagnostic::new(Code::ResultNotFound, format!("no case has a value for `{}`", self.port_key))
        })?;
        Ok(Governing { case_key, run_ref, value, unit: self.unit, missing_cases: self.missing_cases })
    }
}

fn gather(json: &Json<'_>, fields: &[FieldKey], numbers: &mut Vec<f64>) {
    match (json, fields) {
        (Json::Array(items), _) => items.iter().for_each(|item| gather(item, fields, numbers)),
        (_, [first, rest @ ..]) => {
            json.get(first.as_str()).into_iter().for_each(|it| gather(it, rest, numbers))
        }
        (Json::Int(number), []) => numbers.push(*number as f64),
        (Json::Float(number) | Json::Wide(number), []) => numbers.push(*number),
        // Integers and decimals are kept as text.
        (_, []) => numbers.extend(json.as_str().and_then(|text| text.parse::<f64>().ok())),
    }
}
