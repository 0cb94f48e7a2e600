//! Walks a value and its shape together, writing canonical text and noting every fault.

use std::borrow::{Borrow, Cow};
use std::collections::HashSet;

use super::{Author, number, temporal};
use crate::diagnostic::shortened;
use crate::json::{self, Json};
use crate::types::{Field, Form, Record, Shape};
use crate::{Code, Diagnostic, Digest, Faults, Path};

pub struct Writer<'a> {
    author: Author,
    name: &'a str,
    base: &'a Path<'a>,
    text: String,
    faults: Faults,
    /// Where the row key of the record written last lies in `text`.
    row_key: std::ops::Range<usize>,
}

impl<'a> Writer<'a> {
    pub fn new(author: Author, name: &'a str, base: &'a Path<'a>) -> Self {
        Self { author, name, base, text: String::new(), faults: Faults::default(), row_key: 0..0 }
    }

    pub fn finish(self) -> Result<String, Faults> {
        self.faults.or(self.text)
    }

    /// Every message begins with the place at fault, such as `cases/3/dead`.
    fn refuse(&mut self, mut fault: Diagnostic, path: &Path<'_>) {
        fault.message = format!("`{}{path}`: {}", self.name, fault.message);
        self.faults.push(fault.at(format!("{}{path}", self.base)));
    }

    pub fn value(&mut self, json: &Json<'_>, shape: &Shape, path: &Path<'_>) {
        if let Err(fault) = self.write(json, shape, path) {
            self.refuse(fault, path);
        }
    }

    /// Returns a fault of the value itself. Those of its parts are noted on the way.
    fn write(&mut self, json: &Json<'_>, shape: &Shape, path: &Path<'_>) -> Result<(), Diagnostic> {
        let wrong = || mismatch(json, &shape.form);
        match (&shape.form, json) {
            (_, Json::Null) if shape.nullable => self.text.push_str("null"),
            (Form::Boolean, Json::Bool(value)) => self.text.push_str(if *value { "true" } else { "false" }),
            (Form::Number(expected), _) => number::write(json, expected, self.author, &mut self.text)?,
            (Form::String, Json::Text(text)) => self.string(text),
            (Form::Enum(values), Json::Text(text)) => {
                self.string(self.choose(values, text).ok_or_else(wrong)?)
            }
            (Form::Date, Json::Text(text)) => self.string(&temporal::date(text)?),
            (Form::Time, Json::Text(text)) => self.string(&temporal::time(text)?),
            (Form::Datetime, Json::Text(text)) => self.string(&temporal::datetime(text)?),
            (Form::Duration, Json::Text(text)) => self.string(&temporal::duration(text)?),
            (Form::Artifact, Json::Text(text)) if text.parse::<Digest>().is_ok() => self.string(text),
            (Form::Record(record), Json::Object(_)) => self.record(json, record, path),
            (Form::OpenRecord, Json::Object(_)) => self.open_record(json, path),
            (Form::List(item), Json::Array(items)) => self.items(items.iter(), item, false, path),
            (Form::Table(row), Json::Array(rows)) => self.table(rows.iter(), row, path),
            _ => return Err(wrong()),
        }
        Ok(())
    }

    /// A person's letter case is forgiven where only one value could be meant.
    fn choose<'v>(&self, values: &'v [String], text: &str) -> Option<&'v String> {
        let mut alike = values
            .iter()
            .filter(|value| self.author == Author::Person && value.eq_ignore_ascii_case(text.trim()));
        values.iter().find(|value| *value == text).or_else(|| alike.next().filter(|_| alike.next().is_none()))
    }

    /// The member of `json` that is for `field`: by its key, its symbol or, from a person, in any case.
    fn member<'j>(&self, json: &'j Json<'j>, field: &Field) -> Option<&'j (Cow<'j, str>, Json<'j>)> {
        let members = || json.members().iter();
        members()
            .find(|(name, _)| name == field.key.as_str())
            .or_else(|| members().find(|(name, _)| self.names(name, field)))
    }

    fn names(&self, name: &str, field: &Field) -> bool {
        let is_alike =
            || self.author == Author::Person && name.trim().eq_ignore_ascii_case(field.key.as_str());
        name == field.key.as_str() || field.symbol.as_deref() == Some(name) || is_alike()
    }

    fn string(&mut self, text: &str) {
        if text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
            self.text.push_str(&json::compact(&text));
        } else {
            self.text.extend(["\"", text, "\""]);
        }
    }

    pub fn table<'j>(&mut self, rows: impl Iterator<Item: Borrow<Json<'j>>>, row: &Shape, path: &Path<'_>) {
        self.items(rows, row, row.row_key().is_some(), path);
    }

    fn items<'j>(
        &mut self,
        items: impl Iterator<Item: Borrow<Json<'j>>>,
        shape: &Shape,
        are_keyed: bool,
        path: &Path<'_>,
    ) {
        let mut keys = Vec::new();
        self.text.push('[');
        for (index, item) in items.enumerate() {
            if self.faults.is_full() {
                return;
            }
            if index > 0 {
                self.text.push(',');
            }
            self.row_key = 0..0;
            self.value(item.borrow(), shape, &path.index(index));
            if are_keyed && !self.row_key.is_empty() {
                keys.push((index, self.row_key.clone()));
            }
        }
        self.text.push(']');
        let mut seen = HashSet::with_capacity(keys.len());
        keys.retain(|(_, key)| !seen.insert(&self.text[key.clone()]));
        for (index, key) in keys {
            let message = format!("an earlier row already has the key {}", shortened(&self.text[key]));
            self.refuse(Diagnostic::new(Code::KeyConflict, message), &path.index(index));
        }
    }

    fn record(&mut self, json: &Json<'_>, record: &Record, path: &Path<'_>) {
        let (members, mut found, mut row_key) = (json.members(), 0, 0..0);
        self.text.push('{');
        for field in &record.fields {
            let key = field.key.as_str();
            match self.member(json, field) {
                Some((_, member)) => {
                    if found > 0 {
                        self.text.push(',');
                    }
                    self.text.push('"');
                    self.text.push_str(key);
                    self.text.push_str("\":");
                    found += 1;
                    let start = self.text.len();
                    self.value(member, &field.shape, &path.key(key));
                    if record.row_key.as_ref() == Some(&field.key) {
                        row_key = start..self.text.len();
                    }
                }
                None if field.required => {
                    let fault = Diagnostic::new(Code::TypeIncompatible, "this required field is missing");
                    self.refuse(fault, &path.key(key));
                }
                None => {}
            }
        }
        self.text.push('}');
        self.row_key = row_key;
        if found < members.len() {
            members.iter().for_each(|(name, _)| self.refuse_if_unused(json, name, record, path));
        }
    }

    fn refuse_if_unused(&mut self, json: &Json<'_>, name: &str, record: &Record, path: &Path<'_>) {
        if self.faults.is_full() {
            return;
        }
        let fault = match record.fields.iter().find(|field| self.names(name, field)) {
            Some(field) if self.member(json, field).is_some_and(|(used, _)| used == name) => return,
            Some(field) => {
                Diagnostic::new(Code::CardinalityAmbiguous, format!("this is also given as `{}`", field.key))
            }
            None => Diagnostic::new(Code::TypeIncompatible, format!("{} has no such field", record.name))
                .suggest(
                    name,
                    record.fields.iter().map(|field| field.symbol.as_deref().unwrap_or(field.key.as_str())),
                ),
        };
        self.refuse(fault, &path.key(name));
    }

    fn open_record(&mut self, json: &Json<'_>, path: &Path<'_>) {
        for fault in json::check::<serde_json::Value>(json).err().unwrap_or_default() {
            let within = format!("{path}{}", fault.path);
            self.refuse(fault, &Path::Root(&within));
        }
        self.text.push_str(&json::canonical(json));
    }
}

pub fn mismatch(json: &Json<'_>, expected: &impl ToString) -> Diagnostic {
    let (expected, found) = (expected.to_string(), json.described());
    Diagnostic::new(Code::TypeIncompatible, format!("expected {expected}, found {found}"))
        .param("expected", expected)
        .param("found", found)
}
