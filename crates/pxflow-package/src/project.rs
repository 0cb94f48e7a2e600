//! What only a `.pxproject` has: settings, embedded packages, and how far it stands on its own.

use std::collections::BTreeSet;

use pxflow_core::capability::Capability;
use pxflow_core::flow::{NodeTarget, Release, SubflowTarget};
use pxflow_core::report::ReportDocument;
use pxflow_core::{Diagnostic, Digest, Faults, PackagePin, Project, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Refusal::{InvalidContent, MissingManifestedEntry};
use crate::contents::Contents;
use crate::document::{self, Documents, in_entry};
use crate::{Manifest, ProjectSnapshot, Snapshot, check_path, layout};

/// The version of the interface between host and guest that the Project's code is written against.
pub const HOST_RUNTIME: u32 = 1;

#[derive(Clone, Debug)]
pub struct ProjectContents {
    /// The Project that it was exported from.
    pub source: Project,
    pub settings: serde_json::Value,
    pub embedded: Vec<Embedded>,
    /// The package holds each file that they show.
    pub reports: Vec<ReportDocument>,
    pub portability: Portability,
}

/// `content/dependencies/packages.json`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dependencies {
    #[schemars(range(min = 1, max = 1))]
    pub schema_version: u32,
    pub source: Project,
    pub host_runtime: u32,
    pub embedded: Vec<Embedded>,
}

/// A package file inside a Project. Its `release` is only a claim until the file is opened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Embedded {
    pub release: Release,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Portability {
    pub status: PortabilityStatus,
    /// What has to be found again where the Project is imported.
    pub external: Vec<External>,
    /// What the documents pin and only the source Project had.
    pub missing: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PortabilityStatus {
    Portable,
    ExternalDependencies,
    Incomplete,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct External {
    pub reason: ExternalReason,
    /// A package with its version, a capability or a Python distribution.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ExternalReason {
    PrivateOrganizationFunction,
    NonRedistributableComponent,
    LargeRemoteDataset,
    ExternalEvidenceService,
    HostRuntime,
}

pub fn read(
    manifest: &Manifest,
    snapshot: &ProjectSnapshot,
    contents: &Contents,
    documents: &Documents,
) -> Result<ProjectContents, Faults> {
    check_snapshot(manifest, snapshot, contents)?;
    let find = |path: &str| documents.get(path).ok_or_else(|| MissingManifestedEntry.of(path, "is missing"));
    let settings = &snapshot.settings_snapshot.path;
    let dependencies: Dependencies = document::decode_v1(find(layout::DEPENDENCIES)?)
        .map_err(|faults| in_entry(layout::DEPENDENCIES, faults))?;
    for Embedded { release, path } in &dependencies.embedded {
        if *path != layout::PACKAGES.path(&release.release_byte_digest.hex())
            || manifest.entry(path).is_none()
        {
            return Err(InvalidContent
                .of(layout::DEPENDENCIES, "lists a package that is not embedded")
                .into());
        }
    }
    let (external, missing) = (external(manifest, contents, &dependencies), missing(contents));
    let status = match (&external[..], &missing[..]) {
        ([], []) => PortabilityStatus::Portable,
        (_, []) => PortabilityStatus::ExternalDependencies,
        _ => PortabilityStatus::Incomplete,
    };
    Ok(ProjectContents {
        source: dependencies.source,
        settings: document::decode(settings, find(settings)?)?,
        embedded: dependencies.embedded,
        reports: reports(manifest, documents)?,
        portability: Portability { status, external, missing },
    })
}

fn reports(manifest: &Manifest, documents: &Documents) -> Result<Vec<ReportDocument>, Faults> {
    let read = |(path, bytes): (&String, &Vec<u8>)| {
        let report = ReportDocument::decode(bytes).map_err(|faults| in_entry(path, faults))?;
        let is_held =
            |src| manifest.entry(&layout::attachment_path(src)).is_some_and(|entry| entry.digest == src);
        if *path != layout::REPORTS.path(report.key().as_str()) {
            Err(InvalidContent.of(path, "is not named for its Report").into())
        } else if !report.files().all(|file| is_held(file.src)) {
            Err(MissingManifestedEntry.of(path, "shows a file that the package lacks").into())
        } else {
            Ok(report)
        }
    };
    documents.iter().filter(|(path, _)| layout::REPORTS.holds(path)).map(read).collect()
}

fn check_snapshot(
    manifest: &Manifest,
    snapshot: &ProjectSnapshot,
    contents: &Contents,
) -> Result<(), Diagnostic> {
    let flows: Vec<_> = (contents.flows.iter())
        .map(|it| Snapshot {
            path: layout::DOCUMENTS.path(it.flow.flow_key.as_str()),
            revision_ref: it.revision_ref,
        })
        .collect();
    if let Some(flow) = flows.iter().find(|flow| !snapshot.copied_documents.contains(flow)) {
        return Err(InvalidContent.of(&flow.path, "is not a revision that the snapshot lists"));
    }
    let others = snapshot.dependency_snapshots.iter().chain([&snapshot.settings_snapshot]);
    for listed in snapshot.copied_documents.iter().filter(|listed| !flows.contains(listed)).chain(others) {
        check_path(&listed.path)?;
        let entry = manifest
            .entry(&listed.path)
            .ok_or_else(|| MissingManifestedEntry.of(&listed.path, "is missing"))?;
        if entry.digest != listed.revision_ref {
            return Err(InvalidContent.of(&listed.path, "is not the revision that the snapshot lists"));
        }
    }
    Ok(())
}

/// The Function versions and Subflows that a Project owns, a Flow pins and the package does not hold.
pub fn missing(contents: &Contents) -> Vec<String> {
    let has_flow = |revision: Digest| contents.revisions().any(|packaged| packaged.revision_ref == revision);
    let mut missing = BTreeSet::new();
    for flow in contents.revisions().map(|packaged| &packaged.flow) {
        let user = &flow.flow_key;
        for node in &flow.nodes {
            if let NodeTarget::ProjectFunction { function_key, version_ref } = &node.target
                && contents
                    .functions
                    .get(version_ref)
                    .is_none_or(|it| it.descriptor.function_key != *function_key)
            {
                missing.insert(format!("the version of the Function `{function_key}` that `{user}` pins"));
            }
        }
        for SubflowTarget::Flow { flow: target, .. } in flow.external_subflows.iter().map(|it| &it.target) {
            if matches!(target.scope, Scope::Project { .. }) && !has_flow(target.revision_ref) {
                missing.insert(format!("the revision of the Flow `{}` that `{user}` pins", target.flow_key));
            }
        }
    }
    missing.into_iter().collect()
}

fn external(manifest: &Manifest, contents: &Contents, dependencies: &Dependencies) -> Vec<External> {
    use ExternalReason::*;
    let embedded = || dependencies.embedded.iter().map(|embedded| &embedded.release);
    let package = |reason, pin: &PackagePin| External {
        reason,
        name: format!("{} {}", pin.package_key, pin.package_version),
    };
    let mut found = BTreeSet::new();
    for flow in contents.revisions().map(|packaged| &packaged.flow) {
        let mut placed = BTreeSet::new();
        for node in &flow.nodes {
            let (reason, release) = match &node.target {
                NodeTarget::Function { release, .. } => (PrivateOrganizationFunction, release),
                NodeTarget::Component { release, .. } => (NonRedistributableComponent, release),
                NodeTarget::ProjectFunction { .. } => continue,
            };
            placed.insert(&release.package);
            if !embedded().any(|other| other == release) {
                found.insert(package(reason, &release.package));
            }
        }
        let of_subflows = flow.external_subflows.iter().filter_map(|subflow| {
            let SubflowTarget::Flow { flow, .. } = &subflow.target;
            if let Scope::Dependency { package } = &flow.scope { Some(package) } else { None }
        });
        for pin in flow.dependencies.iter().chain(of_subflows) {
            if !placed.contains(pin) && !embedded().any(|release| release.package == *pin) {
                found.insert(package(PrivateOrganizationFunction, pin));
            }
        }
    }
    found.extend(manifest.capabilities.iter().map(|capability| {
        let reason = match capability {
            Capability::Read(_) => LargeRemoteDataset,
            Capability::Http(_) => ExternalEvidenceService,
            _ => HostRuntime,
        };
        External { reason, name: capability.to_string() }
    }));
    let runtime = Some(dependencies.host_runtime).filter(|&version| version != HOST_RUNTIME);
    let of_host =
        manifest.python_dependencies.iter().cloned().chain(runtime.map(|it| format!("host runtime {it}")));
    found.extend(of_host.map(|name| External { reason: HostRuntime, name }));
    found.into_iter().collect()
}
