//! What every Run of a process is computed with: the sandbox, the interpreter and compiled bodies.

use std::path::Path;
use std::sync::Arc;

use pxflow_core::capability::Capability;
use pxflow_core::component::Export;
use pxflow_core::run::Environment;
use pxflow_core::{Code, Diagnostic};
use pxflow_sandbox::{Body, Progress, Python, Sandbox, Settings, Unusable};
use tokio::sync::{Mutex, Semaphore};
use tokio::task::block_in_place;

use crate::failure;

/// Runs that may be Running at once. The rest are Queued.
const MAX_RUNNING: usize = 256;

/// What a process needs to run guests.
#[derive(Clone)]
pub struct Machine {
    /// Only what can be made again.
    pub cache: std::path::PathBuf,
    /// `pxlab`, which compiles strangers' code in a child process.
    pub program: std::path::PathBuf,
    /// For all running guests together. By default, half of the machine's.
    pub memory_mb: Option<u64>,
    /// The most that the Node cache may hold.
    pub node_cache_mb: u64,
    /// Told of each step of the one-time compile, and then `None`.
    pub progress: Arc<dyn Fn(Option<Progress>) + Send + Sync>,
}

pub struct Workers {
    pub sandbox: Arc<Sandbox>,
    pub machine: Machine,
    python: Mutex<Option<Arc<Python>>>,
    pub runs: Semaphore,
}

impl Workers {
    pub fn new(machine: Machine, scratch: &Path) -> Result<Self, Diagnostic> {
        let Machine { cache, program: compiler, memory_mb, .. } = machine.clone();
        let sandbox = Sandbox::new(Settings { cache, scratch: scratch.into(), compiler, memory_mb });
        Ok(Self {
            sandbox: sandbox.map_err(|error| failure::of_host(&error))?,
            machine,
            python: Mutex::new(None),
            runs: Semaphore::new(MAX_RUNNING),
        })
    }

    /// The cache may be cleared at any time, and the interpreter is then made again.
    pub async fn python(&self) -> Result<Arc<Python>, Diagnostic> {
        let mut python = self.python.lock().await;
        if let Some(python) = python.as_ref().filter(|python| python.is_intact()) {
            return Ok(python.clone());
        }
        let opened = Python::open(&self.sandbox, &|step| (self.machine.progress)(Some(step))).await;
        (self.machine.progress)(None);
        Ok(python.insert(Arc::new(opened.map_err(|error| failure::of_host(&error))?)).clone())
    }

    /// Compiles a `.wasm` file if the cache lacks it, and checks its imports against what `exports` declare.
    pub async fn body(&self, file: &Path, exports: &[&Export]) -> Result<Body, Diagnostic> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let wasm = block_in_place(|| std::fs::read(file))
            .map_err(|error| Diagnostic::new(Code::FileUnreadable, format!("cannot read {name}: {error}")))?;
        let body = Body::load(&self.sandbox, wasm).await.map_err(|unusable| refusal(&name, unusable))?;
        if !exports.is_empty() {
            Self::check_imports(&body, &name, exports)?;
        }
        Ok(body)
    }

    pub fn check_imports(body: &Body, name: &str, exports: &[&Export]) -> Result<(), Diagnostic> {
        let mut declared = exports.iter().flat_map(|export| export.capabilities());
        if body.sends_http() && !declared.any(|capability| matches!(capability, Capability::Http(_))) {
            let fault = Diagnostic::new(
                Code::CapabilityDenied,
                format!("{name} imports `wasi:http`, but declares no `http:` capability"),
            );
            return Err(fault
                .param("import", "wasi:http")
                .help("declare `http:HOST`, or build it without HTTP"));
        }
        Ok(())
    }

    pub fn environment() -> Environment {
        Environment {
            interpreter: Python::NAME.into(),
            interpreter_digest: Python::digest(),
            runner_interface: Python::INTERFACE.into(),
        }
    }
}

pub fn refusal(name: &str, unusable: Unusable) -> Diagnostic {
    match unusable {
        Unusable::Refused(why) => Diagnostic::new(
            Code::ComponentContractMismatch,
            format!("{name} cannot be run: {}", failure::head(&why, 2000)),
        )
        .help("build it against `wit/world.wit`, as a component or a wasip1 reactor module"),
        Unusable::Imports(import) => Diagnostic::new(
            Code::CapabilityDenied,
            format!("{name} imports `{import}`, which no grant can give"),
        )
        .param("import", import)
        .help("a body may import `pipelinexlab:guest`, and WASI 0.2 but for its sockets"),
        Unusable::TooCostly(limits) => {
            Diagnostic::new(Code::ResourceLimit, format!("compiling {name} takes more than {limits}"))
                .param("limit", "compile")
                .help("split it, or build it for size")
        }
        Unusable::Host(error) => failure::of_host(&error),
    }
}
