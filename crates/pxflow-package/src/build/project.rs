//! Builds a `.pxproject`.

use std::collections::BTreeMap;
use std::io::{Cursor, Seek, Write};

use pxflow_core::flow::{Flow, FlowDocument};
use pxflow_core::function::ProjectFunction;
use pxflow_core::report::ReportDocument;
use pxflow_core::{Code, Diagnostic, Digest, Faults, Project};
use serde_json::json;

use super::assembly::Assembly;
use super::{Header, Source};
use crate::project::{Dependencies, HOST_RUNTIME};
use crate::{ControlPlaneReference, Embedded, Kind, Package, Portability, ProjectSnapshot, Snapshot, layout};

#[derive(Clone, Debug)]
pub struct ProjectBuilder {
    pub header: Header,
    pub source: Project,
    /// One revision of each.
    pub flows: Vec<Flow>,
    /// The revisions that they pin as Subflows.
    pub subflows: Vec<FlowDocument>,
    pub reports: Vec<ReportDocument>,
    /// The files that they show, by their digests.
    pub attachments: BTreeMap<Digest, Source>,
    /// The Function versions that the Flows pin.
    pub project_functions: Vec<ProjectFunction>,
    /// Must hold no secret, grant or host path.
    pub settings: serde_json::Value,
    /// Package files to embed.
    pub packages: Vec<Source>,
    pub python_dependencies: Vec<String>,
    pub references: Vec<ControlPlaneReference>,
    /// Sources and assets, each with its path in the package, under `content/`.
    pub files: Vec<(String, Source)>,
}

impl ProjectBuilder {
    pub fn new(header: Header, source: Project) -> Self {
        Self {
            header,
            source,
            flows: Vec::new(),
            subflows: Vec::new(),
            reports: Vec::new(),
            attachments: BTreeMap::new(),
            project_functions: Vec::new(),
            settings: json!({}),
            packages: Vec::new(),
            python_dependencies: Vec::new(),
            references: Vec::new(),
            files: Vec::new(),
        }
    }

    /// What the package would leave outside, without writing it.
    pub fn preflight(&self) -> Result<Portability, Faults> {
        self.assemble().map(|(_, portability)| portability)
    }

    /// Writes the unsigned package to an empty `output`. An incomplete one is refused.
    pub fn write(&self, output: impl Write + Seek) -> Result<Portability, Faults> {
        let (assembly, portability) = self.assemble()?;
        let mut faults = Faults::default();
        faults.extend(portability.missing.iter().map(|missing| {
            Diagnostic::new(Code::TargetNotPortable, format!("the package would lack {missing}"))
                .help("add it to the export")
        }));
        faults.or(())?;
        assembly.write(output)?;
        Ok(portability)
    }

    fn assemble(&self) -> Result<(Assembly<'_>, Portability), Faults> {
        let mut assembly = Assembly::new(&self.header, Kind::Project, 1, &self.python_dependencies);
        let mut documents = BTreeMap::new();
        for flow in &self.flows {
            let path = layout::DOCUMENTS.path(flow.flow_key.as_str());
            assembly.add_document(&path, flow.document())?;
            documents.insert(path, Digest::of_bytes(flow.encode()));
        }
        for report in &self.reports {
            let path = layout::REPORTS.path(report.key().as_str());
            documents.insert(path.clone(), assembly.add_document(&path, report)?);
        }
        for (src, source) in &self.attachments {
            assembly.add_file(&layout::attachment_path(*src), source)?;
        }
        for (path, source) in &self.files {
            assembly.add_file(path, source)?;
        }
        let mut dependencies = assembly.add_functions(&self.project_functions)?;
        dependencies.extend(assembly.add_subflows(&self.subflows, &self.flows)?);
        let packages = self.embed(&mut assembly)?;
        dependencies
            .insert(layout::DEPENDENCIES.into(), assembly.add_document(layout::DEPENDENCIES, &packages)?);
        let settings = assembly.add_document(layout::SETTINGS, &self.settings)?;

        let listed = |revisions: BTreeMap<String, Digest>| -> Vec<_> {
            revisions.into_iter().map(|(path, revision_ref)| Snapshot { path, revision_ref }).collect()
        };
        let (copied_documents, dependency_snapshots) = (listed(documents), listed(dependencies));
        let settings_snapshot = Snapshot { path: layout::SETTINGS.into(), revision_ref: settings };
        let parts = (&copied_documents, &settings_snapshot, &dependency_snapshots, &self.references);
        assembly.manifest.project_snapshot = Some(ProjectSnapshot {
            snapshot_revision_ref: Digest::of_json(&parts),
            copied_documents,
            settings_snapshot,
            dependency_snapshots,
            control_plane_references: self.references.clone(),
        });
        let project = assembly.check()?.project.expect("a manifest with a snapshot is read as a Project");
        Ok((assembly, project.portability))
    }

    fn embed<'a>(&'a self, assembly: &mut Assembly<'a>) -> Result<Dependencies, Faults> {
        let mut embedded = BTreeMap::new();
        for source in &self.packages {
            let release = Package::open(Cursor::new(source.load("content/packages")?))?.release().clone();
            let path = layout::PACKAGES.path(&release.release_byte_digest.hex());
            if embedded.insert(path.clone(), Embedded { release, path: path.clone() }).is_none() {
                assembly.add_file(&path, source)?;
            }
        }
        let embedded = embedded.into_values().collect();
        Ok(Dependencies {
            schema_version: 1,
            source: self.source.clone(),
            host_runtime: HOST_RUNTIME,
            embedded,
        })
    }
}
