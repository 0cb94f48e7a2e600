//! The members of a `.pxreport`, in their order.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{BodyDocument, Connection, Declared, InputProjection};
use crate::json::TypedValue;
use crate::{
    AttachmentKey, BlockKey, CaseKey, ConnectionKey, Digest, Place, PrincipalRef, ReportKey, RunRef,
    SnapshotRef, TableKey,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReportDocument {
    #[schemars(range(min = 1, max = 1))]
    pub schema_version: u32,
    #[schemars(range(min = 1, max = 1))]
    pub flow_connections_schema_version: u32,
    pub metadata: Metadata,
    pub body_document: BodyDocument,
    /// The key of each block of the body, in order.
    pub block_anchors: Vec<BlockKey>,
    pub values: BTreeMap<Place, Authored>,
    pub tables: BTreeMap<TableKey, Authored>,
    pub attachments: BTreeMap<AttachmentKey, Attachment>,
    /// What each connection's results were last computed from.
    pub input_projections: BTreeMap<ConnectionKey, InputProjection>,
    pub result_slots: BTreeMap<Place, Slot<Declared>>,
    pub result_tables: BTreeMap<TableKey, Slot<Declared>>,
    pub artifact_slots: BTreeMap<Place, Slot<ArtifactPosition>>,
    pub flow_connections: Vec<Connection>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ReportMetadata")]
pub struct Metadata {
    pub name: ReportKey,
    pub title: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub settings: Settings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sign_offs: Vec<SignOff>,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// How a Report is printed, and what its title block says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ReportSettings")]
pub struct Settings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub organization: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document_number: Option<String>,
    /// As its office counts them, such as `B`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issue: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub paper: Paper,
    /// Of results. Four, unless a slot says otherwise. Authored values print in full.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 2, max = 15))]
    pub significant_figures: Option<u8>,
    /// By default there is a table of contents from three sections on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contents: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Paper {
    #[default]
    A4,
    Letter,
}

/// It holds for as long as the Report has that `contentDigest`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SignOff {
    pub role: SigningRole,
    #[schemars(length(min = 1, max = 200))]
    pub name: String,
    /// As `2027-01-31`.
    pub date: String,
    pub content_digest: Digest,
    /// The account that saved it. The service writes this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub principal_ref: Option<PrincipalRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum SigningRole {
    Prepared,
    Checked,
}

/// A value or a table that a person wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Authored {
    #[serde(flatten)]
    pub declared: Declared,
    #[schemars(with = "TypedValue")]
    pub value: Arc<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attachment {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(flatten)]
    pub file: File,
}

/// One of the Project's artifacts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ReportFile")]
pub struct File {
    pub src: Digest,
    #[schemars(length(min = 1, max = 200))]
    pub media_type: String,
    pub size: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactPosition {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Each is exact, or such as `image/*`. With none, any file will do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub media_types: Vec<String>,
}

/// A place for results, which only a projection fills.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{D}Slot")]
pub struct Slot<D> {
    #[serde(flatten)]
    pub declared: D,
    /// One, or for a table one from each case of a Batch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<Shown>,
}

/// A result in its slot's type and unit. That of an artifact is a `ReportFile`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Shown {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case_key: Option<CaseKey>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_ref: Option<RunRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_ref: Option<SnapshotRef>,
    #[schemars(with = "TypedValue")]
    pub value: Arc<Value>,
}

impl Shown {
    pub fn file(&self) -> Option<File> {
        File::deserialize(&*self.value).ok()
    }
}

impl ReportDocument {
    pub fn new(name: ReportKey, title: String) -> Self {
        let (description, settings, sign_offs) = Default::default();
        Self {
            schema_version: 1,
            flow_connections_schema_version: 1,
            metadata: Metadata { name, title, description, settings, sign_offs },
            body_document: BodyDocument::default(),
            block_anchors: Vec::new(),
            values: BTreeMap::new(),
            tables: BTreeMap::new(),
            attachments: BTreeMap::new(),
            input_projections: BTreeMap::new(),
            result_slots: BTreeMap::new(),
            result_tables: BTreeMap::new(),
            artifact_slots: BTreeMap::new(),
            flow_connections: Vec::new(),
        }
    }

    pub fn key(&self) -> &ReportKey {
        &self.metadata.name
    }

    /// Its attachments, and the artifacts in its slots.
    pub fn files(&self) -> impl Iterator<Item = File> {
        let shown = self.artifact_slots.values().flat_map(|slot| &slot.results).filter_map(Shown::file);
        self.attachments.values().map(|attachment| attachment.file.clone()).chain(shown)
    }

    /// The results of every slot.
    pub(super) fn all_results(&mut self) -> impl Iterator<Item = &mut Vec<Shown>> {
        let typed = self.result_slots.values_mut().chain(self.result_tables.values_mut());
        typed
            .map(|slot| &mut slot.results)
            .chain(self.artifact_slots.values_mut().map(|slot| &mut slot.results))
    }
}
