//! Routes for accounts, tokens, roles and the audit log.

use pxflow_core::{AccountName, Project, ProjectKey, WorkspaceKey};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{App, PAGE};
use crate::server::wire::{Answer, Body, Named, Search, answer};

#[derive(Deserialize, JsonSchema)]
pub struct After {
    #[serde(default)]
    pub after: String,
    pub limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Before {
    before: Option<String>,
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Within {
    workspace_key: WorkspaceKey,
    project_key: Option<ProjectKey>,
}

pub async fn identity(app: App) -> Answer {
    answer(&app.service.identity(&app.caller)?)
}

pub async fn projects(app: App, Search(page): Search<After>) -> Answer {
    answer(&app.service.projects(&app.caller, &page.after, page.limit.unwrap_or(PAGE))?)
}

pub async fn list(app: App, Search(page): Search<After>) -> Answer {
    answer(&app.service.accounts(&app.caller, &page.after, page.limit.unwrap_or(PAGE))?)
}

pub async fn set(app: App, body: Body) -> Answer {
    answer(&app.service.set_account(&app.caller, body.decode()?).await?)
}

pub async fn tokens(app: App, Named(account): Named<AccountName>) -> Answer {
    answer(&app.service.tokens(&app.caller, &account)?)
}

pub async fn new_token(app: App, body: Body) -> Answer {
    answer(&app.service.new_token(&app.caller, body.decode()?).await?)
}

pub async fn revoke_token(app: App, Named((account, token_ref)): Named<(AccountName, String)>) -> Answer {
    app.service.revoke_token(&app.caller, account, token_ref).await?;
    answer(&json!({}))
}

pub async fn roles(app: App, Search(within): Search<Within>) -> Answer {
    answer(&app.service.roles(&app.caller, (&within.workspace_key, within.project_key.as_ref()))?)
}

pub async fn give_role(app: App, body: Body) -> Answer {
    answer(&app.service.give_role(&app.caller, body.decode()?).await?)
}

pub async fn take_role(app: App, body: Body) -> Answer {
    app.service.take_role(&app.caller, body.decode()?).await?;
    answer(&json!({}))
}

pub async fn remove_member(
    app: App,
    Named((workspace, account)): Named<(WorkspaceKey, AccountName)>,
) -> Answer {
    app.service.remove_member(&app.caller, workspace, account).await?;
    answer(&json!({}))
}

pub async fn audit_log(app: App, Search(page): Search<Before>) -> Answer {
    answer(&app.service.audit_log(&app.caller, None, page.before.as_deref(), page.limit.unwrap_or(PAGE))?)
}

pub async fn project_audit_log(
    app: App,
    Named(project): Named<Project>,
    Search(page): Search<Before>,
) -> Answer {
    answer(&app.service.audit_log(
        &app.caller,
        Some(&project),
        page.before.as_deref(),
        page.limit.unwrap_or(PAGE),
    )?)
}
