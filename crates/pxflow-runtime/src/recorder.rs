//! Holds one Run's lease, takes the Run through its states, and publishes each only once it is on disk.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pxflow_core::access::Authorized;
use pxflow_core::run::{
    ArtifactProvenance, AttemptState, Driver, NodeProvenance, Provenance, ResultSnapshot, Run, RunState,
};
use pxflow_core::{Faults, SnapshotRef};
use pxflow_store::{Acceptance, AttemptEntry, Error, Held, Lease, Object, Past, RENEW_EVERY};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_util::sync::CancellationToken;

use crate::Service;
use crate::admission::Permits;
use crate::dispatch::{Dispatch, Seat};
use crate::gathering::Ending;
use crate::journal::Journal;
use crate::live::{Durable, Presence};
use crate::plan::Plan;
use crate::runs::mint;
use crate::scheduler::{self, Results};
use crate::service::{lock, now, sized};
use crate::session::{Inheritance, Session};
use crate::workers::Workers;

/// A Run that ends this soon is acknowledged and finished by one fsync instead of two.
const GRACE: Duration = Duration::from_millis(1);
/// How long a state or an Attempt that nobody waits for may be only in memory.
const LAG: Duration = Duration::from_millis(100);
pub const RETRY_AFTER: Duration = Duration::from_secs(1);

enum Recorded {
    Never(Arc<Acceptance>),
    As(RunState, Instant),
}

pub struct Recorder {
    service: Arc<Service>,
    access: Authorized,
    presence: Presence,
    lease: Lease,
    run: Run,
    recorded: Recorded,
    pub journal: Arc<Journal>,
    pub inheritance: Inheritance,
    /// Its place among its Batch's Runs.
    pub seat: Option<Seat>,
    /// The artifacts that its Nodes made.
    files: Vec<Object>,
    is_handed_on: bool,
    /// Whether any may be on record.
    has_attempts: bool,
}

/// Why a holder goes no further with a Run.
enum Left {
    /// It ends with these faults, or with none as cancelled.
    Ended(Faults),
    ForAnotherProcess,
    ForApproval,
    /// It could not be written, and its waiters have been told.
    Unrecorded,
}

impl Recorder {
    pub fn accepted(
        service: Arc<Service>,
        access: Authorized,
        presence: Presence,
        run: Run,
        acceptance: Acceptance,
    ) -> Self {
        let lease = Lease::first(service.owner.clone());
        Self {
            recorded: Recorded::Never(Arc::new(acceptance)),
            ..Self::claimed(service, access, presence, run, lease)
        }
    }

    pub fn claimed(
        service: Arc<Service>,
        access: Authorized,
        presence: Presence,
        run: Run,
        lease: Lease,
    ) -> Self {
        let (journal, inheritance, seat, files, is_handed_on) = Default::default();
        let (recorded, has_attempts) =
            (Recorded::As(run.state, Instant::now()), lease.fence() > 1 || run.state == RunState::Running);
        Self {
            service,
            access,
            presence,
            lease,
            run,
            recorded,
            journal,
            inheritance,
            seat,
            files,
            is_handed_on,
            has_attempts,
        }
    }

    /// Without a plan, the Run ends with the faults that say why there is none.
    pub async fn drive(mut self, plan: Result<Plan, Faults>) {
        if self.run.state == RunState::Created {
            self.advance(RunState::Validating);
        }
        let ending = match plan {
            Ok(plan) => self.execute(&plan).await,
            Err(faults) => Err(Left::Ended(faults)),
        };
        match ending {
            Ok(()) => self.end(Ok(())),
            Err(Left::Ended(faults)) => self.end(Err(faults)),
            Err(Left::ForAnotherProcess) => self.is_handed_on = true,
            Err(Left::ForApproval) => self.run.awaits_approval = true,
            Err(Left::Unrecorded) => return,
        }
        match self.record().await {
            Ok(()) if self.run.state.is_terminal() => {
                self.service.metrics.count_run(self.run.state);
                // The cases of a Batch wait for a sweep or for its end, so that many share one revision.
                if let Some(origin) = self.run.report.as_ref().filter(|_| self.run.batch.is_none()) {
                    self.service.project_later(self.access.clone(), origin.report_key.clone());
                }
                tracing::debug!(project = %self.access.project(), run = %self.run.run_ref, state = %self.run.state, "ended");
            }
            Ok(()) => drop(self.presence.publisher.send_replace(Durable::Released)),
            Err(_) => {}
        }
    }

    fn end(&mut self, ending: Result<(), Faults>) {
        self.advance(RunState::after(&ending));
        self.run.projection.take().into_iter().for_each(|pending| self.run.set_projection(pending));
        self.run.diagnostics = ending.err().unwrap_or_default();
        self.run.tasks = lock(&self.presence.run.sight).ended.clone();
    }

    async fn execute(&mut self, plan: &Plan) -> Result<(), Left> {
        let (service, cancel) = (self.service.clone(), self.presence.run.cancel.clone());
        let dispatch = self.seat.as_ref().map(|seat| seat.dispatch.clone());
        let mut permits = None;
        if self.run.state == RunState::Validating {
            permits = Some(self.queue(service.admit(&self.access, &plan.outline))?);
        }
        let _in_batch = match &dispatch {
            Some(dispatch) => Some(self.wait_for(&dispatch.turns).await?),
            None => None,
        };
        let mut permits = match permits.filter(|_| dispatch.is_none()) {
            Some(permits) => permits,
            None => self.admit_again(plan, dispatch.as_deref()).await?,
        };
        let (share, admitted) = (service.share(self.access.project(), permits.concurrency), Instant::now());
        let _turn = self.wait_for(&share.runs).await?;
        // Where turns are few, the one that it gets at once may have come free after it was checked.
        if permits.concurrency.is_some() || admitted.elapsed() > GRACE {
            permits = self.admit_again(plan, None).await?;
        }
        if self.run.state == RunState::Queued {
            self.advance(RunState::Running);
        }
        let session = Arc::new(Session {
            service: service.clone(),
            access: self.access.clone(),
            run_ref: self.run.run_ref.clone(),
            refresh: self.run.refresh,
            has_effects: plan.outline.has_effects,
            is_taken_up: self.lease.fence() > 1,
            inheritance: std::mem::take(&mut self.inheritance),
            journal: self.journal.clone(),
            sight: self.presence.run.sight.clone(),
            cancel: cancel.clone(),
            share: share.clone(),
            authorized_at: Instant::now().into(),
            worker: Default::default(),
            made: Default::default(),
        });
        let results = self.alongside(scheduler::run(&session, plan, &permits)).await?;
        let artifacts;
        (artifacts, self.files) = std::mem::take(&mut *lock(&session.made));
        results.map(|results| self.take_snapshot(plan, results, artifacts)).map_err(Left::Ended)
    }

    async fn wait_for<'a>(&mut self, turns: &'a Semaphore) -> Result<SemaphorePermit<'a>, Left> {
        let (cancel, service) = (self.presence.run.cancel.clone(), self.service.clone());
        let waiting = async {
            tokio::select! {
                biased;
                () = cancel.cancelled() => Err(Left::Ended(Faults::default())),
                () = service.retired.cancelled() => Err(Left::ForAnotherProcess),
                turn = turns.acquire() => turn.map_err(|_| Left::ForAnotherProcess),
            }
        };
        self.alongside(waiting).await?
    }

    /// What was allowed when it was queued may have been revoked since, and so may its submitter's access.
    async fn admit_again(&mut self, plan: &Plan, together: Option<&Dispatch>) -> Result<Permits, Left> {
        let (service, access) = (&self.service, &self.access);
        let admit = || {
            service.authorizer.recheck(access)?;
            service.admit(access, &plan.outline)
        };
        let permits =
            service.patiently(|| together.map_or_else(admit, |it| it.admit(access.principal(), admit)));
        let permits = self.presence.run.cancel.run_until_cancelled(permits).await;
        self.queue(permits.unwrap_or_else(|| Err(Faults::default())))
    }

    fn queue(&mut self, permits: Result<Permits, Faults>) -> Result<Permits, Left> {
        let permits = permits.map_err(Left::Ended)?;
        if self.run.state == RunState::Validating {
            self.advance(RunState::Queued);
        }
        match permits.needs_approval && self.run.state == RunState::Queued && self.run.approval.is_none() {
            true => Err(Left::ForApproval),
            false => Ok(permits),
        }
    }

    fn advance(&mut self, state: RunState) {
        self.run.history.advance(state, Driver::System, now()).expect("the recorder follows the table");
        self.run.state = state;
    }

    fn take_snapshot(&mut self, plan: &Plan, results: Results, artifacts: Vec<ArtifactProvenance>) {
        let sight = lock(&self.presence.run.sight);
        let tasks: HashMap<_, _> = sight.ended.iter().map(|task| (&task.node_key, task)).collect();
        let nodes = plan.outline.nodes.iter().filter_map(|&index| {
            let step = &plan.outline.steps[index];
            let ((node, target), task) = (step.node()?, tasks.get(&step.path)?);
            Some(NodeProvenance {
                node_key: step.path.clone(),
                target: node.target.clone(),
                version: target?.version(),
                environment: target?.environment.as_ref().map(|pinned| pinned.digest),
                attempt: task.attempt,
                reused_from: task.reused_from.clone(),
            })
        });
        let mut environments = BTreeMap::new();
        for pinned in plan.outline.steps.iter().filter_map(|step| step.node()?.1?.environment.as_ref()) {
            environments.entry(pinned.digest).or_insert_with(|| pinned.environment.clone());
        }
        let provenance = Provenance {
            schema_version: 1,
            flow_key: self.run.flow_key.clone(),
            flow_revision_ref: self.run.flow_revision_ref,
            input_digest: self.run.input_digest,
            environment: Workers::environment(),
            environments,
            nodes: nodes.collect(),
            artifacts,
        };
        let bytes = results.values().map(|result| result.value.as_str().len()).sum();
        let snapshot_ref = self.run.result_snapshot_ref.insert(SnapshotRef::from(mint("snapshot"))).clone();
        let snapshot =
            ResultSnapshot { snapshot_ref, run_ref: self.run.run_ref.clone(), results, provenance };
        self.run.snapshot = Some(sized(bytes, || pxflow_core::json::raw(&snapshot)));
    }

    /// Does `work`, and meanwhile keeps the ledger up with the Run and the lease alive. Losing the lease
    /// drops the work.
    async fn alongside<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Left> {
        let (done, journal) = (CancellationToken::new(), self.journal.clone());
        let working = async {
            let _done = done.drop_guard_ref();
            Ok(work.await)
        };
        let recording = async {
            loop {
                let pause = match self.recorded {
                    Recorded::Never(_) => GRACE,
                    Recorded::As(..) if self.run.state == RunState::Running => LAG,
                    Recorded::As(_, at) => RENEW_EVERY.saturating_sub(at.elapsed()),
                };
                let is_urgent = tokio::select! {
                    biased;
                    () = done.cancelled() => return Ok(()),
                    () = journal.urgent.notified() => true,
                    () = tokio::time::sleep(pause) => false,
                };
                let is_current = matches!(self.recorded, Recorded::As(state, at) if state == self.run.state && at.elapsed() < RENEW_EVERY);
                if is_urgent || !is_current || journal.has_news() {
                    self.record().await?;
                }
            }
        };
        tokio::try_join!(biased; working, recording).map(|(done, ())| done)
    }

    /// A Run that was acknowledged is never given up: its write is tried until the disk takes it.
    async fn record(&mut self) -> Result<(), Left> {
        let (mut attempts, version) = self.journal.take();
        if self.run.state.is_terminal() {
            // The Nodes that were dropped when another failed.
            attempts
                .retain(|it| it.attempt.state != AttemptState::Running || it.attempt.effect_ref.is_some());
        }
        self.has_attempts |= !attempts.is_empty();
        let bytes = self.run.snapshot.as_ref().map_or(0, |snapshot| snapshot.get().len());
        let (snapshot, tasks) = (self.run.snapshot.take(), std::mem::take(&mut self.run.tasks));
        let mut run = Arc::new(Run { snapshot, tasks, ..self.run.clone() });
        let (held, past) = loop {
            let error = match self.write(&run, &attempts, bytes).await {
                Ok(written) => break written,
                Err(error) => error,
            };
            let (is_new, is_lost) =
                (matches!(self.recorded, Recorded::Never(_)), matches!(error, Error::Conflict));
            match is_lost {
                true => tracing::info!(run = %run.run_ref, "another holder has the Run"),
                false => tracing::error!(run = %run.run_ref, "cannot record the Run: {error}"),
            }
            self.seat
                .iter()
                .filter(|_| !is_lost)
                .for_each(|seat| seat.dispatch.set_fault(Some(error.clone().into())));
            self.presence.publisher.send_replace(if is_lost && !is_new {
                Durable::Released
            } else {
                Durable::Failing(error.into())
            });
            if is_new || is_lost {
                return Err(Left::Unrecorded);
            }
            tokio::time::sleep(RETRY_AFTER).await;
        };
        self.seat.iter().for_each(|seat| seat.dispatch.set_fault(None));
        // Before any Node that waits for this write can start.
        if held.is_unwanted {
            self.presence.run.cancel.cancel();
        }
        self.journal.confirm(version);
        if !past.is_empty() {
            Arc::make_mut(&mut run).show_attempts(past.into_iter().map(|past| past.attempt).collect());
        }
        (self.lease, self.recorded) = (held.lease, Recorded::As(run.state, Instant::now()));
        self.presence.publisher.send_replace(Durable::Run(run));
        Ok(())
    }

    /// Also returns the Attempts of a Run that has ended.
    async fn write(
        &self,
        run: &Arc<Run>,
        attempts: &[AttemptEntry],
        bytes: usize,
    ) -> Result<(Held, Vec<Past>), Error> {
        let (store, run, lease) = (&self.service.store, run.clone(), self.lease.clone());
        let mut entry = sized(bytes, || store.stage_run(&run, &self.files, attempts))?;
        (entry.is_handed_on, entry.has_no_attempts) = (self.is_handed_on, !self.has_attempts);
        let entry = Arc::new(entry);
        if let Some(Seat { dispatch, .. }) = &self.seat
            && dispatch.is_of_batch()
            && run.state.is_terminal()
            && !self.has_attempts
        {
            let ending = Ending { lease: lease.clone(), run: run.clone(), entry: entry.clone() };
            let more_follow = dispatch.turns.available_permits() == 0;
            if let Some(held) = dispatch.gathering.record(store, &self.access, ending, more_follow).await {
                return Ok((held, Vec::new()));
            }
        }
        let acceptance = match &self.recorded {
            Recorded::Never(acceptance) => Some(acceptance.clone()),
            Recorded::As(..) => None,
        };
        let written = store.write(&self.access, move |writer| {
            let held = match acceptance {
                Some(acceptance) => writer.add_run(&acceptance, &lease, &run, &entry)?,
                None => writer.record_run(&lease, &run, &entry)?,
            };
            Ok((
                held,
                if run.state.is_terminal() && !entry.has_no_attempts {
                    writer.attempts(&run.run_ref)?
                } else {
                    Vec::new()
                },
            ))
        });
        written.await
    }
}
