//! Routes for Runs.

use std::convert::Infallible;
use std::time::Duration;

use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use pxflow_core::run::RunFilter;
use pxflow_core::{Project, RunRef, json};
use pxflow_runtime::{Side, View, Window};
use serde::Deserialize;

use super::{App, Wait};
use crate::protocol::Refusal;
use crate::server::wire::{Answer, Body, Named, Search, answer, json_response};

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Name {
    run_ref: RunRef,
    port_key: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
pub struct Page {
    before: Option<RunRef>,
    limit: Option<u32>,
}

pub async fn submit(app: App, Search(wait): Search<Wait>, Body(body): Body) -> Answer {
    answer(&app.service.submit_run(&app.caller, &body, wait.duration()).await?)
}

pub async fn list(
    app: App,
    Named(project): Named<Project>,
    Search(page): Search<Page>,
    Search(filter): Search<RunFilter>,
) -> Answer {
    answer(&app.service.runs(
        &app.caller,
        &project,
        &filter,
        page.before.as_ref(),
        page.limit.unwrap_or(super::PAGE),
    )?)
}

pub async fn read(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<Name>,
    Search(wait): Search<Wait>,
    Search(view): Search<View>,
) -> Answer {
    answer(&app.service.run(&app.caller, &project, &name.run_ref, wait.duration(), view).await?)
}

/// Sends the Run whenever it has changed, until it ends. Access is checked again for each look.
pub async fn events(app: App, Named(project): Named<Project>, Named(name): Named<Name>) -> Answer {
    const LOOK_EVERY: Duration = Duration::from_millis(200);
    let view = View { live: true, snapshot: false };
    app.service.run(&app.caller, &project, &name.run_ref, Duration::ZERO, view).await?;
    let next = async move |(app, project, run_ref, last): (App, Project, RunRef, String)| loop {
        let wait = if last.is_empty() { Duration::ZERO } else { LOOK_EVERY };
        let (kind, data, is_last) = match app.service.run(&app.caller, &project, &run_ref, wait, view).await {
            Ok(run) => ("run", json::compact(&run), run.state.is_terminal()),
            Err(diagnostics) => ("refused", json::compact(&Refusal { diagnostics }), true),
        };
        if data != last {
            let event = Ok::<_, Infallible>(Event::default().event(kind).data(&data));
            return (event, (!is_last).then_some((app, project, run_ref, data)));
        }
    };
    let first = Some((app, project, name.run_ref, String::new()));
    let events = futures_util::stream::unfold(first, move |state| async move { Some(next(state?).await) });
    Ok(Sse::new(events).keep_alive(KeepAlive::default()).into_response())
}

pub async fn cancel(app: App, Named(project): Named<Project>, Named(name): Named<Name>) -> Answer {
    answer(&app.service.cancel_run(&app.caller, &project, &name.run_ref).await?)
}

pub async fn approve(app: App, Named(project): Named<Project>, Named(name): Named<Name>) -> Answer {
    answer(&app.service.approve_run(&app.caller, &project, &name.run_ref).await?)
}

pub async fn reconcile(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<Name>,
    body: Body,
) -> Answer {
    answer(&app.service.reconcile(&app.caller, &project, &name.run_ref, body.decode()?).await?)
}

pub async fn inputs(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<Name>,
    Search(window): Search<Window>,
) -> Answer {
    values(&app, &project, &name, Side::Inputs, window)
}

pub async fn results(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<Name>,
    Search(window): Search<Window>,
) -> Answer {
    values(&app, &project, &name, Side::Results, window)
}

fn values(app: &App, project: &Project, name: &Name, side: Side, window: Window) -> Answer {
    let which = (side, name.port_key.as_deref());
    Ok(json_response(
        app.service.read_values(&app.caller, project, &name.run_ref, which, window)?.into_bytes(),
    ))
}
