//! The embedded CPython, and the calls that can be made to it.

mod images;
mod install;
mod interpreter;

use std::path::Path;
use std::sync::Arc;

use pxflow_core::Digest;
use pxflow_core::component::Export;
use pxflow_core::function::ProjectFunction;
use serde_json::json;
use wasmtime::Result;

use self::images::Images;
use self::install::Installation;
pub use self::install::Progress;
use self::interpreter::Interpreter;
use crate::{Authority, Mount, Outcome, Sandbox, Stop, Values, engine};

/// As in the runner's `generators.py`.
const SEED_BYTES: usize = 32;
const SOURCE_FOLDER: &str = "/src";
/// Where every kind of guest sees its package's files.
pub const PACKAGE_FOLDER: &str = "/package";

pub struct Python {
    interpreter: Arc<Interpreter>,
    images: Images,
}

/// Bytecode that is ready to execute, and the library modules that it will import.
pub struct Program {
    code: Vec<u8>,
    imports: Vec<String>,
}

impl Python {
    pub const NAME: &str = "CPython 3.14 on wasm32-wasip2";
    /// The version of the `wit/` package.
    pub const INTERFACE: &str = "pipelinexlab:guest@0.1.0";

    /// Of CPython, libc and the standard library as they were shipped to us, without our runner.
    pub fn digest() -> Digest {
        env!("PYTHON_SHIPPED_DIGEST").parse().expect("the build script sets a digest")
    }

    /// Whether [`Python::open`] will be quick.
    pub fn is_installed(cache: &Path) -> Result<bool> {
        Ok(Installation::of(&engine::on_demand()?, cache).is_ready())
    }

    /// Loads the interpreter from the cache, first compiling it there if need be.
    pub async fn open(sandbox: &Arc<Sandbox>, progress: &(dyn Fn(Progress) + Sync)) -> Result<Self> {
        let installation = Installation::of(&sandbox.engine, &sandbox.settings.cache);
        let load = || {
            let interpreter = Arc::new(Interpreter::load(sandbox, &installation)?);
            Ok(Self { images: Images::open(&interpreter)?, interpreter })
        };
        installation.load_or_install(sandbox, progress, load).await
    }

    /// False once someone has cleared the cache from under this interpreter. Open it again.
    pub fn is_intact(&self) -> bool {
        self.interpreter.installation.is_ready()
    }

    async fn prepare(&self, mount: Option<Mount>, task: &str, request: serde_json::Value) -> Outcome {
        self.interpreter
            .prepare(self.images.base(), Vec::from_iter(mount), task, request.to_string().as_bytes())
            .await
    }

    /// Runs none of the Function's source.
    pub async fn compile(&self, function: &ProjectFunction) -> Outcome<Program> {
        let imports = function.source.imports.clone();
        self.prepare(None, "compile", json!(function))
            .await
            .and_then(|made| Ok(Program { code: made.data, imports }))
    }

    /// `package` is the folder that holds `content/`. This runs none of its code.
    pub async fn compile_export(&self, package: &Path, entry: &str, export: &Export) -> Outcome<Program> {
        let request = json!({"root": PACKAGE_FOLDER, "entry": entry, "export": export});
        self.prepare(Some(Mount::read_only(package, PACKAGE_FOLDER)), "compile-export", request)
            .await
            .and_then(|made| {
                let imports =
                    serde_json::from_slice(&made.json).map_err(|error| Stop::Crashed(error.to_string()))?;
                Ok(Program { code: made.data, imports })
            })
    }

    /// Evaluates `file`, with its `folder` readable, and returns the draft of a Flow that it declares.
    pub async fn describe(&self, folder: &Path, file: &str, flow_key: Option<&str>) -> Outcome {
        let request = json!({"folder": SOURCE_FOLDER, "file": file, "flowKey": flow_key});
        self.prepare(Some(Mount::read_only(folder, SOURCE_FOLDER)), "describe", request).await
    }

    /// Imports a package's `entry`, and returns its `description` and the drafts of its `flows`.
    pub async fn describe_package(&self, package: &Path, entry: &str) -> Outcome {
        let request = json!({"root": PACKAGE_FOLDER, "entry": entry});
        self.prepare(Some(Mount::read_only(package, PACKAGE_FOLDER)), "describe-package", request).await
    }

    /// The Python module that stands for a package's entries in a catalog.
    pub async fn make_stub(&self, entries: serde_json::Value) -> Outcome {
        self.prepare(None, "stub", entries).await
    }

    /// It starts from an image with the program's imports. Images of different owners are never shared.
    pub async fn execute(
        &self,
        owner: &str,
        program: &Program,
        inputs: &Values,
        settings: &str,
        authority: Authority,
    ) -> Outcome {
        let image = self.images.get(&self.interpreter, owner, &program.imports).await;
        // The runner seeds the image's generators from these, so that only a draw from one is seen as randomness.
        let code = [&program.code[..], &rand::random::<[u8; SEED_BYTES]>()].concat();
        let call = self.interpreter.call(&image, authority, &[], async |store, guest| {
            guest.call_execute(store, &code, inputs, settings.as_bytes()).await
        });
        call.await
    }
}
