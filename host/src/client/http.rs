//! Requests to one supervisor, over a connection that is kept open.

use std::sync::Arc;
use std::time::Duration;

use pxflow_core::value::MAX_PAYLOAD_BYTES;
use pxflow_core::{Diagnostic, Faults};
use serde::de::DeserializeOwned;
use ureq::http::request::Builder;
use ureq::http::{Method, Request, Response, header};
use ureq::{Agent, AsSendBody, Body};

use crate::files::open_file;
use crate::home::Address;
use crate::protocol::{self, Refusal, Status, broken};

/// Far longer than any answer takes. It only keeps a client from waiting on a frozen supervisor for ever.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(600);
const GREETING_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Connection {
    agent: Agent,
    address: Arc<Address>,
    pub status: Arc<Status>,
    process: u32,
}

#[derive(Clone, Copy)]
pub enum Payload<'a> {
    Nothing,
    Json(&'a str),
    Bytes(&'a [u8]),
    File(&'a std::path::Path),
}

pub enum Failed {
    Refused(Faults),
    /// The request may or may not have arrived.
    Unreachable(String),
}

impl From<Failed> for Faults {
    fn from(failed: Failed) -> Self {
        match failed {
            Failed::Refused(faults) => faults,
            Failed::Unreachable(reason) => broken("reach the supervisor", reason).into(),
        }
    }
}

impl Connection {
    /// Asks whoever is at `address` what it is.
    pub fn greet(address: Address) -> Result<Self, Failed> {
        let greeter = agent(GREETING_TIMEOUT);
        let status = parse(&whole(send(&greeter, &address, Method::GET, "/v1/status", Payload::Nothing)?)?)
            .map_err(|fault| Failed::Refused(fault.into()))?;
        Ok(Self {
            agent: agent(ANSWER_TIMEOUT),
            address: Arc::new(address),
            status,
            process: std::process::id(),
        })
    }

    pub fn compatible(self) -> Result<Self, Failed> {
        match self.status.api_versions.contains(&protocol::VERSION) {
            true => Ok(self),
            false => Err(Failed::Refused(
                protocol::incompatible(&protocol::VERSION.to_string(), &self.status.api_versions).into(),
            )),
        }
    }

    /// A forked child must not share its parent's socket.
    pub fn is_ours(&self) -> bool {
        self.process == std::process::id()
    }

    pub fn send(&self, method: Method, path: &str, payload: Payload<'_>) -> Result<Body, Failed> {
        send(&self.agent, &self.address, method, path, payload)
    }
}

fn agent(timeout: Duration) -> Agent {
    pxflow_runtime::enable_tls();
    let config = pxflow_runtime::https().http_status_as_error(false);
    config.timeout_recv_response(Some(timeout)).build().new_agent()
}

fn send(
    agent: &Agent,
    address: &Address,
    method: Method,
    path: &str,
    payload: Payload<'_>,
) -> Result<Body, Failed> {
    let request = Request::builder()
        .method(&method)
        .uri(format!("{}{path}", address.url.trim_end_matches('/')))
        .header(header::AUTHORIZATION, format!("Bearer {}", address.token))
        .header(protocol::VERSION_HEADER, protocol::VERSION);
    let sent = match payload {
        Payload::Nothing if method == Method::GET => run(agent, request, ()),
        Payload::Nothing => run(agent, request, ""),
        Payload::Json(text) if text.len() > MAX_PAYLOAD_BYTES => {
            return Err(Failed::Refused(protocol::too_large().into()));
        }
        Payload::Json(text) => run(agent, request.header(header::CONTENT_TYPE, "application/json"), text),
        Payload::Bytes(bytes) => run(agent, request, bytes),
        Payload::File(path) => {
            run(agent, request, open_file(path).map_err(|fault| Failed::Refused(fault.into()))?)
        }
    };
    let response = sent.map_err(|error| Failed::Unreachable(format!("{error} ({})", address.url)))?;
    if response.status().is_success() {
        return Ok(response.into_body());
    }
    let status = response.status();
    let refusal = parse::<Refusal>(&whole(response.into_body())?);
    // A proxy answers so for a server that has gone.
    if refusal.is_err() && status.is_server_error() {
        return Err(Failed::Unreachable(format!("{status} ({})", address.url)));
    }
    Err(Failed::Refused(refusal.map_or_else(Faults::from, |refusal| refusal.diagnostics)))
}

fn run(agent: &Agent, request: Builder, body: impl AsSendBody) -> Result<Response<Body>, ureq::Error> {
    agent.run(request.body(body)?)
}

pub fn whole(mut body: Body) -> Result<Vec<u8>, Failed> {
    body.with_config().limit(u64::MAX).read_to_vec().map_err(|error| Failed::Unreachable(error.to_string()))
}

pub fn parse<T: DeserializeOwned>(answer: &[u8]) -> Result<T, Diagnostic> {
    serde_json::from_slice(answer).map_err(|error| broken("understand the supervisor's answer", error))
}
