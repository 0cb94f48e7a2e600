//! What every request passes before its route: its token, its rate and its API version.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use pxflow_core::access::AUTHENTICATED;
use pxflow_core::{Code, Diagnostic, Digest, Faults, PrincipalRef};
use pxflow_runtime::TOKEN_PREFIX;

use super::Supervisor;
use super::wire::Refused;
use crate::protocol::{ACCEPTED_VERSIONS, VERSION_HEADER, incompatible};

/// Any release must be able to find out what this one is, and to stop it.
const FOR_ANY_VERSION: [&str; 2] = ["status", "stop"];
const BURST: Duration = Duration::from_secs(2);

pub fn unknown() -> Diagnostic {
    Diagnostic::new(Code::PermissionDenied, "the request has no valid token")
        .param("requiredPermission", AUTHENTICATED)
        .help("send `Authorization: Bearer TOKEN`; an administrator makes one with `pxlab token new`, and the owner's is in `supervisor.json` of PXLAB_HOME")
}

pub async fn guard(
    State((server, operation)): State<(Arc<Supervisor>, &'static str)>,
    mut request: Request,
    next: Next,
) -> Response {
    let (started, admitted) = (Instant::now(), server.admit(operation, request.headers()).await);
    let response = match &admitted {
        Ok(caller) => {
            let _busy = server.activity.begin();
            request.extensions_mut().insert(caller.clone());
            next.run(request).await
        }
        Err(faults) => Refused::from(faults.clone()).into_response(),
    };
    let (status, time, caller) =
        (response.status().as_u16(), started.elapsed(), admitted.as_ref().map_or("", PrincipalRef::as_str));
    server.service.metrics.count_request(operation, status, time);
    match status {
        ..400 => tracing::debug!(operation, status, caller, ?time, "answered"),
        _ => tracing::info!(operation, status, caller, ?time, "refused"),
    }
    response
}

impl Supervisor {
    async fn admit(&self, operation: &str, headers: &HeaderMap) -> Result<PrincipalRef, Faults> {
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let token = text(header::AUTHORIZATION.as_str())
            .and_then(|value| value.strip_prefix("Bearer "))
            .ok_or_else(unknown)?;
        let caller = match &self.provider {
            // Comparing digests takes a time that says nothing of the token.
            _ if Digest::of_bytes(token) == Digest::of_bytes(&self.address.token) => Some(self.owner.clone()),
            _ if self.sessions.has(token) => Some(self.owner.clone()),
            _ if token.starts_with(TOKEN_PREFIX) => self.service.bearer(token)?,
            Some(provider) => self.service.sign_in(&provider.subject(token).await?).await?,
            None => None,
        };
        let caller = caller.ok_or_else(unknown)?;
        if caller != self.owner {
            self.rates.count(&caller)?;
        }
        match text(VERSION_HEADER).filter(|_| !FOR_ANY_VERSION.contains(&operation)) {
            Some(version) if !version.parse().is_ok_and(|version| ACCEPTED_VERSIONS.contains(&version)) => {
                Err(incompatible(version, &ACCEPTED_VERSIONS).into())
            }
            _ => Ok(caller),
        }
    }
}

pub struct Rates {
    per_second: u32,
    /// When each account will have earned all the requests that it has made.
    paid_until: Mutex<HashMap<PrincipalRef, Instant>>,
}

impl Rates {
    pub fn new(per_second: u32) -> Self {
        Self { per_second, paid_until: Mutex::default() }
    }

    fn count(&self, caller: &PrincipalRef) -> Result<(), Diagnostic> {
        let (mut all, now) = (self.paid_until.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        let paid_until = all.entry(caller.clone()).or_insert(now);
        if *paid_until >= now + BURST {
            let fault = Diagnostic::new(
                Code::ResourceLimit,
                format!("an account may make {} requests a second", self.per_second),
            );
            return Err(fault.param("limit", "rate").param("amount", self.per_second).retry_after(1));
        }
        *paid_until = now.max(*paid_until) + Duration::from_secs(1) / self.per_second;
        Ok(())
    }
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
