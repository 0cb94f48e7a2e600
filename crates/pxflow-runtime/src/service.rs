//! The service's parts, and how it starts. Its operations are in `saving` and `runs`.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pxflow_core::access::{Authorizer, Permission};
use pxflow_core::{Faults, PrincipalRef, Project};
use pxflow_sandbox::Progress;
use pxflow_store::Store;

use crate::catalog::Catalog;
use crate::runs::LiveRuns;
use crate::worker::Workers;

/// Work on more bytes than this takes long enough to be worth moving other tasks off its thread.
const HEAVY_BYTES: usize = 64 << 10;

#[derive(Clone, Debug)]
pub struct Folders {
    /// Data.
    pub home: PathBuf,
    /// Only what can be made again.
    pub cache: PathBuf,
}

pub struct Service {
    pub(crate) authorizer: Authorizer,
    pub(crate) store: Store,
    pub(crate) catalog: Catalog,
    pub(crate) workers: Workers,
    pub(crate) live: LiveRuns,
}

impl Service {
    /// Opens a home, which the caller has locked, and takes up the Runs that were left unfinished.
    pub async fn open(
        folders: &Folders,
        owner: PrincipalRef,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Arc<Self>, Faults> {
        let service = Arc::new(Self {
            authorizer: Authorizer::owned_by(owner),
            store: Store::open(&folders.home)?,
            catalog: Catalog::default(),
            workers: Workers::open(folders, progress).await?,
            live: LiveRuns::default(),
        });
        service.recover()?;
        Ok(service)
    }

    /// Returns whether the Project is new.
    pub async fn create_project(&self, principal: &PrincipalRef, project: &Project) -> Result<bool, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::CreateProject)?;
        Ok(self.store.write(&access, |writer| writer.create_project(now())).await?)
    }

    /// Runs that have not ended yet.
    pub fn active_runs(&self) -> usize {
        self.live.count()
    }
}

/// The threads that requests and guests share, one to a core.
pub fn executor() -> std::io::Result<tokio::runtime::Runtime> {
    // A guest's turn lasts a millisecond, so tokio's usual 61 turns between looks at the network is too long.
    tokio::runtime::Builder::new_multi_thread()
        .event_interval(2)
        .global_queue_interval(2)
        .enable_all()
        .build()
}

/// Microseconds since the Unix epoch.
pub(crate) fn now() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}

/// Does `work`, whose cost grows with `bytes`, without holding up other tasks.
pub(crate) fn sized<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    if bytes > HEAVY_BYTES { tokio::task::block_in_place(work) } else { work() }
}

/// Our locks guard maps that are whole between any two statements, so a panic elsewhere spoils nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
