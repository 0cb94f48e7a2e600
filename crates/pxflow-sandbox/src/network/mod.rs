//! Outbound HTTP, to granted hosts only: `host.fetch` and `wasi:http` both send through here.

mod address;
mod transport;

use std::sync::Arc;

use bytes::Bytes;
use http::header::{self, HeaderMap, HeaderName};
use http::{Method, StatusCode};
use http_body_util::{BodyExt, Limited};
use pxflow_core::run::Reuse;
use reqwest::{Request, Url};
use tokio::sync::Semaphore;
use wasmtime_wasi_http::{
    DEFAULT_FORBIDDEN_HEADERS, Error as WasiError, RequestOptions, WasiBody, WasiHttpHooks,
};

pub use self::transport::enable_tls;
use self::transport::{Prohibited, causes};
use crate::authority::{Denial, Denials, HostGrant};
use crate::observed::Observer;
use crate::world::pipelinexlab::guest::host::Response;

/// Of what the host holds whole: any request's body, and the response of a `fetch`.
const MAX_BODY_BYTES: usize = 32 << 20;
const MAX_EXCHANGES: usize = 4;
const MAX_REDIRECTS: usize = 10;

#[derive(Clone)]
pub struct Network(Arc<Shared>);

struct Shared {
    hosts: Vec<HostGrant>,
    denials: Denials,
    observer: Observer,
    exchanges: Arc<Semaphore>,
}

enum Failed {
    Denied(String),
    Other(String),
}

fn other(error: &(dyn std::error::Error + 'static)) -> Failed {
    Failed::Other(causes(error).map(ToString::to_string).collect::<Vec<_>>().join(": "))
}

impl Network {
    pub fn new(hosts: Vec<HostGrant>, denials: Denials, observer: Observer) -> Self {
        Self(Arc::new(Shared {
            hosts,
            denials,
            observer,
            exchanges: Arc::new(Semaphore::new(MAX_EXCHANGES)),
        }))
    }

    /// The URL that is checked is the very one that is sent to, so no two parsers can disagree.
    async fn send(
        &self,
        method: Method,
        url: Url,
        mut headers: HeaderMap,
        body: Bytes,
    ) -> Result<reqwest::Response, Failed> {
        self.0.observer.note(Reuse::Network);
        let (name, port) =
            (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Failed::Other("only http and https URLs can be fetched".into()));
        }
        // A denial offers a grant of this, so it keeps a port that the URL names.
        let tried = url.port().map_or(format!("http:{name}"), |port| format!("http:{name}:{port}"));
        let capability = tried.parse().map_err(|fault| Failed::Denied(format!("denied: {fault}")));
        let covering = self.0.hosts.iter().filter(|grant| grant.host.covers(name, port));
        let Some(allow_private) = covering.map(|grant| grant.allow_private).max() else {
            return Err(Failed::Denied(self.0.denials.note(Denial::NotHeld(capability?))));
        };
        // These would let a guest reach another site behind the same address, or smuggle a second request.
        DEFAULT_FORBIDDEN_HEADERS
            .iter()
            .chain([&header::CONTENT_LENGTH])
            .for_each(|name| drop(headers.remove(name)));
        let mut request = Request::new(method, url);
        (*request.headers_mut(), *request.body_mut()) = (headers, Some(body.into()));
        match transport::client(allow_private).map_err(|error| other(error))?.execute(request).await {
            Err(error) if causes(&error).any(|cause| cause.is::<Prohibited>()) => {
                Err(Failed::Denied(self.0.denials.note(Denial::PrivateAddress(capability?))))
            }
            sent => sent.map_err(|error| other(&error.without_url())),
        }
    }

    pub async fn fetch(
        &self,
        method: &str,
        url: &str,
        headers: &str,
        body: Vec<u8>,
    ) -> Result<Response, String> {
        self.follow(method, url, headers, body.into())
            .await
            .map_err(|(Failed::Denied(text) | Failed::Other(text))| text)
    }

    async fn follow(
        &self,
        method: &str,
        url: &str,
        headers: &str,
        mut body: Bytes,
    ) -> Result<Response, Failed> {
        if body.len() > MAX_BODY_BYTES {
            return Err(Failed::Other(format!("a request may hold {} MiB", MAX_BODY_BYTES >> 20)));
        }
        let mut method: Method = method.parse().map_err(|error| other(&error))?;
        let (mut url, mut headers) =
            (Url::parse(url).map_err(|error| other(&error))?, parse_headers(headers)?);
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(method.clone(), url.clone(), headers.clone(), body.clone()).await?;
            let (status, location) = (response.status(), response.headers().get(header::LOCATION));
            let location = location.filter(|_| matches!(status.as_u16(), 301..=303 | 307 | 308));
            let Some(next) = location.and_then(|location| url.join(location.to_str().ok()?).ok()) else {
                return whole(response).await;
            };
            // Any header may hold a credential that was meant for the first site alone.
            if next.origin() != url.origin() {
                headers.clear();
            }
            if status == StatusCode::SEE_OTHER && method != Method::HEAD
                || status.as_u16() <= 302 && method == Method::POST
            {
                (method, body) = (Method::GET, Bytes::new());
            }
            url = next;
        }
        Err(Failed::Other(format!("there were more than {MAX_REDIRECTS} redirects")))
    }
}

fn parse_headers(lines: &str) -> Result<HeaderMap, Failed> {
    let mut headers = HeaderMap::new();
    for line in lines.lines().filter(|line| !line.is_empty()) {
        let mut add = |(name, value): (&str, &str)| {
            headers.try_append(name.parse::<HeaderName>().ok()?, value.trim().parse().ok()?).ok()
        };
        line.split_once(':')
            .and_then(&mut add)
            .ok_or_else(|| Failed::Other("a header is not of the form `name: value`".into()))?;
    }
    Ok(headers)
}

async fn whole(response: reqwest::Response) -> Result<Response, Failed> {
    let (parts, body) = http::Response::from(response).into_parts();
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await.map_err(|error| {
        Failed::Other(format!(
            "cannot read the response, which may hold {} MiB: {error}",
            MAX_BODY_BYTES >> 20
        ))
    })?;
    let headers = parts
        .headers
        .iter()
        .map(|(name, value)| format!("{name}: {}\n", String::from_utf8_lossy(value.as_bytes())));
    Ok(Response {
        status: parts.status.as_u16().into(),
        headers: headers.collect(),
        body: body.to_bytes().into(),
    })
}

type Io = Box<dyn Future<Output = Result<(), WasiError>> + Send>;

impl WasiHttpHooks for Network {
    /// The guest follows redirects itself, so each comes back through here. Its own time limit bounds the wait.
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Io,
    ) -> Box<dyn Future<Output = Result<(http::Response<WasiBody>, Io), WasiError>> + Send> {
        let network = self.clone();
        Box::new(async move {
            let turn = network
                .0
                .exchanges
                .clone()
                .try_acquire_owned()
                .map_err(|_| WasiError::ConnectionLimitReached)?;
            let (parts, body) = request.into_parts();
            let url = Url::parse(&parts.uri.to_string()).map_err(|_| WasiError::HttpRequestUriInvalid)?;
            let body = Limited::new(body, MAX_BODY_BYTES)
                .collect()
                .await
                .map_err(|_| WasiError::HttpRequestBodySize(None))?;
            let response =
                network.send(parts.method, url, parts.headers, body.to_bytes()).await.map_err(|failed| {
                    match failed {
                        Failed::Denied(_) => WasiError::HttpRequestDenied,
                        Failed::Other(text) => WasiError::InternalError(Some(text)),
                    }
                })?;
            // The closure keeps the turn for as long as the guest keeps the body.
            let failed = move |_| (WasiError::HttpResponseIncomplete, &turn).0;
            let response = http::Response::from(response).map(|body| body.map_err(failed).boxed_unsync());
            Ok((response, Box::new(async { Ok(()) }) as Io))
        })
    }
}
