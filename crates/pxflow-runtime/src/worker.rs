//! Computes one Node: calls its body in a fresh sandbox with what it is permitted, and accounts for it.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pxflow_core::access::Authorized;
use pxflow_core::json;
use pxflow_core::limits::Limit;
use pxflow_core::run::{ArtifactProvenance, ArtifactSource, NodeProgress, RunState, Task};
use pxflow_core::value::Value;
use pxflow_core::{Diagnostic, Digest, Faults, NodeKey};
use pxflow_sandbox::{Authority, Mount, Outcome, PACKAGE_FOLDER, ProgressSink, Python, Stop, Usage, Values};
use pxflow_store::Object;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use crate::Service;
use crate::artifacts::{Collector, Made};
use crate::exchange::Job;
use crate::failure::{self, Called};
use crate::runs::Presence;
use crate::service::{lock, sized};
use crate::target::{Executable, Origin, is_python};

const MAX_PROGRESS_BYTES: usize = 200;

/// The latest report of each running Node of one Run.
pub type Reports = Arc<Mutex<BTreeMap<NodeKey, NodeProgress>>>;

/// What the Nodes of one Run share.
pub struct Session {
    service: Arc<Service>,
    access: Authorized,
    /// Whose images its calls may use.
    owner: String,
    attempt: u32,
    reports: Reports,
    pub cancel: CancellationToken,
    python: OnceCell<Arc<Python>>,
    /// Artifacts that this Run has made, or has checked against their digests.
    files: Mutex<HashMap<Digest, PathBuf>>,
    pub made: Mutex<Vec<(Object, ArtifactProvenance)>>,
}

pub struct Done {
    pub step: usize,
    pub task: Task,
    /// In the order of the target's results. One that was cancelled has no faults.
    pub result: Result<Vec<Value>, Faults>,
}

impl Session {
    pub fn new(service: Arc<Service>, access: Authorized, attempt: u32, presence: &Presence) -> Self {
        let (owner, python) = (access.project().to_string(), OnceCell::new());
        Self {
            service,
            access,
            owner,
            attempt,
            reports: presence.reports.clone(),
            cancel: presence.cancel.clone(),
            python,
            files: Mutex::default(),
            made: Mutex::default(),
        }
    }

    pub async fn work(&self, job: Job) -> Done {
        let (key, mut log, mut usage) = (&job.node().node_key, String::new(), Usage::default());
        let called = Called::node(&job, self.access.project());
        let result = async {
            let bytes = job.sources.iter().flatten().map(|value| value.as_str().len()).sum();
            let (inputs, given) = sized(bytes, || job.inputs())?;
            let outcome = self.call(&job, &inputs, &given).await?;
            (log, usage) = (outcome.log, outcome.usage);
            job.permit.secrets.redact(&mut log);
            let returned = outcome.result.map_err(|stop| called.stopped(stop, &outcome.denials))?;
            let mut collector = Collector {
                store: &self.service.store,
                scratch: outcome.scratch.as_ref(),
                given: &given,
                secrets: &job.permit.secrets,
                bytes_left: (job.permit.allowance.of(Limit::ScratchMb) as u64) << 20,
                by_path: HashMap::new(),
                made: Vec::new(),
            };
            let has_files = job.target.interface.results.iter().any(|result| result.holds_artifacts());
            sized(if has_files { usize::MAX } else { returned.json.len() + returned.data.len() }, || {
                let values =
                    job.results(&returned, &mut collector).map_err(|faults| called.misfit(faults))?;
                collector.made.into_iter().try_for_each(|made| self.keep(&job, made))?;
                Ok(values)
            })
        };
        let result = result.await.map_err(|faults| called.blame(faults, &log));
        lock(&self.reports).remove(key);
        let task = Task {
            node_key: key.clone(),
            state: RunState::after(&result),
            attempt: self.attempt,
            fuel: usage.fuel,
            memory_bytes: usage.memory_bytes,
            micros: usage.time.as_micros() as u64,
            log,
        };
        Done { step: job.step, task, result }
    }

    async fn call(&self, job: &Job, inputs: &Values, artifacts: &[Digest]) -> Result<Outcome, Diagnostic> {
        let (target, permit) = (&job.target, &job.permit);
        if let Some(results) = target.constant() {
            return Ok(Outcome::of(Ok(Values {
                json: json::compact(results).into_bytes(),
                data: Vec::new(),
            })));
        }
        let mut authority = Authority {
            allowance: permit.allowance,
            mounts: permit.mounts.clone(),
            artifacts: artifacts
                .iter()
                .map(|&digest| Ok((digest, self.file(digest)?)))
                .collect::<Result<_, Diagnostic>>()?,
            hosts: permit.hosts.clone(),
            secrets: permit.secrets.0.clone(),
            progress: Some(self.progress(job)),
            cancel: self.cancel.clone(),
        };
        if let Origin::Package { stored, .. } = &target.origin {
            authority
                .mounts
                .push(Mount::read_only(self.service.unpacked(&self.access, stored)?, PACKAGE_FOLDER));
        }
        let loading = target.executable.get_or_try_init(|| self.load(job));
        let cancelled = Unloaded::Stopped(Stop::Cancelled { has_started: false });
        Ok(match self.cancel.run_until_cancelled(loading).await.unwrap_or(Err(cancelled)) {
            Ok(Executable::Python(program)) => {
                self.python().await?.execute(&self.owner, program, inputs, job.settings(), authority).await
            }
            Ok(Executable::Wasm(body)) => {
                body.execute(target.export.key(), inputs, job.settings(), authority).await
            }
            Err(Unloaded::Stopped(stop)) => Outcome::of(Err(stop)),
            Err(Unloaded::Refused(fault)) => return Err(fault),
        })
    }

    async fn load(&self, job: &Job) -> Result<Executable, Unloaded> {
        let compiled = match &job.target.origin {
            Origin::Project(function) => self.python().await?.compile(function).await,
            Origin::Package { stored, entry, .. } => {
                let folder = self.service.unpacked(&self.access, stored)?;
                if !is_python(entry) {
                    return Ok(Executable::Wasm(self.service.workers.body(&folder.join(entry), &[]).await?));
                }
                self.python().await?.compile_export(&folder, entry, &job.target.export).await
            }
        };
        compiled.result.map(Executable::Python).map_err(Unloaded::Stopped)
    }

    async fn python(&self) -> Result<&Arc<Python>, Diagnostic> {
        self.python.get_or_try_init(|| self.service.workers.python()).await
    }

    fn file(&self, digest: Digest) -> Result<PathBuf, Diagnostic> {
        let known = lock(&self.files).get(&digest).cloned();
        let path = known.map_or_else(|| self.service.artifact_file(&self.access, digest), Ok)?;
        Ok(lock(&self.files).entry(digest).or_insert(path).clone())
    }

    fn keep(&self, job: &Job, made: Made) -> Result<(), Faults> {
        let Made { file, result, media_type, extension } = made;
        let file = file.finish()?;
        let result_key = job.target.interface.results[result].port.port_key.clone();
        let source = ArtifactSource { node_key: job.node().node_key.clone(), result_key };
        let provenance =
            ArtifactProvenance { artifact_ref: file.digest, size: file.size, media_type, extension, source };
        lock(&self.files).insert(file.digest, self.service.store.path_of(&file));
        lock(&self.made).push((file, provenance));
        Ok(())
    }

    fn progress(&self, job: &Job) -> ProgressSink {
        let (reports, key, permit) = (self.reports.clone(), job.node().node_key.clone(), job.permit.clone());
        Arc::new(move |fraction, message| {
            let mut message = failure::head(message, MAX_PROGRESS_BYTES).to_owned();
            permit.secrets.redact(&mut message);
            lock(&reports).insert(key.clone(), NodeProgress { node_key: key.clone(), fraction, message });
        })
    }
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
