//! Keeps other sites' pages out of every route, before any token is looked at.

use axum::Router;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use pxflow_core::{Code, Diagnostic};

use super::settings::{Settings, is_loopback_name};
use super::wire::Refused;

/// How browsers reach one listener.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entrance {
    /// By plain HTTP, on this machine. Any other name is one that a stranger's DNS has pointed here.
    Loopback,
    /// The certificate proves the name.
    Tls,
    /// Through a proxy, which does the TLS and may change `Host`.
    Proxy,
}

impl Entrance {
    /// Of `settings.listen`.
    pub fn of(settings: &Settings) -> Self {
        match (settings.behind_proxy, &settings.tls_key) {
            (Some(true), _) => Self::Proxy,
            (_, Some(_)) => Self::Tls,
            _ => Self::Loopback,
        }
    }

    pub fn guard(self, router: Router) -> Router {
        router.layer(from_fn_with_state(self, guard))
    }

    fn check(self, headers: &HeaderMap) -> Result<(), Diagnostic> {
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let refused = |message: &str, required: &str| {
            Diagnostic::new(Code::PermissionDenied, message).param("requiredPermission", required)
        };
        let host = text("host").unwrap_or_default();
        let is_here = host.parse().is_ok_and(|host: Authority| is_loopback_name(host.host()));
        if self == Self::Loopback && !is_here {
            let fault = refused("this address answers only as `localhost` or `127.0.0.1`", "loopbackHost");
            return Err(fault.help("to put a proxy before a server, give it `listen` and `behind_proxy`"));
        }
        let Some(origin) = text("origin") else { return Ok(()) };
        let has =
            |scheme: &str| origin.strip_prefix(scheme).is_some_and(|rest| rest.eq_ignore_ascii_case(host));
        let is_same = match self {
            Self::Loopback => has("http://"),
            Self::Tls => has("https://"),
            // No page can set `Sec-Fetch-Site`, and browsers send it only over TLS or to loopback.
            Self::Proxy => match text("sec-fetch-site") {
                Some(site) => site == "same-origin",
                None => has("https://") || is_here && has("http://"),
            },
        };
        is_same.then_some(()).ok_or_else(|| refused("another site's page may not use this API", "sameOrigin"))
    }
}

async fn guard(State(entrance): State<Entrance>, request: Request, next: Next) -> Response {
    let mut response = match entrance.check(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(fault) => {
            tracing::info!(reason = %fault.message, "refused");
            Refused::from(fault).into_response()
        }
    };
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
