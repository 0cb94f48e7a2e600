//! Puts the values of a row's columns together as inputs, and as the records within them.

use pxflow_core::json::Json;
use pxflow_core::types::{Type, TypeDefinitions};
use pxflow_core::{Code, Diagnostic};

use super::header::{Target, fields_of};

/// Those inputs of a Flow, or fields of a record, that have columns.
#[derive(Default)]
pub struct Members<'a>(Vec<Member<'a>>);

struct Member<'a> {
    key: &'a str,
    name: &'a str,
    ty: &'a Type,
    required: bool,
    nullable: bool,
    /// The first column that gives any of it, by its position among those that are read.
    column: usize,
    /// None, if that column gives all of it.
    fields: Members<'a>,
}

impl<'a> Members<'a> {
    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|member| member.key == key)
    }

    /// The error is the column that already gives the same thing, a part of it, or more.
    pub fn insert(&mut self, target: &Target<'a>, column: usize) -> Result<(), usize> {
        let member = |key, name, ty, required, nullable| Member {
            key,
            name,
            ty,
            required,
            nullable,
            column,
            fields: Self::default(),
        };
        let (contract, port) = (target.port, &target.port.port);
        let input =
            member(contract.key(), port.name(), &port.ty, contract.required, port.nullable == Some(true));
        let fields = (target.fields.iter()).map(|field| {
            member(field.field_key.as_str(), field.name(), &field.ty, field.required, field.nullable)
        });
        let mut members = self;
        for (depth, new) in [input].into_iter().chain(fields).enumerate() {
            let known = members.0.iter().position(|member| member.key == new.key);
            match known.map(|position| &members.0[position]) {
                Some(old) if old.fields.0.is_empty() || depth == target.fields.len() => {
                    return Err(old.column);
                }
                Some(_) => {}
                None => members.0.push(new),
            }
            let position = known.unwrap_or(members.0.len() - 1);
            members = &mut members.0[position].fields;
        }
        Ok(())
    }

    /// A fault for each required field that has no column, in the records that are given by field.
    pub fn absent_fields(&self, definitions: Option<&TypeDefinitions>) -> Vec<Diagnostic> {
        let mut faults = Vec::new();
        self.find_absent("", definitions, &mut faults);
        faults
    }

    fn find_absent(&self, prefix: &str, definitions: Option<&TypeDefinitions>, faults: &mut Vec<Diagnostic>) {
        for record in self.0.iter().filter(|member| !member.fields.0.is_empty()) {
            let prefix = format!("{prefix}{}.", record.name);
            for field in fields_of(record.ty, definitions) {
                if field.required && !record.fields.has(field.field_key.as_str()) {
                    let name = format!("{prefix}{}", field.name());
                    let unit = field.unit.as_ref().map(|unit| format!(" [{unit}]")).unwrap_or_default();
                    let fault =
                        Diagnostic::new(Code::RequiredInputUnbound, format!("no column is for `{name}`"));
                    faults.push(fault.help(format!("add a column `{name}{unit}`")));
                }
            }
            record.fields.find_absent(&prefix, definitions, faults);
        }
    }

    /// Takes `values`, which are by column. What is empty is left out or null, as its port allows.
    pub fn gather<'v>(&self, values: &mut [Option<Json<'v>>]) -> Vec<(&'a str, Json<'v>)>
    where
        'a: 'v,
    {
        let value = |member: &Member<'a>| match member.is_given(values) {
            false if !member.required => None,
            false if member.nullable => Some((member.key, Json::Null)),
            _ if member.fields.0.is_empty() => Some((member.key, values[member.column].take()?)),
            _ => {
                let fields = member.fields.gather(values).into_iter().map(|(key, json)| (key.into(), json));
                Some((member.key, Json::Object(fields.collect())))
            }
        };
        self.0.iter().filter_map(value).collect()
    }
}

impl Member<'_> {
    fn is_given(&self, values: &[Option<Json<'_>>]) -> bool {
        values[self.column].is_some() || self.fields.0.iter().any(|field| field.is_given(values))
    }
}
