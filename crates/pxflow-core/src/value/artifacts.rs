//! Finds the artifacts in a value.

use crate::json::Json;
use crate::types::{Form, Shape};

impl Shape {
    pub(crate) fn holds_artifacts(&self) -> bool {
        match &self.form {
            Form::Artifact => true,
            Form::Record(record) => record.fields.iter().any(|field| field.shape.holds_artifacts()),
            Form::List(item) | Form::Table(item) => item.holds_artifacts(),
            _ => false,
        }
    }

    /// Gathers each part of `json` that stands where an artifact should. The value need not be valid.
    pub(crate) fn find_artifacts<'j, 'a>(&self, json: &'j mut Json<'a>, found: &mut Vec<&'j mut Json<'a>>) {
        match (&self.form, json) {
            (_, Json::Null) => {}
            (Form::Artifact, json) => found.push(json),
            (Form::List(item) | Form::Table(item), Json::Array(items)) => {
                items.iter_mut().for_each(|json| item.find_artifacts(json, found));
            }
            (Form::Record(record), Json::Object(members)) => {
                for (name, json) in members {
                    let is_named = |field: &&crate::types::Field| {
                        name.trim().eq_ignore_ascii_case(field.key.as_str())
                            || field.symbol.as_deref() == Some(name)
                    };
                    let field = record.position(name).map(|position| &record.fields[position]);
                    if let Some(field) = field.or_else(|| record.fields.iter().find(is_named)) {
                        field.shape.find_artifacts(json, found);
                    }
                }
            }
            _ => {}
        }
    }
}
