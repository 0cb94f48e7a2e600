//! Moving work between Projects: `.pxproject` files out, and those or sets of documents in, all or nothing.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::change::{Actor, Surface};
use pxflow_core::environment::Pin;
use pxflow_core::flow::{Flow, FlowDocument, Release, SaveFlow, pinned_below};
use pxflow_core::function::ProjectFunction;
use pxflow_core::report::{self, ReportDocument};
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowKey, PrincipalRef, Project, ReportKey, Scope, json};
use pxflow_package::{
    ArtifactMapping, Header, ImportOutcome, ImportReceipt, OperationKind, ProjectBuilder, Remap, Source,
};
use pxflow_store::Object;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use crate::packages::{self, Checked};
use crate::pins::pinned;
use crate::resolving::Unsaved;
use crate::runs::mint;
use crate::target::Target;
use crate::{Service, Upload, failure};

pub(crate) const HOW_TO_REPLACE: &str =
    "import into another Project, or pass `--replace` (`replace=True` in Python), which keeps its history";

/// With nothing in it, every Flow and every Report.
#[derive(Clone, Default)]
pub struct Chosen {
    pub flows: Vec<FlowKey>,
    pub reports: Vec<ReportKey>,
}

/// Flows and Reports, with the Function versions that they pin.
#[derive(Serialize, Deserialize, schemars::JsonSchema)]
pub struct Documents {
    pub source: Project,
    pub flows: Vec<FlowDocument>,
    pub functions: Vec<ProjectFunction>,
    /// The other revisions that they pin as Subflows, or that the Reports connect to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subflows: Vec<FlowDocument>,
    /// Their files must be among the Project's artifacts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reports: Vec<ReportDocument>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ImportOptions {
    /// Whether a Flow or a Report may become the next revision of a different one with its key.
    pub replace: bool,
    /// For embedded packages.
    pub allow_unsigned: bool,
}

#[derive(Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    #[schemars(with = "serde_json::Value")]
    pub receipt: ImportReceipt,
    /// Releases that the Flows pin and that are not active here. Embedded ones are now in quarantine.
    pub needed: Vec<Release>,
}

impl Service {
    /// The heads of what is `chosen`, with their Function versions.
    pub fn export_documents(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        chosen: &Chosen,
    ) -> Result<Documents, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        let chosen = match chosen.flows.is_empty() && chosen.reports.is_empty() {
            true => &self.store.read(&access, |reader| {
                Ok(Chosen { flows: reader.flow_keys()?, reports: reader.report_keys(None, u32::MAX)? })
            })?,
            false => chosen,
        };
        let (mut flows, mut functions) = (Vec::new(), BTreeMap::new());
        for key in &chosen.flows {
            flows.push(self.existing_head(&access, key)?.document);
        }
        let reports = chosen.reports.iter().map(|key| Ok(self.stored_report(&access, key, None)?.1));
        let reports = reports.collect::<Result<Vec<_>, Faults>>()?;
        let connected = self.connected_flows(&access, &reports)?;
        let mut subflows = self.subflows_of(&access, flows.iter().chain(&connected))?;
        let rest: Vec<_> =
            connected.into_iter().filter(|it| !flows.contains(it) && !subflows.contains(it)).collect();
        subflows.extend(rest);
        for document in flows.iter().chain(&subflows) {
            for node in &document.nodes {
                if let Some(version_ref) = node.target.version_ref()
                    && !functions.contains_key(&version_ref)
                {
                    functions.insert(
                        version_ref,
                        self.store.read(&access, |reader| reader.function(version_ref))?,
                    );
                }
            }
        }
        Ok(Documents {
            source: project.clone(),
            flows,
            functions: functions.into_values().flatten().collect(),
            subflows,
            reports,
        })
    }

    /// A `.pxproject`, in a temporary file. It holds no grant, secret or Run.
    pub fn export_project(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        chosen: &Chosen,
        embed: bool,
    ) -> Result<File, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        let documents = self.export_documents(principal, project, chosen)?;
        let header = Header {
            publisher: project.workspace_key.as_str().parse()?,
            key: project.project_key.as_str().parse()?,
            version: "1.0.0".into(),
        };
        let mut builder = ProjectBuilder::new(header, project.clone());
        for stored in documents
            .pinned()
            .iter()
            .filter(|_| embed)
            .filter_map(|release| self.stored_release(&access, release).ok())
        {
            builder
                .packages
                .push(Source::File(self.store.read(&access, |reader| reader.release_file(&stored))?));
        }
        for file in documents.reports.iter().flat_map(ReportDocument::files) {
            builder.attachments.insert(file.src, Source::File(self.artifact_file(&access, file.src)?));
        }
        builder.reports = documents.reports;
        builder.flows = documents
            .flows
            .into_iter()
            .map(|document| Flow::new(document, &|_| Ok(None)))
            .collect::<Result<_, _>>()?;
        let environments = documents.functions.iter().flat_map(|function| &function.source.environment);
        builder.python_dependencies =
            environments.flat_map(|it| &it.distributions).map(Pin::requirement).collect();
        (builder.project_functions, builder.subflows) = (documents.functions, documents.subflows);
        builder.settings = serde_json::json!({"policy": self.policy(principal, project)?});
        let mut file = tempfile::tempfile_in(self.folders.home.join("scratch"))
            .map_err(|error| failure::of_host(&error))?;
        builder.write(&mut file)?;
        Ok(file)
    }

    /// `upload` comes from [`Service::begin_package`].
    pub async fn import_project(&self, upload: Upload, options: ImportOptions) -> Result<Imported, Faults> {
        let access = self.authorizer.authorize(
            upload.access.principal(),
            upload.access.project(),
            Permission::WriteFlow,
        )?;
        let (documents, digest, releases, files) = block_in_place(|| {
            let package = packages::open(upload.file.path())?;
            package.require_supported()?;
            let not_a_project = || {
                Diagnostic::new(Code::PackageInvalid, "this is a release, not a Project")
                    .help("use `pxlab package install`")
            };
            let contents = package.project().ok_or_else(not_a_project)?;
            if package.is_signed() {
                self.trust()?.verify(&package, crate::unix_now())?;
            }
            let releases = contents.embedded.iter().map(|embedded| {
                let source = File::open(upload.file.path()).map_err(|error| failure::of_host(&error))?;
                let ((inner, bytes), mut file) =
                    (package.open_embedded(source, embedded)?, self.store.incoming()?);
                file.write(&bytes)?;
                self.check_package(&access, &inner, file, options.allow_unsigned)
            });
            let flows = package.flows().iter().map(|packaged| packaged.flow.document().clone()).collect();
            let documents = Documents {
                source: contents.source.clone(),
                flows,
                subflows: package
                    .revisions()
                    .skip(package.flows().len())
                    .map(|it| it.flow.document().clone())
                    .collect(),
                functions: package.project_functions().values().cloned().collect(),
                reports: contents.reports.clone(),
            };
            let files = documents.reports.iter().flat_map(ReportDocument::files).map(|file| file.src);
            let files = files.collect::<HashSet<_>>().into_iter().map(|src| {
                let source = File::open(upload.file.path()).map_err(|error| failure::of_host(&error))?;
                let mut file = self.store.incoming()?;
                file.write(&package.read(source, &pxflow_package::attachment_path(src))?)?;
                Ok(file.finish()?)
            });
            let files = files.collect::<Result<Vec<_>, Faults>>()?;
            Ok::<_, Faults>((
                documents,
                package.digests().semantic_digest,
                releases.collect::<Result<Vec<_>, _>>()?,
                files,
            ))
        })?;
        self.import(&access, documents, digest, (releases, files), options).await
    }

    pub async fn import_documents(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        documents: Documents,
        options: ImportOptions,
    ) -> Result<Imported, Faults> {
        let (access, digest) = (
            self.authorizer.authorize(principal, project, Permission::WriteFlow)?,
            Digest::of_json(&documents),
        );
        self.import(&access, documents, digest, Default::default(), options).await
    }

    async fn import(
        &self,
        access: &Authorized,
        documents: Documents,
        digest: Digest,
        (releases, files): (Vec<Checked>, Vec<Object>),
        options: ImportOptions,
    ) -> Result<Imported, Faults> {
        let (project, needed) = (access.project(), documents.pinned());
        let (mut faults, mut staged, mut mappings, mut incoming) =
            (Faults::default(), Vec::new(), Vec::new(), Unsaved::default());
        for (release, offer) in
            releases.iter().flat_map(|release| release.offers.iter().map(move |offer| (release, offer)))
        {
            incoming.targets.insert(
                offer.target.clone(),
                Target::of_package(release.stored.clone(), offer.clone(), None)?,
            );
        }
        let mut publishers = HashMap::new();
        for Release { publisher, package, .. } in releases.iter().map(|checked| &checked.stored.release) {
            if *publishers.entry(&package.package_key).or_insert(publisher) != publisher {
                faults.push(Diagnostic::new(
                    Code::KeyConflict,
                    format!("two publishers offer the package `{}`", package.package_key),
                ));
            }
        }
        for document in &documents.flows {
            let (key, head) = (document.flow_key.clone(), self.head(access, &document.flow_key)?);
            let planned = block_in_place(|| {
                let source_ref = Digest::of_bytes(Flow::new(document.clone(), &|_| Ok(None))?.encode());
                let mut save = documents.with_all_it_pins(document);
                save.settle_in(project, |_| None);
                let planned = self.plan_save(access, save, head.as_ref(), incoming.clone())?;
                if !options.replace && head.is_some() && planned.is_new() {
                    let fault = Diagnostic::new(
                        Code::FlowHeadAlreadyExists,
                        format!("{project} already has a different Flow `{key}`"),
                    );
                    return Err(fault.help(HOW_TO_REPLACE).into());
                }
                mappings.push(ArtifactMapping {
                    source_artifact_id: format!("{}/flows/{key}", documents.source),
                    source_revision_ref: source_ref,
                    destination_artifact_id: format!("{project}/flows/{key}"),
                    destination_revision_ref: planned.result.revision_ref,
                });
                Ok(self.stage(planned)?)
            });
            staged
                .extend(faults.note(planned.map_err(|faults: Faults| faults.under(format!("/flows/{key}")))));
        }
        let brings =
            |file: &report::File| files.iter().any(|it| (it.digest, it.size) == (file.src, file.size));
        let arriving =
            block_in_place(|| self.plan_reports(access, &documents, (&incoming, &brings), options.replace));
        let arriving = faults.note(arriving).unwrap_or_default();
        faults.or(())?;
        // The heads come last, so that their Functions are the current ones.
        staged.splice(..0, arriving.flows.into_values());
        for (report, (source_ref, next)) in documents.reports.iter().zip(&arriving.reports) {
            mappings.push(ArtifactMapping {
                source_artifact_id: format!("{}/reports/{}", documents.source, report.key()),
                source_revision_ref: *source_ref,
                destination_artifact_id: format!("{project}/reports/{}", report.key()),
                destination_revision_ref: next.revision.revision_ref,
            });
        }
        let reports = arriving.reports;

        let [source, destination] =
            [documents.source, project.clone()].map(|project| Scope::Project { project });
        let operation = Remap::new(OperationKind::ProjectImport, source, destination, mappings)?
            .record(mint("derivation"), jiff::Timestamp::now().to_string());
        let outcome = if staged.iter().all(|staged| staged.is_empty())
            && !reports.iter().any(|(_, next)| next.is_new())
        {
            ImportOutcome::Unchanged
        } else {
            ImportOutcome::Imported
        };
        let receipt = operation.receipt(mint("import"), digest, outcome);
        let records =
            [operation.derivation_operation_id.clone(), json::compact(&operation), json::compact(&receipt)];
        let provenance = Actor::from(access.principal()).provenance(Surface::Api, digest, digest);
        let written = self.write(access, move |writer| {
            releases.iter().try_for_each(|release| release.write(writer))?;
            staged.iter().try_for_each(|staged| staged.write(writer, &provenance))?;
            files.iter().try_for_each(|file| writer.add_artifact(file))?;
            reports.iter().try_for_each(|(_, next)| next.save(writer, &provenance))?;
            writer.add_derivation(&records[0], &records[1], &records[2]).map(|()| staged)
        });
        written.await?.into_iter().for_each(|staged| self.note_saved(project, staged));
        let is_active =
            |release: &Release| self.stored_release(access, release).is_ok_and(|stored| stored.is_active);
        Ok(Imported { receipt, needed: needed.into_iter().filter(|release| !is_active(release)).collect() })
    }
}

impl Documents {
    pub fn pinned(&self) -> Vec<Release> {
        pinned(self.flows.iter().chain(&self.subflows))
    }

    /// One of the Flows, with its Subflows and their Function versions.
    pub fn with_all_it_pins(&self, flow: &FlowDocument) -> SaveFlow {
        let Ok(subflows) = pinned_below([flow], |target| {
            let mut named =
                self.subflows.iter().chain(&self.flows).filter(|it| it.flow_key == target.flow_key);
            let found = named.find(|it| Digest::of_bytes(json::readable(it)) == target.revision_ref);
            Ok::<_, std::convert::Infallible>(found.cloned())
        });
        let nodes = subflows.iter().chain([flow]).flat_map(|flow| &flow.nodes);
        let pins: HashSet<_> = nodes.map(|node| &node.target).collect();
        let keys: HashSet<_> = pins.iter().filter_map(|target| target.project_function_key()).collect();
        // The key is looked at first, since a version's digest takes time.
        let is_pinned = |function: &&ProjectFunction| {
            keys.contains(&function.descriptor.function_key) && pins.contains(&function.target())
        };
        let functions = self.functions.iter().filter(is_pinned).cloned().collect();
        SaveFlow { document: flow.clone(), functions, subflows, source_file: None }
    }
}
