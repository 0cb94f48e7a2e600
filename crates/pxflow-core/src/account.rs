//! Accounts, their roles and tokens, and the audit log's entries.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AccountName, PrincipalRef, ProjectKey, WorkspaceKey};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    pub name: PrincipalRef,
    /// Of the whole installation.
    pub is_administrator: bool,
    pub is_disabled: bool,
    /// It signed itself up, and may edit and run only while it is entitled.
    pub is_personal: bool,
    pub is_entitled: bool,
}

/// Adds an account, or changes what is given of one.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetAccount {
    pub name: AccountName,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_administrator: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_disabled: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_personal: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_entitled: Option<bool>,
}

impl AccountName {
    pub fn principal(&self) -> PrincipalRef {
        self.to_string().into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    Viewer,
    Runner,
    Editor,
    Approver,
    Reconciler,
    Admin,
}

impl Role {
    pub const ALL: [Self; 6] =
        [Self::Viewer, Self::Runner, Self::Editor, Self::Approver, Self::Reconciler, Self::Admin];
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A role that an account has in a Workspace, or in one Project of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Assignment {
    pub account: AccountName,
    pub role: Role,
    pub workspace_key: WorkspaceKey,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_key: Option<ProjectKey>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at_micros: Option<i64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewToken {
    pub account: AccountName,
    #[schemars(length(max = 200))]
    #[serde(default)]
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at_micros: Option<i64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    pub token_ref: String,
    #[serde(flatten)]
    pub terms: NewToken,
    pub is_revoked: bool,
    /// Given once, when it is made. Only its digest is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditEntry {
    pub audit_ref: String,
    pub at_micros: i64,
    pub principal: PrincipalRef,
    /// `WORKSPACE/PROJECT`, a Workspace, or empty for the installation.
    pub place: String,
    pub action: String,
    pub detail: serde_json::Value,
}
