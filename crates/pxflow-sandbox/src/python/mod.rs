//! The embedded CPython, and the calls that can be made to it.

mod images;
mod install;
mod interpreter;

use std::path::Path;
use std::sync::Arc;

use pxflow_core::Digest;
use serde_json::json;
use wasmtime::Result;
use wasmtime_wasi::FsPerms;

use self::images::Images;
use self::install::Installation;
pub use self::install::Progress;
use self::interpreter::Interpreter;
use crate::mounts::Mount;
use crate::{Image, Limits, Outcome, engine};

const SOURCE_FOLDER: &str = "/src";

pub struct Python {
    interpreter: Arc<Interpreter>,
    images: Images,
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

    /// Loads the interpreter from `cache`, first compiling it there if need be. At most `instances`
    /// calls may be under way at once, and their private folders are made in `scratch`.
    pub async fn open(
        cache: &Path,
        scratch: &Path,
        instances: u32,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Self> {
        let engine = engine::pooled(instances.max(install::shards()))?;
        let installation = Installation::of(&engine, cache);
        let load = || {
            let interpreter = Arc::new(Interpreter::load(&engine, &installation, scratch)?);
            Ok(Self { images: Images::open(&interpreter)?, interpreter })
        };
        installation.load_or_install(&engine, scratch, progress, load).await
    }

    /// False once someone has cleared the cache from under this interpreter. Open it again.
    pub fn is_intact(&self) -> bool {
        self.interpreter.installation.is_ready()
    }

    /// An image with `imports` already imported. Images of different owners are never shared.
    pub async fn image(&self, owner: &str, imports: &[String]) -> Image {
        self.images.get(&self.interpreter, owner, imports).await
    }

    /// Turns a Function's source into a program for [`Python::execute`], running none of it.
    pub async fn compile(&self, function: &[u8]) -> Outcome {
        self.interpreter.prepare(self.images.base(), Vec::new(), "compile", function).await
    }

    /// Evaluates `file`, with its `folder` readable, and returns the draft of a Flow that it declares.
    pub async fn describe(&self, folder: &Path, file: &str, flow_key: Option<&str>) -> Outcome {
        let source = Mount { host: folder.into(), guest: SOURCE_FOLDER, access: FsPerms::ReadOnly };
        let request = json!({"folder": SOURCE_FOLDER, "file": file, "flowKey": flow_key}).to_string();
        self.interpreter.prepare(self.images.base(), vec![source], "describe", request.as_bytes()).await
    }

    pub async fn execute(&self, image: &Image, program: &[u8], inputs: &[u8], limits: Limits) -> Outcome {
        let call = self.interpreter.call(image, limits, Vec::new());
        call.run(async |store, guest| guest.call_execute(store, program, inputs).await).await
    }
}
