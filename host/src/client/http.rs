//! Requests to one supervisor, over a connection that is kept open.

use std::sync::Arc;
use std::time::Duration;

use pxflow_core::value::MAX_PAYLOAD_BYTES;
use pxflow_core::{Diagnostic, Faults};
use serde::de::DeserializeOwned;
use ureq::Agent;
use ureq::http::{Method, Request, header};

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
        let status = parse(&send(&greeter, &address, Method::GET, "/v1/status", "")?)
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

    pub fn send(&self, method: Method, path: &str, body: &str) -> Result<Vec<u8>, Failed> {
        send(&self.agent, &self.address, method, path, body)
    }
}

/// The token goes only where it was meant to: through no proxy from the environment, and after no redirect.
fn agent(timeout: Duration) -> Agent {
    let config = Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0);
    config.timeout_recv_response(Some(timeout)).build().new_agent()
}

fn send(agent: &Agent, address: &Address, method: Method, path: &str, body: &str) -> Result<Vec<u8>, Failed> {
    if body.len() > MAX_PAYLOAD_BYTES {
        return Err(Failed::Refused(protocol::too_large().into()));
    }
    let exchange = || {
        let request = Request::builder()
            .method(&method)
            .uri(format!("{}{path}", address.url.trim_end_matches('/')))
            .header(header::AUTHORIZATION, format!("Bearer {}", address.token))
            .header(protocol::VERSION_HEADER, protocol::VERSION);
        let mut response = match method {
            Method::GET => agent.run(request.body(())?)?,
            _ => agent.run(request.header(header::CONTENT_TYPE, "application/json").body(body)?)?,
        };
        Ok::<_, ureq::Error>((
            response.status(),
            response.body_mut().with_config().limit(u64::MAX).read_to_vec()?,
        ))
    };
    match exchange().map_err(|error| Failed::Unreachable(format!("{error} ({})", address.url)))? {
        (status, answer) if status.is_success() => Ok(answer),
        (_, answer) => Err(Failed::Refused(
            parse::<Refusal>(&answer).map_or_else(Faults::from, |refusal| refusal.diagnostics),
        )),
    }
}

pub fn parse<T: DeserializeOwned>(answer: &[u8]) -> Result<T, Diagnostic> {
    serde_json::from_slice(answer).map_err(|error| broken("understand the supervisor's answer", error))
}
