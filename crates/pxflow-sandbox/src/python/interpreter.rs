//! CPython's compiled code, and what every call to it is given.

use std::path::Path;
use std::sync::Arc;

use wasmtime::component::{Component, Linker};
use wasmtime::{Engine, Result, format_err};
use wasmtime_wasi::FsPerms;

use super::install::Installation;
use crate::call::{self, Call, Guest};
use crate::mounts::{Mount, Mounts};
use crate::{Image, Limits, Outcome, compiled};

const PREFIX: &str = "/usr/local";
const STACK_BYTES: usize = match usize::from_str_radix(env!("PYTHON_STACK_BYTES"), 10) {
    Ok(bytes) => bytes,
    Err(_) => panic!("the build script sets a number"),
};

/// Read once, as the interpreter starts. Nothing of the host's environment is passed on.
const ENVIRONMENT: [(&str, &str); 8] = [
    ("HOME", "/tmp"),
    ("LANG", "C.UTF-8"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("PYTHONHASHSEED", "0"),
    ("PYTHONHOME", PREFIX),
    ("PYTHONTZPATH", "/usr/local/share/zoneinfo"),
    // What a guest prints must survive its being stopped.
    ("PYTHONUNBUFFERED", "1"),
    ("TMPDIR", "/tmp"),
];

pub struct Interpreter {
    pub installation: Installation,
    linker: Linker<Guest>,
    code: Component,
    library: Mount,
    scratch: Arc<Path>,
}

impl Interpreter {
    pub fn load(engine: &Engine, installation: &Installation, scratch: &Path) -> Result<Self> {
        Ok(Self {
            linker: call::linker(engine)?,
            code: compiled::load_component(engine, &installation.code())?,
            library: Mount { host: installation.files().into(), guest: PREFIX, access: FsPerms::ReadOnly },
            installation: installation.clone(),
            scratch: scratch.into(),
        })
    }

    pub fn load_image(&self, path: &Path) -> Result<Image> {
        Image::load(&self.linker, &self.code, path)
    }

    pub fn save_image(&self, path: &Path, memory: &[u8]) -> Result<Image> {
        Image::save(self.linker.engine(), path, memory, STACK_BYTES)?;
        self.load_image(path)
    }

    pub fn call<'a>(&self, image: &'a Image, limits: Limits, mut mounts: Vec<Mount>) -> Call<'a> {
        mounts.push(self.library.clone());
        Call { image, limits, mounts: Mounts::new(mounts, self.scratch.clone()), environment: &[] }
    }

    pub async fn prepare(&self, image: &Image, mounts: Vec<Mount>, task: &str, request: &[u8]) -> Outcome {
        let call = self.call(image, Limits::default(), mounts);
        call.run(async |store, guest| guest.call_prepare(store, task, request).await).await
    }

    /// Starts the interpreter in `blank`, which holds only its initial data, and returns its memory.
    pub async fn start(&self, blank: &Image) -> Result<Vec<u8>> {
        let call = Call { environment: &ENVIRONMENT, ..self.call(blank, Limits::default(), Vec::new()) };
        let outcome = call.run(async |store, guest| {
            guest.call_start(&mut *store).await?;
            guest.call_snapshot(store).await.map(Ok)
        });
        expect_success(outcome.await)
    }

    /// Imports modules on top of `image`. Returns the names of all that are now loaded, and the memory.
    pub async fn preload(&self, image: &Image, imports: &[&str]) -> Result<(Vec<u8>, Vec<u8>)> {
        let request = serde_json::to_vec(imports)?;
        let outcome = self.call(image, Limits::default(), Vec::new()).run(async |store, guest| {
            Ok(match guest.call_prepare(&mut *store, "preload", &request).await? {
                Ok(modules) => Ok((modules, guest.call_snapshot(store).await?)),
                Err(failure) => Err(failure),
            })
        });
        expect_success(outcome.await)
    }
}

/// For calls that run only our own code, whose failure is therefore the host's.
pub fn expect_success<T>(outcome: Outcome<T>) -> Result<T> {
    outcome.result.map_err(|stop| format_err!("the interpreter stopped: {stop:?}\n{}", outcome.log))
}
