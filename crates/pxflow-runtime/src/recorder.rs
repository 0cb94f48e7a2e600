//! Takes one Run through its states, and publishes each only once it is on disk.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use pxflow_core::access::Authorized;
use pxflow_core::run::{
    ArtifactProvenance, Driver, NodeProvenance, Provenance, ResultSnapshot, Run, RunState,
};
use pxflow_core::{Diagnostic, Faults, SnapshotRef};
use pxflow_store::{Acceptance, Error, Object};

use crate::Service;
use crate::admission::Permits;
use crate::plan::Plan;
use crate::runs::{Presence, mint};
use crate::scheduler::{self, Results};
use crate::service::{lock, now, sized};
use crate::worker::Session;
use crate::workers::Workers;

/// A Run that ends this soon is acknowledged and finished by one fsync instead of two.
const GRACE: Duration = Duration::from_millis(1);
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// What the ledger holds of a live Run.
pub enum Durable {
    NotYet,
    Run(Arc<Run>),
    /// The last write failed.
    Failing(Diagnostic),
}

enum Recorded {
    Never(Arc<Acceptance>),
    As(RunState),
}

pub struct Recorder {
    service: Arc<Service>,
    access: Authorized,
    presence: Presence,
    run: Run,
    recorded: Recorded,
    attempt: u32,
    /// The artifacts that its Nodes made.
    files: Vec<Object>,
}

impl Recorder {
    pub fn accepted(
        service: Arc<Service>,
        access: Authorized,
        presence: Presence,
        run: Run,
        acceptance: Acceptance,
    ) -> Self {
        Self {
            service,
            access,
            presence,
            run,
            recorded: Recorded::Never(Arc::new(acceptance)),
            attempt: 1,
            files: Vec::new(),
        }
    }

    pub fn resumed(
        service: Arc<Service>,
        access: Authorized,
        presence: Presence,
        run: Run,
        attempt: u32,
    ) -> Self {
        Self { service, access, presence, recorded: Recorded::As(run.state), run, attempt, files: Vec::new() }
    }

    /// Without a plan, the Run ends with the faults that say why there is none.
    pub async fn drive(mut self, plan: Result<Plan, Faults>) {
        if self.run.state == RunState::Created {
            self.advance(RunState::Validating);
        }
        let admitted = plan.and_then(|plan| Ok((self.service.admit(&self.access, &plan)?, plan)));
        let ended = match admitted {
            Ok((permits, plan)) => self.execute(&plan, &permits).await,
            Err(faults) => Ok(Err(faults)),
        };
        let Ok(ended) = ended else { return };
        self.advance(RunState::after(&ended));
        self.run.diagnostics = ended.err().unwrap_or_default();
        self.record().await.ok();
    }

    async fn execute(&mut self, plan: &Plan, permits: &Permits) -> Result<Result<(), Faults>, Unrecorded> {
        let (service, attempt) = (self.service.clone(), self.attempt);
        if self.run.state == RunState::Validating {
            self.advance(RunState::Queued);
        }
        let cancel = self.presence.cancel.clone();
        let turn = cancel.run_until_cancelled(service.workers.runs.acquire());
        let Some(_admitted) = self.record_unless_quick(turn).await? else {
            return Ok(Err(Faults::default()));
        };
        if self.run.state == RunState::Queued {
            self.advance(RunState::Running);
        }
        // An effect must be on record before it can happen, and a Run that keeps killing its supervisor
        // must use up its Attempts.
        if plan.has_effects() || attempt > 1 {
            self.record().await?;
        }
        let session = Arc::new(Session::new(service.clone(), self.access.clone(), attempt, &self.presence));
        let (results, tasks) = self.record_unless_quick(scheduler::run(&session, plan, permits)).await?;
        let artifacts;
        (self.files, artifacts) = std::mem::take(&mut *lock(&session.made)).into_iter().unzip();
        self.run.tasks = tasks;
        Ok(results.map(|results| self.take_snapshot(plan, results, artifacts)))
    }

    fn advance(&mut self, state: RunState) {
        self.run.history.advance(state, Driver::System, now()).expect("the recorder follows the table");
        self.run.state = state;
    }

    fn take_snapshot(&mut self, plan: &Plan, results: Results, artifacts: Vec<ArtifactProvenance>) {
        let nodes = plan.steps.iter().map(|&step| NodeProvenance {
            node_key: plan.resolved.flow.nodes[step].node_key.clone(),
            target: plan.resolved.flow.nodes[step].target.clone(),
            version: plan.target(step).version(),
            attempt: self.attempt,
        });
        let provenance = Provenance {
            schema_version: 1,
            flow_key: self.run.flow_key.clone(),
            flow_revision_ref: self.run.flow_revision_ref,
            input_digest: self.run.input_digest,
            environment: Workers::environment(),
            nodes: nodes.collect(),
            artifacts,
        };
        let bytes = results.values().map(|result| result.value.as_str().len()).sum();
        let snapshot_ref = self.run.result_snapshot_ref.insert(SnapshotRef::from(mint("snapshot"))).clone();
        let snapshot =
            ResultSnapshot { snapshot_ref, run_ref: self.run.run_ref.clone(), results, provenance };
        self.run.snapshot = Some(sized(bytes, || pxflow_core::json::raw(&snapshot)));
    }

    /// Does `work`, and records the present state beside it if it takes longer than the grace period.
    async fn record_unless_quick<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Unrecorded> {
        let mut work = pin!(work);
        if let Ok(done) = tokio::time::timeout(GRACE, &mut work).await {
            return Ok(done);
        }
        if matches!(self.recorded, Recorded::As(state) if state == self.run.state) {
            return Ok(work.await);
        }
        tokio::try_join!(self.record(), async { Ok(work.await) }).map(|((), done)| done)
    }

    /// A Run that was acknowledged is never given up: its write is tried until the disk takes it.
    async fn record(&mut self) -> Result<(), Unrecorded> {
        let bytes = self.run.snapshot.as_ref().map_or(0, |snapshot| snapshot.get().len());
        let run = Arc::new(Run { snapshot: self.run.snapshot.take(), ..self.run.clone() });
        while let Err(error) = self.write(&run, bytes).await {
            tracing::error!(run = %run.run_ref, "cannot record the Run: {error}");
            let is_hopeless =
                matches!((&self.recorded, &error), (Recorded::Never(_), _) | (_, Error::Conflict));
            self.presence.publisher.send_replace(Durable::Failing(error.into()));
            if is_hopeless {
                return Err(Unrecorded);
            }
            tokio::time::sleep(RETRY_AFTER).await;
        }
        self.recorded = Recorded::As(run.state);
        self.presence.publisher.send_replace(Durable::Run(run));
        Ok(())
    }

    async fn write(&self, run: &Arc<Run>, bytes: usize) -> Result<(), Error> {
        let (store, run, attempt) = (&self.service.store, run.clone(), self.attempt);
        let objects = sized(bytes, || store.stage_run(&run, &self.files))?;
        match &self.recorded {
            Recorded::Never(acceptance) => {
                let acceptance = acceptance.clone();
                store.write(&self.access, move |writer| writer.add_run(&acceptance, &run, &objects)).await
            }
            &Recorded::As(expected) => {
                store
                    .write(&self.access, move |writer| writer.update_run(expected, attempt, &run, &objects))
                    .await
            }
        }
    }
}

/// The Run could not be written, and its waiters have been told.
struct Unrecorded;
