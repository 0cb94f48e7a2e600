//! The client that the CLI and the Python SDK share.

mod http;
pub mod local;

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pxflow_core::flow::{Draft, FlowPlan, SaveFlow};
use pxflow_core::run::{Inputs, RunCommand};
use pxflow_core::{CommandId, Digest, Faults, FlowTarget, PortKey, Project, RunRef, json};
use ureq::http::Method;

pub use self::http::parse;
use self::http::{Connection, Failed};
use crate::home::{Address, Folders};

/// Every request is safe to repeat, so a supervisor that left or died is simply started again.
const TRIES: usize = 4;

pub enum Endpoint {
    /// The home's supervisor, started from `program` when there is none.
    Local {
        folders: Folders,
        program: PathBuf,
    },
    Server(Address),
}

pub struct Client {
    endpoint: Endpoint,
    project: Project,
    connection: Mutex<Option<Connection>>,
}

impl Client {
    pub fn connect(endpoint: Endpoint, project: Project) -> Result<Self, Faults> {
        let client = Self { endpoint, project, connection: Mutex::default() };
        client.connection()?;
        Ok(client)
    }

    /// Returns whether the Project is new.
    pub fn create_project(&self) -> Result<bool, Faults> {
        Ok(parse::<serde_json::Value>(&self.send(Method::PUT, &self.in_project(""), "")?)?["created"] == true)
    }

    pub fn save(&self, draft: &Draft) -> Result<FlowPlan, Faults> {
        let save = SaveFlow { document: draft.flow.document().clone(), functions: draft.functions.clone() };
        let saved = self.send(Method::POST, &self.in_project("/flows"), &json::compact(&save));
        Ok(parse(&saved.map_err(|faults| draft.locate(faults))?)?)
    }

    /// The revision's canonical bytes.
    pub fn flow_revision(&self, target: &FlowTarget) -> Result<Vec<u8>, Faults> {
        self.send(
            Method::GET,
            &self.in_project(&format!("/flows/{}/revisions/{}", target.flow_key, target.revision_ref)),
            "",
        )
    }

    pub fn target(&self, flow_key: &pxflow_core::FlowKey, revision_ref: Digest) -> FlowTarget {
        FlowTarget::in_project(self.project.clone(), flow_key.clone(), revision_ref)
    }

    /// Returns the Run's JSON once it is on disk, and has ended or `wait` has passed.
    pub fn submit(
        &self,
        target: FlowTarget,
        inputs: &Inputs,
        results: Vec<PortKey>,
        command_id: Option<CommandId>,
        wait: Duration,
    ) -> Result<Vec<u8>, Faults> {
        let command_id = command_id.unwrap_or_else(|| uuid::Uuid::now_v7().to_string().into());
        let command = RunCommand::new(command_id, target, results).encode(inputs);
        self.send(Method::POST, &format!("/v1/runs?waitMs={}", wait.as_millis()), &command)
    }

    /// The Run's JSON, once it has ended or `wait` has passed.
    pub fn run(&self, run_ref: &RunRef, wait: Duration) -> Result<Vec<u8>, Faults> {
        let run_ref =
            percent_encoding::utf8_percent_encode(run_ref.as_str(), percent_encoding::NON_ALPHANUMERIC);
        self.send(Method::GET, &self.in_project(&format!("/runs/{run_ref}?waitMs={}", wait.as_millis())), "")
    }

    fn in_project(&self, rest: &str) -> String {
        format!("/v1/workspaces/{}/projects/{}{rest}", self.project.workspace_key, self.project.project_key)
    }

    fn connection(&self) -> Result<Connection, Faults> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let usable = match (connection.take().filter(Connection::is_ours), &self.endpoint) {
            (Some(usable), _) => usable,
            (None, Endpoint::Local { folders, program }) => local::connect(folders, program)?,
            (None, Endpoint::Server(address)) => {
                Connection::greet(address.clone()).and_then(Connection::compatible)?
            }
        };
        Ok(connection.insert(usable).clone())
    }

    fn send(&self, method: Method, path: &str, body: &str) -> Result<Vec<u8>, Faults> {
        for _ in 1..TRIES {
            match self.connection()?.send(method.clone(), path, body) {
                Err(Failed::Unreachable(_)) => {
                    *self.connection.lock().unwrap_or_else(PoisonError::into_inner) = None
                }
                answered => return Ok(answered?),
            }
        }
        Ok(self.connection()?.send(method, path, body)?)
    }
}
