//! Ports as documents declare them, and the contracts that they resolve to.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{listed, shortened};
use crate::json::{self, Json};
use crate::types::{Closure, Shape, Type};
use crate::value::{Author, Rows, Value, columns};
use crate::{Code, Diagnostic, Digest, Faults, Path, PortKey};

/// What every port declares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Port {
    pub port_key: PortKey,
    /// The name as its author wrote it, such as `M_Ed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    #[serde(rename = "type")]
    pub ty: Type,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nullable: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

impl Port {
    pub fn name(&self) -> &str {
        self.symbol.as_deref().unwrap_or(self.port_key.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InputPort {
    #[serde(flatten)]
    pub port: Port,
    /// True where it is left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub required: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constraints: Option<Constraints>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Constraints {
    #[schemars(range(min = 1, max = 1))]
    pub version: u32,
    /// A set of values of the port's type.
    #[schemars(length(min = 1), with = "Vec<json::TypedValue>")]
    pub allowed_values: Vec<serde_json::Value>,
}

/// A port that values can be checked against.
#[derive(Clone, Debug)]
pub struct Contract {
    pub port: Port,
    pub required: bool,
    /// `None` only while validating, where the port's type is at fault.
    shape: Option<Shape>,
    /// Sorted. Empty allows everything.
    allowed: Vec<Value>,
    /// The port's type in RFC 8785 form, which every payload repeats.
    canonical_type: OnceLock<String>,
}

impl Contract {
    pub fn key(&self) -> &str {
        self.port.port_key.as_str()
    }

    pub(crate) fn canonical_type(&self) -> &str {
        self.canonical_type.get_or_init(|| json::canonical(&self.port.ty))
    }

    pub(crate) fn shape(&self) -> Option<&Shape> {
        self.shape.as_ref()
    }

    pub(crate) fn valid_shape(&self) -> Result<&Shape, Diagnostic> {
        self.shape().ok_or_else(|| {
            Diagnostic::new(Code::TypeIncompatible, format!("`{}` has no valid type", self.key()))
        })
    }

    /// See [`Shape::interpret`].
    pub fn interpret<'a>(&self, text: &'a str) -> Result<Json<'a>, Diagnostic> {
        self.valid_shape()?.interpret(text)
    }

    pub fn read(&self, json: &Json<'_>, author: Author, path: &Path<'_>) -> Result<Value, Faults> {
        self.admit(Value::read(json, self.valid_shape()?, author, self.port.name(), path)?, path)
    }

    pub fn holds_artifacts(&self) -> bool {
        self.shape().is_some_and(Shape::holds_artifacts)
    }

    /// Each part of `json` that stands where an artifact should, so that a file can become its digest.
    pub fn artifact_places<'j, 'a>(&self, json: &'j mut Json<'a>) -> Vec<&'j mut Json<'a>> {
        let mut found = Vec::new();
        self.shape()
            .filter(|shape| shape.holds_artifacts())
            .into_iter()
            .zip([json])
            .for_each(|(shape, json)| shape.find_artifacts(json, &mut found));
        found
    }

    /// The artifacts in a value of this port.
    pub fn artifacts(&self, value: &Value) -> Vec<Digest> {
        let mut tree = if self.holds_artifacts() { value.tree() } else { Json::Null };
        self.artifact_places(&mut tree).into_iter().filter_map(|place| place.as_str()?.parse().ok()).collect()
    }

    /// A large table by column, with its numbers added to `data`. `None` for any other value.
    pub fn pack(&self, value: &Value, data: &mut Vec<u8>) -> Option<String> {
        columns::pack(value, self.shape()?, data)
    }

    /// Undoes [`Contract::pack`], making at most `budget` cells. `None` if `json` did not come by column.
    pub fn unpack<'a>(
        &'a self,
        json: &mut Json<'a>,
        data: &'a [u8],
        budget: &mut usize,
    ) -> Result<Option<Rows<'a>>, Diagnostic> {
        columns::unpack(json, self.valid_shape()?, data, budget)
    }

    /// As [`Contract::read`], for what [`Contract::unpack`] gave.
    pub fn read_rows(&self, rows: Rows<'_>, path: &Path<'_>) -> Result<Value, Faults> {
        self.admit(Value::read_rows(rows, self.port.name(), path)?, path)
    }

    /// Checks a value that is already of the port's type against its `allowedValues`.
    pub fn admit(&self, value: Value, path: &Path<'_>) -> Result<Value, Faults> {
        if self.allowed.is_empty() || self.allowed.binary_search(&value).is_ok() || value.as_str() == "null" {
            return Ok(value);
        }
        let message = format!("`{}` may not be {}", self.port.name(), shortened(value.as_str()));
        let allowed = listed(self.allowed.iter().map(|value| value.as_str().trim_matches('"')));
        let fault = Diagnostic::new(Code::RunInputConstraintViolation, message).param("portKey", self.key());
        Err(fault.at(path).help(format!("choose from {allowed}")).into())
    }

    /// Rewrites `input`, which this was resolved from, with its set of values in canonical form and order.
    pub(crate) fn canonicalize(&self, input: &mut InputPort) {
        if let Some(constraints) = input.constraints.as_mut().filter(|_| !self.allowed.is_empty()) {
            constraints.allowed_values = self.allowed.iter().map(json::to_value).collect();
        }
    }
}

/// The inputs or the results of one interface, in their declared order.
#[derive(Clone, Debug, Default)]
pub struct Ports {
    contracts: Vec<Contract>,
    /// By key and by symbol.
    positions: HashMap<String, usize>,
}

impl Ports {
    pub(crate) fn inputs<'a>(
        inputs: impl Iterator<Item = &'a InputPort>,
        list: &str,
        closure: &mut Closure<'a>,
        faults: &mut Faults,
    ) -> Self {
        let (mut ports, list) = (Self::default(), Path::Root(list));
        for (index, input) in inputs.enumerate() {
            let path = Path::Index(&list, index);
            let contract = ports.add(&input.port, &path, closure, faults);
            contract.required = input.required != Some(false);
            if let (Some(constraints), Some(shape)) = (&input.constraints, &contract.shape) {
                let values = format!("{path}/constraints/allowedValues");
                contract.allowed =
                    faults.note(allowed(constraints, shape, input.port.name(), &values)).unwrap_or_default();
            }
        }
        ports
    }

    pub(crate) fn results<'a>(
        results: impl Iterator<Item = &'a Port>,
        closure: &mut Closure<'a>,
        faults: &mut Faults,
    ) -> Self {
        let mut ports = Self::default();
        for (index, port) in results.enumerate() {
            ports.add(port, &Path::Root("/results").index(index), closure, faults);
        }
        ports
    }

    fn add<'a>(
        &mut self,
        port: &'a Port,
        path: &Path<'_>,
        closure: &mut Closure<'a>,
        faults: &mut Faults,
    ) -> &mut Contract {
        let position = self.contracts.len();
        let names = [port.port_key.as_str(), port.name()];
        if let Some(name) = names
            .into_iter()
            .find(|name| *self.positions.entry((*name).into()).or_insert(position) != position)
        {
            faults.push(
                Diagnostic::new(Code::KeyConflict, format!("two ports are named `{name}`"))
                    .at(path.key("portKey")),
            );
        }
        let shape = closure.shape(&port.ty, port.unit.as_deref(), port.nullable == Some(true), path, faults);
        self.contracts.push(Contract {
            port: port.clone(),
            required: true,
            shape,
            allowed: Vec::new(),
            canonical_type: OnceLock::new(),
        });
        &mut self.contracts[position]
    }

    /// For what documents and commands say, which is always a key.
    pub fn position(&self, key: &str) -> Option<usize> {
        self.positions.get(key).copied().filter(|&position| self.contracts[position].key() == key)
    }

    /// For what people say, which may be a symbol. No two keys differ only in case, so case is no doubt.
    pub fn position_by_name(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied().or_else(|| self.position(&name.trim().to_ascii_lowercase()))
    }

    /// The keys of the results that a person named, or of all if they named none.
    pub fn requested(&self, names: &[String]) -> Result<Vec<PortKey>, Faults> {
        let mut faults = Faults::default();
        let positions: Vec<_> = match names {
            [] => (0..self.len()).collect(),
            names => (names.iter())
                .filter_map(|name| {
                    faults.note(self.position_by_name(name).ok_or_else(|| self.no_result(name)))
                })
                .collect(),
        };
        faults.or(positions.into_iter().map(|position| self[position].port.port_key.clone()).collect())
    }

    pub fn no_result(&self, name: &str) -> Diagnostic {
        let mut fault = self.not_found("the Flow has no result", name).at("/requestedResults");
        fault.code = Code::ResultNotFound;
        fault
    }

    /// `owner` completes "… has no", as in "the Flow has no input".
    pub fn not_found(&self, owner_has_no: &str, name: &str) -> Diagnostic {
        Diagnostic::new(Code::PortNotFound, format!("{owner_has_no} `{}`", shortened(name)))
            .param("portKey", shortened(name))
            .suggest(name, self.iter().map(|contract| contract.port.name()))
    }
}

impl Deref for Ports {
    type Target = [Contract];

    fn deref(&self) -> &[Contract] {
        &self.contracts
    }
}

/// The ports of a Function, a Component or a Flow.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub inputs: Ports,
    pub results: Ports,
    /// A Component's, where it declares them.
    pub settings: Option<Ports>,
}

fn allowed(constraints: &Constraints, shape: &Shape, name: &str, path: &str) -> Result<Vec<Value>, Faults> {
    let (mut values, mut faults, path) =
        (std::collections::BTreeSet::new(), Faults::default(), Path::Root(path));
    for (index, value) in constraints.allowed_values.iter().enumerate() {
        let value =
            faults.note(Value::read(&Json::of(value), shape, Author::Program, name, &path.index(index)));
        if value.is_some_and(|value| !values.insert(value)) {
            faults.push(
                Diagnostic::new(Code::SchemaInvalid, "`allowedValues` repeats a value").at(path.index(index)),
            );
        }
    }
    faults.or(values.into_iter().collect())
}
