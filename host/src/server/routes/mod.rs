//! The HTTP API: each route is one call to the service.

mod accounts;
mod administration;
mod apps;
mod batches;
mod editing;
mod flows;
mod packages;
mod process;
mod report_drafts;
mod reports;
mod runs;
mod sessions;
mod sheets;
mod table;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::middleware::from_fn_with_state;
use pxflow_core::{Code, Diagnostic, PrincipalRef};
use serde::Deserialize;

pub use self::table::operations;
use super::wire::Refused;
use super::{Supervisor, guard};

const MAX_WAIT: Duration = Duration::from_secs(60);
/// Unless `limit` says otherwise.
const PAGE: u32 = 100;

/// The supervisor, and whom the guard found to be asking.
pub struct App {
    server: Arc<Supervisor>,
    caller: PrincipalRef,
}

impl std::ops::Deref for App {
    type Target = Supervisor;

    fn deref(&self) -> &Supervisor {
        &self.server
    }
}

impl FromRequestParts<Arc<Supervisor>> for App {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Supervisor>) -> Result<Self, Refused> {
        Ok(Self { server: server.clone(), caller: parts.extensions.remove().ok_or_else(guard::unknown)? })
    }
}

/// A worker shows the world only what is outside the versioned API.
pub fn router(supervisor: Arc<Supervisor>, is_worker: bool) -> Router {
    let guarded = |name| from_fn_with_state((supervisor.clone(), name), guard::guard);
    let missing = |what: &str| {
        Refused::from(Diagnostic::new(Code::TargetNotFound, format!("the API has no such {what}")))
    };
    let no_route = axum::routing::any(move || async move { missing("route") }).layer(guarded("unknown"));
    let router = operations().into_iter().filter(|it| !(is_worker && it.path.starts_with("/v1"))).fold(
        Router::new(),
        |router, it| match it.needs {
            Some(_) => router.route(&it.path, it.handler.route_layer(guarded(it.name))),
            None => router.route(&it.path, it.handler),
        },
    );
    let mcp =
        axum::routing::any_service(crate::mcp::over_http(supervisor.service.clone())).layer(guarded("mcp"));
    let router = if is_worker { router } else { router.route("/mcp", mcp) };
    router
        .method_not_allowed_fallback(move || async move {
            (StatusCode::METHOD_NOT_ALLOWED, missing("method there"))
        })
        .fallback(no_route)
        .with_state(supervisor)
}

#[derive(Deserialize, schemars::JsonSchema)]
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
