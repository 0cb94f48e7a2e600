//! A type with its records and units resolved: all that is needed to check a value.

use std::fmt;
use std::sync::Arc;

use crate::FieldKey;
use crate::units::{Scale, Unit};

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub(crate) form: Form,
    pub(crate) nullable: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Form {
    Boolean,
    Number(Arc<Number>),
    String,
    Date,
    Time,
    Datetime,
    Duration,
    Enum(Arc<[String]>),
    Artifact,
    Record(Arc<Record>),
    /// A record of a Flow without `typeDefinitions`: any JSON object.
    OpenRecord,
    List(Arc<Shape>),
    Table(Arc<Shape>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberKind {
    Int64,
    Float64,
    Decimal,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Number {
    pub kind: NumberKind,
    pub unit: Option<Unit>,
    /// In a shape that adapts a binding: the kind that arrives, and the change of unit.
    pub arrives_as: NumberKind,
    pub scale: Option<Scale>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Record {
    /// Such as `record load_case`.
    pub name: String,
    /// `evidence` and `trace` connect only to themselves. Other records connect by their fields.
    pub is_built_in: bool,
    /// Sorted by key, as canonical JSON has them.
    pub fields: Vec<Field>,
    pub row_key: Option<FieldKey>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub key: FieldKey,
    pub symbol: Option<String>,
    pub shape: Shape,
    pub required: bool,
}

impl Record {
    pub fn position(&self, key: &str) -> Option<usize> {
        self.fields.binary_search_by(|field| field.key.as_str().cmp(key)).ok()
    }
}

impl Shape {
    pub(crate) fn row_key(&self) -> Option<&FieldKey> {
        match &self.form {
            Form::Record(record) => record.row_key.as_ref(),
            _ => None,
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Boolean => "boolean",
            Self::Number(number) => match number.kind {
                NumberKind::Int64 => "int64",
                NumberKind::Float64 => "float64",
                NumberKind::Decimal => "decimal",
            },
            Self::String => "string",
            Self::Date => "date",
            Self::Time => "time",
            Self::Datetime => "datetime",
            Self::Duration => "duration",
            Self::Artifact => "artifact",
            Self::OpenRecord => "record",
            Self::Record(record) => &record.name,
            Self::Enum(values) => {
                return write!(
                    formatter,
                    "one of {}",
                    crate::diagnostic::listed(values.iter().map(String::as_str))
                );
            }
            Self::List(item) => return write!(formatter, "list of {}", item.form),
            Self::Table(row) => return write!(formatter, "table of {}", row.form),
        })
    }
}
