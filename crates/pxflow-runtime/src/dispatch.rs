//! Claims the Runs that nobody holds: a Batch's, page by page, and those that a supervisor left behind.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::{Diagnostic, Faults, RunRef};
use pxflow_store::{Scope, Waiting};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::Service;
use crate::recorder::RETRY_AFTER;
use crate::service::lock;

const PAGE: u32 = 256;
/// How often to look for leases that have run out.
const SWEEP_EVERY: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Dispatches {
    by_batch: Mutex<HashMap<String, Weak<Dispatch>>>,
    /// Told whenever this process has nothing more to do for some Batch.
    pub settled: Arc<Notify>,
}

/// What this process's Runs of one Batch share.
pub struct Dispatch {
    batch_ref: String,
    /// One for each case that may be running.
    pub turns: Semaphore,
    parallelism: Mutex<u32>,
    /// One for each that may be claimed, which bounds the memory that a Batch takes.
    room: Arc<Semaphore>,
    claiming: Arc<tokio::sync::Mutex<()>>,
    /// Of the Runs that have been claimed since the Batch was last cancelled.
    cancel: Mutex<CancellationToken>,
    /// Why it is getting no further.
    fault: Mutex<Option<Diagnostic>>,
    settled: Arc<Notify>,
}

pub struct Seat {
    pub dispatch: Arc<Dispatch>,
    _room: Option<OwnedSemaphorePermit>,
}

impl Dispatches {
    pub fn get(&self, batch_ref: &str) -> Option<Arc<Dispatch>> {
        lock(&self.by_batch).get(batch_ref)?.upgrade()
    }

    pub fn is_busy(&self) -> bool {
        lock(&self.by_batch).values().any(|dispatch| dispatch.strong_count() > 0)
    }

    pub fn of(&self, batch_ref: &str, parallelism: u32) -> Arc<Dispatch> {
        let mut by_batch = lock(&self.by_batch);
        by_batch.retain(|_, dispatch| dispatch.strong_count() > 0);
        let dispatch = by_batch.get(batch_ref).and_then(Weak::upgrade).unwrap_or_else(|| {
            Arc::new(Dispatch {
                batch_ref: batch_ref.into(),
                turns: Semaphore::new(0),
                parallelism: Mutex::new(0),
                room: Arc::new(Semaphore::new(2 * PAGE as usize)),
                claiming: Arc::default(),
                cancel: Mutex::default(),
                fault: Mutex::default(),
                settled: self.settled.clone(),
            })
        });
        by_batch.insert(batch_ref.into(), Arc::downgrade(&dispatch));
        dispatch.resize(parallelism);
        dispatch
    }
}

impl Dispatch {
    /// Fewer turns take hold once the Runs that already wait for one have had theirs.
    fn resize(self: &Arc<Self>, parallelism: u32) {
        let before = std::mem::replace(&mut *lock(&self.parallelism), parallelism);
        self.turns.add_permits(parallelism.saturating_sub(before) as usize);
        if before > parallelism {
            let dispatch = self.clone();
            tokio::spawn(async move {
                dispatch.turns.acquire_many(before - parallelism).await.map(|turns| turns.forget())
            });
        }
    }

    pub fn cancel_all(&self) {
        std::mem::take(&mut *lock(&self.cancel)).cancel();
    }

    pub fn fault(&self) -> Option<Diagnostic> {
        lock(&self.fault).clone()
    }

    pub fn set_fault(&self, fault: Option<Diagnostic>) {
        *lock(&self.fault) = fault;
    }
}

impl Drop for Dispatch {
    fn drop(&mut self) {
        self.settled.notify_waiters();
    }
}

impl Service {
    /// Looks for work now, and then for as long as the service lives.
    pub(crate) fn start_sweeping(self: &Arc<Self>) -> Result<(), Faults> {
        self.sweep()?;
        let service = Arc::downgrade(self);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(SWEEP_EVERY).await;
                let Some(service) = service.upgrade() else { return };
                service
                    .sweep()
                    .inspect_err(|faults| tracing::error!("cannot look for Runs to take up: {faults}"))
                    .ok();
            }
        });
        Ok(())
    }

    fn sweep(self: &Arc<Self>) -> Result<(), Faults> {
        for Waiting { project, submitted_by, batch_ref } in self.store.waiting(&self.owner)? {
            let access = self.authorizer.authorize(&submitted_by, &project, Permission::Execute)?;
            let batch = batch_ref
                .map(|batch_ref| self.store.read(&access, |reader| reader.batch_at(&batch_ref)))
                .transpose()?;
            let dispatch = batch.map(|it| self.dispatches.of(&it.batch_ref, it.batch.bounded_parallelism));
            if dispatch.as_ref().is_none_or(|dispatch| dispatch.claiming.try_lock().is_ok()) {
                self.take_up(access, dispatch);
            }
        }
        Ok(())
    }

    /// Claims all that there is of a Batch, or of the Project's Runs that are in none.
    pub(crate) fn take_up(self: &Arc<Self>, access: Authorized, dispatch: Option<Arc<Dispatch>>) {
        let service = self.clone();
        tokio::spawn(async move {
            let _alone = match &dispatch {
                Some(dispatch) => Some(dispatch.claiming.clone().lock_owned().await),
                None => None,
            };
            loop {
                match service.claim_page(&access, dispatch.as_ref()).await {
                    Ok(claimed) if claimed < PAGE as usize => return,
                    Ok(_) => {}
                    Err(error) => {
                        tracing::error!("cannot claim Runs: {error}");
                        dispatch.iter().for_each(|dispatch| dispatch.set_fault(Some(error.clone().into())));
                        tokio::time::sleep(RETRY_AFTER).await;
                    }
                }
            }
        });
    }

    async fn claim_page(
        self: &Arc<Self>,
        access: &Authorized,
        dispatch: Option<&Arc<Dispatch>>,
    ) -> pxflow_store::Result<usize> {
        let mut room = match dispatch {
            Some(dispatch) => dispatch.room.clone().acquire_many_owned(PAGE).await.ok(),
            None => None,
        };
        let scope = dispatch.map_or(Scope::Single, |dispatch| Scope::Batch(dispatch.batch_ref.clone()));
        let (owner, cancel) =
            (self.owner.clone(), dispatch.map(|it| lock(&it.cancel).clone()).unwrap_or_default());
        let claims = self.store.write(access, move |writer| writer.claim(&owner, &scope, PAGE)).await?;
        let count = claims.len();
        for claim in claims {
            let seat = dispatch
                .map(|it| Seat { dispatch: it.clone(), _room: room.as_mut().and_then(|room| room.split(1)) });
            self.resume(access.project(), claim, seat, cancel.child_token());
        }
        Ok(count)
    }

    /// Claims a Run that is to be cancelled, so that it need not wait for its turn in a Batch.
    pub(crate) async fn take_up_one(
        self: &Arc<Self>,
        access: &Authorized,
        run_ref: &RunRef,
    ) -> Result<(), Faults> {
        let (owner, scope) = (self.owner.clone(), Scope::Run(run_ref.clone()));
        for claim in self.store.write(access, move |writer| writer.claim(&owner, &scope, 1)).await? {
            self.resume(access.project(), claim, None, CancellationToken::new());
        }
        Ok(())
    }
}
