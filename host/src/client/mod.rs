//! The client that the CLI and the Python SDK share.

mod batches;
mod dependencies;
mod http;
pub mod local;
pub mod moving;
mod reports;
mod runs;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pxflow_core::change::Plan;
use pxflow_core::flow::{Draft, Flow};
use pxflow_core::surface::AppSurfaceDescriptor;
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowKey, FlowTarget, Hasher, Project, SurfaceKey, json};
use pxflow_runtime::Authoring;
use serde::de::DeserializeOwned;
use ureq::Body;
pub use ureq::http::Method;

pub use self::batches::{BatchAction, BatchName, results_table};
use self::http::{Connection, Failed, whole};
pub use self::http::{Payload, parse};
pub use self::reports::ReportDraft;
pub use self::runs::View;
use crate::files;
use crate::home::{Address, Folders};

/// Every request is safe to repeat, so a supervisor that left or died is simply started again.
const TRIES: usize = 4;
/// For a server, or its database, to restart.
const SERVER_PATIENCE: Duration = Duration::from_secs(30);

pub enum Endpoint {
    /// The home's supervisor, started from `program` when there is none.
    Local {
        folders: Folders,
        program: PathBuf,
    },
    Server(Address),
}

impl Endpoint {
    /// The server that `PXLAB_URL` and `PXLAB_TOKEN` name, or else the home's supervisor.
    pub fn usual(program: PathBuf) -> Result<Self, Diagnostic> {
        let variable = |name| std::env::var(name).ok().filter(|text: &String| !text.is_empty());
        match (variable("PXLAB_URL"), variable("PXLAB_TOKEN")) {
            (None, _) => Ok(Self::Local { folders: crate::home::folders()?, program }),
            (Some(url), Some(token)) => Ok(Self::Server(Address { url, token: token.trim().into() })),
            (Some(_), None) => {
                Err(Diagnostic::new(Code::PermissionDenied, "PXLAB_URL is set, and PXLAB_TOKEN is not")
                    .param("requiredPermission", pxflow_core::access::AUTHENTICATED))
            }
        }
    }
}

pub struct Client {
    endpoint: Endpoint,
    project: Project,
    connection: Mutex<Option<Connection>>,
    has_connected: AtomicBool,
}

/// A user's text as one part of a URL.
pub fn escaped(text: &str) -> impl std::fmt::Display {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC)
}

/// For a command or a Batch that its user has not named.
pub fn unique_name() -> String {
    uuid::Uuid::now_v7().simple().to_string()
}

impl Client {
    /// It connects when it is first used.
    pub fn new(endpoint: Endpoint, project: Project) -> Self {
        Self { endpoint, project, connection: Mutex::default(), has_connected: false.into() }
    }

    pub fn connect(&self) -> Result<(), Faults> {
        self.persist(|| self.connection().map(drop))
    }

    /// Does `work`, and meanwhile starts the home's supervisor. If that fails, the next request says why.
    pub fn while_connecting<T>(&self, work: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            if let Endpoint::Local { folders, .. } = &self.endpoint {
                // The one-time compile shows its progress, which it must not do twice.
                scope.spawn(|| Authoring::is_prepared(&folders.cache, false).then(|| self.connect()));
            }
            work()
        })
    }

    /// Returns whether the Project is new.
    pub fn create_project(&self) -> Result<bool, Faults> {
        Ok(self.ask::<serde_json::Value>(Method::PUT, "", Payload::Nothing)?["created"] == true)
    }

    pub fn save(&self, draft: &Draft) -> Result<Plan, Faults> {
        let mut save = draft.save();
        // A server has no use for this machine's paths.
        save.source_file.take_if(|_| matches!(self.endpoint, Endpoint::Server(_)));
        self.ask(Method::POST, "/flows", Payload::Json(&json::compact(&save)))
            .map_err(|faults| draft.locate(faults))
    }

    /// The revision's canonical bytes.
    pub fn flow_revision(&self, flow_key: &FlowKey, revision_ref: Digest) -> Result<Vec<u8>, Faults> {
        self.get(&format!("/flows/{flow_key}/revisions/{revision_ref}"))
    }

    pub fn flow(&self, flow_key: &FlowKey, revision_ref: Digest) -> Result<Flow, Faults> {
        Flow::decode(&self.flow_revision(flow_key, revision_ref)?).map_err(|undecodable| undecodable.faults)
    }

    /// The JSON of a Flow's head, or of a Flow in an installed `package`.
    pub fn open_flow(&self, flow_key: &FlowKey, package: Option<&str>) -> Result<Vec<u8>, Faults> {
        let package = package.map(|name| format!("/packages/{}", escaped(name))).unwrap_or_default();
        self.get(&format!("{package}/flows/{flow_key}"))
    }

    pub fn app(&self, key: &SurfaceKey) -> Result<AppSurfaceDescriptor, Faults> {
        AppSurfaceDescriptor::decode(&self.get(&format!("/apps/{key}"))?)
    }

    pub fn target(&self, flow_key: &FlowKey, revision_ref: Digest) -> FlowTarget {
        FlowTarget::in_project(self.project.clone(), flow_key.clone(), revision_ref)
    }

    /// The JSON of the entries that match.
    pub fn catalog(&self, query: &str) -> Result<Vec<u8>, Faults> {
        self.get(&format!("/catalog?query={}", escaped(query)))
    }

    pub fn upload(&self, artifact: Payload<'_>) -> Result<Digest, Faults> {
        let answer: serde_json::Value = self.ask(Method::POST, "/artifacts", artifact)?;
        Ok(answer["artifactRef"].as_str().unwrap_or_default().parse()?)
    }

    pub fn download(&self, artifact: Digest, path: &Path) -> Result<(), Faults> {
        self.save_as(&format!("/artifacts/{artifact}"), path, Some(artifact))
    }

    /// Streams an answer to `path`, which it replaces only once all has come and has the `expected` digest.
    pub fn save_as(&self, route: &str, path: &Path, expected: Option<Digest>) -> Result<(), Faults> {
        let mut answer =
            self.send(Method::GET, &self.in_project(route), Payload::Nothing, |body| Ok(body.into_reader()))?;
        files::replace(path, |file| {
            let (mut hasher, mut piece) = (Hasher::default(), vec![0; 256 << 10]);
            let mut copy = || loop {
                let count = answer.read(&mut piece)?;
                if count == 0 {
                    return Ok::<_, std::io::Error>(());
                }
                hasher.update(&piece[..count]);
                file.write_all(&piece[..count])?;
            };
            copy().map_err(|error| files::unwritable(path, error))?;
            let changed = expected.filter(|expected| *expected != hasher.finish());
            changed.map_or(Ok(()), |digest| {
                Err(Diagnostic::new(Code::StorageDamaged, format!("what arrived is not {digest}")).into())
            })
        })
    }

    /// A request to a route of this client's Project.
    pub fn ask<T: DeserializeOwned>(
        &self,
        method: Method,
        route: &str,
        payload: Payload<'_>,
    ) -> Result<T, Faults> {
        self.ask_installation(method, &self.in_project(route), payload)
    }

    pub fn ask_installation<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        payload: Payload<'_>,
    ) -> Result<T, Faults> {
        Ok(parse(&self.send(method, path, payload, whole)?)?)
    }

    /// The same, for a caller that reads the JSON itself. A `route` that does not begin with `/v1` is of the Project.
    pub fn ask_json(&self, method: Method, route: &str, payload: Payload<'_>) -> Result<Vec<u8>, Faults> {
        self.send(
            method,
            &if route.starts_with("/v1/") { route.into() } else { self.in_project(route) },
            payload,
            whole,
        )
    }

    fn get(&self, route: &str) -> Result<Vec<u8>, Faults> {
        self.send(Method::GET, &self.in_project(route), Payload::Nothing, whole)
    }

    fn post(&self, route: &str, payload: Payload<'_>) -> Result<Vec<u8>, Faults> {
        self.send(Method::POST, &self.in_project(route), payload, whole)
    }

    fn in_project(&self, route: &str) -> String {
        format!("/v1/workspaces/{}/projects/{}{route}", self.project.workspace_key, self.project.project_key)
    }

    fn connection(&self) -> Result<Connection, Failed> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let usable = match (connection.take().filter(Connection::is_ours), &self.endpoint) {
            (Some(usable), _) => usable,
            (None, Endpoint::Local { folders, program }) => {
                local::connect(folders, program).map_err(Failed::Refused)?
            }
            (None, Endpoint::Server(address)) => {
                Connection::greet(address.clone()).and_then(Connection::compatible)?
            }
        };
        self.has_connected.store(true, Ordering::Relaxed);
        Ok(connection.insert(usable).clone())
    }

    fn send<T>(
        &self,
        method: Method,
        path: &str,
        payload: Payload<'_>,
        read: fn(Body) -> Result<T, Failed>,
    ) -> Result<T, Faults> {
        self.persist(|| self.connection()?.send(method.clone(), path, payload).and_then(read))
    }

    fn persist<T>(&self, attempt: impl Fn() -> Result<T, Failed>) -> Result<T, Faults> {
        let (is_local, started) = (matches!(self.endpoint, Endpoint::Local { .. }), Instant::now());
        for tries in 1.. {
            let answered = attempt();
            // Only a server that has answered before is waited for, and a full queue is the caller's to hear of.
            let is_patient = !is_local && started.elapsed() < SERVER_PATIENCE;
            match answered {
                Err(Failed::Unreachable(_))
                    if tries < TRIES || is_patient && self.has_connected.load(Ordering::Relaxed) =>
                {
                    *self.connection.lock().unwrap_or_else(PoisonError::into_inner) = None
                }
                Err(Failed::Refused(faults)) if is_patient && faults.first().is_some_and(is_passing) => {}
                answered => return Ok(answered?),
            }
            if !is_local {
                std::thread::sleep(Duration::from_millis(20 << tries.min(5)));
            }
        }
        unreachable!("the patience runs out first")
    }
}

fn is_passing(fault: &Diagnostic) -> bool {
    fault.retryable && fault.params.get("limit").is_none_or(|limit| limit == "rate")
}
