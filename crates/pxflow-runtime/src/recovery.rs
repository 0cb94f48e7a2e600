//! Decides what a Run that has just been claimed may still do, from what its earlier holders left on record.

use std::sync::Arc;

use pxflow_core::access::Authorized;
use pxflow_core::json::Json;
use pxflow_core::run::{Attempt, AttemptState, Inputs, Run, RunState, Task};
use pxflow_core::{Faults, Project};
use pxflow_store::{Claim, Error, Past};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::Service;
use crate::dispatch::Seat;
use crate::failure::indeterminate;
use crate::kept::Kept;
use crate::live::Durable;
use crate::plan::Plan;
use crate::recorder::{RETRY_AFTER, Recorder};
use crate::runs::mint;
use crate::service::{lock, sized};
use crate::session::Inheritance;

struct Claimed {
    run: Run,
    inheritance: Inheritance,
    /// With these, a Task has ended the Run.
    faults: Faults,
    plan: Result<Plan, Faults>,
}

impl Service {
    pub(crate) fn resume(
        self: &Arc<Self>,
        project: &Project,
        mut claim: Claim,
        seat: Option<Seat>,
        cancel: CancellationToken,
    ) {
        let (service, project) = (self.clone(), project.clone());
        let is_case = seat.as_ref().is_some_and(|seat| seat.dispatch.is_of_batch());
        let executor = if is_case { self.background.clone() } else { Handle::current() };
        executor.spawn(async move {
            // A record that cannot be read is neither run nor written over.
            let access = service.authorizer.custody(&claim.submitted_by, &project);
            let Claimed { run, inheritance, mut faults, plan } = loop {
                let reading = service.dispatches.reading.acquire().await;
                match service.read_claimed(&access, &mut claim) {
                    Ok(read) => break read,
                    Err(faults) => {
                        seat.iter().for_each(|seat| seat.dispatch.set_fault(faults.first().cloned()))
                    }
                }
                drop(reading);
                tokio::time::sleep(RETRY_AFTER).await;
            };
            let (key, durable) = ((project, claim.run_ref), Durable::Run(Arc::new(run.clone())));
            let presence = service.live.lock().enter(&service, key, durable, cancel);
            let mut unknown_effect = None;
            if claim.is_doubtful
                && run.state == RunState::Running
                && plan.as_ref().is_ok_and(|it| it.outline.has_effects)
            {
                faults.push(indeterminate(
                    "this Run has effects, and may have gone on after its record was last written",
                ));
                unknown_effect = Some(unknown());
            }
            let plan = match plan {
                _ if !faults.is_empty() => Err(faults),
                Ok(_) if claim.held.is_unwanted => Err(faults),
                plan => plan,
            };
            if plan.is_err() {
                let mut tasks: Vec<_> =
                    inheritance.values().filter_map(|(_, kept)| Some(kept.as_ref()?.task.clone())).collect();
                tasks.sort_by(|a, b| a.node_key.cmp(&b.node_key));
                lock(&presence.run.sight).ended = tasks;
            }
            let mut recorder = Recorder::claimed(service, access, presence, run, claim.held.lease);
            (recorder.inheritance, recorder.seat) = (inheritance, seat);
            unknown_effect.iter().for_each(|attempt| recorder.journal.note(attempt));
            recorder.drive(plan).await;
        });
    }

    fn read_claimed(&self, access: &Authorized, claim: &mut Claim) -> Result<Claimed, Faults> {
        let (run, inputs) = claim.loaded.take().unzip();
        let run = run.map_or_else(|| self.stored_run(access, &claim.run_ref), Ok)?;
        let past = match run.state {
            RunState::Running => self.store.read(access, |reader| reader.attempts(&run.run_ref))?,
            _ => Vec::new(),
        };
        let (inheritance, faults) = self.inherit(access, past)?;
        let plan = match claim.held.is_unwanted && run.state != RunState::Running {
            true => Err(Faults::default()),
            false => self.plan_again(access, &run, inputs),
        };
        match plan {
            Err(faults) if faults.iter().any(|fault| fault.retryable) => Err(faults),
            plan => Ok(Claimed { run, inheritance, faults, plan }),
        }
    }

    fn inherit(&self, access: &Authorized, past: Vec<Past>) -> Result<(Inheritance, Faults), Error> {
        let (mut inheritance, mut faults) = (Inheritance::new(), Faults::default());
        for Past { attempt, outcome } in past {
            let Some(path) = attempt.node_key else { continue };
            let read = |digest| {
                let bytes = self.store.read(access, |reader| reader.object(digest))?;
                Kept::decode(&bytes)
                    .ok_or_else(|| Error::Damaged(format!("the object {digest} is not an outcome").into()))
            };
            let mut kept = match outcome.map(read) {
                Some(Err(error @ Error::Unavailable(_))) => return Err(error),
                kept => kept.and_then(|kept| faults.note(kept)),
            };
            if kept.is_none() && attempt.state == AttemptState::Indeterminate {
                let message =
                    format!("the supervisor stopped while the Node `{path}`, which has effects, was running");
                let task =
                    Task { state: RunState::Indeterminate, ..Task::running(path.clone(), attempt.ordinal) };
                let fault = indeterminate(&message).param("nodeKey", &path).at(path.pointer());
                kept = Some(Kept { faults: fault.into(), ..Kept::new(task) });
            }
            faults.extend(kept.iter().flat_map(|kept| kept.faults.clone()));
            inheritance.insert(path, (attempt.ordinal, kept));
        }
        Ok((inheritance, faults))
    }

    fn plan_again(&self, access: &Authorized, run: &Run, inputs: Option<Vec<u8>>) -> Result<Plan, Faults> {
        let (key, revision_ref) = (&run.flow_key, run.flow_revision_ref);
        let outline = self.catalog.outline(&self.store, access, key, revision_ref, &run.requested_results)?;
        let payload =
            inputs.map_or_else(|| self.store.read(access, |reader| reader.object(run.input_digest)), Ok)?;
        let inputs =
            sized(payload.len(), || Inputs::from_wire(outline.input_ports(), &Json::parse(&payload)?))?;
        Plan::new(outline, inputs)
    }
}

/// Stands for whatever a doubtful Run may have done, so that it too can be reconciled.
fn unknown() -> Attempt {
    Attempt {
        attempt_ref: mint("attempt").into(),
        node_key: None,
        ordinal: 1,
        state: AttemptState::Indeterminate,
        effect_ref: Some(mint("effect").into()),
        reason: None,
        reconciliation: None,
    }
}
