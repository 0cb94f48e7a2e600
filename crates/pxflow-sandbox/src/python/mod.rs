//! The two Python interpreters, and the calls that can be made to them.

mod folders;
mod images;
mod install;
mod interpreter;
pub mod science;
mod site;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pxflow_core::Digest;
use pxflow_core::component::Export;
use pxflow_core::environment::{Environment, Selection};
use pxflow_core::function::ProjectFunction;
use serde_json::json;
use wasmtime::Result;

use self::images::Images;
use self::install::Installation;
pub use self::install::Progress;
use self::interpreter::Interpreter;
use self::site::Site;
use crate::{Authority, Mount, Outcome, Sandbox, Stop, Values, engine};

/// As in the runner's `generators.py`.
const SEED_BYTES: usize = 32;
pub const SOURCE_FOLDER: &str = "/src";
/// Where every kind of guest sees its package's files.
pub const PACKAGE_FOLDER: &str = "/package";
/// The version of the `wit/` package.
const INTERFACE: &str = "pipelinexlab:guest@0.1.0";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Embedded in this program.
    Core,
    Science,
}

impl Kind {
    /// The digest is of the interpreter as it was shipped to us, without our runner.
    fn identity(self) -> (&'static str, Digest) {
        let (name, digest) = match self {
            Self::Core => ("CPython 3.14 on wasm32-wasip2", env!("PYTHON_SHIPPED_DIGEST")),
            Self::Science => ("CPython 3.15 on wasm32-wasip1, with numpy and scipy", science::DIGEST),
        };
        (name, digest.parse().expect("each is a digest"))
    }

    pub fn environment(Selection { needs_science, pins }: Selection) -> Environment {
        let (name, interpreter_digest) = if needs_science { Self::Science } else { Self::Core }.identity();
        Environment {
            interpreter: name.into(),
            interpreter_digest,
            runner_interface: INTERFACE.into(),
            distributions: pins,
        }
    }

    /// `None` unless this release has the very interpreter.
    pub fn of(environment: &Environment) -> Option<Self> {
        let is_it = |kind: &Self| kind.identity().1 == environment.interpreter_digest;
        [Self::Core, Self::Science]
            .into_iter()
            .find(is_it)
            .filter(|_| environment.runner_interface == INTERFACE)
    }
}

/// An interpreter, with the wheels that it may import from.
#[derive(Clone)]
pub struct Python {
    interpreter: Arc<Interpreter>,
    images: Arc<Images>,
    site: Option<Site>,
}

/// Bytecode that is ready to execute, and the library modules that it will import.
pub struct Program {
    code: Vec<u8>,
    imports: Vec<String>,
}

impl Python {
    /// Whether [`Python::open`] will be quick.
    pub fn is_installed(cache: &Path, kind: Kind) -> Result<bool> {
        Ok(Installation::of(&engine::on_demand()?, cache, kind).made.is_ready())
    }

    /// Loads the interpreter from the cache, first compiling it there if need be. It downloads nothing.
    pub async fn open(
        sandbox: &Arc<Sandbox>,
        kind: Kind,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Self> {
        let installation = Installation::of(&sandbox.engine, &sandbox.settings.cache, kind);
        let load = || {
            let interpreter = Arc::new(Interpreter::load(sandbox, &installation)?);
            Ok(Self { images: Images::open(&interpreter)?.into(), interpreter, site: None })
        };
        installation.load_or_install(sandbox, progress, load).await
    }

    /// `fetch` gives the file of a wheel that the cache lacks.
    pub async fn with_wheels(
        &self,
        wheels: &[Digest],
        fetch: &(dyn Fn(Digest) -> Result<PathBuf> + Sync),
    ) -> Result<Self> {
        let site = match wheels {
            [] => None,
            _ => Some(Site::open(&self.interpreter, self.images.base(), wheels, fetch).await?),
        };
        Ok(Self { site, ..self.clone() })
    }

    /// False once someone has cleared the cache from under this interpreter. Open it again.
    pub fn is_intact(&self) -> bool {
        self.site.as_ref().map_or(&self.interpreter.installation.made, |site| &site.made).is_ready()
    }

    /// `image` is its owner and its imports, for a task that runs someone's code.
    async fn prepare(
        &self,
        image: (&str, &[String]),
        folder: Option<Mount>,
        task: &str,
        request: serde_json::Value,
    ) -> Outcome {
        let mounts = self.site.iter().map(|site| site.mount.clone()).chain(folder).collect();
        let image = self.images.get(&self.interpreter, image.0, self.site.as_ref(), image.1).await;
        self.interpreter.prepare(&image, mounts, task, request.to_string().as_bytes()).await
    }

    async fn program(
        &self,
        folder: Option<Mount>,
        task: &str,
        request: serde_json::Value,
    ) -> Outcome<Program> {
        self.prepare(PLAIN, folder, task, request).await.and_then(|made| {
            let imports =
                serde_json::from_slice(&made.json).map_err(|error| Stop::Crashed(error.to_string()))?;
            Ok(Program { code: made.data, imports })
        })
    }

    /// Runs none of the Function's source.
    pub async fn compile(&self, function: &ProjectFunction) -> Outcome<Program> {
        self.program(None, "compile", json!(function)).await
    }

    /// `package` is the folder that holds `content/`. This runs none of its code.
    pub async fn compile_export(&self, package: &Path, entry: &str, export: &Export) -> Outcome<Program> {
        let request = json!({"root": PACKAGE_FOLDER, "entry": entry, "export": export});
        self.program(Some(Mount::read_only(package, PACKAGE_FOLDER)), "compile-export", request).await
    }

    /// The modules from outside `folder` that `file` may import. This runs none of its code.
    pub async fn scan(&self, folder: &Path, file: &str) -> Outcome {
        let request = json!({"folder": SOURCE_FOLDER, "file": file});
        self.prepare(PLAIN, Some(Mount::read_only(folder, SOURCE_FOLDER)), "scan", request).await
    }

    /// Evaluates the `file` of `request`, with its `folder` readable, for the task `describe` or `edit`. It starts
    /// from an image of `owner`'s that has `imports`.
    pub async fn evaluate(
        &self,
        folder: &Path,
        task: &str,
        mut request: serde_json::Value,
        owner: &str,
        imports: &[String],
    ) -> Outcome {
        request["folder"] = SOURCE_FOLDER.into();
        self.prepare((owner, imports), Some(Mount::read_only(folder, SOURCE_FOLDER)), task, request).await
    }

    /// Imports a package's `entry`, and returns its `description` and the drafts of its `flows`.
    pub async fn describe_package(&self, package: &Path, entry: &str) -> Outcome {
        let request = json!({"root": PACKAGE_FOLDER, "entry": entry});
        self.prepare(PLAIN, Some(Mount::read_only(package, PACKAGE_FOLDER)), "describe-package", request)
            .await
    }

    /// The Python module that stands for a package's entries in a catalog.
    pub async fn make_stub(&self, entries: serde_json::Value) -> Outcome {
        self.prepare(PLAIN, None, "stub", entries).await
    }

    /// It starts from an image with the program's imports. Images of different owners are never shared.
    pub async fn execute(
        &self,
        owner: &str,
        program: &Program,
        inputs: &Values,
        settings: &str,
        mut authority: Authority,
    ) -> Outcome {
        let image = self.images.get(&self.interpreter, owner, self.site.as_ref(), &program.imports);
        let Some(image) = authority.cancel.run_until_cancelled(image).await else {
            return Outcome::of(Err(Stop::Cancelled { has_started: false }));
        };
        authority.mounts.extend(self.site.iter().map(|site| site.mount.clone()));
        // The runner seeds the image's generators from these, so that only a draw from one is seen as randomness.
        let code = [&program.code[..], &rand::random::<[u8; SEED_BYTES]>()].concat();
        let call = self.interpreter.call(&image, authority, &[], async |store, guest| {
            guest.call_execute(store, &code, inputs, settings.as_bytes()).await
        });
        call.await
    }
}

/// The base image, which is nobody's.
const PLAIN: (&str, &[String]) = ("", &[]);
