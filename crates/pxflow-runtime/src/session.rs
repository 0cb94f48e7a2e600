//! Sees each Task of one Run to its end: from the ledger, from the Node cache, or by up to three Attempts.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use pxflow_core::access::Authorized;
use pxflow_core::run::{ArtifactProvenance, Attempt, AttemptState, MAX_ATTEMPTS, Reuse, RunState, Task};
use pxflow_core::value::Value;
use pxflow_core::{Code, Diagnostic, Digest, Faults, NodePath, RunRef};
use pxflow_sandbox::Values;
use pxflow_store::{AttemptEntry, Object};
use tokio_util::sync::CancellationToken;

use crate::Service;
use crate::exchange::Job;
use crate::failure::Called;
use crate::journal::Journal;
use crate::kept::{Kept, cache_key};
use crate::live::Sight;
use crate::runs::mint;
use crate::service::{lock, sized};
use crate::shares::Share;
use crate::worker::{Computed, Worker};

const RETRY_AFTER: Duration = Duration::from_millis(50);
/// Tasks that start this close together share one check of the submitter's access.
const AUTHORIZED_FOR: Duration = Duration::from_millis(100);

/// What the earlier holders of a Run left of each Task: its last ordinal, and its outcome if that stands.
pub type Inheritance = HashMap<NodePath, (u32, Option<Kept>)>;

/// What the Nodes of one Run share.
pub struct Session {
    pub service: Arc<Service>,
    pub access: Authorized,
    pub run_ref: RunRef,
    pub refresh: bool,
    /// Then a result that cannot be had again is kept before anything acts on it.
    pub has_effects: bool,
    /// Then no Attempt starts before it is on disk, so that a Node that kills its host uses them up.
    pub is_taken_up: bool,
    pub inheritance: Inheritance,
    pub journal: Arc<Journal>,
    pub sight: Arc<Mutex<Sight>>,
    pub cancel: CancellationToken,
    pub share: Arc<Share>,
    /// When its submitter was last known to be allowed to have it computed.
    pub authorized_at: Mutex<Instant>,
    pub worker: Worker,
    /// The files that its Nodes made or reused, and those of them that are new to the Project.
    pub made: Mutex<(Vec<ArtifactProvenance>, Vec<Object>)>,
}

impl Session {
    /// In the order of the target's results. A Task that was cancelled has no faults.
    pub async fn work(&self, job: Job) -> Result<Vec<Value>, Faults> {
        let Kept { task, values, artifacts, faults } = match self.inheritance.get(&job.path) {
            Some((_, Some(kept))) => kept.clone(),
            earlier => self.settle(&job, earlier.map_or(0, |(ordinal, _)| *ordinal)).await,
        };
        let has_succeeded = task.state == RunState::Succeeded;
        lock(&self.made).0.extend(artifacts);
        lock(&self.sight).end(task);
        if has_succeeded { Ok(values) } else { Err(faults) }
    }

    async fn settle(&self, job: &Job, earlier: u32) -> Kept {
        let failed = |faults: Faults| Kept {
            faults: Called::node(job, self.access.project()).blame(faults, ""),
            ..Kept::new(Task { state: RunState::Failed, ..Task::running(job.path.clone(), earlier.max(1)) })
        };
        let bytes = job.sources.iter().flatten().map(|value| value.as_str().len()).sum();
        let (inputs, given) = match sized(bytes, || job.inputs()) {
            Ok(inputs) => inputs,
            Err(faults) => return failed(faults),
        };
        let key = job.target.never_reused().is_none().then(|| sized(bytes, || cache_key(job, &inputs)));
        if let Some(kept) =
            key.filter(|_| !self.refresh).and_then(|key| self.reused(job, key, earlier.max(1)))
        {
            return kept;
        }
        for ordinal in earlier + 1..=MAX_ATTEMPTS {
            let turn = self.cancel.run_until_cancelled(self.share.calls.acquire()).await;
            if let Some(Err(faults)) = self.cancel.run_until_cancelled(self.recheck()).await {
                return failed(faults);
            }
            if let Some(kept) = self.attempt(job, &inputs, &given, key, ordinal).await {
                return kept;
            }
            drop(turn);
            self.cancel.run_until_cancelled(tokio::time::sleep(RETRY_AFTER * ordinal)).await;
            self.cancel.run_until_cancelled(self.service.patiently(|| self.service.check_ready())).await;
        }
        let message = format!(
            "the Node `{}` has had its {MAX_ATTEMPTS} Attempts, and the supervisor stopped during the last",
            job.path
        );
        failed(Diagnostic::new(Code::ExecutionInfrastructureFailed, message).into())
    }

    async fn recheck(&self) -> Result<(), Faults> {
        if lock(&self.authorized_at).elapsed() > AUTHORIZED_FOR {
            self.service.patiently(|| Ok(self.service.authorizer.recheck(&self.access)?)).await?;
            *lock(&self.authorized_at) = Instant::now();
        }
        Ok(())
    }

    fn reused(&self, job: &Job, key: Digest, attempt: u32) -> Option<Kept> {
        let started_at_micros = Some(crate::now());
        let entry = self.service.node_cache.get(&self.access, key)?;
        let mut kept = sized(entry.len(), || Kept::decode(&entry))?;
        for artifact in &mut kept.artifacts {
            // The Run that made it may never have ended, and computing it again mends a damaged one.
            self.worker.file(self, artifact.artifact_ref).ok()?;
            artifact.source.node_key = job.path.clone();
        }
        let Task { reused_from, log, .. } = kept.task;
        let task = Task::running(job.path.clone(), attempt);
        let task = Task { started_at_micros, ended_at_micros: Some(crate::now()), ..task };
        kept.task = Task { state: RunState::Succeeded, reuse: Some(Reuse::Reused), reused_from, log, ..task };
        Some(kept)
    }

    /// `None` if a fault of the host interrupted it, and another should follow.
    async fn attempt(
        &self,
        job: &Job,
        inputs: &Values,
        given: &[Digest],
        key: Option<Digest>,
        ordinal: u32,
    ) -> Option<Kept> {
        let mut attempt = Attempt {
            attempt_ref: mint("attempt").into(),
            node_key: Some(job.path.clone()),
            ordinal,
            state: AttemptState::Running,
            effect_ref: None,
            reason: None,
            reconciliation: None,
        };
        self.journal.note(&attempt);
        if self.is_taken_up && job.target.constant().is_none() {
            self.cancel.run_until_cancelled(self.journal.sync()).await;
        }
        let Computed { mut kept, files, impurity } =
            self.worker.compute(self, job, inputs, given, &mut attempt).await;
        let is_transient =
            kept.task.state == RunState::Failed && kept.faults.iter().all(|fault| fault.retryable);
        if is_transient && attempt.effect_ref.is_none() && ordinal < MAX_ATTEMPTS {
            (attempt.state, attempt.reason) =
                (AttemptState::Interrupted, Some(kept.faults[0].message.clone()));
            self.journal.note(&attempt);
            return None;
        }
        let is_repeatable = job.target.constant().is_some() || key.is_some() && impurity.is_none();
        let usual = if self.refresh { Reuse::Refreshed } else { Reuse::New };
        kept.task.reuse = job.target.never_reused().or(impurity).or(Some(usual));
        if let Some(key) = key.filter(|_| is_repeatable && kept.task.state == RunState::Succeeded) {
            self.remember(key, &mut kept);
        }
        attempt.state = kept.task.state.into();
        self.conclude(attempt, &kept, &files, is_repeatable).await;
        lock(&self.made).1.extend(files);
        Some(kept)
    }

    fn remember(&self, key: Digest, kept: &mut Kept) {
        if !self.service.node_cache.fits(kept.size()) {
            return kept.task.reuse = Some(Reuse::TooLarge);
        }
        kept.task.reused_from = Some(self.run_ref.clone());
        sized(kept.size(), || self.service.node_cache.put(&self.access, key, kept.encode().as_bytes()));
        kept.task.reused_from = None;
    }

    /// Notes how an Attempt ended, if whoever might take the Run up would need to know.
    async fn conclude(&self, attempt: Attempt, kept: &Kept, files: &[Object], is_repeatable: bool) {
        let is_precious = self.has_effects && !is_repeatable;
        if !is_precious && self.journal.withdraw(&attempt) {
            return;
        }
        let has_outcome = match attempt.state {
            AttemptState::Succeeded => is_precious,
            state => state != AttemptState::Cancelled,
        };
        let (mut outcome, has_acted) = (None, attempt.effect_ref.is_some());
        // Without its outcome the Run could not go on after a crash, so a full disk is waited out.
        while has_outcome && outcome.is_none() {
            match sized(kept.size(), || self.service.store.stage(kept.encode())) {
                Ok(staged) => outcome = Some(staged),
                Err(error) => {
                    tracing::error!(run = %self.run_ref, "cannot keep what an Attempt came to: {error}");
                    tokio::time::sleep(crate::recorder::RETRY_AFTER).await;
                }
            }
        }
        self.journal.note_entry(AttemptEntry { attempt, outcome, artifacts: files.to_vec() });
        if has_acted {
            self.journal.urgent.notify_one();
        }
    }
}
