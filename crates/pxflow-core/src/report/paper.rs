//! Engineering Paper: a document that lives in a Node's settings, and the artifact that a Run makes of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ReportDocument;
use crate::flow::NodeTarget;
use crate::json::{self, Json};
use crate::port::Contract;
use crate::{Code, Diagnostic, Digest, Faults, NodePath};

/// What a Run of an Engineering Paper Node gives, as a file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PaperArtifact {
    #[schemars(range(min = 1, max = 1))]
    pub schema_version: u32,
    pub document: ReportDocument,
    pub provenance: PaperProvenance,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PaperProvenance {
    pub source_flow_revision: Digest,
    pub node_key: NodePath,
    pub evaluator_release: NodeTarget,
    pub input_digest: Digest,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PdfArtifact {
    pub schema_version: u32,
    pub artifact_ref: Digest,
    pub source_document_ref: Digest,
    /// Of the layout and the typesetter that made it.
    pub export_profile_digest: Digest,
}

impl PaperArtifact {
    pub fn decode(bytes: &[u8]) -> Result<Self, Faults> {
        let paper: Self = json::decode(bytes)?;
        Ok(Self {
            document: paper.document.normalized().map_err(|faults| faults.under("/document"))?,
            ..paper
        })
    }
}

/// Each slot of a Node's document shows the field of `values` that has its key. The Component converts nothing,
/// so the two must have one type and unit.
pub fn check_paper(document: &serde_json::Value, values: Option<&Contract>) -> Result<(), Faults> {
    let (document, mut faults) = (ReportDocument::from_tree(&Json::of(document))?, Faults::default());
    if !(document.flow_connections.is_empty()
        && document.attachments.is_empty()
        && document.artifact_slots.is_empty())
    {
        faults.push(
            Diagnostic::new(Code::DeclarationInvalid, "an Engineering Paper has no connections or files")
                .help("use a Report for those"),
        );
    }
    let slots = document.result_slots.iter().map(|(place, slot)| (place.last(), slot));
    for (key, slot) in slots.chain(document.result_tables.iter().map(|(key, slot)| (key.as_str(), slot))) {
        let check = || {
            let unbound = || {
                Diagnostic::new(
                    Code::RequiredInputUnbound,
                    format!("the slot `{key}` needs a record bound to `values`"),
                )
            };
            let record = values.and_then(|values| values.shape()?.row()).ok_or_else(unbound)?;
            let field = &record.field(&key.parse()?, "values", Code::ReportMappingSourceNotFound)?.shape;
            let differs = || {
                Diagnostic::new(
                    Code::UnitIncompatible,
                    format!("the slot `{key}` and its field of `values` differ in unit or type"),
                )
                .help("declare the two alike")
            };
            field
                .adapter("values", &slot.declared.shape()?, key)?
                .map_or(Ok(()), |_| Err(Faults::from(differs())))
        };
        faults.note(check());
    }
    faults.or(())
}
