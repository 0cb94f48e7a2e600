//! Routes for grants, policy, dependencies and trust.

use axum::extract::State;
use pxflow_core::{Digest, Project};
use pxflow_package::{PublicKey, RevocationList};
use serde::Deserialize;
use serde_json::json;

use super::App;
use crate::server::wire::{Answer, Body, Named, Search, answer};

pub async fn grants(State(app): App, Named(project): Named<Project>) -> Answer {
    answer(&app.service.grants(&app.owner, &project)?)
}

pub async fn set_grant(State(app): App, Named(project): Named<Project>, body: Body) -> Answer {
    answer(&app.service.set_grant(&app.owner, &project, body.decode()?).await?)
}

pub async fn revoke_grant(State(app): App, Named(project): Named<Project>, body: Body) -> Answer {
    app.service.revoke_grant(&app.owner, &project, body.decode()?).await?;
    answer(&json!({}))
}

pub async fn python_lock(State(app): App, Named(project): Named<Project>) -> Answer {
    answer(&app.service.python_lock(&app.owner, &project)?)
}

pub async fn set_python_lock(State(app): App, Named(project): Named<Project>, body: Body) -> Answer {
    answer(&app.service.set_python_lock(&app.owner, &project, body.decode()?).await?)
}

pub async fn policy(State(app): App, Named(project): Named<Project>) -> Answer {
    answer(&app.service.policy(&app.owner, &project)?)
}

#[derive(Deserialize)]
pub struct Reset {
    #[serde(default)]
    reset: bool,
}

pub async fn set_policy(
    State(app): App,
    Named(project): Named<Project>,
    Search(Reset { reset }): Search<Reset>,
    body: Body,
) -> Answer {
    answer(&app.service.set_policy(&app.owner, &project, body.decode()?, reset).await?)
}

pub async fn trust(State(app): App) -> Answer {
    answer(&app.service.trust_view()?)
}

pub async fn trust_key(State(app): App, Body(body): Body) -> Answer {
    answer(&json!({"added": app.service.trust_key(&app.owner, PublicKey::decode(&body)?)?}))
}

#[derive(Deserialize)]
pub struct Revoke {
    revoke: Option<Digest>,
}

pub async fn sign_revocations(State(app): App, Search(Revoke { revoke }): Search<Revoke>) -> Answer {
    app.service.sign_revocations(&app.owner, revoke).await?;
    answer(&app.service.trust_view()?)
}

pub async fn replace_revocations(State(app): App, Body(body): Body) -> Answer {
    app.service.replace_revocations(&app.owner, RevocationList::decode(&body)?).await?;
    answer(&app.service.trust_view()?)
}
