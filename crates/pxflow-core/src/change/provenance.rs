//! Who made a revision, and how. It is kept beside the document, so that no digest depends on it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CommandId, Digest, PrincipalRef};

/// The surface that a change says it comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Surface {
    #[default]
    Api,
    Sdk,
    Studio,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    Api,
    Sdk,
    Studio,
    AiAssisted,
}

/// An assistant acts with its principal's permissions, and never in that principal's place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Assistant {
    pub provider_key: String,
    pub model_key: String,
    pub tool_contract_version: u32,
    /// Of the tool's request. No prompt is kept.
    pub structured_request_digest: Digest,
}

#[derive(Clone, Copy)]
pub struct Actor<'a> {
    pub principal: &'a PrincipalRef,
    pub assistant: Option<&'a Assistant>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuthoringProvenance {
    pub origin: Origin,
    pub actor_principal_ref: PrincipalRef,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assistant: Option<Assistant>,
    pub plan_ref: String,
    pub plan_digest: Digest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command_id: Option<CommandId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_ref: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved_by_principal_ref: Option<PrincipalRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<Stage>,
    pub change_digest: Digest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Stage>,
    /// Of a copy's first revision: the key of the original, which is its `base`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copied_from: Option<String>,
}

/// A document before or after a change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stage {
    pub revision_ref: Digest,
    pub generation: u64,
    /// Where the change edited Python source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_digest: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangeApproval {
    pub approval_ref: String,
    pub by: PrincipalRef,
    pub at: String,
}

/// One generation of a Flow or a Report.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HistoryEntry {
    pub generation: u64,
    pub revision_ref: Digest,
    pub saved_by: PrincipalRef,
    pub saved_at_micros: i64,
    /// A revision that only brought in a Run's results has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance: Option<AuthoringProvenance>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionVersion {
    pub version_ref: Digest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub saved_at_micros: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance: Option<AuthoringProvenance>,
}

impl<'a> From<&'a PrincipalRef> for Actor<'a> {
    fn from(principal: &'a PrincipalRef) -> Self {
        Self { principal, assistant: None }
    }
}

impl Actor<'_> {
    /// What all the revisions of one change share.
    pub fn provenance(
        self,
        surface: Surface,
        plan_digest: Digest,
        change_digest: Digest,
    ) -> AuthoringProvenance {
        let origin = match surface {
            _ if self.assistant.is_some() => Origin::AiAssisted,
            Surface::Api => Origin::Api,
            Surface::Sdk => Origin::Sdk,
            Surface::Studio => Origin::Studio,
        };
        let (command_id, approval_ref, approved_by_principal_ref, approved_at, base, result, copied_from) =
            Default::default();
        AuthoringProvenance {
            origin,
            actor_principal_ref: self.principal.clone(),
            assistant: self.assistant.cloned(),
            plan_ref: format!("plan_{}", &plan_digest.hex()[..32]),
            plan_digest,
            command_id,
            approval_ref,
            approved_by_principal_ref,
            approved_at,
            base,
            change_digest,
            result,
            copied_from,
        }
    }
}

impl Stage {
    pub fn new(revision_ref: Digest, generation: u64) -> Self {
        Self { revision_ref, generation, source_digest: None }
    }
}

impl AuthoringProvenance {
    pub fn approved(self, approval: ChangeApproval) -> Self {
        Self {
            approval_ref: Some(approval.approval_ref),
            approved_by_principal_ref: Some(approval.by),
            approved_at: Some(approval.at),
            ..self
        }
    }

    /// For one of the change's revisions. A copy keeps its original as its base.
    pub fn of(&self, base: Option<Stage>, result: Stage) -> Self {
        Self { base: base.or(self.base), result: Some(result), ..self.clone() }
    }
}
