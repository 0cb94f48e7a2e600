//! What a package's documents mean: its exports, its Flows and the Function versions that they pin.

use std::collections::{BTreeMap, BTreeSet};

use pxflow_core::capability::Capability;
use pxflow_core::component::{ComponentDeclaration, ComponentV1, Export, Tables};
use pxflow_core::environment::{Lock, Pin};
use pxflow_core::flow::{Flow, NodeTarget, Release};
use pxflow_core::function::{FunctionDescriptor, ProjectFunction};
use pxflow_core::{Diagnostic, Digest, Faults};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Refusal::InvalidContent;
use crate::document::{self, Documents, in_entry};
use crate::layout::{self, Shelf};
use crate::project::{self, ProjectContents};
use crate::{Kind, Manifest};

/// An export, with all that is needed to place it and to run it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PackagedExport {
    pub export: Export,
    pub target: NodeTarget,
    /// Such as `content/main.py`.
    pub executor_entry: String,
    pub tables: Tables,
}

#[derive(Clone, Debug)]
pub struct PackagedFlow {
    pub flow: Flow,
    pub revision_ref: Digest,
}

impl PackagedFlow {
    fn read(path: &str, bytes: &[u8]) -> Result<Self, Faults> {
        let flow = Flow::decode(bytes).map_err(|undecodable| in_entry(path, undecodable.faults))?;
        Ok(Self { revision_ref: Digest::of_bytes(flow.encode()), flow })
    }
}

/// `content/functions/{functionKey}.json`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionEntry {
    pub descriptor: FunctionDescriptor,
    /// The `.py` or `.wasm` entry that runs it.
    pub executor_entry: String,
}

/// `content/executors.json`: the executors that do not take the defaults, by path.
pub type Executors = BTreeMap<String, Executor>;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Executor {
    pub tables: Tables,
}

#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// In the order of their keys.
    pub exports: Vec<PackagedExport>,
    pub flows: Vec<PackagedFlow>,
    /// The other revisions that those pin.
    pub subflows: Vec<PackagedFlow>,
    /// By `versionRef`.
    pub functions: BTreeMap<Digest, ProjectFunction>,
    pub python_lock: Option<Lock>,
    pub project: Option<ProjectContents>,
}

impl Contents {
    /// The builder runs this too, so it cannot write what the reader would refuse.
    pub fn read(manifest: &Manifest, release: &Release, documents: &Documents) -> Result<Self, Faults> {
        check_roles(manifest)?;
        let mut contents = Self { exports: exports(manifest, release, documents)?, ..Self::default() };
        let shelf = if manifest.package_kind == Kind::Project { layout::DOCUMENTS } else { layout::FLOWS };
        for (path, bytes) in on(shelf, documents) {
            let packaged = PackagedFlow::read(path, bytes)?;
            check_name(shelf, path, packaged.flow.flow_key.as_str())?;
            contents.flows.push(packaged);
        }
        for (path, bytes) in on(layout::SUBFLOWS, documents) {
            let packaged = PackagedFlow::read(path, bytes)?;
            check_name(layout::SUBFLOWS, path, &packaged.revision_ref.hex())?;
            contents.subflows.push(packaged);
        }
        for (path, bytes) in on(layout::PROJECT_FUNCTIONS, documents) {
            let mut function: ProjectFunction = document::decode(path, bytes)?;
            function.normalize().map_err(|faults| in_entry(path, faults))?;
            let version = function.version_ref();
            check_name(layout::PROJECT_FUNCTIONS, path, &version.hex())?;
            contents.functions.insert(version, function);
        }
        contents.python_lock =
            documents.get(layout::PYTHON_LOCK).map(|bytes| python_lock(manifest, bytes)).transpose()?;
        contents.check_capabilities(manifest)?;
        match &manifest.project_snapshot {
            Some(snapshot) => {
                contents.project = Some(project::read(manifest, snapshot, &contents, documents)?)
            }
            None => contents.check_offer()?,
        }
        Ok(contents)
    }

    pub fn revisions(&self) -> impl Iterator<Item = &PackagedFlow> {
        self.flows.iter().chain(&self.subflows)
    }

    /// What an administrator is shown must be what the code will ask for.
    fn check_capabilities(&self, manifest: &Manifest) -> Result<(), Diagnostic> {
        let of_exports = self.exports.iter().flat_map(|packaged| packaged.export.capabilities());
        let of_flows = self.functions.values().flat_map(|function| &function.descriptor.capabilities);
        let declared: BTreeSet<&Capability> = of_exports.chain(of_flows).collect();
        match declared.symmetric_difference(&manifest.capabilities.iter().collect()).next() {
            None => Ok(()),
            Some(capability) => Err(InvalidContent
                .because(format!("the manifest and the declarations disagree about `{capability}`"))
                .at("/capabilities")),
        }
    }

    fn check_offer(&self) -> Result<(), Diagnostic> {
        if self.exports.is_empty() && self.flows.is_empty() {
            return Err(InvalidContent.because("the package offers no Component, Function or Flow"));
        }
        match project::missing(self).first() {
            None => Ok(()),
            Some(missing) => Err(InvalidContent.because(format!("the release lacks {missing}"))),
        }
    }
}

/// What an administrator is shown must be what will be imported.
fn python_lock(manifest: &Manifest, bytes: &[u8]) -> Result<Lock, Faults> {
    let lock: Lock = document::decode_v1(bytes)
        .and_then(|lock: Lock| lock.check().map(|()| lock))
        .map_err(|faults| in_entry(layout::PYTHON_LOCK, faults))?;
    let pins = lock.select_all().pins;
    if pins.iter().map(Pin::requirement).collect::<BTreeSet<_>>()
        != manifest.python_dependencies.iter().cloned().collect()
    {
        return Err(InvalidContent
            .of(layout::PYTHON_LOCK, "does not lock what `pythonDependencies` lists")
            .into());
    }
    for (file, wheel) in lock.wheels() {
        let path = layout::wheel_path(file);
        if manifest.entry(&path).is_none_or(|entry| entry.digest != wheel) {
            return Err(InvalidContent.of(&path, "is not the wheel that is locked").into());
        }
    }
    Ok(lock)
}

/// Refuses an entry that has a role in some container, but not in this one.
fn check_roles(manifest: &Manifest) -> Result<(), Diagnostic> {
    for entry in &manifest.entries {
        let path = entry.path.as_str();
        let on_any = |shelves: &[Shelf]| shelves.iter().any(|shelf| shelf.holds(path));
        let (is_foreign, rule) = match (manifest.package_kind, manifest.required_contract_version) {
            (Kind::Component, 1) => (
                path != layout::COMPONENT_V1 && !path.ends_with(".py"),
                "V1 holds one declaration and Python",
            ),
            _ if path == layout::COMPONENT_V1 => (true, "only a V1 `.pxcomponent` has that declaration"),
            (Kind::Component, _) => (
                on_any(&[layout::FUNCTIONS, layout::FLOWS, layout::SUBFLOWS, layout::PROJECT_FUNCTIONS]),
                "Functions and Flows need a release",
            ),
            (Kind::Release, 1) => (
                on_any(&[layout::FLOWS, layout::SUBFLOWS, layout::PROJECT_FUNCTIONS])
                    || layout::is_code(path) && path.ends_with(".wasm"),
                "Flows and WebAssembly need version 2",
            ),
            (Kind::Release, _) => (false, ""),
            (Kind::Project, _) => {
                (on_any(&[layout::COMPONENTS, layout::FUNCTIONS, layout::FLOWS]), "a Project exports nothing")
            }
        };
        if is_foreign {
            return Err(InvalidContent.of(path, &format!("does not belong here: {rule}")));
        }
    }
    Ok(())
}

fn exports(
    manifest: &Manifest,
    release: &Release,
    documents: &Documents,
) -> Result<Vec<PackagedExport>, Faults> {
    let executors: Executors = match documents.get(layout::EXECUTORS) {
        Some(bytes) => document::decode(layout::EXECUTORS, bytes)?,
        None => Executors::new(),
    };
    let mut exports = BTreeMap::new();
    for (path, export, executor_entry) in declarations(documents)? {
        export.interface().map_err(|faults| in_entry(path, faults))?;
        if !layout::is_code(&executor_entry) || manifest.entry(&executor_entry).is_none() {
            return Err(InvalidContent
                .of(path, "does not name a `.py` or `.wasm` entry of the package to run it")
                .into());
        }
        let tables = executors.get(&executor_entry).map(|executor| executor.tables).unwrap_or_default();
        let (key, target) = (export.key().to_owned(), target(&export, release.clone()));
        if exports.insert(key, PackagedExport { export, target, executor_entry, tables }).is_some() {
            return Err(InvalidContent.of(path, "has the key of another export").into());
        }
    }
    Ok(exports.into_values().collect())
}

/// Each export, with its own path and its executor's.
fn declarations(documents: &Documents) -> Result<Vec<(&str, Export, String)>, Faults> {
    let component = |path, declaration: ComponentDeclaration| {
        let entry = declaration.executor_entry.clone().unwrap_or_default();
        (path, Export::Component(declaration), entry)
    };
    let mut found = Vec::new();
    if let Some(bytes) = documents.get(layout::COMPONENT_V1) {
        let path = layout::COMPONENT_V1;
        let v1: ComponentV1 = document::decode(path, bytes)?;
        found.push(component(path, v1.try_into().map_err(|faults: Faults| in_entry(path, faults))?));
    }
    for (path, bytes) in on(layout::COMPONENTS, documents) {
        let declaration: ComponentDeclaration = document::decode(path, bytes)?;
        check_name(layout::COMPONENTS, path, declaration.component_key.as_str())?;
        found.push(component(path, declaration));
    }
    for (path, bytes) in on(layout::FUNCTIONS, documents) {
        if let Some(descriptor) = document::parse(path, bytes)?.get("descriptor") {
            document::check_version(descriptor, "schemaVersion", &[1.into()])
                .map_err(|fault| in_entry(path, fault).under("/descriptor"))?;
        }
        let FunctionEntry { descriptor, executor_entry } = document::decode(path, bytes)?;
        check_name(layout::FUNCTIONS, path, descriptor.function_key.as_str())?;
        found.push((path, Export::Function(descriptor), executor_entry));
    }
    Ok(found)
}

fn target(export: &Export, release: Release) -> NodeTarget {
    match export {
        Export::Component(component) => NodeTarget::Component {
            component_key: component.component_key.clone(),
            component_contract_version: component.component_contract_version,
            release,
        },
        Export::Function(function) => NodeTarget::Function {
            descriptor_digest: Digest::of_json(function),
            function_key: function.function_key.clone(),
            function_version: function.version.as_ref().unwrap_or(&release.package.package_version).clone(),
            release,
        },
    }
}

fn on(shelf: Shelf, documents: &Documents) -> impl Iterator<Item = (&str, &[u8])> {
    documents
        .iter()
        .filter(move |(path, _)| shelf.holds(path))
        .map(|(path, bytes)| (path.as_str(), &bytes[..]))
}

fn check_name(shelf: Shelf, path: &str, name: &str) -> Result<(), Diagnostic> {
    match shelf.path(name) {
        expected if expected == path => Ok(()),
        expected => Err(InvalidContent.of(path, &format!("holds what belongs at `{expected}`"))),
    }
}
