//! Looks in the ledger for what other processes have left: Runs to take up, results to show, and cancels. And leaves in good order.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pxflow_core::Faults;
use pxflow_store::{Neglected, Waiting};
use tokio::sync::Notify;

use crate::Service;

const EVERY: Duration = Duration::from_secs(5);
/// A hint may be lost.
const EVERY_IF_SHARED: Duration = Duration::from_secs(1);
/// So that many hints make one sweep.
const REST: Duration = Duration::from_millis(2);
const PRUNE_EVERY: Duration = Duration::from_secs(3600);

impl Service {
    /// Looks for work now, and then for as long as the service lives.
    pub(crate) fn start_sweeping(self: &Arc<Self>) -> Result<(), Faults> {
        self.sweep()?;
        let (service, hinted) = (Arc::downgrade(self), Arc::new(Notify::new()));
        let (every, hearer) = (if self.store.is_shared() { EVERY_IF_SHARED } else { EVERY }, hinted.clone());
        let listening = self.store.listen(move || hearer.notify_one());
        let sweeping = async move {
            let mut pruned = Instant::now();
            loop {
                tokio::time::timeout(every, hinted.notified()).await.ok();
                let Some(service) = service.upgrade() else { return };
                let swept = async { service.sweep().and(service.tend(false).await) };
                swept
                    .await
                    .inspect_err(|faults| tracing::error!("cannot look for Runs to take up: {faults}"))
                    .ok();
                service.open_values.trim();
                if pruned.elapsed() > PRUNE_EVERY {
                    pruned = Instant::now();
                    tokio::task::block_in_place(|| service.store.prune());
                }
                drop(service);
                tokio::time::sleep(REST).await;
            }
        };
        tokio::spawn(async {
            tokio::select! {
                () = listening => {}
                () = sweeping => {}
            }
        });
        Ok(())
    }

    fn sweep(self: &Arc<Self>) -> Result<(), Faults> {
        if self.retired.is_cancelled() {
            return Ok(());
        }
        for Waiting { project, submitted_by, batch_ref } in self.store.waiting(&self.owner)? {
            let access = self.authorizer.custody(&submitted_by, &project);
            let batch =
                batch_ref.map(|batch_ref| self.store.read(&access, |reader| reader.batch_at(&batch_ref)));
            self.take_up(&access, batch.transpose()?.as_ref());
        }
        for (project, report_key, submitted_by) in self.store.reports_to_project()? {
            self.project_later(self.authorizer.custody(&submitted_by, &project), report_key);
        }
        Ok(())
    }

    /// Cancels what another process was asked to, and gives up the leases that nothing here is using, or `all`.
    async fn tend(&self, all: bool) -> Result<(), Faults> {
        if !self.store.is_shared() {
            return Ok(());
        }
        let mut releases = Vec::new();
        for Neglected { project, submitted_by, run_ref, is_unwanted, is_overdue } in
            self.store.neglected(&self.owner, all)?
        {
            match self.live.get(&project, &run_ref).filter(|_| !all) {
                Some(live) if is_unwanted => live.cancel.cancel(),
                None if is_overdue => {
                    let (access, owner) =
                        (self.authorizer.custody(&submitted_by, &project), self.owner.clone());
                    releases.push(self.store.write(&access, move |writer| writer.release(&owner, &run_ref)));
                }
                _ => {}
            }
        }
        for released in releases {
            released.await?;
        }
        Ok(())
    }

    /// Starts no more Runs, gives those that are running `grace` to end, and leaves the rest to others.
    pub async fn retire(&self, grace: Duration) -> Result<(), Faults> {
        self.retired.cancel();
        let started = Instant::now();
        while self.active_runs() > 0 && started.elapsed() < grace {
            tokio::time::sleep(5 * REST).await;
        }
        self.tend(true).await
    }
}
