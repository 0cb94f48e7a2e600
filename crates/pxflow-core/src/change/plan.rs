//! What a change would do, as it is shown before it is applied.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Difference, Kind};
use crate::function::FunctionDescriptor;
use crate::{Code, CommandId, Diagnostic, Digest, FunctionKey, PrincipalRef};

/// Of a change to a Flow or a Report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub plan_digest: Digest,
    pub new_revision_ref: Digest,
    /// The same as the head's, where the change changes nothing.
    pub new_generation: u64,
    #[serde(flatten)]
    pub impact: Impact,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionPlan {
    pub plan_digest: Digest,
    #[serde(flatten)]
    pub impact: Impact,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Impact {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<Difference>,
    /// What would stop a Run, though not the change.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<FunctionEdit>,
    /// Each Flow after those that it holds, and then the Reports.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub affected: Vec<Affected>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub source_edits: Vec<SourceEdit>,
    /// Why a person must approve it before it is applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs_approval: Option<String>,
}

/// A Flow or a Report that pins something which the change replaces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Affected {
    pub kind: Kind,
    pub key: String,
    /// Its Nodes, Subflows or connections that do.
    pub through: Vec<String>,
    /// Its next revision, which the same transaction saves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_revision_ref: Option<Digest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_generation: Option<u64>,
    /// Or else why it keeps what it pins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_updated: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<Difference>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionEdit {
    pub function_key: FunctionKey,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_version_ref: Option<Digest>,
    pub version_ref: Digest,
    pub descriptor: FunctionDescriptor,
    /// Of its source, in unified form.
    pub diff: String,
}

/// An edit to the Python file of an SDK-linked Flow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SourceEdit {
    pub file: String,
    pub base_digest: Digest,
    pub new_digest: Digest,
    /// In unified form.
    pub diff: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Apply{C}")]
pub struct Apply<C> {
    /// Sending the same one again gives the first answer, and changes nothing more.
    pub command_id: CommandId,
    pub plan_digest: Digest,
    pub change: C,
}

/// An assistant's change that waits for a person.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApprovalRequest {
    pub plan_digest: Digest,
    pub requested_by: PrincipalRef,
    pub requested_at_micros: i64,
    /// What it changes, and which assistant wrote it.
    pub subject: String,
    pub reason: String,
    pub plan: FunctionPlan,
}

impl Affected {
    pub fn new(kind: Kind, key: &str, through: Vec<String>) -> Self {
        let (new_revision_ref, new_generation, not_updated, diff) = Default::default();
        Self { kind, key: key.into(), through, new_revision_ref, new_generation, not_updated, diff }
    }

    pub fn left(self, why: impl Into<String>) -> Self {
        Self { not_updated: Some(why.into()), ..self }
    }
}

/// `found` is the digest of the plan that the same change has now.
pub fn check_planned(planned: Digest, found: Digest) -> Result<(), Diagnostic> {
    let differs = || {
        let message = "this is not the change that was planned, or what it affects has changed since";
        Diagnostic::new(Code::StaleRevision, message).at("/planDigest").help("plan it again")
    };
    (planned == found).then_some(()).ok_or_else(differs)
}
