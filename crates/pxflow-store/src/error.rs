//! What can go wrong with storage, and how it is told to a person.

use std::sync::Arc;

use pxflow_core::{Code, Diagnostic, Faults};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Cloneable, since one failed commit fails every write in its group.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unavailable(Arc<str>),
    #[error("{0}")]
    Damaged(Arc<str>),
    /// Trying again would not help.
    #[error("{0}")]
    Invalid(Arc<str>),
    #[error("the ledger is at version {found}, and this release knows versions up to {known}")]
    FromTheFuture { found: i64, known: i64 },
    /// A write's expectation no longer holds: another write got there first.
    #[error("another change was saved first")]
    Conflict,
}

impl Error {
    pub(crate) fn conflict_unless(expected: bool) -> Result<()> {
        expected.then_some(()).ok_or(Self::Conflict)
    }

    pub(crate) fn damaged(what: impl std::fmt::Display) -> Self {
        Self::Damaged(what.to_string().into())
    }

    /// Names the Run whose record is damaged.
    pub(crate) fn of(self, run_ref: &pxflow_core::RunRef) -> Self {
        match self {
            Self::Damaged(how) => Self::damaged(format!("in the record of {run_ref}, {how}")),
            other => other,
        }
    }

    pub(crate) fn unavailable(what: impl std::fmt::Display) -> Self {
        Self::Unavailable(what.to_string().into())
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let (code, help) = match error {
            Error::Unavailable(_) => (
                Code::ExecutionInfrastructureFailed,
                "check the disk's space and permissions, or the server that keeps the data",
            ),
            Error::Invalid(_) => (Code::SchemaInvalid, "correct it, and try again"),
            Error::Damaged(_) => (Code::StorageDamaged, "restore PXLAB_HOME from a backup"),
            Error::FromTheFuture { .. } => (Code::RuntimeIncompatible, "upgrade PipelineXLab"),
            Error::Conflict => (Code::StaleRevision, "read the head and plan again"),
        };
        Diagnostic::new(code, error.to_string()).help(help)
    }
}

impl From<Error> for Faults {
    fn from(error: Error) -> Self {
        Diagnostic::from(error).into()
    }
}
