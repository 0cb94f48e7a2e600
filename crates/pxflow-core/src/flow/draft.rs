//! Turns what the Python SDK declares into a Flow and the Function versions that it pins.
//!
//! A draft is a document whose Project Functions have no `versionRef` yet, whose bindings may be literals,
//! whose settings are as a person wrote them, and whose Subflows are named by the `id`s of other drafts.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{CONSTANT, Flow, FlowDocument, NodeTarget, Placed, SaveFlow, SourceFile, SubflowTarget};
use crate::component::CatalogEntry;
use crate::function::ProjectFunction;
use crate::json::{self, Json};
use crate::key::MAX_KEY_LENGTH;
use crate::port::{Contract, Interface, Port, Ports};
use crate::types::{RecordDefinition, TypeDefinitions};
use crate::value::Author;
use crate::{Code, Diagnostic, Digest, Faults, FlowTarget, Path, Project, Scope};

/// Stands for the version of a Function that is at fault, so that the rest can still be checked.
static UNKNOWN: LazyLock<Digest> = LazyLock::new(|| Digest::of_bytes(""));

pub struct Draft {
    pub flow: Flow,
    /// Its own, and those of its Subflows.
    pub functions: Vec<ProjectFunction>,
    /// Each after those that it pins.
    pub subflows: Vec<FlowDocument>,
    /// The Python file that declares it.
    pub file: Option<SourceFile>,
    /// The author's `file:line` for parts of the draft, by JSON Pointer.
    locations: BTreeMap<String, String>,
}

/// A document alone, whose Functions its Project must already have.
impl From<Flow> for Draft {
    fn from(flow: Flow) -> Self {
        Self { flow, functions: Vec::new(), subflows: Vec::new(), file: None, locations: BTreeMap::new() }
    }
}

#[derive(Deserialize)]
struct Declared {
    #[serde(default)]
    id: String,
    document: Value,
    /// For a document that is already whole.
    #[serde(default)]
    saved: Option<Saved>,
    /// Every Flow below this one, each after those that it places.
    #[serde(default)]
    subflows: Vec<Declared>,
    #[serde(default)]
    functions: Vec<Map<String, Value>>,
    /// What the author was told of each target in a package. Saving checks the Flow against the real ones.
    #[serde(default)]
    installed: Vec<CatalogEntry>,
    #[serde(default)]
    file: Option<SourceFile>,
    #[serde(default)]
    locations: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Saved {
    /// Its package, if it has one.
    scope: Option<Scope>,
}

/// The Subflows that have been made, by their `id`s.
type Children = HashMap<String, (SubflowTarget, Known)>;

/// What a target declares.
#[derive(Clone)]
pub struct Known {
    pub(super) interface: Arc<Interface>,
    pub(super) records: Arc<Option<TypeDefinitions>>,
}

impl Known {
    pub fn new(interface: Arc<Interface>, records: Option<&TypeDefinitions>) -> Self {
        Self { interface, records: records.cloned().into() }
    }

    pub(super) fn records(&self) -> &[RecordDefinition] {
        Option::as_ref(&self.records).map_or(&[], |definitions| &definitions.records)
    }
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
        let mut root: Declared = serde_json::from_slice(bytes).map_err(|error| {
            Diagnostic::new(Code::SchemaInvalid, format!("cannot read the declarations: {error}"))
        })?;
        let (mut children, mut functions, mut subflows) = (Children::new(), Vec::new(), Vec::new());
        for mut declared in std::mem::take(&mut root.subflows) {
            let (id, saved) = (std::mem::take(&mut declared.id), declared.saved.take());
            let flow = if saved.is_some() {
                Flow::from_tree(&Json::of(&declared.document), &|_| Ok(None))?
            } else {
                let child = Self::one(declared, &children)?;
                functions.extend(child.functions);
                child.flow
            };
            let scope = saved.and_then(|saved| saved.scope);
            if scope.is_none() {
                subflows.push(flow.document().clone());
            }
            let target = SubflowTarget::Flow {
                flow: FlowTarget {
                    scope: scope.unwrap_or(Scope::Project { project: Project::DEFAULT.parse()? }),
                    flow_key: flow.flow_key.clone(),
                    revision_ref: Digest::of_bytes(flow.encode()),
                },
                semantic_digest: flow.semantic_digest(),
            };
            let records = flow.type_definitions.clone().into();
            children.insert(id, (target, Known { interface: flow.wiring().interface.clone(), records }));
        }
        let mut draft = Self { subflows, ..Self::one(root, &children)? };
        if !functions.is_empty() {
            let mut versions: HashSet<_> = draft.functions.iter().map(ProjectFunction::version_ref).collect();
            draft.functions.extend(functions.into_iter().filter(|it| versions.insert(it.version_ref())));
        }
        Ok(draft)
    }

    pub fn save(&self) -> SaveFlow {
        let (functions, subflows) = (self.functions.clone(), self.subflows.clone());
        SaveFlow {
            document: self.flow.document().clone(),
            functions,
            subflows,
            source_file: self.file.clone(),
        }
    }

    fn one(declared: Declared, children: &Children) -> Result<Self, Faults> {
        let Declared { mut document, functions, installed, file, mut locations, .. } = declared;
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
        let placed = targets.pin(&mut document, children);
        let Targets { functions, known, mut faults, .. } = targets;
        let resolver = |target: Placed<'_>| {
            let known = match target {
                Placed::Node(target) => known.get(target),
                Placed::Subflow(target) => placed.get(&target.flow().revision_ref),
            };
            Ok(known.map(|known| known.interface.clone()))
        };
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
            Some(flow) => Ok(Self { flow, functions, subflows: Vec::new(), file, locations }),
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

    /// Gives each target its version, and each literal a constant Node at the end of the list. Returns the
    /// Subflows that are placed, by revision.
    fn pin(&mut self, document: &mut Value, children: &Children) -> HashMap<Digest, Known> {
        let mut keys: HashSet<String> =
            entries(document, "nodes").filter_map(|node| Some(node["nodeKey"].as_str()?.into())).collect();
        let (mut constants, mut placed, mut packages) = (Vec::new(), HashMap::new(), Vec::new());
        for (index, node) in entries(document, "nodes").enumerate() {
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
            constants.extend(self.literals(
                node,
                "nodeKey",
                known.as_ref(),
                &format!("/nodes/{index}"),
                &mut keys,
            ));
        }
        for (index, subflow) in entries(document, "externalSubflows").enumerate() {
            let Some((target, known)) = subflow["target"].as_str().and_then(|id| children.get(id)) else {
                continue;
            };
            subflow["target"] = json::to_value(target);
            placed.insert(target.flow().revision_ref, known.clone());
            if let Scope::Dependency { package } = &target.flow().scope {
                packages.push(json::to_value(package));
            }
            let path = format!("/externalSubflows/{index}");
            constants.extend(self.literals(subflow, "subflowKey", Some(known), &path, &mut keys));
        }
        for (member, more) in [("nodes", constants), ("dependencies", packages)] {
            if let Some(Value::Array(list)) = document.get_mut(member) {
                list.extend(more);
            }
        }
        placed
    }

    /// Binds the literals of a Node or a Subflow to constant Nodes, and returns those.
    fn literals(
        &mut self,
        step: &mut Value,
        key_member: &str,
        known: Option<&Known>,
        path: &str,
        keys: &mut HashSet<String>,
    ) -> Vec<Value> {
        let step_key = step[key_member].as_str().unwrap_or_default().to_owned();
        let bindings = step.get_mut("inputBindings").and_then(Value::as_object_mut).into_iter().flatten();
        let constants = bindings.filter(|(_, binding)| binding["kind"] == "literal").map(|(port_key, binding)| {
            let path = format!("{path}/inputBindings/{port_key}");
            let constant = known.and_then(|known| self.constant(known, port_key, &binding["value"], &path));
            let key = unused_key(&format!("{step_key}_{port_key}"), keys);
            *binding = json!({"kind": "nodeResult", "nodeKey": key, "portKey": "value"});
            let target = json!({"kind": "projectFunction", "functionKey": CONSTANT, "versionRef": constant.unwrap_or(*UNKNOWN)});
            json!({"nodeKey": key, "target": target, "inputBindings": {}})
        });
        constants.collect()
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

fn entries<'a>(document: &'a mut Value, member: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    document.get_mut(member).and_then(Value::as_array_mut).into_iter().flatten()
}

pub(super) fn constant_function(
    records: Option<&TypeDefinitions>,
    port: &Port,
    value: &crate::value::Value,
) -> Value {
    let mut result = json::to_value(&Port { symbol: None, description: None, ..port.clone() });
    result["portKey"] = "value".into();
    result["connection"] = true.into();
    let mut descriptor = json!({
        "schemaVersion": 1,
        "functionKey": CONSTANT,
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

pub(super) fn unused_key(wanted: &str, taken: &mut HashSet<String>) -> String {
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
