//! The client's requests about Runs. Each answer is JSON, since Python takes it as it is.

use std::time::Duration;

use pxflow_core::run::{Inputs, Reconcile, RunCommand};
use pxflow_core::{Faults, RunRef, json};
pub use pxflow_runtime::View;

use super::http::whole;
use super::{Client, Method, Payload, escaped};

fn route(run_ref: &RunRef, rest: &str) -> String {
    format!("/runs/{}{rest}", escaped(run_ref.as_str()))
}

impl Client {
    /// Returns the Run once it is on disk, and has ended or `wait` has passed.
    pub fn submit(&self, command: &RunCommand, inputs: &Inputs, wait: Duration) -> Result<Vec<u8>, Faults> {
        let path = format!("/v1/runs?waitMs={}", wait.as_millis());
        self.send(Method::POST, &path, Payload::Json(&command.encode(inputs)), whole)
    }

    /// The Run, once it has ended or `wait` has passed.
    pub fn run(
        &self,
        run_ref: &RunRef,
        wait: Duration,
        View { live, snapshot }: View,
    ) -> Result<Vec<u8>, Faults> {
        self.get(&route(run_ref, &format!("?waitMs={}&live={live}&snapshot={snapshot}", wait.as_millis())))
    }

    /// The Run, once it has ended.
    pub fn cancel(&self, run_ref: &RunRef) -> Result<Vec<u8>, Faults> {
        self.post(&route(run_ref, "/cancel"), Payload::Nothing)
    }

    pub fn approve(&self, run_ref: &RunRef) -> Result<Vec<u8>, Faults> {
        self.post(&route(run_ref, "/approve"), Payload::Nothing)
    }

    pub fn reconcile(&self, run_ref: &RunRef, command: &Reconcile) -> Result<Vec<u8>, Faults> {
        self.post(&route(run_ref, "/reconcile"), Payload::Json(&json::compact(command)))
    }

    /// `side` is `inputs` or `results`. With a `key`, a page of that one.
    pub fn read_values(
        &self,
        run_ref: &RunRef,
        side: &str,
        key: Option<&str>,
        offset: u64,
        limit: Option<u64>,
    ) -> Result<Vec<u8>, Faults> {
        let limit = limit.map(|limit| format!("&limit={limit}")).unwrap_or_default();
        let page = key.map(|key| format!("/{}?offset={offset}{limit}", escaped(key))).unwrap_or_default();
        self.get(&route(run_ref, &format!("/{side}{page}")))
    }
}
