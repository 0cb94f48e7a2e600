//! The HTTP API: each route is one call to the service.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use pxflow_core::value::MAX_PAYLOAD_BYTES;
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowKey, Project, RunRef, json};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use super::{Supervisor, guard};
use crate::protocol::{self, Refusal, Status};

const MAX_WAIT: Duration = Duration::from_secs(60);

type App = State<Arc<Supervisor>>;
type Answer = Result<Response, Refused>;

pub fn router(supervisor: Arc<Supervisor>) -> Router {
    let in_project = |rest: &str| format!("/v1/workspaces/{{workspaceKey}}/projects/{{projectKey}}{rest}");
    Router::new()
        .route("/v1/status", get(status))
        .route("/v1/stop", post(stop))
        .route("/v1/flow-changes/plan", post(plan_flow_change))
        .route("/v1/flow-changes/apply", post(apply_flow_change))
        .route("/v1/runs", post(submit_run))
        .route(&in_project(""), put(create_project))
        .route(&in_project("/flows"), post(save_flow))
        .route(&in_project("/flows/{flowKey}"), get(flow_head))
        .route(&in_project("/flows/{flowKey}/revisions/{revisionRef}"), get(flow_revision))
        .route(&in_project("/runs/{runRef}"), get(run))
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

async fn plan_flow_change(State(app): App, Body(body): Body) -> Answer {
    answer(&app.service.plan_flow_change(&app.owner, &block_in_place(|| json::decode(&body))?)?)
}

async fn apply_flow_change(State(app): App, Body(body): Body) -> Answer {
    answer(&app.service.apply_flow_change(&app.owner, &block_in_place(|| json::decode(&body))?).await?)
}

async fn save_flow(State(app): App, Named(project): Named<Project>, Body(body): Body) -> Answer {
    answer(&app.service.save_flow(&app.owner, &project, &block_in_place(|| json::decode(&body))?).await?)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FlowName {
    flow_key: FlowKey,
}

async fn flow_head(State(app): App, Named(project): Named<Project>, Named(name): Named<FlowName>) -> Answer {
    answer(&app.service.flow_head(&app.owner, &project, &name.flow_key)?)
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
struct Wait {
    #[serde(default)]
    wait_ms: u64,
}

impl Wait {
    fn duration(&self) -> Duration {
        Duration::from_millis(self.wait_ms).min(MAX_WAIT)
    }
}

async fn submit_run(State(app): App, Search(wait): Search<Wait>, Body(body): Body) -> Answer {
    answer(&app.service.submit_run(&app.owner, &body, wait.duration()).await?)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunName {
    run_ref: RunRef,
}

async fn run(
    State(app): App,
    Named(project): Named<Project>,
    Named(name): Named<RunName>,
    Search(wait): Search<Wait>,
) -> Answer {
    answer(&app.service.run(&app.owner, &project, &name.run_ref, wait.duration()).await?)
}

fn answer(body: &impl Serialize) -> Answer {
    Ok(json_response(json::compact(body).into_bytes()))
}

fn json_response(body: Vec<u8>) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body).into_response()
}

/// Faults as a response. The first one's code decides the status.
pub struct Refused(Faults);

impl<T: Into<Faults>> From<T> for Refused {
    fn from(faults: T) -> Self {
        Self(faults.into())
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let status = match self.0.first().map(|fault| fault.code) {
            Some(Code::PermissionDenied) => StatusCode::FORBIDDEN,
            Some(Code::TargetNotFound) => StatusCode::NOT_FOUND,
            Some(Code::ResourceLimit) => StatusCode::PAYLOAD_TOO_LARGE,
            Some(Code::ExecutionInfrastructureFailed) => StatusCode::SERVICE_UNAVAILABLE,
            Some(Code::StorageDamaged) => StatusCode::INTERNAL_SERVER_ERROR,
            Some(
                Code::CommandConflict
                | Code::FlowHeadAlreadyExists
                | Code::FunctionVersionMismatch
                | Code::RuntimeIncompatible
                | Code::StaleRevision,
            ) => StatusCode::CONFLICT,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        (status, json_response(json::compact(&Refusal { diagnostics: self.0 }).into_bytes())).into_response()
    }
}

// axum's extractors, refusing with a diagnostic instead of plain text.
struct Named<T>(T);
struct Search<T>(T);
struct Body(Bytes);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Named<T> {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refused> {
        let named = Path::from_request_parts(parts, state).await;
        Ok(Self(named.map_err(|error| Diagnostic::new(Code::KeyInvalid, error.body_text()))?.0))
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Search<T> {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refused> {
        let search = Query::try_from_uri(&parts.uri);
        Ok(Self(search.map_err(|error| Diagnostic::new(Code::SchemaInvalid, error.body_text()))?.0))
    }
}

impl<S: Send + Sync> FromRequest<S> for Body {
    type Rejection = Refused;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refused> {
        let body = request.into_body();
        if axum::body::HttpBody::size_hint(&body).lower() > MAX_PAYLOAD_BYTES as u64 {
            return Err(protocol::too_large().into());
        }
        // Reading also fails when the client has gone, and then nobody sees the answer.
        Ok(Self(axum::body::to_bytes(body, MAX_PAYLOAD_BYTES).await.map_err(|_| protocol::too_large())?))
    }
}
