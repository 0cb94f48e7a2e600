//! Routes for grants, policy, dependencies and trust.

use pxflow_core::{Digest, Project};
use serde::Deserialize;
use serde_json::json;

use super::App;
use crate::server::wire::{Answer, Body, Named, Search, answer};

pub async fn grants(app: App, Named(project): Named<Project>) -> Answer {
    answer(&app.service.grants(&app.caller, &project)?)
}

pub async fn set_grant(app: App, Named(project): Named<Project>, body: Body) -> Answer {
    answer(&app.service.set_grant(&app.caller, &project, body.decode()?).await?)
}

pub async fn revoke_grant(app: App, Named(project): Named<Project>, body: Body) -> Answer {
    app.service.revoke_grant(&app.caller, &project, body.decode()?).await?;
    answer(&json!({}))
}

pub async fn python_lock(app: App, Named(project): Named<Project>) -> Answer {
    answer(&app.service.python_lock(&app.caller, &project)?)
}

pub async fn set_python_lock(app: App, Named(project): Named<Project>, body: Body) -> Answer {
    answer(&app.service.set_python_lock(&app.caller, &project, body.decode()?).await?)
}

pub async fn policy(app: App, Named(project): Named<Project>) -> Answer {
    answer(&app.service.policy(&app.caller, &project)?)
}

#[derive(Deserialize, schemars::JsonSchema)]
pub struct Reset {
    #[serde(default)]
    reset: bool,
}

pub async fn set_policy(
    app: App,
    Named(project): Named<Project>,
    Search(Reset { reset }): Search<Reset>,
    body: Body,
) -> Answer {
    answer(&app.service.set_policy(&app.caller, &project, body.decode()?, reset).await?)
}

pub async fn waiting_runs(app: App, Named(project): Named<Project>) -> Answer {
    answer(&app.service.waiting_runs(&app.caller, &project)?)
}

pub async fn trusted_keys(app: App) -> Answer {
    answer(&app.service.trust_view()?.keys())
}

pub async fn trust(app: App) -> Answer {
    answer(&app.service.trust_view()?)
}

pub async fn trust_key(app: App, Body(body): Body) -> Answer {
    answer(&json!({"added": app.service.trust_key(&app.caller, &body).await?}))
}

#[derive(Deserialize, schemars::JsonSchema)]
pub struct Revoke {
    revoke: Option<Digest>,
}

pub async fn sign_revocations(app: App, Search(Revoke { revoke }): Search<Revoke>) -> Answer {
    app.service.sign_revocations(&app.caller, revoke).await?;
    answer(&app.service.trust_view()?)
}

pub async fn replace_revocations(app: App, Body(body): Body) -> Answer {
    app.service.replace_revocations(&app.caller, &body).await?;
    answer(&app.service.trust_view()?)
}
