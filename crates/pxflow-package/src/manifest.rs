//! `manifest.json`: what a package is, and every content entry that it holds.

use pxflow_core::capability::Capability;
use pxflow_core::{Code, Diagnostic, Digest, Faults, PackageKey, PublisherKey, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::container::{Names, check_path};
use crate::layout::{CONTENT, MANIFEST};
use crate::refusal::shown;
use crate::{Refusal, document};

pub const SCHEMA_VERSION: &str = "1.0.0";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    Component,
    /// Functions and Flows, and any Components that come with them.
    Release,
    Project,
}

impl Kind {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Component => "pxcomponent",
            Self::Release => "pxrelease",
            Self::Project => "pxproject",
        }
    }

    pub fn mimetype(self) -> &'static str {
        match self {
            Self::Component => "application/vnd.pipelinexlab.component+zip",
            Self::Release => "application/vnd.pipelinexlab.release+zip",
            Self::Project => "application/vnd.pipelinexlab.project+zip",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    #[schemars(extend("const" = SCHEMA_VERSION))]
    pub schema_version: String,
    pub package_kind: Kind,
    pub publisher: PublisherKey,
    pub package_key: PackageKey,
    /// A semantic version.
    #[schemars(length(min = 1, max = 128))]
    pub package_version: String,
    /// A set.
    pub required_features: Vec<String>,
    #[schemars(range(min = 1, max = 2))]
    pub required_contract_version: u32,
    /// A set: all that anything in the package asks for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub capabilities: Vec<Capability>,
    /// A set.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub python_dependencies: Vec<String>,
    /// Required of a Project, and refused elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_snapshot: Option<ProjectSnapshot>,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    pub path: String,
    /// The expanded size.
    pub bytes: u64,
    pub digest: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectSnapshot {
    pub snapshot_revision_ref: Digest,
    pub copied_documents: Vec<Snapshot>,
    pub settings_snapshot: Snapshot,
    pub dependency_snapshots: Vec<Snapshot>,
    pub control_plane_references: Vec<ControlPlaneReference>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub path: String,
    pub revision_ref: Digest,
}

/// Something that stays where the Project came from, pinned by its revision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ControlPlaneReference {
    pub kind: ReferenceKind,
    pub target_ref: String,
    pub revision_ref: Digest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ReferenceKind {
    History,
    Comment,
    OutputRevision,
    ExecutionRecord,
}

impl Manifest {
    /// Checks all that the manifest can show by itself, and sorts its sets and entries.
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, Faults> {
        let tree = document::parse(MANIFEST, bytes)?;
        let is_project = tree.get("packageKind").and_then(|kind| kind.as_str()) == Some("project");
        let contracts = if is_project { vec![1.into()] } else { vec![1.into(), 2.into()] };
        document::check_version(&tree, "schemaVersion", &[SCHEMA_VERSION.into()])?;
        document::check_version(&tree, "requiredContractVersion", &contracts)?;
        let mut manifest: Self =
            json::from_tree(&tree).map_err(|faults| document::in_entry(MANIFEST, faults))?;
        manifest.check_members().map_err(|fault| document::in_entry(MANIFEST, fault))?;
        manifest.check_paths()?;
        manifest.sort();
        Ok(manifest)
    }

    fn check_members(&self) -> Result<(), Diagnostic> {
        let invalid = |message: String| Diagnostic::new(Code::SchemaInvalid, message);
        if semver::Version::parse(&self.package_version).is_err() {
            let fault = invalid(format!("`{}` is not a semantic version", shown(&self.package_version)));
            return Err(fault.at("/packageVersion").help("write three numbers, such as `1.0.0`"));
        }
        if self.project_snapshot.is_some() != (self.package_kind == Kind::Project) {
            return Err(
                invalid("a Project has a snapshot, and nothing else has".into()).at("/projectSnapshot")
            );
        }
        Ok(())
    }

    fn check_paths(&self) -> Result<(), Diagnostic> {
        // Before the names are kept, as they take far more room than their text.
        crate::Limit::EntryCount.check(self.entries.len() as u64)?;
        let mut names = Names::default();
        for Entry { path, .. } in &self.entries {
            let normal = check_path(path)?;
            names.add_file(&normal)?;
            if normal != *path || !path.starts_with(CONTENT) {
                return Err(Refusal::InvalidContent.of(path, "is not a plain path under `content/`"));
            }
        }
        Ok(())
    }

    pub(crate) fn sort(&mut self) {
        self.capabilities.sort_by_cached_key(Capability::to_string);
        self.capabilities.dedup();
        for set in [&mut self.required_features, &mut self.python_dependencies] {
            set.sort();
            set.dedup();
        }
        self.entries.sort_by(|a, b| a.path.cmp(&b.path));
    }

    pub fn entry(&self, path: &str) -> Option<&Entry> {
        let found = self.entries.binary_search_by(|entry| entry.path.as_str().cmp(path));
        found.ok().map(|index| &self.entries[index])
    }
}
