//! What the client and the supervisor say to each other, beyond core's commands and records.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use pxflow_core::value::MAX_PAYLOAD_BYTES;
use pxflow_core::{Code, Diagnostic, Faults};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Every request from our client names the version of the API that it speaks.
pub const VERSION_HEADER: &str = "pxlab-api-version";
pub const VERSION: u32 = 4;
pub const ACCEPTED_VERSIONS: RangeInclusive<u32> = 1..=VERSION;

/// Any client may ask this of any supervisor, so its owner's may only ever gain members.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub release: String,
    pub api_versions: RangeInclusive<u32>,
    /// For an administrator.
    #[serde(flatten)]
    pub process: Option<Process>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Process {
    pub pid: u32,
    pub url: String,
    pub home: PathBuf,
    pub active_runs: usize,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Ticket {
    pub ticket: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TicketLink {
    /// Where the owner reaches the supervisor.
    pub url: String,
    pub ticket: String,
}

/// The body of every response that is not a success.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    pub diagnostics: Faults,
}

pub fn incompatible(client: &str, accepted: &RangeInclusive<u32>) -> Diagnostic {
    let (oldest, newest) = (accepted.start(), accepted.end());
    let message =
        format!("this client speaks API version {client}, and the supervisor versions {oldest} to {newest}");
    Diagnostic::new(Code::RuntimeIncompatible, message)
        .help("use one release of PipelineXLab for both; `pxlab stop` lets this one start its own supervisor")
}

pub fn too_large() -> Diagnostic {
    let message = format!("a request may be {} MiB of JSON, and this one is larger", MAX_PAYLOAD_BYTES >> 20);
    Diagnostic::new(Code::ResourceLimit, message).param("limit", "payload").param("amount", MAX_PAYLOAD_BYTES)
}

/// A fault of this machine, such as a folder that cannot be written.
pub fn broken(doing: impl std::fmt::Display, error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::ExecutionInfrastructureFailed, format!("cannot {doing}: {error}"))
}
