//! The JSON that a DataFrame is sent as.

use std::borrow::Cow;

use pxflow_core::json::Json;
use pxflow_core::run::MAX_CASES;
use pxflow_core::{Code, Diagnostic};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::stored::number_text;
use crate::limits;
use crate::sheet::{Cell, Kind, Sheet, Source};

pub const NAME: &str = "the DataFrame";

#[derive(Deserialize)]
struct Frame<'a> {
    #[serde(borrow)]
    columns: &'a RawValue,
    rows: Vec<&'a RawValue>,
}

pub fn read(json: &str) -> Result<Sheet, Diagnostic> {
    let frame: Frame<'_> = serde_json::from_str(json).map_err(malformed)?;
    if frame.rows.len() > MAX_CASES {
        return Err(limits::too_many_cases());
    }
    let mut sheet = Sheet::new(NAME, Source::Frame);
    for (row, cells) in (0..).zip([frame.columns].into_iter().chain(frame.rows)) {
        let cells: Vec<&RawValue> = serde_json::from_str(cells.get()).map_err(malformed)?;
        let mut is_empty = true;
        for (column, raw) in cells.iter().enumerate() {
            let cell = cell(raw.get()).map_err(|fault| sheet.locate(fault, Some(row), Some(column)))?;
            if let Some((kind, text)) = cell {
                sheet.push(row, column, 0, Cell { kind, text: &text })?;
                is_empty = false;
            }
        }
        // Every row of a frame is a case, so that its results line up with it.
        if is_empty {
            sheet.push(row, 0, 0, Cell { kind: Kind::Blank, text: "" })?;
        }
    }
    Ok(sheet)
}

fn cell(json: &str) -> Result<Option<(Kind, Cow<'_, str>)>, Diagnostic> {
    if json.starts_with(['[', '{']) {
        return Ok(Some((Kind::Json, json.into())));
    }
    Ok(match Json::parse(json.as_bytes())? {
        Json::Null => None,
        Json::Text(text) => Some((Kind::Text, text)),
        Json::Float(number) => Some((Kind::Number, number_text(number).into())),
        // An integer's digits are exact, and have one reading in any dialect.
        _ => Some((Kind::Text, json.into())),
    })
}

fn malformed(error: serde_json::Error) -> Diagnostic {
    Diagnostic::new(Code::SchemaInvalid, format!("cannot read this as a table: {error}"))
        .help(r#"send {"columns": ["span"], "rows": [[24]]}, with null for an empty cell"#)
}
