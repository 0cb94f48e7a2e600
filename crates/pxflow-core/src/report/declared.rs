//! The type, unit and name of a value, a table or a slot.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::document::is_default;
use crate::json::Json;
use crate::types::{Closure, Field, Form, Record, RecordDefinition, Shape, Type, TypeDefinitions};
use crate::value::Author;
use crate::{Code, Diagnostic, Faults, FieldKey, Path, RecordKey};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Declared {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Such as `M_Ed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    #[serde(rename = "type")]
    pub ty: Type,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub nullable: bool,
    /// The records that its type reaches. A command may leave out those that a connected Flow defines.
    #[serde(default, skip_serializing_if = "is_default")]
    pub type_definitions: TypeDefinitions,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 2, max = 15))]
    pub significant_figures: Option<u8>,
}

impl Declared {
    pub fn record(&self, key: &RecordKey) -> Option<&RecordDefinition> {
        self.type_definitions.records.iter().find(|record| record.record_key == *key)
    }

    /// All that decides what its numbers mean.
    pub(super) fn meaning(&self) -> impl Serialize + PartialEq {
        (&self.ty, &self.unit, self.nullable, &self.type_definitions)
    }

    pub(super) fn shape(&self) -> Result<Shape, Faults> {
        let mut faults = Faults::default();
        let mut closure = Closure::new(Some(&self.type_definitions), &mut faults);
        let shape =
            closure.shape(&self.ty, self.unit.as_deref(), self.nullable, &Path::Root(""), &mut faults);
        shape.filter(|_| faults.is_empty()).ok_or(faults).and_then(|shape| match shape.holds_artifacts() {
            false => Ok(shape),
            true => {
                Err(Diagnostic::new(Code::TypeIncompatible, "a Report's values and slots hold no artifacts")
                    .at("/type")
                    .help("use an attachment, or an artifact slot")
                    .into())
            }
        })
    }

    /// The record of a table's rows, and the field that tells them apart.
    pub(super) fn row(&self, name: &str) -> Result<(Arc<Record>, FieldKey), Faults> {
        let shape = self.shape()?;
        let row = shape.row().filter(|_| matches!(shape.form, Form::Table(_)) && !self.nullable);
        row.and_then(|row| Some((row.clone(), row.row_key.clone()?))).ok_or_else(|| {
            Diagnostic::new(Code::ReportTableRowKeyInvalid, format!("`{name}` is not a table with a row key"))
                .help("name the field that tells its rows apart, as `row_key=` or `rowKeyField`")
                .into()
        })
    }

    pub(super) fn read(&self, value: &Value, author: Author, name: &str) -> Result<Arc<Value>, Faults> {
        let is_table = matches!(self.ty, Type::Table { .. });
        let read = canonical(value, &self.shape()?, author, name).map_err(|faults| {
            faults.map(|mut fault| {
                if is_table && fault.code == Code::KeyConflict {
                    fault.code = Code::ReportTableRowKeyInvalid;
                }
                fault
            })
        });
        read.map(Arc::new)
    }
}

pub(super) fn canonical(value: &Value, shape: &Shape, author: Author, name: &str) -> Result<Value, Faults> {
    let read = crate::value::Value::read(&Json::of(value), shape, author, name, &Path::Root("/value"))?;
    Ok(serde_json::from_str(read.as_str()).expect("a value is JSON of bounded depth"))
}

impl Shape {
    /// Of a record, or of the items of a list or a table.
    pub(super) fn row(&self) -> Option<&Arc<Record>> {
        let item = if let Form::List(item) | Form::Table(item) = &self.form { item } else { self };
        if let Form::Record(record) = &item.form { Some(record) } else { None }
    }

    pub(super) fn of_record(
        name: &str,
        mut fields: Vec<Field>,
        row_key: Option<FieldKey>,
    ) -> Result<Self, Diagnostic> {
        fields.sort_by(|a, b| a.key.cmp(&b.key));
        if let Some([twice, _]) = fields.array_windows().find(|[a, b]| a.key == b.key) {
            return Err(Diagnostic::new(
                Code::ReportMappingConflict,
                format!("the field `{}` is mapped twice", twice.key),
            ));
        }
        let record = Record { name: name.into(), is_built_in: false, fields, row_key };
        Ok(Self { form: Form::Record(Arc::new(record)), nullable: false })
    }

    /// What to read this one's values through, so that they fit `target`.
    pub(super) fn fitted(&self, name: &str, target: &Self, target_name: &str) -> Result<Self, Faults> {
        let is_many = |shape: &Self| matches!(shape.form, Form::List(_) | Form::Table(_));
        let recode = |mut fault: Diagnostic| {
            if fault.code == Code::TypeIncompatible && is_many(self) != is_many(target) {
                fault.code = Code::CardinalityAmbiguous;
                fault.help = Some(
                    "a list or a table is one value of one Run; for a Run for each row, use a Batch".into(),
                );
            } else if fault.code == Code::TypeIncompatible {
                fault.code = Code::ReportMappingIncompatible;
            }
            fault
        };
        Ok(self
            .adapter(name, target, target_name)
            .map_err(|faults| faults.map(recode))?
            .unwrap_or_else(|| target.clone()))
    }
}

impl Record {
    pub(super) fn field(&self, key: &FieldKey, owner: &str, code: Code) -> Result<&Field, Diagnostic> {
        self.position(key.as_str()).map(|position| &self.fields[position]).ok_or_else(|| {
            Diagnostic::new(code, format!("`{owner}` has no field `{key}`"))
                .suggest(key.as_str(), self.fields.iter().map(|field| field.key.as_str()))
        })
    }
}

impl Field {
    pub(super) fn renamed(&self, key: &FieldKey) -> Self {
        Self { key: key.clone(), symbol: None, ..self.clone() }
    }
}
