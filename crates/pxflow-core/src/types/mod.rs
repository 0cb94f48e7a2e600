//! The sixteen kinds of type as documents write them, and the records that they refer to.

mod adapt;
mod resolve;
mod shape;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::resolve::Closure;
pub use self::shape::Shape;
pub(crate) use self::shape::{Field, Form, Number, NumberKind, Record};
use crate::{FieldKey, RecordKey};

/// A type. Whether a value may be null is a flag beside it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[schemars(rename = "TypeDescriptor")]
pub enum Type {
    Boolean,
    Int64,
    Float64,
    Decimal,
    String,
    Date,
    Time,
    Datetime,
    Duration,
    Enum {
        #[schemars(length(min = 1))]
        values: Vec<String>,
    },
    Record {
        record_key: RecordKey,
    },
    List {
        item: Box<Type>,
        #[serde(skip_serializing_if = "Option::is_none")]
        item_nullable: Option<bool>,
    },
    Table {
        record_key: RecordKey,
    },
    Artifact,
    Evidence,
    Trace,
}

impl Type {
    pub fn names_a_record(&self) -> bool {
        match self {
            Self::List { item, .. } => item.names_a_record(),
            other => matches!(other, Self::Record { .. } | Self::Table { .. }),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Record { record_key } => write!(formatter, "record {record_key}"),
            Self::Table { record_key } => write!(formatter, "table of {record_key}"),
            Self::List { item, .. } => write!(formatter, "list of {item}"),
            other => formatter.write_str(crate::json::to_value(other)["kind"].as_str().unwrap_or_default()),
        }
    }
}

/// The definitions that these types need and that `find` has.
pub fn reached_records<'a>(
    types: impl DoubleEndedIterator<Item = &'a Type>,
    find: impl Fn(&RecordKey) -> Option<RecordDefinition>,
) -> Vec<RecordDefinition> {
    let (mut pending, mut reached) = (Vec::from_iter(types.rev().cloned()), Vec::new());
    while let Some(ty) = pending.pop() {
        match ty {
            Type::List { item, .. } => pending.push(*item),
            Type::Record { record_key } | Type::Table { record_key }
                if reached.iter().all(|it: &RecordDefinition| it.record_key != record_key) =>
            {
                let record = find(&record_key);
                pending.extend(record.iter().flat_map(|it| &it.fields).map(|field| field.ty.clone()));
                reached.extend(record);
            }
            _ => {}
        }
    }
    reached
}

/// Every record that an interface reaches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TypeDefinitions {
    pub records: Vec<RecordDefinition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecordDefinition {
    pub record_key: RecordKey,
    pub fields: Vec<FieldDefinition>,
    /// The field that tells the rows of a table apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_key_field: Option<FieldKey>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FieldDefinition {
    pub field_key: FieldKey,
    /// The name as its author wrote it, such as `M_Ed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    #[serde(rename = "type")]
    pub ty: Type,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    pub required: bool,
    pub nullable: bool,
}

impl FieldDefinition {
    pub fn name(&self) -> &str {
        self.symbol.as_deref().unwrap_or(self.field_key.as_str())
    }
}
