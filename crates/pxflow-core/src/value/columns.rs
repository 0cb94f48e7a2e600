//! Large tables cross to and from a guest by column, with their numbers as raw bytes. See `wit/world.wit`.

use std::borrow::Cow;
use std::fmt::{self, Write};

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::Value;
use crate::json::Json;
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
    let mut columns: Vec<_> = record
        .fields
        .iter()
        .map(|field| Packed { field, form: raw_form(field), bytes: Vec::new() })
        .collect();
    let rows =
        serde_json::Deserializer::from_str(value.as_str()).deserialize_any(Packer(&mut columns)).ok()?;
    let mut text = format!(r#"{{"rows":{rows},"columns":{{"#);
    for (index, Packed { field, form, bytes }) in columns.iter().enumerate() {
        write!(text, "{}\"{}\":", if index > 0 { "," } else { "" }, field.key).ok();
        match form {
            Some(form) => {
                write!(text, r#"{{"{form}":{}}}"#, data.len()).ok();
                data.extend_from_slice(bytes);
            }
            None => text.extend(["[", str::from_utf8(bytes.get(1..)?).ok()?, "]"]),
        }
    }
    Some(text + "}}")
}

struct Packed<'a> {
    field: &'a Field,
    form: Option<&'static str>,
    /// Numbers in that form, or else each cell's JSON after a comma.
    bytes: Vec<u8>,
}

/// Adds a table, or one row, to the columns without building its tree, and counts the rows. It fails on a row
/// that leaves a field out.
struct Packer<'p, 'a>(&'p mut [Packed<'a>]);

impl<'de> DeserializeSeed<'de> for Packer<'_, '_> {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, row: D) -> Result<usize, D::Error> {
        row.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Packer<'_, '_> {
    type Value = usize;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a table")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut table: A) -> Result<usize, A::Error> {
        let mut count = 0;
        while let Some(rows) = table.next_element_seed(Packer(&mut *self.0))? {
            count += rows;
        }
        Ok(count)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut row: A) -> Result<usize, A::Error> {
        // Canonical members are in the order of the fields.
        for Packed { field, form, bytes } in self.0 {
            if row.next_key()? != Some(field.key.as_str()) {
                return Err(A::Error::custom("a field is left out"));
            }
            match *form {
                Some("f64") => bytes.extend(row.next_value::<f64>()?.to_le_bytes()),
                Some(_) => {
                    let number: i64 = row.next_value::<&str>()?.parse().map_err(A::Error::custom)?;
                    bytes.extend(number.to_le_bytes());
                }
                None => {
                    bytes.push(b',');
                    bytes.extend_from_slice(row.next_value::<&RawValue>()?.get().as_bytes());
                }
            }
        }
        Ok(1)
    }
}

/// The rows of a table that came by column, each made when it is asked for.
pub struct Rows<'a> {
    pub(super) shape: &'a Shape,
    indices: std::ops::Range<usize>,
    columns: Vec<(Cow<'a, str>, Cells<'a>)>,
}

enum Cells<'a> {
    Floats(&'a [[u8; 8]]),
    Integers(&'a [[u8; 8]]),
    Json(std::vec::IntoIter<Json<'a>>),
}

impl<'a> Iterator for Rows<'a> {
    type Item = Json<'a>;

    fn next(&mut self) -> Option<Json<'a>> {
        let index = self.indices.next()?;
        let members = self.columns.iter_mut().map(|(key, cells)| {
            let cell = match cells {
                Cells::Floats(words) => Json::Float(f64::from_le_bytes(words[index])),
                Cells::Integers(words) => Json::Int(i64::from_le_bytes(words[index]).into()),
                Cells::Json(cells) => cells.next().unwrap_or(Json::Null),
            };
            (key.clone(), cell)
        });
        Some(Json::Object(members.collect()))
    }
}

/// Takes a table that came by column out of `json`. Other values are left alone.
/// `budget` is how many more cells may be made, since columns can claim the same bytes many times.
pub fn unpack<'a>(
    json: &mut Json<'a>,
    shape: &'a Shape,
    data: &'a [u8],
    budget: &mut usize,
) -> Result<Option<Rows<'a>>, Diagnostic> {
    let (Form::Table(shape), [_, ..]) = (&shape.form, json.members()) else { return Ok(None) };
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
    let mut rows = Rows { shape, indices: 0..count, columns: Vec::new() };
    for (key, column) in std::mem::take(columns) {
        // Each row gets a copy of the key.
        if key.len() > crate::key::MAX_KEY_LENGTH {
            return Err(malformed("has a key that is too long"));
        }
        let raw = |offset: i128| data.get(usize::try_from(offset).ok()?..)?.as_chunks::<8>().0.get(..count);
        let cells = match (column.get("f64"), column.get("i64")) {
            (Some(&Json::Int(offset)), None) => raw(offset).map(Cells::Floats),
            (None, Some(&Json::Int(offset))) => raw(offset).map(Cells::Integers),
            _ => match column {
                Json::Array(cells) if cells.len() == count => Some(Cells::Json(cells.into_iter())),
                _ => None,
            },
        };
        let cells = cells.ok_or_else(|| malformed(&format!("does not have {count} values of `{key}`")))?;
        rows.columns.push((key, cells));
    }
    Ok(Some(rows))
}
