//! Lays results out for reading: numbers with their units, records indented, and tables in columns.

use std::collections::BTreeMap;

use pxflow_core::flow::Flow;
use pxflow_core::run::WireValue;
use pxflow_core::types::{FieldDefinition, Type};
use pxflow_core::{Diagnostic, PortKey, RecordKey};
use serde_json::Value;
use serde_json::value::RawValue;
use unicode_width::UnicodeWidthStr;

use super::Done;
use super::terminal::{self, plain};
use crate::client;

pub const MAX_ROWS: usize = 40;
const SIGNIFICANT_DIGITS: i32 = 6;

pub fn describe(flow: &Flow, results: &BTreeMap<PortKey, &RawValue>) -> Result<String, Diagnostic> {
    let mut page = Page { flow, blocks: Vec::new(), pairs: Vec::new() };
    for port in flow.results.iter().map(|result| &result.port) {
        if let Some(result) = results.get(&port.port_key) {
            let result: WireValue<Box<RawValue>> = client::parse(result.get().as_bytes())?;
            page.entry("", port.name(), &shown_part(&result.value)?, &port.ty, port.unit.as_deref());
        }
    }
    page.flush();
    Ok(page.blocks.join("\n\n"))
}

/// Of a list or a table, only the items that are shown are read. Nulls stand for the rest, to be counted.
fn shown_part(value: &RawValue) -> Result<Value, Diagnostic> {
    let read = |value: &RawValue| client::parse::<Value>(value.get().as_bytes());
    let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(value.get()) else { return read(value) };
    let mut shown = items.iter().copied().take(MAX_ROWS).map(read).collect::<Result<Vec<_>, _>>()?;
    shown.resize(items.len(), Value::Null);
    Ok(shown.into())
}

struct Page<'a> {
    flow: &'a Flow,
    blocks: Vec<String>,
    /// Names and values that have yet to be aligned with each other.
    pairs: Vec<Vec<String>>,
}

impl<'a> Page<'a> {
    fn fields(&self, key: &RecordKey) -> Option<&'a [FieldDefinition]> {
        let records = &self.flow.type_definitions.as_ref()?.records;
        Some(&records.iter().find(|record| record.record_key == *key)?.fields)
    }

    fn flush(&mut self) {
        if !self.pairs.is_empty() {
            self.blocks.push(columns(&std::mem::take(&mut self.pairs), |_| false));
        }
    }

    fn entry(&mut self, indent: &str, name: &str, value: &Value, ty: &Type, unit: Option<&str>) {
        let (label, inner) = (format!("{indent}{name}"), format!("{indent}  "));
        let row_type = if let Type::List { item, .. } = ty { item } else { ty };
        let fields = match row_type {
            Type::Record { record_key } | Type::Table { record_key } => self.fields(record_key),
            _ => None,
        };
        match (value, fields) {
            (Value::Object(members), Some(fields)) => {
                self.pairs.push(vec![label]);
                for field in fields {
                    if let Some(member) = members.get(field.field_key.as_str()) {
                        self.entry(&inner, field.name(), member, &field.ty, field.unit.as_deref());
                    }
                }
            }
            (Value::Array(rows), Some(fields)) if rows.iter().take(MAX_ROWS).all(Value::is_object) => {
                self.flush();
                let table = table(rows, fields).replace('\n', &format!("\n{inner}"));
                self.blocks.push(format!("{}\n{inner}{table}", plain(&label)));
            }
            _ => {
                let unit = shown_unit(unit).filter(|_| !value.is_null()).map(|unit| format!(" {unit}"));
                self.pairs.push(vec![label, cell(value) + &unit.unwrap_or_default()]);
            }
        }
    }
}

/// A ratio's unit, `1`, would read as part of the number.
fn shown_unit(unit: Option<&str>) -> Option<&str> {
    unit.filter(|unit| *unit != "1")
}

fn table(rows: &[Value], fields: &[FieldDefinition]) -> String {
    let heading = |field: &FieldDefinition| match shown_unit(field.unit.as_deref()) {
        Some(unit) => format!("{} [{unit}]", field.name()),
        None => field.name().to_owned(),
    };
    let mut cells = vec![fields.iter().map(heading).collect()];
    cells.extend(
        rows.iter()
            .take(MAX_ROWS)
            .map(|row| fields.iter().map(|field| cell(&row[field.field_key.as_str()])).collect()),
    );
    let text =
        columns(&cells, |column| matches!(fields[column].ty, Type::Float64 | Type::Int64 | Type::Decimal));
    match rows.len().saturating_sub(MAX_ROWS) {
        0 => text,
        more => format!("{text}\n… and {more} more rows; `--json` prints them all"),
    }
}

pub fn moment(micros: i64) -> String {
    format!("{:.0}", jiff::Timestamp::from_microsecond(micros).unwrap_or_default())
}

pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::String(text) => text.clone(),
        Value::Number(number) => rounded(number.as_f64().unwrap_or_default()),
        Value::Array(items) => {
            let more = items.get(MAX_ROWS).map(|_| format!("… {} more", items.len() - MAX_ROWS));
            format!("[{}]", items.iter().take(MAX_ROWS).map(cell).chain(more).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// Six significant digits, and every digit before the point up to a million million.
pub fn rounded(number: f64) -> String {
    let magnitude = if number == 0.0 { 0 } else { number.abs().log10().floor() as i32 };
    let trimmed = |digits: &str| {
        if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
            .to_owned()
    };
    if (-4..12).contains(&magnitude) {
        return trimmed(&format!("{number:.*}", (SIGNIFICANT_DIGITS - 1 - magnitude).max(0) as usize));
    }
    let scientific = format!("{number:.*e}", SIGNIFICANT_DIGITS as usize - 1);
    scientific
        .split_once('e')
        .map_or(scientific.clone(), |(digits, exponent)| format!("{}e{exponent}", trimmed(digits)))
}

/// Prints `items` as JSON or with a row for each. With no items and no JSON, it says `none`.
pub fn list<T: serde::Serialize>(
    items: &[T],
    as_json: bool,
    row: impl Fn(&T) -> Vec<String>,
    none: &str,
) -> Done {
    match (as_json, items) {
        (true, _) => terminal::print_json(&items)?,
        (false, []) => terminal::say(none),
        (false, _) => terminal::print(&columns(&items.iter().map(row).collect::<Vec<_>>(), |_| false))?,
    }
    Ok(true)
}

/// Aligns rows of cells, to the right in the columns that `is_numeric`. A cell stays on its one line.
pub fn columns(rows: &[Vec<String>], is_numeric: impl Fn(usize) -> bool) -> String {
    let rows: Vec<Vec<_>> =
        rows.iter().map(|row| row.iter().map(|cell| plain(cell).replace('\n', "\\n")).collect()).collect();
    let count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widths: Vec<_> = (0..count)
        .map(|column| rows.iter().filter_map(|row| Some(row.get(column)?.width())).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        let padded = row.iter().enumerate().map(|(column, cell)| {
            let padding = " ".repeat(widths[column] - cell.width());
            if is_numeric(column) { padding + cell } else { format!("{cell}{padding}") }
        });
        padded.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
