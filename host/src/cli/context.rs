//! What commands work with: the supervisor's client, or a sandbox in this process.

use std::path::PathBuf;
use std::sync::Arc;

use pxflow_core::{Code, Diagnostic, Faults, Project};
use pxflow_runtime::{Authoring, Machine};

use super::progress::Spinner;
use crate::client::{Client, Endpoint};
use crate::home::{self, MEMORY_VARIABLE, NODE_CACHE_VARIABLE};
use crate::protocol::broken;

#[derive(clap::Args)]
pub struct InProject {
    /// The Project, which is created on first use
    #[arg(long, value_name = "WORKSPACE/PROJECT", default_value = Project::DEFAULT, global = true)]
    pub project: Project,
}

impl InProject {
    pub fn client(&self) -> Result<Client, Faults> {
        Ok(Client::new(Endpoint::usual(program()?)?, self.project.clone()))
    }
}

pub fn is_remote() -> Result<bool, Diagnostic> {
    Ok(matches!(Endpoint::usual(program()?)?, Endpoint::Server(_)))
}

/// For what belongs to no Project.
pub fn installation() -> Result<Client, Faults> {
    InProject { project: Project::DEFAULT.parse()? }.client()
}

pub fn python() -> Result<PathBuf, Diagnostic> {
    Ok(crate::pip::python_for(&program()?))
}

fn program() -> Result<PathBuf, Diagnostic> {
    std::env::current_exe().map_err(|error| broken("find this program", error))
}

fn megabytes(variable: &str) -> Result<Option<u64>, Diagnostic> {
    let not_a_number =
        |_| Diagnostic::new(Code::SchemaInvalid, format!("{variable} must be a whole number of MiB"));
    std::env::var(variable)
        .ok()
        .filter(|text| !text.is_empty())
        .map(|text| text.parse().map_err(not_a_number))
        .transpose()
}

pub fn machine() -> Result<Machine, Diagnostic> {
    let spinner = Spinner::default();
    Ok(Machine {
        cache: home::folders()?.cache,
        program: program()?,
        memory_mb: megabytes(MEMORY_VARIABLE)?,
        node_cache_mb: megabytes(NODE_CACHE_VARIABLE)?.unwrap_or(1024),
        progress: Arc::new(move |step| spinner.show(step)),
    })
}

pub fn block_on<T>(work: impl Future<Output = Result<T, Faults>>) -> Result<T, Faults> {
    pxflow_runtime::executor().map_err(|error| broken("start threads", error))?.block_on(work)
}

pub fn authoring<T>(work: impl AsyncFnOnce(&Authoring) -> Result<T, Faults>) -> Result<T, Faults> {
    block_on(async { work(&Authoring::new(machine()?)?).await })
}

pub fn temporary_folder() -> Result<tempfile::TempDir, Diagnostic> {
    tempfile::TempDir::with_prefix("pxlab-").map_err(|error| broken("make a temporary folder", error))
}
