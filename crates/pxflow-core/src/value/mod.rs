//! Values: checked once against their shape, and from then on carried as canonical JSON text.

mod artifacts;
mod checks;
pub(crate) mod columns;
mod number;
mod temporal;
mod write;

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

pub use self::checks::failed_checks;
pub use self::columns::Rows;
use self::write::Writer;
use crate::json::Json;
use crate::types::{Form, Shape};
use crate::{Faults, Path};

/// The most that one command, or the results of one Node, may hold.
pub const MAX_PAYLOAD_BYTES: usize = 256 << 20;

/// Who wrote a value, which decides how much is converted for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// A client or a guest. Numbers are already in the port's unit.
    Program,
    /// A person, who may write `"24000 mm"` or `{"value": 24000, "unit": "mm"}` for a number.
    Person,
}

/// A value in RFC 8785 form. Equal values have equal text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(Arc<str>);

impl Value {
    /// Checks `json`, which messages call `name` and which lies at `path`.
    pub fn read(
        json: &Json<'_>,
        shape: &Shape,
        author: Author,
        name: &str,
        path: &Path<'_>,
    ) -> Result<Self, Faults> {
        let mut writer = Writer::new(author, name, path);
        writer.value(json, shape, &Path::Root(""));
        writer.finish().map(|text| Self(text.into()))
    }

    pub(crate) fn read_rows(rows: Rows<'_>, name: &str, path: &Path<'_>) -> Result<Self, Faults> {
        let (mut writer, row) = (Writer::new(Author::Program, name, path), rows.shape);
        writer.table(rows, row, &Path::Root(""));
        writer.finish().map(|text| Self(text.into()))
    }

    /// A value that was read once, and has since been kept under a digest.
    pub fn recorded(text: &RawValue) -> Self {
        Self(text.get().into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn tree(&self) -> Json<'_> {
        Json::parse(self.0.as_bytes()).expect("a value is JSON of bounded depth")
    }
}

impl Shape {
    /// What a person means by `text`, where there is no way to write anything but text: a command line.
    pub fn interpret<'a>(&self, text: &'a str) -> Result<Json<'a>, crate::Diagnostic> {
        let is = |words: &[&str]| words.iter().any(|word| text.trim().eq_ignore_ascii_case(word));
        match &self.form {
            Form::String => Ok(Json::Text(text.into())),
            Form::Enum(values) if values.iter().any(|value| value == text) => Ok(Json::Text(text.into())),
            _ if is(&["null", "none"]) => Ok(Json::Null),
            Form::Boolean if is(&["true", "yes"]) => Ok(Json::Bool(true)),
            Form::Boolean if is(&["false", "no"]) => Ok(Json::Bool(false)),
            Form::Record(_) | Form::OpenRecord | Form::List(_) | Form::Table(_) => {
                Json::parse(text.as_bytes())
            }
            _ => Ok(Json::Text(text.trim().into())),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

/// Writes an object whose keys need no escaping and whose values are already JSON.
pub fn object<'a>(members: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let mut text = String::from("{");
    for (key, value) in members {
        text.extend([if text.len() > 1 { ",\"" } else { "\"" }, key, "\":", value]);
    }
    text + "}"
}
