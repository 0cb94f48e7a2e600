//! What every Run of a process is computed with: the sandbox, the interpreter and compiled bodies.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pxflow_core::capability::Capability;
use pxflow_core::component::Export;
use pxflow_core::environment::Environment;
use pxflow_core::{Code, Diagnostic, Digest};
use pxflow_sandbox::{Body, Kind, Progress, Python, Sandbox, Settings, Unusable, science};
use tokio::sync::Mutex;
use tokio::task::block_in_place;

use crate::failure;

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
    /// By kind.
    interpreters: [Mutex<Option<Python>>; 2],
}

impl Workers {
    pub fn new(machine: Machine, scratch: &Path) -> Result<Self, Diagnostic> {
        let Machine { cache, program: compiler, memory_mb, .. } = machine.clone();
        let sandbox = Sandbox::new(Settings { cache, scratch: scratch.into(), compiler, memory_mb });
        Ok(Self {
            sandbox: sandbox.map_err(|error| failure::of_host(&error))?,
            machine,
            interpreters: Default::default(),
        })
    }

    /// The cache may be cleared at any time, and the interpreter is then made again.
    pub async fn python(&self, kind: Kind) -> Result<Python, Diagnostic> {
        let mut python = self.interpreters[kind as usize].lock().await;
        if let Some(python) = python.as_ref().filter(|python| python.is_intact()) {
            return Ok(python.clone());
        }
        let opened = Python::open(&self.sandbox, kind, &|step| (self.machine.progress)(Some(step))).await;
        (self.machine.progress)(None);
        let opened = opened.map_err(|error| {
            match kind == Kind::Science && !science::is_downloaded(&self.machine.cache) {
                true => Diagnostic::new(
                    Code::DependencyResolutionFailed,
                    "the science interpreter is not installed on this machine",
                )
                .help("to install it: pxlab prepare --science"),
                false => failure::of_host(&error),
            }
        });
        Ok(python.insert(opened?).clone())
    }

    /// Only ever that very environment. `fetch` gives the file of a wheel, checked against its digest.
    pub async fn python_for(
        &self,
        environment: &Environment,
        fetch: &(dyn Fn(Digest) -> Result<PathBuf, Diagnostic> + Sync),
    ) -> Result<Python, Diagnostic> {
        let kind = Kind::of(environment).ok_or_else(|| {
            let Environment { interpreter, interpreter_digest, .. } = environment;
            Diagnostic::new(
                Code::RuntimeIncompatible,
                format!("this release does not have {interpreter} ({interpreter_digest})"),
            )
            .help("save the Function again from its source, to give it this release's interpreter")
        })?;
        let (python, wheels) = (self.python(kind).await?, environment.wheels());
        python.with_wheels(&wheels, &|digest| Ok(fetch(digest)?)).await.map_err(|error| {
            match error.downcast_ref::<Diagnostic>() {
                Some(fault) => fault.clone(),
                None => Diagnostic::new(
                    Code::DependencyResolutionFailed,
                    format!("a wheel cannot be unpacked: {error:#}"),
                ),
            }
        })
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

    /// Of code that imports nothing but the standard library.
    pub fn environment() -> Environment {
        Kind::environment(Default::default())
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
