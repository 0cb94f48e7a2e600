//! Claims the Runs that nobody holds, page by page: a Batch's, or a Project's that are in none.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use pxflow_core::access::Authorized;
use pxflow_core::{Diagnostic, Faults, PrincipalRef, RunRef};
use pxflow_store::{Scope, StoredBatch};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::Service;
use crate::admission::Permits;
use crate::gathering::Gathering;
use crate::recorder::RETRY_AFTER;
use crate::service::lock;
use crate::shares::MAX_RUNNING;

const MAX_SEATS: u32 = 512;
/// Where other processes could take them, a process claims more Runs ahead only while they end this soon...
const QUICK: Duration = Duration::from_millis(200);
/// ...and fewer again when they take this long.
const SLOW: Duration = Duration::from_secs(1);
const TOGETHER: Duration = Duration::from_millis(20);
const FIRST_SINGLE_SEATS: u32 = 32;

pub struct Dispatches {
    /// By a Batch's reference, or a Project's name.
    by_name: Mutex<HashMap<String, Weak<Dispatch>>>,
    /// Told whenever this process has nothing more to do for one of them.
    pub settled: Arc<Notify>,
    /// One for each claimed Run that may be being read, which takes a thread.
    pub reading: Semaphore,
}

impl Default for Dispatches {
    fn default() -> Self {
        Self { by_name: Mutex::default(), settled: Arc::default(), reading: Semaphore::new(4) }
    }
}

/// What this process's Runs of one [`Scope`] share.
pub struct Dispatch {
    scope: Scope,
    /// One for each that may be running.
    pub turns: Semaphore,
    parallelism: Mutex<u32>,
    /// One for each that may be claimed, which bounds the memory that a Batch takes.
    room: Arc<Semaphore>,
    seats: AtomicU32,
    least_seats: u32,
    claiming: tokio::sync::Mutex<()>,
    /// Someone is waiting for `claiming`, and will see all that has come.
    is_due: AtomicBool,
    /// Of the Runs that have been claimed since the Batch was last cancelled.
    cancel: Mutex<CancellationToken>,
    admitted: Mutex<Option<(Instant, PrincipalRef, Permits)>>,
    pub gathering: Gathering,
    /// Why it is getting no further.
    fault: Mutex<Option<Diagnostic>>,
    settled: Arc<Notify>,
}

pub struct Seat {
    pub dispatch: Arc<Dispatch>,
    room: Option<OwnedSemaphorePermit>,
    taken: Instant,
}

impl Drop for Seat {
    fn drop(&mut self) {
        let (Dispatch { room, seats, least_seats, .. }, held) = (&*self.dispatch, self.taken.elapsed());
        let change = |to: &dyn Fn(u32) -> u32| {
            let allowed = |now| Some(to(now)).filter(|next| (*least_seats..=MAX_SEATS).contains(next));
            seats.fetch_update(Ordering::SeqCst, Ordering::SeqCst, allowed).is_ok()
        };
        if held < QUICK && change(&|now| now + 1) {
            room.add_permits(1);
        } else if held > SLOW && change(&|now| now - 1) {
            self.room.take().into_iter().for_each(OwnedSemaphorePermit::forget);
        }
    }
}

impl Dispatches {
    pub fn get(&self, batch_ref: &str) -> Option<Arc<Dispatch>> {
        lock(&self.by_name).get(batch_ref)?.upgrade()
    }

    pub fn is_busy(&self) -> bool {
        lock(&self.by_name).values().any(|dispatch| dispatch.strong_count() > 0)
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

    /// The cases of a Batch that start together share one answer from `admit`.
    pub fn admit(
        &self,
        submitter: &PrincipalRef,
        admit: impl FnOnce() -> Result<Permits, Faults>,
    ) -> Result<Permits, Faults> {
        let asked = Instant::now();
        match &*lock(&self.admitted) {
            Some((at, whose, permits)) if at.elapsed() < TOGETHER && whose == submitter => {
                return Ok(permits.clone());
            }
            _ => {}
        }
        let permits = admit()?;
        if self.is_of_batch() {
            *lock(&self.admitted) = Some((asked, submitter.clone(), permits.clone()));
        }
        Ok(permits)
    }

    pub fn is_of_batch(&self) -> bool {
        matches!(self.scope, Scope::Batch(_))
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
    fn dispatch_of(&self, access: &Authorized, batch: Option<&StoredBatch>) -> Arc<Dispatch> {
        let (name, scope, parallelism, seats) = match batch {
            Some(StoredBatch { batch_ref, batch, .. }) => (
                batch_ref.clone(),
                Scope::Batch(batch_ref.clone()),
                batch.bounded_parallelism,
                2 * batch.bounded_parallelism,
            ),
            None => (access.project().to_string(), Scope::Single, MAX_RUNNING, FIRST_SINGLE_SEATS),
        };
        let (mut by_name, seats) =
            (lock(&self.dispatches.by_name), if self.store.is_shared() { seats } else { MAX_SEATS });
        by_name.retain(|_, dispatch| dispatch.strong_count() > 0);
        let dispatch = by_name.get(&name).and_then(Weak::upgrade).unwrap_or_else(|| {
            Arc::new(Dispatch {
                scope,
                turns: Semaphore::new(0),
                parallelism: Mutex::new(0),
                room: Arc::new(Semaphore::new(seats as usize)),
                seats: seats.into(),
                least_seats: seats,
                claiming: Default::default(),
                is_due: false.into(),
                cancel: Mutex::default(),
                admitted: Mutex::default(),
                gathering: Gathering::default(),
                fault: Mutex::default(),
                settled: self.dispatches.settled.clone(),
            })
        });
        by_name.insert(name, Arc::downgrade(&dispatch));
        dispatch.resize(parallelism);
        dispatch
    }

    /// Claims all that there is of a Batch, or of the Project's Runs that are in none.
    pub(crate) fn take_up(self: &Arc<Self>, access: &Authorized, batch: Option<&StoredBatch>) {
        let (service, access, dispatch) = (self.clone(), access.clone(), self.dispatch_of(access, batch));
        if dispatch.is_due.swap(true, Ordering::SeqCst) {
            return;
        }
        tokio::spawn(async move {
            let _alone = dispatch.claiming.lock().await;
            dispatch.is_due.store(false, Ordering::SeqCst);
            while !service.retired.is_cancelled() {
                match service.claim_page(&access, &dispatch).await {
                    Ok(true) => {}
                    Ok(false) => return,
                    Err(error) => {
                        tracing::error!("cannot claim Runs: {error}");
                        dispatch.set_fault(Some(error.into()));
                        tokio::time::sleep(RETRY_AFTER).await;
                    }
                }
            }
        });
    }

    /// Ends the Runs of a Batch that has been disowned.
    pub(crate) fn drain(self: &Arc<Self>, access: &Authorized, stored: &StoredBatch) {
        self.dispatches
            .get(&stored.batch_ref)
            .iter()
            .for_each(|it| std::mem::take(&mut *lock(&it.cancel)).cancel());
        self.take_up(access, Some(stored));
    }

    /// Returns whether there may be more.
    async fn claim_page(
        self: &Arc<Self>,
        access: &Authorized,
        dispatch: &Arc<Dispatch>,
    ) -> pxflow_store::Result<bool> {
        // A long Run that is in no Batch must not keep the next waiting.
        let least = if matches!(dispatch.scope, Scope::Single) { 1 } else { dispatch.least_seats / 2 };
        let Ok(mut room) = dispatch.room.clone().acquire_many_owned(least).await else { return Ok(false) };
        let spare = (dispatch.room.available_permits() as u32).min((MAX_SEATS / 2).saturating_sub(least));
        dispatch.room.clone().try_acquire_many_owned(spare).into_iter().for_each(|more| room.merge(more));
        let (owner, scope, page) = (self.owner.clone(), dispatch.scope.clone(), room.num_permits());
        let cancel = lock(&dispatch.cancel).clone();
        let claims =
            self.store.write(access, move |writer| writer.claim(&owner, &scope, page as u32)).await?;
        if self.store.is_shared() {
            dispatch.set_fault(None);
        }
        let is_full = claims.len() == page;
        for claim in claims {
            let seat = Seat { dispatch: dispatch.clone(), room: room.split(1), taken: Instant::now() };
            self.resume(access.project(), claim, Some(seat), cancel.child_token());
        }
        Ok(is_full)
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
