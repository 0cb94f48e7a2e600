//! Routes for a Project's Flows and files.

use std::fs::File;

use pxflow_core::{Digest, FlowKey, Project};
use serde::Deserialize;

use super::App;
use crate::server::wire::{Answer, Body, Named, answer, file_response, json_response, receive};

pub async fn create_project(app: App, Named(project): Named<Project>) -> Answer {
    answer(&serde_json::json!({"created": app.service.create_project(&app.caller, &project).await?}))
}

pub async fn save_flow(app: App, Named(project): Named<Project>, body: Body) -> Answer {
    answer(&app.service.save_flow(&app.caller, &project, body.decode()?).await?)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FlowName {
    pub flow_key: FlowKey,
}

pub async fn flow_head(app: App, Named(project): Named<Project>, Named(name): Named<FlowName>) -> Answer {
    answer(&app.service.open_flow(&app.caller, &project, &name.flow_key)?)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PackagedFlowName {
    name: String,
    flow_key: FlowKey,
}

pub async fn packaged_flow(
    app: App,
    Named(project): Named<Project>,
    Named(it): Named<PackagedFlowName>,
) -> Answer {
    answer(&app.service.packaged_flow(&app.caller, &project, &it.name, &it.flow_key)?)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RevisionName {
    flow_key: FlowKey,
    revision_ref: Digest,
}

/// The body is the revision's canonical bytes.
pub async fn flow_revision(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<RevisionName>,
) -> Answer {
    Ok(json_response(app.service.flow_revision(&app.caller, &project, &name.flow_key, name.revision_ref)?))
}

pub async fn upload_artifact(app: App, Named(project): Named<Project>, body: axum::body::Body) -> Answer {
    let upload = receive(app.service.begin_artifact(&app.caller, &project)?, body).await?;
    answer(&serde_json::json!({"artifactRef": app.service.keep_artifact(upload).await?}))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactName {
    pub artifact_ref: Digest,
}

pub async fn artifact(app: App, Named(project): Named<Project>, Named(name): Named<ArtifactName>) -> Answer {
    file_response(File::open(app.service.artifact(&app.caller, &project, name.artifact_ref)?))
}
