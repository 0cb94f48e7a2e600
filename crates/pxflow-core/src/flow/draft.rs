//! Turns what the Python SDK declares into a Flow and the Function versions that it pins.
//!
//! A draft is a document whose targets have no `versionRef` yet and whose bindings may be literals.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Flow, NodeTarget};
use crate::function::{FunctionDescriptor, ProjectFunction};
use crate::json::{self, Json};
use crate::key::MAX_KEY_LENGTH;
use crate::port::{Interface, Port};
use crate::value::Author;
use crate::{Code, Diagnostic, Digest, Faults, Path};

pub struct Draft {
    pub flow: Flow,
    pub functions: Vec<ProjectFunction>,
    /// The author's `file:line` for parts of the draft, by JSON Pointer.
    locations: BTreeMap<String, String>,
}

/// A document alone, whose Functions its Project must already have.
impl From<Flow> for Draft {
    fn from(flow: Flow) -> Self {
        Self { flow, functions: Vec::new(), locations: BTreeMap::new() }
    }
}

#[derive(Deserialize)]
struct Declared {
    document: Value,
    functions: Vec<serde_json::Map<String, Value>>,
    locations: BTreeMap<String, String>,
}

#[derive(Default)]
struct Functions {
    all: Vec<ProjectFunction>,
    /// `None` for a Function that is at fault.
    by_key: HashMap<String, Option<(usize, Digest)>>,
    interfaces: HashMap<Digest, Arc<Interface>>,
}

impl Draft {
    pub fn materialize(bytes: &[u8]) -> Result<Self, Faults> {
        let Declared { mut document, functions: declared, mut locations } = serde_json::from_slice(bytes)
            .map_err(|error| {
                Diagnostic::new(Code::SchemaInvalid, format!("cannot read the declarations: {error}"))
            })?;
        let (mut functions, mut faults) = (Functions::default(), Faults::default());
        for (index, mut function) in declared.into_iter().enumerate() {
            if let Some(Value::String(location)) = function.remove("location") {
                locations.insert(format!("/functions/{index}"), location);
            }
            let function = Value::Object(function);
            let key = function["descriptor"]["functionKey"].as_str().unwrap_or_default();
            let added = functions.add(&function).map_err(|faults| {
                faults.under(format!("/functions/{index}")).map(|mut fault| {
                    fault.message = format!("in the Function `{key}`, {}", fault.message);
                    fault
                })
            });
            functions.by_key.insert(key.to_owned(), faults.note(added));
        }
        if let Some(Value::Array(nodes)) = document.get_mut("nodes") {
            functions.pin(nodes, &mut faults);
        }
        let resolver = |target: &NodeTarget| match target {
            NodeTarget::ProjectFunction { version_ref, .. } => {
                Ok(functions.interfaces.get(version_ref).cloned())
            }
            _ => Ok(None),
        };
        let flow = faults.note(Flow::from_tree(&Json::of(&document), &resolver));
        match flow.filter(|_| faults.is_empty()) {
            Some(flow) => Ok(Self { flow, functions: functions.all, locations }),
            None => Err(faults.map(|fault| locate(fault, &locations))),
        }
    }

    /// Adds the author's file and line to faults that saving this draft met.
    pub fn locate(&self, faults: Faults) -> Faults {
        faults.map(|fault| locate(fault, &self.locations))
    }
}

impl Functions {
    fn add(&mut self, declared: &Value) -> Result<(usize, Digest), Faults> {
        let mut function: ProjectFunction = json::from_tree(&Json::of(declared))?;
        let interface = function.normalize()?;
        let version_ref = function.version_ref();
        if self.interfaces.insert(version_ref, Arc::new(interface)).is_none() {
            self.all.push(function);
        }
        Ok((self.all.len() - 1, version_ref))
    }

    /// Gives each target its version, and each literal a constant Node at the end of the list.
    fn pin(&mut self, nodes: &mut Vec<Value>, faults: &mut Faults) {
        let mut keys: HashSet<String> =
            nodes.iter().filter_map(|node| Some(node["nodeKey"].as_str()?.into())).collect();
        let mut constants = Vec::new();
        for (index, node) in nodes.iter_mut().enumerate() {
            let node_key = node["nodeKey"].as_str().unwrap_or_default().to_owned();
            let function = node["target"]["functionKey"].as_str().and_then(|key| *self.by_key.get(key)?);
            if let Some(Value::Object(target)) = node.get_mut("target") {
                target.insert("versionRef".into(), json!(function.map_or(*UNKNOWN, |function| function.1)));
            }
            let Some(Value::Object(bindings)) = node.get_mut("inputBindings") else { continue };
            for (port_key, binding) in bindings.iter_mut().filter(|(_, binding)| binding["kind"] == "literal")
            {
                let path = format!("/nodes/{index}/inputBindings/{port_key}");
                let constant = function
                    .and_then(|function| self.constant(function, port_key, &binding["value"], &path, faults));
                let key = unused_key(&format!("{node_key}_{port_key}"), &mut keys);
                *binding = json!({"kind": "nodeResult", "nodeKey": key, "portKey": "value"});
                let target = json!({"kind": "projectFunction", "functionKey": "constant", "versionRef": constant.unwrap_or(*UNKNOWN)});
                constants.push(json!({"nodeKey": key, "target": target, "inputBindings": {}}));
            }
        }
        nodes.extend(constants);
    }

    fn constant(
        &mut self,
        (index, version): (usize, Digest),
        port_key: &str,
        literal: &Value,
        path: &str,
        faults: &mut Faults,
    ) -> Option<Digest> {
        let inputs = &self.interfaces[&version].inputs;
        let contract = &inputs[inputs.position(port_key)?];
        let value = faults.note(contract.read(&Json::of(literal), Author::Person, &Path::Root(path)))?;
        let function = constant_function(&self.all[index].descriptor, &contract.port, &value);
        faults.note(self.add(&function)).map(|added| added.1)
    }
}

/// Stands for the version of a Function that is at fault, so that the rest can still be checked.
static UNKNOWN: std::sync::LazyLock<Digest> = std::sync::LazyLock::new(|| Digest::of_bytes(""));

fn constant_function(consumer: &FunctionDescriptor, port: &Port, value: &crate::value::Value) -> Value {
    let mut result = json::to_value(&Port { symbol: None, description: None, ..port.clone() });
    result["portKey"] = "value".into();
    result["connection"] = true.into();
    let mut descriptor = json!({
        "schemaVersion": 1,
        "functionKey": "constant",
        "label": "Constant",
        "description": "",
        "inputs": [],
        "results": [result],
        "executionPolicy": {"deterministic": true, "sideEffect": "none"},
        "capabilities": [],
    });
    if let Some(definitions) = consumer.type_definitions.as_ref().filter(|_| port.ty.names_a_record()) {
        descriptor["typeDefinitions"] = json::to_value(definitions);
    }
    let source = json!({"schemaVersion": 1, "language": "constant", "imports": [], "code": {"value": value}});
    json!({"descriptor": descriptor, "source": source, "origins": null})
}

fn unused_key(wanted: &str, taken: &mut HashSet<String>) -> String {
    let stem = wanted[..wanted.floor_char_boundary(MAX_KEY_LENGTH - 8)].trim_end_matches('_');
    let mut candidates = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
    candidates.find(|key| taken.insert(key.clone())).expect("the candidates never end")
}

/// The nearest enclosing part that has a location lends it.
fn locate(fault: Diagnostic, locations: &BTreeMap<String, String>) -> Diagnostic {
    let mut enclosing =
        std::iter::successors(Some(fault.path.as_str()), |path| Some(path.rsplit_once('/')?.0));
    match enclosing.find_map(|path| locations.get(path)) {
        Some(location) => fault.located(location),
        None => fault,
    }
}
