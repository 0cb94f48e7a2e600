//! The ledger's records of a copy or an import: which artifact became which.

use pxflow_core::{Code, Diagnostic, Digest, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum OperationKind {
    Copy,
    DependencyImport,
    ProjectImport,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactMapping {
    pub source_artifact_id: String,
    pub source_revision_ref: Digest,
    pub destination_artifact_id: String,
    pub destination_revision_ref: Digest,
}

/// The preimage of a `remapDigest`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Remap {
    operation_kind: OperationKind,
    source_scope: Scope,
    destination_scope: Scope,
    artifact_mappings: Vec<ArtifactMapping>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DerivationOperation {
    pub derivation_operation_id: String,
    pub operation_kind: OperationKind,
    pub source_scope: Scope,
    pub destination_scope: Scope,
    pub artifact_mappings: Vec<ArtifactMapping>,
    pub remap_digest: Digest,
    /// RFC 3339.
    pub created_at: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImportReceipt {
    pub import_receipt_id: String,
    pub derivation_operation_ref: String,
    pub source_package_digest: Digest,
    pub destination_scope: Scope,
    pub artifact_mappings: Vec<ArtifactMapping>,
    pub remap_digest: Digest,
    pub outcome: ImportOutcome,
    /// RFC 3339.
    pub created_at: String,
}

/// An import is all or nothing, and a refused one leaves no record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ImportOutcome {
    Imported,
    /// The destination had every revision already.
    Unchanged,
}

impl Remap {
    /// The order of `artifact_mappings` means nothing, so an artifact that is mapped twice is refused.
    pub fn new(
        operation_kind: OperationKind,
        source_scope: Scope,
        destination_scope: Scope,
        mut artifact_mappings: Vec<ArtifactMapping>,
    ) -> Result<Self, Diagnostic> {
        artifact_mappings.sort_by(|a, b| a.source_artifact_id.cmp(&b.source_artifact_id));
        if let Some(two) =
            artifact_mappings.windows(2).find(|two| two[0].source_artifact_id == two[1].source_artifact_id)
        {
            let message = format!("`{}` is mapped twice", two[0].source_artifact_id);
            return Err(Diagnostic::new(Code::KeyConflict, message).at("/artifactMappings"));
        }
        Ok(Self { operation_kind, source_scope, destination_scope, artifact_mappings })
    }

    pub fn digest(&self) -> Digest {
        Digest::of_json(self)
    }

    pub fn record(self, derivation_operation_id: String, created_at: String) -> DerivationOperation {
        DerivationOperation {
            derivation_operation_id,
            remap_digest: self.digest(),
            operation_kind: self.operation_kind,
            source_scope: self.source_scope,
            destination_scope: self.destination_scope,
            artifact_mappings: self.artifact_mappings,
            created_at,
        }
    }
}

impl DerivationOperation {
    pub fn receipt(
        &self,
        import_receipt_id: String,
        source_package_digest: Digest,
        outcome: ImportOutcome,
    ) -> ImportReceipt {
        ImportReceipt {
            import_receipt_id,
            derivation_operation_ref: self.derivation_operation_id.clone(),
            source_package_digest,
            destination_scope: self.destination_scope.clone(),
            artifact_mappings: self.artifact_mappings.clone(),
            remap_digest: self.remap_digest,
            outcome,
            created_at: self.created_at.clone(),
        }
    }
}
