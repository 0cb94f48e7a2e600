//! All that one call may do. A guest has nothing that is not passed in here.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use pxflow_core::Digest;
use pxflow_core::capability::{Capability, Host};
use pxflow_core::limits::Allowance;
use tokio_util::sync::CancellationToken;

use crate::Log;

/// Takes a guest's reports: a fraction from 0 to 1, and a message.
pub type ProgressSink = Arc<dyn Fn(f64, &str) + Send + Sync>;

/// By default: the default limits, a private `/tmp`, the clock and randomness.
#[derive(Default)]
pub struct Authority {
    pub allowance: Allowance,
    /// Folders that never change, such as its package.
    pub mounts: Vec<Mount>,
    /// Folders that anyone may change between two calls.
    pub granted: Vec<Mount>,
    /// Files that the guest sees, read-only, in `/artifacts`.
    pub artifacts: Vec<(Digest, PathBuf)>,
    pub hosts: Vec<HostGrant>,
    /// Names and values.
    pub secrets: Vec<(String, String)>,
    pub progress: Option<ProgressSink>,
    /// Where it prints, which can be read meanwhile.
    pub log: Log,
    /// Stops the guest, whether it is computing or asleep.
    pub cancel: CancellationToken,
}

#[derive(Clone, Debug)]
pub struct Mount {
    pub host: Arc<Path>,
    pub guest: Arc<str>,
    pub is_writable: bool,
}

impl Mount {
    pub fn read_only(host: impl Into<Arc<Path>>, guest: &str) -> Self {
        Self { host: host.into(), guest: guest.into(), is_writable: false }
    }

    pub fn writable(host: impl Into<Arc<Path>>, guest: &str) -> Self {
        Self { is_writable: true, ..Self::read_only(host, guest) }
    }
}

#[derive(Clone, Debug)]
pub struct HostGrant {
    pub host: Host,
    /// Whether the name may resolve to an address of a private network.
    pub allow_private: bool,
}

/// Something that a guest asked for and was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Denial {
    NotHeld(Capability),
    /// A granted name led to an address that is not public.
    PrivateAddress(Capability),
}

/// The first few of a call's denials.
#[derive(Clone, Default)]
pub(crate) struct Denials(Arc<Mutex<Vec<Denial>>>);

impl Denials {
    const MAX_KEPT: usize = 8;

    /// Keeps the denial, and words it for the guest.
    pub fn note(&self, denial: Denial) -> String {
        let text = match &denial {
            Denial::NotHeld(capability) => format!("denied: this needs `{capability}`, declared and granted"),
            Denial::PrivateAddress(capability) => {
                format!("denied: `{capability}` leads to an address that is not public")
            }
        };
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if kept.len() < Self::MAX_KEPT && !kept.contains(&denial) {
            kept.push(denial);
        }
        text
    }

    pub fn take(&self) -> Vec<Denial> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
