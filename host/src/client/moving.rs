//! Export folders: Flows, Reports and all that they pin as plain files, listed in `document-export.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use pxflow_core::flow::{Flow, Release};
use pxflow_core::function::ProjectFunction;
use pxflow_core::json::{self, Json};
use pxflow_core::report::ReportDocument;
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowKey, Project, ReportKey};
pub use pxflow_runtime::ImportOptions;
use pxflow_runtime::{Documents, Imported};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Client, Method, Payload};
use crate::files;

const INDEX: &str = "document-export.json";

/// It holds no paths: each file's name follows from a key or a digest, so none can point outside the folder.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Index {
    schema_version: u32,
    source: Project,
    /// The `revisionRef` of each `flows/NAME.pxflow`.
    flows: BTreeMap<FlowKey, Digest>,
    /// The `versionRef` of each `functions/HEX.json`.
    functions: Vec<Digest>,
    /// The `revisionRef` of each `subflows/HEX.pxflow`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    subflows: Vec<Digest>,
    /// The `revisionRef` of each `reports/NAME.pxreport`. Each file that one shows is `attachments/HEX`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    reports: BTreeMap<ReportKey, Digest>,
    /// Pinned and not included.
    dependencies: Vec<Release>,
}

fn flow_path(folder: &Path, name: &FlowKey) -> std::path::PathBuf {
    folder.join("flows").join(format!("{name}.pxflow"))
}

fn subflow_path(folder: &Path, revision_ref: Digest) -> std::path::PathBuf {
    folder.join("subflows").join(format!("{}.pxflow", revision_ref.hex()))
}

fn function_path(folder: &Path, version_ref: Digest) -> std::path::PathBuf {
    folder.join("functions").join(format!("{}.json", version_ref.hex()))
}

pub fn import_query(options: ImportOptions) -> String {
    format!("?replace={}&allowUnsigned={}", options.replace, options.allow_unsigned)
}

fn report_path(folder: &Path, name: &ReportKey) -> std::path::PathBuf {
    folder.join("reports").join(format!("{name}.pxreport"))
}

fn attachment_path(folder: &Path, src: Digest) -> std::path::PathBuf {
    folder.join("attachments").join(src.hex())
}

/// With neither, it asks for all.
pub fn chosen_query<'a>(
    flows: impl IntoIterator<Item = &'a FlowKey>,
    reports: impl IntoIterator<Item = &'a ReportKey>,
) -> String {
    let flows: BTreeSet<_> = flows.into_iter().map(FlowKey::as_str).collect();
    let reports: BTreeSet<_> = reports.into_iter().map(ReportKey::as_str).collect();
    format!("?flows={}&reports={}", Vec::from_iter(flows).join(","), Vec::from_iter(reports).join(","))
}

/// The name that `key` is filed under.
fn filed<K: Clone + PartialEq>(names: &BTreeMap<K, K>, key: &K) -> K {
    names.iter().find(|(_, named)| *named == key).map_or(key, |(name, _)| name).clone()
}

impl Client {
    /// Writes a new folder with the heads of some Flows and Reports, each under a name, or of all under their keys.
    pub fn export_documents(
        &self,
        folder: &Path,
        names: &BTreeMap<FlowKey, FlowKey>,
        report_names: &BTreeMap<ReportKey, ReportKey>,
    ) -> Result<(), Faults> {
        let route = format!("/documents{}", chosen_query(names.values(), report_names.values()));
        let documents: Documents = self.ask(Method::GET, &route, Payload::Nothing)?;
        let flows: BTreeMap<_, _> =
            documents.flows.iter().map(|flow| (filed(names, &flow.flow_key), json::readable(flow))).collect();
        let reports: BTreeMap<_, _> =
            documents.reports.iter().map(|it| (filed(report_names, it.key()), json::readable(it))).collect();
        let attachments: BTreeSet<_> =
            documents.reports.iter().flat_map(ReportDocument::files).map(|file| file.src).collect();
        let subflows: Vec<_> = documents.subflows.iter().map(json::readable).collect();
        let index = Index {
            schema_version: 1,
            flows: flows.iter().map(|(name, bytes)| (name.clone(), Digest::of_bytes(bytes))).collect(),
            functions: documents.functions.iter().map(ProjectFunction::version_ref).collect(),
            subflows: subflows.iter().map(Digest::of_bytes).collect(),
            reports: reports.iter().map(|(name, bytes)| (name.clone(), Digest::of_bytes(bytes))).collect(),
            dependencies: documents.pinned(),
            source: documents.source,
        };
        Ok(files::create_folder(folder, |new| {
            flows.iter().try_for_each(|(name, bytes)| files::write_under(&flow_path(new, name), bytes))?;
            for (version_ref, function) in index.functions.iter().zip(&documents.functions) {
                files::write_under(&function_path(new, *version_ref), json::readable(function))?;
            }
            for (revision_ref, bytes) in index.subflows.iter().zip(&subflows) {
                files::write_under(&subflow_path(new, *revision_ref), bytes)?;
            }
            reports
                .iter()
                .try_for_each(|(name, bytes)| files::write_under(&report_path(new, name), bytes))?;
            for src in attachments {
                files::write_under(&attachment_path(new, src), "")?;
                self.download(src, &attachment_path(new, src)).map_err(std::io::Error::other)?;
            }
            std::fs::write(new.join(INDEX), json::readable(&index))
        })?)
    }

    pub fn import_documents(&self, folder: &Path, options: ImportOptions) -> Result<Imported, Faults> {
        let documents = read_folder(folder)?;
        for src in documents
            .reports
            .iter()
            .flat_map(ReportDocument::files)
            .map(|file| file.src)
            .collect::<BTreeSet<_>>()
        {
            let path = attachment_path(folder, src);
            matching(self.upload(Payload::File(&path))?, src)
                .map_err(|fault| fault.located(&path.to_string_lossy()))?;
        }
        let documents = json::compact(&documents);
        self.ask(Method::POST, &format!("/documents{}", import_query(options)), Payload::Json(&documents))
    }
}

/// Digests are of the canonical forms, so a checkout that changed the line endings still opens.
pub fn read_folder(folder: &Path) -> Result<Documents, Faults> {
    let index: Index = files::decode(&folder.join(INDEX), |bytes| {
        let tree = Json::parse(bytes)?;
        let newer = Diagnostic::new(
            Code::SchemaUnsupportedVersion,
            "this export is of a version that this release cannot read",
        );
        (tree.get("schemaVersion") == Some(&Json::Int(1))).then_some(()).ok_or(newer.at("/schemaVersion"))?;
        json::from_tree(&tree)
    })?;
    let (mut documents, mut faults) = (
        Documents {
            source: index.source,
            flows: Vec::new(),
            functions: Vec::new(),
            subflows: Vec::new(),
            reports: Vec::new(),
        },
        Faults::default(),
    );
    let mut read_flow = |path: std::path::PathBuf, revision_ref: Digest| {
        faults.note(files::decode(&path, |bytes| {
            let flow = Flow::decode(bytes).map_err(|undecodable| undecodable.faults)?;
            matching(Digest::of_bytes(flow.encode()), revision_ref)?;
            Ok(flow.document().clone())
        }))
    };
    documents
        .flows
        .extend(index.flows.iter().filter_map(|(name, listed)| read_flow(flow_path(folder, name), *listed)));
    documents
        .subflows
        .extend(index.subflows.iter().filter_map(|listed| read_flow(subflow_path(folder, *listed), *listed)));
    for (name, listed) in index.reports {
        documents.reports.extend(faults.note(files::decode(&report_path(folder, &name), |bytes| {
            let report = ReportDocument::decode(bytes)?;
            matching(Digest::of_bytes(report.encode()?), listed)?;
            Ok(report)
        })));
    }
    for version_ref in index.functions {
        documents.functions.extend(faults.note(files::decode(
            &function_path(folder, version_ref),
            |bytes| {
                let function: ProjectFunction = json::decode(bytes)?;
                matching(function.version_ref(), version_ref)?;
                Ok(function)
            },
        )));
    }
    faults.or(documents)
}

fn matching(found: Digest, listed: Digest) -> Result<(), Diagnostic> {
    let changed =
        || Diagnostic::new(Code::StorageDamaged, format!("this is not the {listed} that {INDEX} lists"));
    (found == listed).then_some(()).ok_or_else(|| changed().help("it has been edited; export it again"))
}
