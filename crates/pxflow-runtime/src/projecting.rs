//! Shows the results of ended Runs in their Reports, if they are still wanted there. It computes nothing.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use pxflow_core::access::Authorized;
use pxflow_core::report::{
    ComputedBy, InputProjection, Outlets, Projection, Refusal, RefusalReason, ReportDocument,
};
use pxflow_core::run::Run;
use pxflow_core::{Faults, ReportKey};
use pxflow_store::{Arrival, Error, ReportRevision};
use tokio::sync::Mutex;
use tokio::task::block_in_place;

use crate::Service;

/// So many Runs share one revision.
const PAGE: u32 = 20_000;

/// Keeps this process's tasks from doing one Report's work twice. The ledger's checks make it right.
#[derive(Default)]
pub struct Turns(RandomState, [Mutex<()>; 32]);

impl Service {
    /// The Run, once its Report has taken or refused its results. A fault leaves that pending.
    pub(crate) async fn projected(&self, access: &Authorized, mut run: Arc<Run>) -> Arc<Run> {
        let Some(key) =
            run.report.as_ref().filter(|_| run.awaits_projection()).map(|it| it.report_key.clone())
        else {
            return run;
        };
        let settled = self.project(access, &key).await;
        let outcome =
            settled.and_then(|()| Ok(self.store.read(access, |reader| reader.projection(&run.run_ref))?));
        let outcome = outcome.unwrap_or_else(|faults| {
            Some(Projection::refused(Refusal::with(RefusalReason::StorageUnavailable, faults)))
        });
        if let Some(outcome) = outcome {
            Arc::make_mut(&mut run).set_projection(outcome);
        }
        run
    }

    pub(crate) fn project_later(self: &Arc<Self>, access: Authorized, key: ReportKey) {
        let service = self.clone();
        tokio::spawn(async move {
            if let Err(faults) = service.project(&access, &key).await {
                tracing::error!(report = %key, "cannot show results in the Report: {faults}");
            }
        });
    }

    /// Settles every Run of the Report that had ended when this was called.
    pub(crate) async fn project(&self, access: &Authorized, key: &ReportKey) -> Result<(), Faults> {
        let Turns(hasher, turns) = &self.projecting;
        let _turn = turns[hasher.hash_one((access.project(), key)) as usize % turns.len()].lock().await;
        loop {
            let arrivals = self.store.read(access, |reader| reader.arrivals(key, PAGE))?;
            if arrivals.is_empty() {
                return Ok(());
            }
            let is_last = arrivals.len() < PAGE as usize;
            let (next, verdicts) = block_in_place(|| {
                let (head, mut report) = self.stored_report(access, key, None)?;
                let mut by_owner = BTreeMap::<_, Vec<_>>::new();
                arrivals
                    .into_iter()
                    .for_each(|it| by_owner.entry(it.owner_ref().to_owned()).or_default().push(it));
                let verdicts = by_owner
                    .into_values()
                    .map(|group| Ok((self.judge(access, &head, &mut report, &group)?, group)));
                let verdicts = verdicts.collect::<Result<Vec<_>, Faults>>()?;
                Ok::<_, Faults>((
                    self.next_revision(&report, Some(head), &report.encode()?, head.authored_digest)?,
                    verdicts,
                ))
            })?;
            let written = self.store.write(access, move |writer| {
                next.write(writer)?;
                for (refusals, group) in verdicts {
                    if refusals.iter().any(Option::is_none)
                        && !writer.is_current_intent(&group[0].origin, group[0].owner_ref())?
                    {
                        return Err(Error::Conflict);
                    }
                    for (refusal, arrival) in refusals.into_iter().zip(group) {
                        let applied = || Projection::applied(next.revision.revision_ref);
                        writer.settle_projection(
                            &arrival.run_ref,
                            &refusal.map_or_else(applied, Projection::refused),
                        )?;
                    }
                }
                Ok(())
            });
            match written.await {
                Ok(()) if is_last => return Ok(()),
                Ok(()) | Err(Error::Conflict) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Shows in `report` those of one intent's Runs that it can, and says why not for each of the others.
    fn judge(
        &self,
        access: &Authorized,
        head: &ReportRevision,
        report: &mut ReportDocument,
        group: &[Arrival],
    ) -> Result<Vec<Option<Refusal>>, Faults> {
        let (origin, owner) = (&group[0].origin, group[0].owner_ref());
        let unwanted = if !self.store.read(access, |reader| reader.is_current_intent(origin, owner))? {
            Some(RefusalReason::ReportProjectionSuperseded)
        } else if !self.is_as_authored(access, &origin.report_key, origin.report_revision_ref, head)? {
            // The connection, its mappings, its Flow and its inputs are all among what was authored.
            Some(RefusalReason::ReportProjectionReportChanged)
        } else {
            None
        };
        let refusal = |it: &Arrival| {
            let replaced = it.is_replaced.then_some(RefusalReason::ReportProjectionSuperseded);
            Refusal::of_computation(it.state).or(unwanted.or(replaced).map(Refusal::from))
        };
        let mut refusals: Vec<_> = group.iter().map(refusal).collect();
        if refusals.iter().all(Option::is_some) {
            return Ok(refusals);
        }
        let connection = report.connection(&origin.connection_key)?;
        let flow = self.connected_flow(access, connection)?;
        let (outlets, mut outcomes, mut sample) =
            (Outlets::new(report, connection, &flow.flow.wiring().interface.results)?, Vec::new(), None);
        for (arrival, refusal) in group.iter().zip(&mut refusals).filter(|(_, refusal)| refusal.is_none()) {
            let snapshot = self.store.read(access, |reader| reader.snapshot_of(arrival))?;
            let snapshot = snapshot.ok_or(RefusalReason::ReportProjectionResultMissing.into());
            match snapshot
                .and_then(|it| Ok((outlets.outcome(&it, arrival.case.as_ref().map(|(_, case)| case))?, it)))
            {
                Ok((outcome, snapshot)) => {
                    outcomes.push(outcome);
                    sample = Some(snapshot);
                }
                Err(refused) => *refusal = Some(refused),
            }
        }
        if let Some(snapshot) = sample {
            let computed_by = match group[0].case {
                None => ComputedBy::run(&snapshot),
                Some(_) => self.store.read(access, |reader| {
                    let batch = reader.batch_at(owner)?.batch;
                    Ok(ComputedBy::Batch {
                        batch_key: batch.batch_key,
                        generation: batch.generation,
                        case_keys: reader.case_keys(owner)?,
                    })
                })?,
            };
            let from = InputProjection::new(report, connection, computed_by, &snapshot);
            report.project(&origin.connection_key, from, outcomes);
        }
        Ok(refusals)
    }
}
