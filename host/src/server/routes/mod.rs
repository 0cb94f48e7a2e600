//! The HTTP API: each route is one call to the service.

mod administration;
mod batches;
mod packages;
mod runs;

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::routing::{get, post, put};
use pxflow_core::{Code, Diagnostic, Digest, FlowKey, Project};
use serde::Deserialize;

use super::wire::{Answer, Body, Named, Refused, Search, answer, file_response, json_response, receive};
use super::{Supervisor, guard};
use crate::protocol::{self, Status};

const MAX_WAIT: Duration = Duration::from_secs(60);

type App = State<Arc<Supervisor>>;

pub fn router(supervisor: Arc<Supervisor>) -> Router {
    let in_project = |rest: &str| format!("/v1/workspaces/{{workspaceKey}}/projects/{{projectKey}}{rest}");
    Router::new()
        .route("/v1/status", get(status))
        .route("/v1/stop", post(stop))
        .route("/v1/flow-changes/plan", post(plan_flow_change))
        .route("/v1/flow-changes/apply", post(apply_flow_change))
        .route("/v1/runs", post(runs::submit))
        .route("/v1/batches", post(batches::submit))
        .route(&in_project(""), put(create_project))
        .route(&in_project("/flows"), post(save_flow))
        .route(&in_project("/flows/{flowKey}"), get(flow_head))
        .route(&in_project("/flows/{flowKey}/revisions/{revisionRef}"), get(flow_revision))
        .route(&in_project("/runs"), get(runs::list))
        .route(&in_project("/runs/{runRef}"), get(runs::read))
        .route(&in_project("/runs/{runRef}/cancel"), post(runs::cancel))
        .route(&in_project("/runs/{runRef}/approve"), post(runs::approve))
        .route(&in_project("/runs/{runRef}/reconcile"), post(runs::reconcile))
        .route(&in_project("/runs/{runRef}/inputs"), get(runs::inputs))
        .route(&in_project("/runs/{runRef}/inputs/{portKey}"), get(runs::inputs))
        .route(&in_project("/runs/{runRef}/results"), get(runs::results))
        .route(&in_project("/runs/{runRef}/results/{portKey}"), get(runs::results))
        .route(&in_project("/batches"), get(batches::list))
        .route(&in_project("/batches/{batchKey}"), get(batches::read))
        .route(&in_project("/batches/{batchKey}/cases"), get(batches::cases))
        .route(&in_project("/batches/{batchKey}/governing"), get(batches::governing))
        .route(&in_project("/batches/{batchKey}/cancel"), post(batches::cancel))
        .route(&in_project("/batches/{batchKey}/retry"), post(batches::retry))
        .route(&in_project("/batches/{batchKey}/approve"), post(batches::approve))
        .route(&in_project("/artifacts"), post(upload_artifact))
        .route(&in_project("/artifacts/{artifactRef}"), get(artifact))
        .route(&in_project("/grants"), get(administration::grants).put(administration::set_grant))
        .route(&in_project("/grants/revoke"), post(administration::revoke_grant))
        .route(&in_project("/policy"), get(administration::policy).put(administration::set_policy))
        .route(
            &in_project("/dependencies"),
            get(administration::python_lock).put(administration::set_python_lock),
        )
        .route(&in_project("/packages"), get(packages::list).post(packages::install))
        .route(&in_project("/packages/{name}/activate"), post(packages::activate))
        .route(&in_project("/packages/{name}/deactivate"), post(packages::deactivate))
        .route(&in_project("/packages/{name}/usages"), get(packages::usages))
        .route(&in_project("/packages/{name}/flows/{flowKey}"), get(packaged_flow))
        .route(&in_project("/pins/check"), post(packages::check_pins))
        .route(&in_project("/catalog"), get(packages::catalog))
        .route(&in_project("/export"), get(packages::export_project))
        .route(&in_project("/import"), post(packages::import_project))
        .route(&in_project("/documents"), get(packages::export_documents).post(packages::import_documents))
        .route("/v1/trust", get(administration::trust))
        .route("/v1/trust/keys", post(administration::trust_key))
        .route(
            "/v1/trust/revocations",
            post(administration::sign_revocations).put(administration::replace_revocations),
        )
        .fallback(async || Refused::from(Diagnostic::new(Code::TargetNotFound, "the API has no such route")))
        .layer(axum::middleware::from_fn_with_state(supervisor.clone(), guard::guard))
        .with_state(supervisor)
}

async fn status(State(app): App) -> Answer {
    answer(&Status {
        pid: std::process::id(),
        url: app.address.url.clone(),
        release: protocol::RELEASE.into(),
        api_versions: protocol::ACCEPTED_VERSIONS,
        home: app.folders.home.to_string_lossy().into_owned().into(),
        active_runs: app.service.active_runs(),
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stop {
    #[serde(default)]
    if_idle: bool,
}

async fn stop(State(app): App, Search(Stop { if_idle }): Search<Stop>) -> Answer {
    let stopping = !if_idle || (app.service.active_runs() == 0 && app.activity.requests() == 1);
    if stopping {
        app.stop.notify_one();
    }
    answer(&serde_json::json!({"stopping": stopping}))
}

async fn create_project(State(app): App, Named(project): Named<Project>) -> Answer {
    answer(&serde_json::json!({"created": app.service.create_project(&app.owner, &project).await?}))
}

async fn plan_flow_change(State(app): App, body: Body) -> Answer {
    answer(&app.service.plan_flow_change(&app.owner, &body.decode()?)?)
}

async fn apply_flow_change(State(app): App, body: Body) -> Answer {
    answer(&app.service.apply_flow_change(&app.owner, &body.decode()?).await?)
}

async fn save_flow(State(app): App, Named(project): Named<Project>, body: Body) -> Answer {
    answer(&app.service.save_flow(&app.owner, &project, body.decode()?).await?)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FlowName {
    flow_key: FlowKey,
}

async fn flow_head(State(app): App, Named(project): Named<Project>, Named(name): Named<FlowName>) -> Answer {
    answer(&app.service.open_flow(&app.owner, &project, &name.flow_key)?)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PackagedFlowName {
    name: String,
    flow_key: FlowKey,
}

async fn packaged_flow(
    State(app): App,
    Named(project): Named<Project>,
    Named(it): Named<PackagedFlowName>,
) -> Answer {
    answer(&app.service.packaged_flow(&app.owner, &project, &it.name, &it.flow_key)?)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RevisionName {
    flow_key: FlowKey,
    revision_ref: Digest,
}

/// The body is the revision's canonical bytes.
async fn flow_revision(
    State(app): App,
    Named(project): Named<Project>,
    Named(name): Named<RevisionName>,
) -> Answer {
    Ok(json_response(app.service.flow_revision(&app.owner, &project, &name.flow_key, name.revision_ref)?))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Wait {
    #[serde(default)]
    wait_ms: u64,
}

impl Wait {
    fn duration(&self) -> Duration {
        Duration::from_millis(self.wait_ms).min(MAX_WAIT)
    }
}

async fn upload_artifact(State(app): App, Named(project): Named<Project>, body: axum::body::Body) -> Answer {
    let upload = receive(app.service.begin_artifact(&app.owner, &project)?, body).await?;
    answer(&serde_json::json!({"artifactRef": app.service.keep_artifact(upload).await?}))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ArtifactName {
    artifact_ref: Digest,
}

async fn artifact(
    State(app): App,
    Named(project): Named<Project>,
    Named(name): Named<ArtifactName>,
) -> Answer {
    file_response(File::open(app.service.artifact(&app.owner, &project, name.artifact_ref)?))
}
