//! Routes for the process itself.

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use serde::Deserialize;

use super::App;
use crate::protocol::{self, Status, broken};
use crate::server::Supervisor;
use crate::server::wire::{Answer, Search, answer};

pub async fn health() -> Answer {
    answer(&serde_json::json!({}))
}

/// Anyone may ask, so it does not say what is wrong.
pub async fn ready(State(server): State<std::sync::Arc<Supervisor>>) -> Answer {
    match server.is_ready() {
        true => health().await,
        false => Err(broken("serve", "the process is stopping, or cannot use its ledger").into()),
    }
}

pub async fn status(app: App) -> Answer {
    let anyones = Status {
        release: protocol::RELEASE.into(),
        api_versions: protocol::ACCEPTED_VERSIONS,
        process: None,
    };
    let process = app.service.check_administrator(&app.caller).is_ok().then(|| protocol::Process {
        pid: std::process::id(),
        url: app.address.url.clone(),
        home: app.folders.home.to_string_lossy().into_owned().into(),
        active_runs: app.service.active_runs(),
    });
    answer(&Status { process, ..anyones })
}

pub async fn metrics(app: App) -> Answer {
    let kind = [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")];
    Ok((kind, app.service.read_metrics(&app.caller)?).into_response())
}

pub async fn describe() -> Answer {
    answer(&crate::server::openapi())
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stop {
    #[serde(default)]
    if_idle: bool,
}

pub async fn stop(app: App, Search(Stop { if_idle }): Search<Stop>) -> Answer {
    app.service.check_administrator(&app.caller)?;
    let stopping = !if_idle || (app.service.active_runs() == 0 && app.activity.requests() == 1);
    if stopping {
        app.stop.notify_one();
    }
    answer(&serde_json::json!({"stopping": stopping}))
}
