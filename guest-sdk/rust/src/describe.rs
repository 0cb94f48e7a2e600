//! Builds the description of all that the crate offers. None of this runs in `execute`.

use std::any::type_name;

use serde_json::{Value as Json, json};

use crate::{Value, call::Target, writer::Writer};

/// The records that one target reaches, each with the name of its Rust type.
#[derive(Default)]
pub struct Records(Vec<(&'static str, Json)>);

impl Records {
    pub fn define<T>(
        &mut self,
        key: &str,
        row_key: Option<&str>,
        fields: fn(&mut Self) -> Vec<Json>,
    ) -> Json {
        let name = type_name::<T>();
        if let Some((other, _)) = self.0.iter().find(|(_, record)| record["recordKey"] == key) {
            assert!(
                *other == name,
                "`{other}` and `{name}` are both the record `{key}`; give one `#[record(key = \"...\")]`"
            );
        } else {
            // Entered before its fields, so that a record that contains itself ends, for the host to refuse.
            let index = self.0.len();
            self.0.push((name, json!({"recordKey": key})));
            self.0[index].1["fields"] = fields(self).into();
            if let Some(row_key) = row_key {
                self.0[index].1["rowKeyField"] = row_key.into();
            }
        }
        json!({"kind": "record", "recordKey": key})
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Input,
    Setting,
    Result,
    Field,
}

pub struct Port<T> {
    pub role: Role,
    pub key: &'static str,
    pub symbol: Option<&'static str>,
    pub unit: Option<&'static str>,
    pub description: Option<&'static str>,
    pub optional: bool,
    pub default: Option<T>,
    pub allowed: Vec<T>,
}

impl<T: Value> Port<T> {
    pub fn describe(self, records: &mut Records) -> Json {
        let mut port = json!({"type": T::describe(records)});
        let key = match self.role {
            Role::Input | Role::Result => "portKey",
            Role::Setting => "settingKey",
            Role::Field => "fieldKey",
        };
        let texts = [
            (key, Some(self.key)),
            ("symbol", self.symbol),
            ("unit", self.unit),
            ("description", self.description),
        ];
        for (member, text) in texts {
            if let Some(text) = text {
                port[member] = text.into();
            }
        }
        if T::NULLABLE || self.role == Role::Field {
            port["nullable"] = T::NULLABLE.into();
        }
        match self.role {
            Role::Field => port["required"] = (!self.optional).into(),
            Role::Input | Role::Setting if T::NULLABLE || self.default.is_some() => {
                port["required"] = false.into()
            }
            _ => {}
        }
        if let Some(default) = self.default.filter(|default| !default.is_null()) {
            port["default"] = to_json(&default);
        }
        if !self.allowed.is_empty() {
            port["constraints"] = json!({"version": 1, "allowedValues": to_json(&self.allowed)});
        }
        port
    }
}

fn to_json(value: &impl Value) -> Json {
    let mut out = Writer::default();
    value.write(&mut out);
    serde_json::from_slice(&out.json).expect("the writer writes JSON")
}

pub struct Declaration {
    pub members: Json,
    pub inputs: Vec<Json>,
    pub settings: Vec<Json>,
    pub results: Vec<Json>,
}

fn declare(target: &Target) -> Json {
    let mut records = Records::default();
    let Declaration { mut members, mut inputs, settings, mut results } = (target.declare)(&mut records);
    if target.is_function {
        inputs.iter_mut().chain(&mut results).for_each(|port| port["connection"] = true.into());
    } else {
        members["settings"] = settings.into();
    }
    members["inputs"] = inputs.into();
    members["results"] = results.into();
    if !records.0.is_empty() {
        let records: Json = records.0.into_iter().map(|(_, record)| record).collect();
        members["typeDefinitions"] = json!({"records": records});
    }
    members
}

pub fn describe() -> Json {
    let mut targets: Vec<_> = inventory::iter::<Target>().collect();
    // The linker decides the order of registration, and a package's digest must not depend on it.
    targets.sort_by_key(|target| target.key);
    let all = |functions| -> Json {
        targets
            .iter()
            .filter(|target| target.is_function == functions)
            .map(|target| declare(target))
            .collect()
    };
    json!({"components": all(false), "functions": all(true), "tables": "columns"})
}
