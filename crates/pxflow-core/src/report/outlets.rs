//! From the results of a Run to what a Report's slots show.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Map, Value};

use super::declared::canonical;
use super::{
    Connection, File, Item, Refusal, RefusalReason, ReportDocument, ResultField, ResultMapping, Shown, Target,
};
use crate::port::{Contract, Ports};
use crate::run::ResultSnapshot;
use crate::types::{Field, Form, Shape};
use crate::value::Author;
use crate::{CaseKey, Code, Diagnostic, Faults, PortKey, json};

const MISSING: Code = Code::ReportMappingTargetNotFound;

/// A connection's result mappings, checked against its Flow.
pub struct Outlets<'a> {
    report: &'a ReportDocument,
    pub(super) connection: &'a Connection,
    /// What each mapping's value, or each of its rows, is read through.
    shapes: Vec<Shape>,
}

/// What one Run gives each slot.
pub struct Outcome(pub(super) Vec<(Item, Shown)>);

impl<'a> Outlets<'a> {
    pub fn new(
        report: &'a ReportDocument,
        connection: &'a Connection,
        ports: &Ports,
    ) -> Result<Self, Faults> {
        let mut faults = Faults::default();
        let shapes = connection.result_mappings.iter().filter_map(|mapping| {
            let position = ports.position(mapping.port_key.as_str());
            let shape = position
                .ok_or_else(|| ports.not_found("the Flow has no result", mapping.port_key.as_str()).into())
                .and_then(|position| shape_for(report, &ports[position], &mapping.target));
            faults.note(
                shape.map_err(|faults| faults.map(|fault| connection.blame(&mapping.mapping_key, fault))),
            )
        });
        let shapes = shapes.collect();
        faults.or(Self { report, connection, shapes })
    }

    /// The results to ask for. A slot holds one Run's result, and only a Batch has case keys.
    pub fn requested(&self, is_batch: bool) -> Result<Vec<PortKey>, Faults> {
        let (mappings, mut faults) = (&self.connection.result_mappings, Faults::default());
        for ResultMapping { mapping_key, target, .. } in mappings {
            let (why, help) = match target {
                Target::ReportTableResult { row_key, .. }
                    if !is_batch && row_key.result_field_key.is_none() =>
                {
                    ("has a row for each case of a Batch", "run the connection as a Batch")
                }
                Target::ReportResultSlot { .. } | Target::ReportArtifactSlot { .. } if is_batch => (
                    "holds the result of one Run, and a Batch has many",
                    "show a Batch's results in a result table",
                ),
                _ => continue,
            };
            let fault = Diagnostic::new(Code::CardinalityAmbiguous, format!("the {} {why}", target.item()))
                .help(help);
            faults.push(self.connection.blame(mapping_key, fault));
        }
        if mappings.is_empty() {
            let message = format!("the connection `{}` shows no result", self.connection.connection_key);
            faults.push(Diagnostic::new(MISSING, message).help("show one in a slot or a result table"));
        }
        let keys: std::collections::BTreeSet<_> =
            mappings.iter().map(|mapping| mapping.port_key.clone()).collect();
        faults.or(keys.into_iter().collect())
    }

    /// All of a Run's results are shown, or none.
    pub fn outcome(&self, snapshot: &ResultSnapshot, case: Option<&CaseKey>) -> Result<Outcome, Refusal> {
        let (mut values, mut tables) = (Vec::new(), BTreeMap::<Item, Rows>::new());
        for (ResultMapping { mapping_key, port_key, target }, shape) in
            self.connection.result_mappings.iter().zip(&self.shapes)
        {
            let refuse = |reason, faults: Faults| {
                Refusal::with(reason, faults.map(|fault| self.connection.blame(mapping_key, fault)))
            };
            let Some(value) = snapshot.results.get(port_key).map(|result| &result.value) else {
                let fault =
                    Diagnostic::new(Code::ResultNotFound, format!("the Run has no result `{port_key}`"));
                return Err(refuse(RefusalReason::ReportProjectionResultMissing, fault.into()));
            };
            let taken = match target {
                Target::ReportResultSlot { .. } => {
                    canonical(value, shape, Author::Program, port_key.as_str())
                        .map(|value| values.push((target.item(), value)))
                }
                Target::ReportArtifactSlot { at } => self
                    .file(value, snapshot, &self.report.artifact_slots[&at.place()].declared.media_types)
                    .map(|file| values.push((target.item(), json::to_value(&file)))),
                Target::ReportTableResult { row_key, fields, .. } => tables
                    .entry(target.item())
                    .or_default()
                    .join(port_key, value, (row_key, fields), case, shape),
            };
            taken.map_err(|faults| refuse(RefusalReason::ReportProjectionValueUnavailable, faults))?;
        }
        values.extend(tables.into_iter().map(|(item, table)| (item, table.rows.into_iter().collect())));
        let shown = |value: Value| Shown {
            case_key: case.cloned(),
            run_ref: Some(snapshot.run_ref.clone()),
            snapshot_ref: Some(snapshot.snapshot_ref.clone()),
            value: value.into(),
        };
        Ok(Outcome(values.into_iter().map(|(item, value)| (item, shown(value))).collect()))
    }

    fn file(&self, value: &Value, snapshot: &ResultSnapshot, allowed: &[String]) -> Result<File, Faults> {
        let src = value.as_str().unwrap_or_default().parse()?;
        let made = snapshot.provenance.artifacts.iter().find(|made| made.artifact_ref == src).map(|made| {
            let by_name =
                made.extension.as_deref().map(str::to_ascii_lowercase).and_then(
                    |extension| match &*extension {
                        "png" | "gif" | "webp" | "jpeg" => Some(format!("image/{extension}")),
                        "jpg" => Some("image/jpeg".into()),
                        "svg" => Some("image/svg+xml".into()),
                        "pdf" => Some("application/pdf".into()),
                        _ => None,
                    },
                );
            let media_type =
                made.media_type.clone().or(by_name).unwrap_or_else(|| "application/octet-stream".into());
            File { src, media_type, size: made.size }
        });
        let unknown =
            || Diagnostic::new(Code::TargetNotFound, format!("the Run has no record of the file {src}"));
        let file = made.or_else(|| self.report.files().find(|file| file.src == src)).ok_or_else(unknown)?;
        let found = file.media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        let allows = |pattern: &String| {
            let pattern = pattern.to_ascii_lowercase();
            pattern.strip_suffix('*').map_or(found == pattern, |family| found.starts_with(family))
        };
        match allowed.is_empty() || allowed.iter().any(allows) {
            true => Ok(file),
            false => {
                let message = format!("the file is {found}, and its slot takes {}", allowed.join(", "));
                Err(Diagnostic::new(Code::ReportMappingIncompatible, message).into())
            }
        }
    }
}

pub(super) fn shape_for(report: &ReportDocument, port: &Contract, target: &Target) -> Result<Shape, Faults> {
    let (from, name, item) = (port.valid_shape()?, port.port.name(), target.item());
    let missing = || report.missing(&item, MISSING);
    let (table_key, row_key, fields) = match target {
        Target::ReportResultSlot { at } => {
            return from.fitted(
                name,
                &report.result_slots.get(&at.place()).ok_or_else(missing)?.declared.shape()?,
                &item.name(),
            );
        }
        Target::ReportArtifactSlot { at } => {
            report.artifact_slots.get(&at.place()).ok_or_else(missing)?;
            return from.fitted(name, &Shape { form: Form::Artifact, nullable: false }, &item.name());
        }
        Target::ReportTableResult { table_key, row_key, fields } => (table_key, row_key, fields),
    };
    let table = table_key.as_str();
    let (record, key_field) = report.result_tables.get(table_key).ok_or_else(missing)?.declared.row(table)?;
    if row_key.target_field_key != key_field {
        let message =
            format!("the row key of `{table}` is `{key_field}`, not `{}`", row_key.target_field_key);
        return Err(Diagnostic::new(Code::ReportTableRowKeyInvalid, message).into());
    }
    let has_rows = matches!(from.form, Form::List(_) | Form::Table(_)) && from.row().is_some();
    let (mut given, mut wanted) = (Vec::new(), Vec::new());
    for (index, ResultField { result_field_key, target_field_key }) in
        [row_key].into_iter().chain(fields).enumerate()
    {
        let whole = |shape| Field { key: target_field_key.clone(), symbol: None, shape, required: true };
        given.push(match (result_field_key, from.row()) {
            (None, _) if has_rows => {
                let message = format!(
                    "`{name}` has many rows, and `{table}.{target_field_key}` names none of its fields"
                );
                return Err(Diagnostic::new(Code::CardinalityAmbiguous, message)
                    .help("map each field, and the row key")
                    .into());
            }
            (None, _) if index == 0 => whole(Shape { form: Form::String, nullable: false }),
            (None, _) => whole(from.clone()),
            (Some(key), Some(row)) => {
                row.field(key, name, Code::ReportMappingSourceNotFound)?.renamed(target_field_key)
            }
            (Some(key), None) => {
                let message = format!("`{name}` is {}, which has no field `{key}`", from.form);
                return Err(Diagnostic::new(Code::ReportMappingIncompatible, message).into());
            }
        });
        wanted.push(record.field(target_field_key, table, MISSING)?.clone());
    }
    Shape::of_record(name, given, None)?.fitted(name, &Shape::of_record(table, wanted, None)?, table)
}

/// The rows that one Run gives a table, in the order that their keys first come.
#[derive(Default)]
struct Rows {
    rows: Vec<Map<String, Value>>,
    by_key: HashMap<String, usize>,
}

impl Rows {
    fn join(
        &mut self,
        port: &PortKey,
        value: &Value,
        (row_key, fields): (&ResultField, &[ResultField]),
        case: Option<&CaseKey>,
        shape: &Shape,
    ) -> Result<(), Faults> {
        let rows = value.as_array().filter(|_| row_key.result_field_key.is_some());
        let (case, mut seen) = (json::to_value(&case), HashSet::new());
        for row in rows.map_or(std::slice::from_ref(value), Vec::as_slice) {
            let cell = |pair: &ResultField, otherwise: &Value| {
                let cell =
                    pair.result_field_key.as_ref().map_or(Some(otherwise), |key| row.get(key.as_str()));
                Some((pair.target_field_key.to_string(), cell?.clone()))
            };
            let cells =
                cell(row_key, &case).into_iter().chain(fields.iter().filter_map(|pair| cell(pair, row)));
            let Value::Object(cells) = canonical(&cells.collect(), shape, Author::Program, port.as_str())?
            else {
                continue;
            };
            let key = cells[row_key.target_field_key.as_str()].as_str().unwrap_or_default().to_owned();
            if !seen.insert(key.clone()) {
                let message =
                    format!("two rows of `{port}` have the key {:?}", crate::diagnostic::shortened(&key));
                return Err(Diagnostic::new(Code::ReportTableRowKeyInvalid, message).into());
            }
            match self.by_key.get(&key) {
                Some(&position) => self.rows[position].extend(cells),
                None => {
                    self.by_key.insert(key, self.rows.len());
                    self.rows.push(cells);
                }
            }
        }
        Ok(())
    }
}
