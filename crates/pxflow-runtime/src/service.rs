//! The service's parts, and how it starts. Its operations are in the modules beside it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pxflow_core::access::{Authorized, Authorizer, Permission};
use pxflow_core::{Faults, PrincipalRef, Project};
use pxflow_store::{NodeCache, Place, Store, Writer};
use tokio_util::sync::CancellationToken;

use crate::catalog::Catalog;
use crate::dispatch::Dispatches;
use crate::environments::OpenEnvironments;
use crate::failure;
use crate::live::LiveRuns;
use crate::metrics::Metrics;
use crate::paging::OpenValues;
use crate::runs::mint;
use crate::shares::Shares;
use crate::trust::TrustCache;
use crate::workers::{Machine, Workers};

/// Work on more bytes than this takes long enough to be worth moving other tasks off its thread.
const HEAVY_BYTES: usize = 64 << 10;

#[derive(Clone, Debug)]
pub struct Folders {
    /// Data.
    pub home: PathBuf,
    /// Only what can be made again.
    pub cache: PathBuf,
}

/// Whom a process works for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    /// Its owner, whose Projects may each take the whole machine.
    Personal,
    /// Many Projects, which share it.
    Server,
    /// The same, but it leaves the computing to other processes.
    ApiOnly,
}

/// How long an accepted Run waits for a shared database to come back.
const OUTAGE: Duration = Duration::from_secs(60);

pub struct Service {
    pub(crate) duty: Duty,
    pub(crate) shares: Shares,
    pub metrics: Metrics,
    /// Once it is cancelled, this process starts no more Runs and leaves them to others.
    pub(crate) retired: CancellationToken,
    pub(crate) authorizer: Authorizer,
    pub(crate) folders: Folders,
    pub(crate) store: Arc<Store>,
    pub(crate) node_cache: NodeCache,
    /// Names this life of this process, as the holder of leases.
    pub(crate) owner: Arc<str>,
    pub(crate) catalog: Catalog,
    pub(crate) workers: Workers,
    pub(crate) environments: OpenEnvironments,
    pub(crate) open_values: OpenValues,
    pub(crate) live: LiveRuns,
    pub(crate) dispatches: Dispatches,
    /// Where the Runs of Batches are computed.
    pub(crate) background: tokio::runtime::Handle,
    pub(crate) projecting: crate::projecting::Turns,
    pub(crate) trust: Mutex<TrustCache>,
    /// Held from checking a source file until its change is saved or undone.
    pub(crate) writing_source: tokio::sync::Mutex<()>,
}

impl Service {
    /// Opens a home, which the caller has locked, and takes up the Runs that were left unfinished.
    pub fn open(
        place: &Place,
        machine: Machine,
        duty: Duty,
        owner: PrincipalRef,
    ) -> Result<Arc<Self>, Faults> {
        pxflow_sandbox::enable_tls();
        let (home, store, scratch) = (&place.home, Arc::new(Store::open(place)?), place.home.join("scratch"));
        // Whatever is there was left by calls that a crash cut short.
        std::fs::remove_dir_all(&scratch).ok();
        std::fs::create_dir_all(&scratch).map_err(|error| failure::of_host(&error))?;
        let service = Arc::new(Self {
            duty,
            shares: Shares::default(),
            metrics: Metrics::default(),
            retired: CancellationToken::new(),
            authorizer: Authorizer::new(owner.clone(), store.clone()),
            folders: Folders { home: home.into(), cache: machine.cache.clone() },
            store,
            node_cache: NodeCache::open(home, machine.node_cache_mb.saturating_mul(1 << 20))?,
            owner: mint("holder").into(),
            catalog: Catalog::default(),
            workers: Workers::new(machine, &scratch)?,
            environments: OpenEnvironments::default(),
            open_values: OpenValues::default(),
            live: LiveRuns::default(),
            dispatches: Dispatches::default(),
            background: crate::threads::in_background().map_err(|error| failure::of_host(&error))?,
            projecting: Default::default(),
            trust: Mutex::default(),
            writing_source: Default::default(),
        });
        if duty == Duty::ApiOnly {
            service.retired.cancel();
        }
        for project in service.store.unlisted()? {
            let listed = service
                .store
                .write(&service.authorizer.custody(&owner, &project), |writer| writer.list_all());
            tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(listed))?;
        }
        service.start_sweeping()?;
        Ok(service)
    }

    /// A write that also creates the Project on its first use, for a principal who may do that.
    pub(crate) fn write<T, W>(
        &self,
        access: &Authorized,
        write: W,
    ) -> impl Future<Output = pxflow_store::Result<T>> + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&Writer<'_>) -> pxflow_store::Result<T> + Send + 'static,
    {
        let may_create = self
            .authorizer
            .authorize(access.principal(), access.project(), Permission::CreateProject)
            .is_ok();
        self.store.write(access, move |writer| {
            if may_create {
                writer.create_project(now())?;
            }
            write(writer)
        })
    }

    /// Returns whether the Project is new.
    pub async fn create_project(&self, principal: &PrincipalRef, project: &Project) -> Result<bool, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::CreateProject)?;
        Ok(self.store.write(&access, |writer| writer.create_project(now())).await?)
    }

    pub fn check_ready(&self) -> Result<(), Faults> {
        Ok(self.store.ping()?)
    }

    /// Tries `work` again for as long as a shared database may only be restarting.
    pub(crate) async fn patiently<T>(&self, work: impl Fn() -> Result<T, Faults>) -> Result<T, Faults> {
        let started = Instant::now();
        loop {
            match work() {
                Err(faults)
                    if self.store.is_shared()
                        && faults.iter().any(|it| it.retryable)
                        && started.elapsed() < OUTAGE => {}
                done => return done,
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }

    /// The Runs that this process holds. A Batch that is between two pages counts as one.
    pub fn active_runs(&self) -> usize {
        self.live.count().max(self.dispatches.is_busy().into())
    }
}

/// Microseconds since the Unix epoch.
pub fn now() -> i64 {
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
