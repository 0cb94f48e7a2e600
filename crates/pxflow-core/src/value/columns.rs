//! Large tables cross to and from a guest by column, with their numbers as raw bytes. See `wit/world.wit`.

use std::fmt::Write;

use super::Value;
use crate::json::{self, Json};
use crate::types::{Field, Form, NumberKind, Record, Shape};
use crate::{Code, Diagnostic};

/// Below this much text, rows are as quick.
const MIN_BYTES: usize = 4 << 10;

fn row_record(shape: &Shape) -> Option<&Record> {
    let Form::Table(row) = &shape.form else { return None };
    let Form::Record(record) = &row.form else { return None };
    Some(record)
}

/// The name of the raw form that a field's values can take.
fn raw_form(field: &Field) -> Option<&'static str> {
    match &field.shape.form {
        Form::Number(number) if !field.shape.nullable && number.kind == NumberKind::Float64 => Some("f64"),
        Form::Number(number) if !field.shape.nullable && number.kind == NumberKind::Int64 => Some("i64"),
        _ => None,
    }
}

/// `value` by column, with its numbers added to `data`. `None` where it is best left as it is.
pub fn pack(value: &Value, shape: &Shape, data: &mut Vec<u8>) -> Option<String> {
    let record =
        row_record(shape).filter(|record| !record.fields.is_empty() && value.as_str().len() >= MIN_BYTES)?;
    let Json::Array(rows) = value.tree() else { return None };
    if rows.iter().any(|row| row.members().len() < record.fields.len()) {
        return None;
    }
    let mut text = format!(r#"{{"rows":{},"columns":{{"#, rows.len());
    for (index, field) in record.fields.iter().enumerate() {
        // Canonical members are in the order of the fields.
        let cells = rows.iter().map(|row| &row.members()[index].1);
        write!(text, "{}\"{}\":", if index > 0 { "," } else { "" }, field.key).ok();
        let Some(form) = raw_form(field) else {
            text.push_str(&json::compact(&cells.collect::<Vec<_>>()));
            continue;
        };
        write!(text, r#"{{"{form}":{}}}"#, data.len()).ok();
        data.extend(cells.flat_map(|cell| match cell {
            Json::Int(number) => (*number as f64).to_le_bytes(),
            Json::Float(number) | Json::Wide(number) => number.to_le_bytes(),
            other => {
                other.as_str().and_then(|text| text.parse::<i64>().ok()).unwrap_or_default().to_le_bytes()
            }
        }));
    }
    Some(text + "}}")
}

/// Turns a table that came by column into rows, for checking like any other. Other values are left alone.
/// `budget` is how many more cells may be made, since columns can claim the same bytes many times.
pub fn unpack(json: &mut Json<'_>, shape: &Shape, data: &[u8], budget: &mut usize) -> Result<(), Diagnostic> {
    if !matches!(shape.form, Form::Table(_)) || json.members().is_empty() {
        return Ok(());
    }
    let malformed =
        |how: &str| Diagnostic::new(Code::TypeIncompatible, format!("a table that came by column {how}"));
    let Some(&Json::Int(count @ 0..)) = json.get("rows") else {
        return Err(malformed("has no count of `rows`"));
    };
    let Some(Json::Object(columns)) = json.get_mut("columns") else {
        return Err(malformed("has no `columns`"));
    };
    let cells = usize::try_from(count).ok().and_then(|count| count.checked_mul(columns.len().max(1)));
    *budget = cells
        .and_then(|cells| budget.checked_sub(cells))
        .ok_or_else(|| malformed("claims more rows than it holds"))?;
    let count = count as usize;
    let mut rows: Vec<_> = (0..count).map(|_| Vec::with_capacity(columns.len())).collect();
    for (key, column) in std::mem::take(columns) {
        // Each row gets a copy of the key.
        if key.len() > crate::key::MAX_KEY_LENGTH {
            return Err(malformed("has a key that is too long"));
        }
        let raw = |offset: i128| data.get(usize::try_from(offset).ok()?..)?.as_chunks::<8>().0.get(..count);
        let cells = match (column.get("f64"), column.get("i64")) {
            (Some(&Json::Int(offset)), None) => raw(offset)
                .map(|words| words.iter().map(|word| Json::Float(f64::from_le_bytes(*word))).collect()),
            (None, Some(&Json::Int(offset))) => raw(offset)
                .map(|words| words.iter().map(|word| Json::Int(i64::from_le_bytes(*word).into())).collect()),
            _ => match column {
                Json::Array(cells) => Some(cells).filter(|cells| cells.len() == count),
                _ => None,
            },
        };
        let cells = cells.ok_or_else(|| malformed(&format!("does not have {count} values of `{key}`")))?;
        rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push((key.clone(), cell)));
    }
    *json = Json::Array(rows.into_iter().map(Json::Object).collect());
    Ok(())
}
