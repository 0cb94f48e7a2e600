//! The columns of a table of results, and what one case has in each.

use std::borrow::Cow;
use std::collections::BTreeMap;

use pxflow_core::port::Ports;
use pxflow_core::run::CaseOutcome;
use pxflow_core::types::{Type, TypeDefinitions};
use pxflow_core::{Code, Diagnostic, PortKey};
use serde_json::value::RawValue;

use crate::cases::fields_of;
use crate::words::folded;

/// Of an error, so that a long one cannot keep the results from fitting in a workbook.
const MAX_ERROR_BYTES: usize = 8000;

/// Numbers keep their canonical digits, so that each format decides how to keep them all.
pub enum Entry<'a> {
    Empty,
    Boolean(bool),
    Float(&'a str),
    Integer(&'a str),
    Decimal(&'a str),
    Date(&'a str),
    Text(Cow<'a, str>),
}

pub struct Columns {
    pub headers: Vec<String>,
    results: Vec<(PortKey, Part)>,
}

enum Part {
    Whole(Type),
    Fields(Vec<(String, Part)>),
}

impl Columns {
    pub fn new(results: &Ports, definitions: Option<&TypeDefinitions>, requested: &[PortKey]) -> Self {
        let (mut headers, mut parts) = (Vec::new(), Vec::<(PortKey, Part)>::new());
        let ports: Vec<_> =
            requested.iter().filter_map(|key| Some(&results[results.position(key.as_str())?].port)).collect();
        for port in &ports {
            if parts.iter().all(|(key, _)| *key != port.port_key) {
                let part = Part::new(port.name(), &port.ty, port.unit.as_deref(), definitions, &mut headers);
                parts.push((port.port_key.clone(), part));
            }
        }
        // A result keeps its name, and the table's own column gives way.
        let own = |name: &str| match ports.iter().any(|port| folded(port.name()) == name) {
            true => format!("_{name}"),
            false => name.into(),
        };
        headers.insert(0, own("case_key"));
        headers.extend([own("state"), own("error")]);
        Self { headers, results: parts }
    }

    pub fn entries<'a>(&self, outcome: &'a CaseOutcome) -> Result<Vec<Entry<'a>>, Diagnostic> {
        let mut entries = Vec::with_capacity(self.headers.len());
        entries.push(Entry::Text(outcome.case_key.as_str().into()));
        for (key, part) in &self.results {
            part.add(outcome.results.get(key).map(|value| &**value), &mut entries).map_err(|error| {
                Diagnostic::new(
                    Code::TypeIncompatible,
                    format!("the result `{key}` is not of its type: {error}"),
                )
            })?;
        }
        entries.push(Entry::Text(outcome.state.to_string().into()));
        entries.push(outcome.diagnostics.first().map_or(Entry::Empty, |fault| {
            let (start, rest) = fault.message.split_at(fault.message.floor_char_boundary(MAX_ERROR_BYTES));
            Entry::Text(format!("{}: {start}{}", fault.code, if rest.is_empty() { "" } else { "…" }).into())
        }));
        Ok(entries)
    }
}

impl Part {
    fn new(
        name: &str,
        ty: &Type,
        unit: Option<&str>,
        definitions: Option<&TypeDefinitions>,
        headers: &mut Vec<String>,
    ) -> Self {
        let fields = fields_of(ty, definitions);
        if fields.is_empty() {
            headers.push(unit.map_or(name.into(), |unit| format!("{name} [{unit}]")));
            return Self::Whole(ty.clone());
        }
        let parts = fields.iter().map(|field| {
            let name = format!("{name}.{}", field.name());
            (
                field.field_key.to_string(),
                Self::new(&name, &field.ty, field.unit.as_deref(), definitions, headers),
            )
        });
        Self::Fields(parts.collect())
    }

    fn add<'a>(&self, value: Option<&'a RawValue>, entries: &mut Vec<Entry<'a>>) -> serde_json::Result<()> {
        match (self, value.map(RawValue::get).filter(|json| *json != "null")) {
            (Self::Fields(fields), json) => {
                let members: BTreeMap<&str, &RawValue> = serde_json::from_str(json.unwrap_or("{}"))?;
                for (key, part) in fields {
                    part.add(members.get(key.as_str()).copied(), entries)?;
                }
            }
            (Self::Whole(_), None) => entries.push(Entry::Empty),
            (Self::Whole(ty), Some(json)) => entries.push(match ty {
                Type::Boolean => Entry::Boolean(serde_json::from_str(json)?),
                Type::Float64 => serde_json::from_str::<f64>(json).map(|_| Entry::Float(json))?,
                Type::Int64 => Entry::Integer(serde_json::from_str(json)?),
                Type::Decimal => Entry::Decimal(serde_json::from_str(json)?),
                Type::Date => Entry::Date(serde_json::from_str(json)?),
                _ if json.starts_with('"') => Entry::Text(serde_json::from_str::<String>(json)?.into()),
                _ => Entry::Text(json.into()),
            }),
        }
        Ok(())
    }
}
