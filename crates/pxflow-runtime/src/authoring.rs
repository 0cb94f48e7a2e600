//! Work with the sandbox that needs no home: setting it up, and reading a Flow from Python source.

use std::path::Path;

use pxflow_core::flow::Draft;
use pxflow_core::{Code, Diagnostic, Faults};
use pxflow_sandbox::{Failure, FailureKind, Limits, Progress, Python, Stop};

use crate::failure;

/// Whether the one-time compile has been done.
pub fn is_prepared(cache: &Path) -> bool {
    Python::is_installed(cache).unwrap_or(false)
}

pub async fn prepare(cache: &Path, progress: &(dyn Fn(Progress) + Sync)) -> Result<(), Diagnostic> {
    open(cache, progress).await.map(drop)
}

/// Evaluates `file` in a sandbox that can read its `folder` and nothing else. Also returns what it printed.
pub async fn declare(
    cache: &Path,
    folder: &Path,
    file: &str,
    flow_key: Option<&str>,
    progress: &(dyn Fn(Progress) + Sync),
) -> (Result<Draft, Faults>, String) {
    let outcome = match open(cache, progress).await {
        Ok(python) => python.describe(folder, file, flow_key).await,
        Err(fault) => return (Err(fault.into()), String::new()),
    };
    let draft = outcome.result.map_err(|stop| match stop {
        Stop::Failed(Failure { kind: FailureKind::Refused, message, .. }) => {
            serde_json::from_str(&message).ok().filter(|faults: &Faults| !faults.is_empty()).unwrap_or_else(
                || Diagnostic::new(Code::DeclarationInvalid, format!("{file} was refused: {message}")).into(),
            )
        }
        stop => failure::of_call(&format!("reading {file}"), stop, Limits::default()).map(|mut fault| {
            // No decorator can raise the limits of the file that it is in.
            fault.help = None;
            fault
        }),
    });
    (draft.and_then(|draft| Draft::materialize(&draft)), outcome.log)
}

async fn open(cache: &Path, progress: &(dyn Fn(Progress) + Sync)) -> Result<Python, Diagnostic> {
    Python::open(cache, &std::env::temp_dir(), 1, progress).await.map_err(|error| failure::of_host(&error))
}
