//! What every request passes before its route: the token and the API version.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use pxflow_core::{Code, Diagnostic, Digest};

use super::Supervisor;
use super::wire::Refused;
use crate::protocol::{ACCEPTED_VERSIONS, VERSION_HEADER, incompatible};

/// Any release must be able to find out what this one is, and to stop it.
const FOR_ANY_VERSION: [&str; 2] = ["/v1/status", "/v1/stop"];

pub async fn guard(State(supervisor): State<Arc<Supervisor>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let token = text(header::AUTHORIZATION.as_str()).and_then(|value| value.strip_prefix("Bearer "));
    // Comparing digests takes a time that says nothing of the token.
    if token.map(Digest::of_bytes) != Some(Digest::of_bytes(&supervisor.address.token)) {
        let fault = Diagnostic::new(Code::PermissionDenied, "the request has no valid token")
            .param("requiredPermission", "authenticatedPrincipal")
            .help("send `Authorization: Bearer TOKEN`, with the token in `supervisor.json` of PXLAB_HOME");
        return (StatusCode::UNAUTHORIZED, Refused::from(fault)).into_response();
    }
    if let Some(version) = text(VERSION_HEADER)
        && !version.parse().is_ok_and(|version| ACCEPTED_VERSIONS.contains(&version))
        && !FOR_ANY_VERSION.contains(&request.uri().path())
    {
        return Refused::from(incompatible(version, &ACCEPTED_VERSIONS)).into_response();
    }
    let _busy = supervisor.activity.begin();
    next.run(request).await
}

pub struct Activity {
    requests: AtomicUsize,
    last: Mutex<Instant>,
}

pub struct Busy<'a>(&'a Activity);

impl Default for Activity {
    fn default() -> Self {
        Self { requests: AtomicUsize::new(0), last: Mutex::new(Instant::now()) }
    }
}

impl Activity {
    pub fn begin(&self) -> Busy<'_> {
        self.requests.fetch_add(1, Ordering::SeqCst);
        Busy(self)
    }

    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::SeqCst)
    }

    pub fn quiet_for(&self) -> Duration {
        match self.requests() {
            0 => self.last.lock().unwrap_or_else(PoisonError::into_inner).elapsed(),
            _ => Duration::ZERO,
        }
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        *self.0.last.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
        self.0.requests.fetch_sub(1, Ordering::SeqCst);
    }
}
