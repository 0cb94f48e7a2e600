//! Routes for Runs.

use axum::extract::State;
use pxflow_core::{Project, RunRef};
use pxflow_runtime::{Side, View, Window};
use serde::Deserialize;

use super::{App, Wait};
use crate::server::Supervisor;
use crate::server::wire::{Answer, Body, Named, Search, answer, json_response};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Name {
    run_ref: RunRef,
    port_key: Option<String>,
}

#[derive(Deserialize)]
pub struct Page {
    before: Option<RunRef>,
    limit: Option<u32>,
}

pub async fn submit(State(app): App, Search(wait): Search<Wait>, Body(body): Body) -> Answer {
    answer(&app.service.submit_run(&app.owner, &body, wait.duration()).await?)
}

pub async fn list(State(app): App, Named(project): Named<Project>, Search(page): Search<Page>) -> Answer {
    answer(&app.service.runs(&app.owner, &project, page.before.as_ref(), page.limit.unwrap_or(100))?)
}

pub async fn read(
    State(app): App,
    Named(project): Named<Project>,
    Named(name): Named<Name>,
    Search(wait): Search<Wait>,
    Search(view): Search<View>,
) -> Answer {
    answer(&app.service.run(&app.owner, &project, &name.run_ref, wait.duration(), view).await?)
}

pub async fn cancel(State(app): App, Named(project): Named<Project>, Named(name): Named<Name>) -> Answer {
    answer(&app.service.cancel_run(&app.owner, &project, &name.run_ref).await?)
}

pub async fn approve(State(app): App, Named(project): Named<Project>, Named(name): Named<Name>) -> Answer {
    answer(&app.service.approve_run(&app.owner, &project, &name.run_ref).await?)
}

pub async fn reconcile(
    State(app): App,
    Named(project): Named<Project>,
    Named(name): Named<Name>,
    body: Body,
) -> Answer {
    answer(&app.service.reconcile(&app.owner, &project, &name.run_ref, body.decode()?).await?)
}

pub async fn inputs(
    State(app): App,
    Named(project): Named<Project>,
    Named(name): Named<Name>,
    Search(window): Search<Window>,
) -> Answer {
    values(&app, &project, &name, Side::Inputs, window)
}

pub async fn results(
    State(app): App,
    Named(project): Named<Project>,
    Named(name): Named<Name>,
    Search(window): Search<Window>,
) -> Answer {
    values(&app, &project, &name, Side::Results, window)
}

fn values(app: &Supervisor, project: &Project, name: &Name, side: Side, window: Window) -> Answer {
    let which = (side, name.port_key.as_deref());
    Ok(json_response(
        app.service.read_values(&app.owner, project, &name.run_ref, which, window)?.into_bytes(),
    ))
}
