//! Computes one Node: converts its inputs, calls its body in a fresh sandbox and checks what comes back.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pxflow_core::function::{Language, RequestedLimits};
use pxflow_core::json::{self, Json};
use pxflow_core::run::{Environment, RunState, Task};
use pxflow_core::value::{self, Author, MAX_PAYLOAD_BYTES, Value};
use pxflow_core::{Code, Diagnostic, Faults, NodeKey, Path};
use pxflow_sandbox::{Limits, Outcome, Progress, Python, Usage};
use tokio::sync::{Mutex, Semaphore};

use crate::Folders;
use crate::catalog::{Function, Resolved};
use crate::failure;
use crate::service::sized;

/// Sandboxes at once. Far more than there are cores, so that sleepers and loops starve nobody.
const SANDBOXES: u32 = 64;

pub struct Workers {
    python: Mutex<Arc<Python>>,
    cache: PathBuf,
    scratch: PathBuf,
    sandboxes: Arc<Semaphore>,
    /// Runs that may be Running. The rest are Queued.
    pub runs: Semaphore,
}

/// What the Nodes of one Run are computed with.
pub struct Session {
    python: Arc<Python>,
    sandboxes: Arc<Semaphore>,
}

pub struct Job {
    pub resolved: Arc<Resolved>,
    pub step: usize,
    pub function: Arc<Function>,
    /// The value at the source of each of the step's links.
    pub sources: Vec<Option<Value>>,
    /// Whose images the call may use.
    pub owner: Arc<str>,
    pub attempt: u32,
}

pub struct Done {
    pub step: usize,
    pub task: Task,
    /// In the order of the Function's results.
    pub result: Result<Vec<Value>, Faults>,
}

impl Workers {
    pub async fn open(folders: &Folders, progress: &(dyn Fn(Progress) + Sync)) -> Result<Self, Diagnostic> {
        let scratch = folders.home.join("scratch");
        // Whatever is there was left by calls that a crash cut short.
        std::fs::remove_dir_all(&scratch).ok();
        std::fs::create_dir_all(&scratch).map_err(|error| failure::of_host(&error))?;
        let python = Python::open(&folders.cache, &scratch, SANDBOXES, progress)
            .await
            .map_err(|error| failure::of_host(&error))?;
        let [sandboxes, runs] = [SANDBOXES; 2].map(|permits| Semaphore::new(permits as usize));
        Ok(Self {
            python: Mutex::new(Arc::new(python)),
            cache: folders.cache.clone(),
            scratch,
            sandboxes: Arc::new(sandboxes),
            runs,
        })
    }

    /// The cache may be cleared at any time, and the interpreter is then made again.
    pub async fn session(&self) -> Result<Session, Diagnostic> {
        let mut python = self.python.lock().await;
        if !python.is_intact() {
            let reopened = Python::open(&self.cache, &self.scratch, SANDBOXES, &|_| {}).await;
            *python = Arc::new(reopened.map_err(|error| failure::of_host(&error))?);
        }
        Ok(Session { python: python.clone(), sandboxes: self.sandboxes.clone() })
    }

    pub fn environment() -> Environment {
        Environment {
            interpreter: Python::NAME.into(),
            interpreter_digest: Python::digest(),
            runner_interface: Python::INTERFACE.into(),
        }
    }
}

impl Session {
    pub async fn work(&self, job: Job) -> Done {
        let limits = limits(job.function.saved.descriptor.execution_policy.limits.unwrap_or_default());
        let (mut log, mut usage) = (String::new(), Usage::default());
        let result = async {
            let bytes = job.sources.iter().flatten().map(|value| value.as_str().len()).sum();
            let inputs = sized(bytes, || job.inputs())?;
            let outcome = self.call(&job, &inputs, limits).await;
            (log, usage) = (outcome.log, outcome.usage);
            let returned = outcome
                .result
                .map_err(|stop| failure::of_call(&format!("the Node `{}`", job.key()), stop, limits))?;
            sized(returned.len(), || job.results(&returned))
        };
        let result = result.await.map_err(|faults| job.blame(faults, &log));
        let task = Task {
            node_key: job.key().clone(),
            state: if result.is_ok() { RunState::Succeeded } else { RunState::Failed },
            attempt: job.attempt,
            fuel: usage.fuel,
            memory_bytes: usage.memory_bytes,
            micros: usage.time.as_micros() as u64,
            log,
        };
        Done { step: job.step, task, result }
    }

    async fn call(&self, job: &Job, inputs: &str, limits: Limits) -> Outcome {
        let Function { saved, program, .. } = &*job.function;
        if saved.source.language == Language::Constant {
            let results = json::compact(&saved.source.code).into_bytes();
            return Outcome { result: Ok(results), log: String::new(), usage: Usage::default() };
        }
        let _sandbox = self.sandboxes.acquire().await;
        let compiled = program.get_or_try_init(|| async {
            let Outcome { result, log, usage } = self.python.compile(json::compact(saved).as_bytes()).await;
            result.map_err(|stop| Outcome { result: Err(stop), log, usage })
        });
        match compiled.await {
            Ok(program) => {
                let image = self.python.image(&job.owner, &saved.source.imports).await;
                self.python.execute(&image, program, inputs.as_bytes(), limits).await
            }
            Err(failed) => failed,
        }
    }
}

impl Job {
    fn key(&self) -> &NodeKey {
        &self.resolved.flow.nodes[self.step].node_key
    }

    fn inputs(&self) -> Result<String, Faults> {
        let (mut values, mut faults) = (Vec::new(), Faults::default());
        for (link, source) in self.resolved.flow.wiring().steps[self.step].iter().zip(&self.sources) {
            let contract = &self.function.interface.inputs[link.port];
            let carried = source
                .as_ref()
                .map(|value| link.carry(value, contract, &Path::Root("/inputs").key(contract.key())));
            values.extend(
                carried.and_then(|carried| faults.note(carried)).map(|value| (contract.key(), value)),
            );
        }
        faults.or(value::object(values.iter().map(|(key, value)| (*key, value.as_str()))))
    }

    /// Nothing that a guest returns is trusted until it has been checked against the declaration.
    fn results(&self, returned: &[u8]) -> Result<Vec<Value>, Faults> {
        if returned.len() > MAX_PAYLOAD_BYTES {
            return Err(failure::too_large(
                &format!("the results of the Node `{}`", self.key()),
                returned.len(),
            )
            .into());
        }
        let (mut values, mut faults) = (Vec::new(), Faults::default());
        if let Some(returned) = faults.note(Json::parse(returned)) {
            for contract in self.function.interface.results.iter() {
                let path = Path::Key(&Path::Root("/results"), contract.key());
                let missing = || {
                    Diagnostic::new(Code::ResultNotFound, format!("`{}` is missing", contract.port.name()))
                        .at(path)
                };
                let json = faults.note(returned.get(contract.key()).ok_or_else(missing));
                values.extend(json.and_then(|json| faults.note(contract.read(json, Author::Program, &path))));
            }
        }
        faults.or(values).map_err(|faults| failure::of_results(&format!("the Node `{}`", self.key()), faults))
    }

    /// Puts the faults under this Node, and gives the first the end of what it printed.
    fn blame(&self, faults: Faults, log: &str) -> Faults {
        let mut printed = failure::tail(log);
        faults.under(format!("/nodes/{}", self.key())).map(|fault| {
            let fault = fault
                .param("nodeKey", self.key())
                .param("functionKey", &self.function.saved.descriptor.function_key);
            match printed.take() {
                Some(printed) => fault.param("printed", printed),
                None => fault,
            }
        })
    }
}

fn limits(requested: RequestedLimits) -> Limits {
    let usual = requested
        .seconds
        .map_or_else(Limits::default, |seconds| Limits::lasting(Duration::from_secs_f64(seconds)));
    Limits {
        fuel: requested.fuel.unwrap_or(usual.fuel),
        memory_bytes: requested.memory_mb.map_or(usual.memory_bytes, |megabytes| u64::from(megabytes) << 20),
        ..usual
    }
}
