//! Computes one Node once: calls its body in a fresh sandbox with what it is permitted, and accounts for it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pxflow_core::json;
use pxflow_core::limits::Limit;
use pxflow_core::run::{ArtifactProvenance, ArtifactSource, Attempt, NodeProgress, Reuse, RunState, Task};
use pxflow_core::{Diagnostic, Digest, Faults};
use pxflow_sandbox::{Authority, Log, Mount, Outcome, PACKAGE_FOLDER, ProgressSink, Python, Stop, Values};
use pxflow_store::Object;

use crate::artifacts::{Collector, Made};
use crate::exchange::Job;
use crate::failure::{self, Called};
use crate::kept::Kept;
use crate::runs::mint;
use crate::service::{lock, sized};
use crate::session::Session;
use crate::target::{Executable, Origin, is_python};

const MAX_PROGRESS_BYTES: usize = 200;

/// What the calls of one Run look up only once.
#[derive(Default)]
pub struct Worker {
    /// By the digest of the environment.
    pythons: Mutex<HashMap<Option<Digest>, Python>>,
    /// Artifacts that this Run has made, or has checked against their digests.
    files: Mutex<HashMap<Digest, PathBuf>>,
}

pub struct Computed {
    pub kept: Kept,
    /// The artifacts that it made.
    pub files: Vec<Object>,
    pub impurity: Option<Reuse>,
}

impl Worker {
    /// `given` are the artifacts among the inputs. If the Node has effects, `attempt` gets their record.
    pub async fn compute(
        &self,
        session: &Session,
        job: &Job,
        inputs: &Values,
        given: &[Digest],
        attempt: &mut Attempt,
    ) -> Computed {
        let (called, log) = (Called::node(job, session.access.project()), Log::default());
        let task = Task::running(job.path.clone(), attempt.ordinal);
        let kept = Kept::new(Task { started_at_micros: Some(crate::now()), ..task });
        // Half of a secret could not be told from any other text.
        lock(&session.sight).begin(&kept.task, job.permit.secrets.0.is_empty().then(|| log.clone()));
        let mut computed = Computed { kept, files: Vec::new(), impurity: None };
        let result = async {
            let outcome = self.call(session, job, inputs, given, log, attempt).await?;
            let task = &mut computed.kept.task;
            (task.fuel, task.memory_bytes) = (outcome.usage.fuel, outcome.usage.memory_bytes);
            (task.micros, task.log, computed.impurity) =
                (outcome.usage.time.as_micros() as u64, outcome.log, outcome.impurity);
            job.permit.secrets.redact(&mut task.log);
            let has_acted = attempt.effect_ref.is_some();
            let returned =
                outcome.result.map_err(|stop| called.stopped(stop, &outcome.denials, has_acted))?;
            let mut collector = Collector {
                store: &session.service.store,
                scratch: outcome.scratch.as_ref(),
                given,
                secrets: &job.permit.secrets,
                bytes_left: (job.permit.allowance.of(Limit::ScratchMb) as u64) << 20,
                by_path: HashMap::new(),
                made: Vec::new(),
            };
            let has_files = job.target.interface.results.iter().any(|result| result.holds_artifacts());
            sized(if has_files { usize::MAX } else { returned.json.len() + returned.data.len() }, || {
                let values =
                    job.results(&returned, &mut collector).map_err(|faults| called.misfit(faults))?;
                collector
                    .made
                    .into_iter()
                    .try_for_each(|made| self.keep(session, job, made, &mut computed))?;
                Ok(values)
            })
        };
        let (result, kept) = (result.await, &mut computed.kept);
        (kept.task.state, kept.task.ended_at_micros) = (RunState::after(&result), Some(crate::now()));
        match result {
            Ok(values) => kept.values = values,
            Err(faults) => kept.faults = called.blame(faults, &kept.task.log),
        }
        computed
    }

    async fn call(
        &self,
        session: &Session,
        job: &Job,
        inputs: &Values,
        artifacts: &[Digest],
        log: Log,
        attempt: &mut Attempt,
    ) -> Result<Outcome, Diagnostic> {
        let (Session { service, access, cancel, journal, .. }, target, permit) =
            (session, &job.target, &job.permit);
        if let Some(results) = target.constant() {
            return Ok(Outcome::of(Ok(Values {
                json: json::compact(results).into_bytes(),
                data: Vec::new(),
            })));
        }
        let mut authority = Authority {
            allowance: permit.allowance,
            mounts: Vec::new(),
            granted: permit.mounts.clone(),
            artifacts: (artifacts.iter())
                .map(|&digest| Ok((digest, self.file(session, digest)?)))
                .collect::<Result<_, Diagnostic>>()?,
            hosts: permit.hosts.clone(),
            secrets: permit.secrets.0.clone(),
            progress: Some(progress(session, job)),
            log,
            cancel: cancel.clone(),
        };
        if let Origin::Package { stored, .. } = &target.origin {
            authority.mounts.push(Mount::read_only(service.unpacked(access, stored)?, PACKAGE_FOLDER));
        }
        let ready = async {
            let executable = target.executable.get_or_try_init(|| self.load(session, job)).await?;
            if matches!(executable, Executable::Python(_)) {
                self.python(session, job).await?;
            }
            if target.has_effects() {
                attempt.effect_ref = Some(mint("effect").into());
                journal.note(attempt);
                journal.sync().await;
            }
            Ok(executable)
        };
        let cancelled = Unloaded::Stopped(Stop::Cancelled { has_started: false });
        Ok(match cancel.run_until_cancelled(ready).await.unwrap_or(Err(cancelled)) {
            Ok(Executable::Python(program)) => {
                let owner = access.project().to_string();
                self.python(session, job)
                    .await?
                    .execute(&owner, program, inputs, job.settings(), authority)
                    .await
            }
            Ok(Executable::Wasm(body)) => {
                body.execute(target.export.key(), inputs, job.settings(), authority).await
            }
            Err(Unloaded::Stopped(stop)) => Outcome::of(Err(stop)),
            Err(Unloaded::Refused(fault)) => return Err(fault),
        })
    }

    async fn load(&self, session: &Session, job: &Job) -> Result<Executable, Unloaded> {
        let compiled = match &job.target.origin {
            Origin::Project(function) => self.python(session, job).await?.compile(function).await,
            Origin::Package { stored, entry, .. } => {
                let folder = session.service.unpacked(&session.access, stored)?;
                if !is_python(entry) {
                    return Ok(Executable::Wasm(
                        session.service.workers.body(&folder.join(entry), &[]).await?,
                    ));
                }
                self.python(session, job).await?.compile_export(&folder, entry, &job.target.export).await
            }
        };
        compiled.result.map(Executable::Python).map_err(Unloaded::Stopped)
    }

    async fn python(&self, session: &Session, job: &Job) -> Result<Python, Diagnostic> {
        let pinned = job.target.environment.as_deref();
        let key = pinned.map(|pinned| pinned.digest);
        if let Some(known) = lock(&self.pythons).get(&key) {
            return Ok(known.clone());
        }
        let python = session.service.python_of(&session.access, pinned).await?;
        Ok(lock(&self.pythons).entry(key).or_insert(python).clone())
    }

    pub fn file(&self, session: &Session, digest: Digest) -> Result<PathBuf, Diagnostic> {
        let known = lock(&self.files).get(&digest).cloned();
        let path = known.map_or_else(|| session.service.artifact_file(&session.access, digest), Ok)?;
        Ok(lock(&self.files).entry(digest).or_insert(path).clone())
    }

    fn keep(&self, session: &Session, job: &Job, made: Made, computed: &mut Computed) -> Result<(), Faults> {
        let Made { file, result, media_type, extension } = made;
        let file = file.finish()?;
        let result_key = job.target.interface.results[result].port.port_key.clone();
        let source = ArtifactSource { node_key: job.path.clone(), result_key };
        let provenance =
            ArtifactProvenance { artifact_ref: file.digest, size: file.size, media_type, extension, source };
        lock(&self.files).insert(file.digest, session.service.store.path_of(&file));
        computed.kept.artifacts.push(provenance);
        computed.files.push(file);
        Ok(())
    }
}

fn progress(session: &Session, job: &Job) -> ProgressSink {
    let (sight, key, permit) = (session.sight.clone(), job.path.clone(), job.permit.clone());
    Arc::new(move |fraction, message| {
        let mut message = failure::head(message, MAX_PROGRESS_BYTES).to_owned();
        permit.secrets.redact(&mut message);
        lock(&sight).report(NodeProgress { node_key: key.clone(), fraction, message });
    })
}

enum Unloaded {
    Stopped(Stop),
    Refused(Diagnostic),
}

impl From<Diagnostic> for Unloaded {
    fn from(fault: Diagnostic) -> Self {
        Self::Refused(fault)
    }
}
