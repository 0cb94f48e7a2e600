//! Turns what the Python SDK declares into a Flow and the Function versions that it pins.
//!
//! A draft is a document whose Project Functions have no `versionRef` yet, whose bindings may be literals,
//! and whose settings are as a person wrote them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Flow, NodeTarget};
use crate::component::CatalogEntry;
use crate::function::ProjectFunction;
use crate::json::{self, Json};
use crate::key::MAX_KEY_LENGTH;
use crate::port::{Contract, Interface, Port, Ports};
use crate::types::TypeDefinitions;
use crate::value::Author;
use crate::{Code, Diagnostic, Digest, Faults, Path};

/// Stands for the version of a Function that is at fault, so that the rest can still be checked.
static UNKNOWN: LazyLock<Digest> = LazyLock::new(|| Digest::of_bytes(""));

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
    #[serde(default)]
    functions: Vec<Map<String, Value>>,
    /// What the author was told of each target in a package. Saving checks the Flow against the real ones.
    #[serde(default)]
    installed: Vec<CatalogEntry>,
    #[serde(default)]
    locations: BTreeMap<String, String>,
}

#[derive(Clone)]
struct Known {
    interface: Arc<Interface>,
    records: Arc<Option<TypeDefinitions>>,
}

#[derive(Default)]
struct Targets {
    functions: Vec<ProjectFunction>,
    versions: HashMap<String, Digest>,
    known: HashMap<NodeTarget, Known>,
    faults: Faults,
}

impl Draft {
    pub fn materialize(bytes: &[u8]) -> Result<Self, Faults> {
        let Declared { mut document, functions, installed, mut locations } = serde_json::from_slice(bytes)
            .map_err(|error| {
                Diagnostic::new(Code::SchemaInvalid, format!("cannot read the declarations: {error}"))
            })?;
        let mut targets = Targets::default();
        for (index, mut function) in functions.into_iter().enumerate() {
            let path = format!("/functions/{index}");
            if let Some(Value::String(location)) = function.remove("location") {
                locations.insert(path.clone(), location);
            }
            targets.declare(&Value::Object(function), &path);
        }
        if let Some(Value::Array(dependencies)) = document.get_mut("dependencies") {
            dependencies.extend(
                installed.iter().filter_map(|entry| Some(json::to_value(&entry.target.release()?.package))),
            );
        }
        for CatalogEntry { target, export, .. } in installed {
            if let Some(interface) = targets.faults.note(export.interface()) {
                targets.known.insert(
                    target,
                    Known { interface: interface.into(), records: export.type_definitions().cloned().into() },
                );
            }
        }
        if let Some(Value::Array(nodes)) = document.get_mut("nodes") {
            targets.pin(nodes);
        }
        let Targets { functions, known, mut faults, .. } = targets;
        let resolver = |target: &NodeTarget| Ok(known.get(target).map(|known| known.interface.clone()));
        let flow = Flow::from_tree(&Json::of(&document), &resolver);
        // A setting that could not be converted has been reported, and left as it was.
        let reported: HashSet<_> = faults.iter().map(|fault| fault.path.clone()).collect();
        faults.extend(
            flow.as_ref()
                .err()
                .into_iter()
                .flat_map(|more| more.iter())
                .filter(|fault| !reported.contains(&fault.path))
                .cloned(),
        );
        match flow.ok().filter(|_| faults.is_empty()) {
            Some(flow) => Ok(Self { flow, functions, locations }),
            None => Err(faults.map(|fault| locate(fault, &locations))),
        }
    }

    /// A Flow of one Node, whose inputs and results are those of an installed target.
    pub fn around(entry: &CatalogEntry, settings: &Value) -> Result<Self, Faults> {
        let (key, interface) = (entry.export.key(), entry.export.interface()?);
        let with = |contract: &Contract, member: &str, value: Value| {
            let mut port = json::to_value(&contract.port);
            port[member] = value;
            port
        };
        let source =
            |result: &Contract| json!({"kind": "nodeResult", "nodeKey": key, "portKey": result.key()});
        let bindings = interface
            .inputs
            .iter()
            .map(|input| (input.key(), json!({"kind": "flowInput", "portKey": input.key()})));
        let mut node =
            json!({"nodeKey": key, "target": entry.target, "inputBindings": Value::from_iter(bindings)});
        if settings.as_object().is_some_and(|settings| !settings.is_empty()) {
            node["settings"] = settings.clone();
        }
        let mut document = json!({
            "schemaVersion": 1, "flowKey": key, "label": entry.export.about().0, "description": "",
            "inputs": Value::from_iter(interface.inputs.iter().map(|input| with(input, "required", input.required.into()))),
            "results": Value::from_iter(interface.results.iter().map(|result| with(result, "source", source(result)))),
            "nodes": [node], "groups": [], "externalSubflows": [], "presentation": {"nodes": {}}, "dependencies": [],
            "authoring": {"mode": "pxflowNative"},
        });
        if let Some(records) = entry.export.type_definitions() {
            document["typeDefinitions"] = json::to_value(records);
        }
        Self::materialize(json!({"document": document, "installed": [entry]}).to_string().as_bytes())
    }

    /// Adds the author's file and line to faults that saving this draft met.
    pub fn locate(&self, faults: Faults) -> Faults {
        faults.map(|fault| locate(fault, &self.locations))
    }
}

impl Targets {
    fn declare(&mut self, function: &Value, path: &str) {
        let key = function["descriptor"]["functionKey"].as_str().unwrap_or_default();
        let added = self.add(function).map_err(|faults| {
            faults.under(path).map(|mut fault| {
                fault.message = format!("in the Function `{key}`, {}", fault.message);
                fault
            })
        });
        self.versions.extend(self.faults.note(added).map(|version_ref| (key.to_owned(), version_ref)));
    }

    fn add(&mut self, declared: &Value) -> Result<Digest, Faults> {
        let mut function: ProjectFunction = json::from_tree(&Json::of(declared))?;
        let known = Known {
            interface: function.normalize()?.into(),
            records: function.descriptor.type_definitions.clone().into(),
        };
        let (function_key, version_ref) = (function.descriptor.function_key.clone(), function.version_ref());
        if self.known.insert(NodeTarget::ProjectFunction { function_key, version_ref }, known).is_none() {
            self.functions.push(function);
        }
        Ok(version_ref)
    }

    /// Gives each target its version, and each literal a constant Node at the end of the list.
    fn pin(&mut self, nodes: &mut Vec<Value>) {
        let mut keys: HashSet<String> =
            nodes.iter().filter_map(|node| Some(node["nodeKey"].as_str()?.into())).collect();
        let mut constants = Vec::new();
        for (index, node) in nodes.iter_mut().enumerate() {
            let node_key = node["nodeKey"].as_str().unwrap_or_default().to_owned();
            if node["target"]["kind"] == "projectFunction" {
                let version = node["target"]["functionKey"].as_str().and_then(|key| self.versions.get(key));
                node["target"]["versionRef"] = json!(version.unwrap_or(&UNKNOWN));
            }
            let known = NodeTarget::deserialize(&node["target"])
                .ok()
                .and_then(|target| self.known.get(&target).cloned());
            let declared = known.as_ref().and_then(|known| known.interface.settings.as_ref());
            if let (Some(declared), Some(Value::Object(settings))) = (declared, node.get_mut("settings")) {
                *settings =
                    self.settings(declared, std::mem::take(settings), &format!("/nodes/{index}/settings"));
            }
            let Some(Value::Object(bindings)) = node.get_mut("inputBindings") else { continue };
            for (port_key, binding) in bindings.iter_mut().filter(|(_, binding)| binding["kind"] == "literal")
            {
                let path = format!("/nodes/{index}/inputBindings/{port_key}");
                let constant =
                    known.as_ref().and_then(|known| self.constant(known, port_key, &binding["value"], &path));
                let key = unused_key(&format!("{node_key}_{port_key}"), &mut keys);
                *binding = json!({"kind": "nodeResult", "nodeKey": key, "portKey": "value"});
                let target = json!({"kind": "projectFunction", "functionKey": "constant", "versionRef": constant.unwrap_or(*UNKNOWN)});
                constants.push(json!({"nodeKey": key, "target": target, "inputBindings": {}}));
            }
        }
        nodes.extend(constants);
    }

    /// By key and in canonical form. Wiring reports a name that is not declared.
    fn settings(&mut self, declared: &Ports, given: Map<String, Value>, path: &str) -> Map<String, Value> {
        let converted = given.into_iter().map(|(name, value)| {
            match declared.position_by_name(&name).map(|at| &declared[at]) {
                Some(contract) => {
                    let read = contract.read(
                        &Json::of(&value),
                        Author::Person,
                        &Path::Root(path).key(contract.key()),
                    );
                    (contract.key().to_owned(), self.faults.note(read).as_ref().map_or(value, json::to_value))
                }
                None => (name, value),
            }
        });
        converted.collect()
    }

    fn constant(&mut self, consumer: &Known, port_key: &str, literal: &Value, path: &str) -> Option<Digest> {
        let inputs = &consumer.interface.inputs;
        let contract = &inputs[inputs.position(port_key)?];
        let value = self.faults.note(contract.read(&Json::of(literal), Author::Person, &Path::Root(path)))?;
        let added = self.add(&constant_function(Option::as_ref(&consumer.records), &contract.port, &value));
        self.faults.note(added)
    }
}

fn constant_function(records: Option<&TypeDefinitions>, port: &Port, value: &crate::value::Value) -> Value {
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
    if let Some(records) = records.filter(|_| port.ty.names_a_record()) {
        descriptor["typeDefinitions"] = json::to_value(records);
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
