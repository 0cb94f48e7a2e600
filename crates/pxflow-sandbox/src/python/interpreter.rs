//! CPython's compiled code, and what every call to it is given.

use std::path::Path;
use std::sync::Arc;

use wasmtime::component::Component;
use wasmtime::{Result, Store, format_err};

use super::install::Installation;
use crate::guest::Guest;
use crate::{Authority, Failure, Image, Mount, Outcome, Sandbox, compiled, world};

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
    sandbox: Arc<Sandbox>,
    code: Component,
    library: Mount,
}

impl Interpreter {
    pub fn load(sandbox: &Arc<Sandbox>, installation: &Installation) -> Result<Self> {
        Ok(Self {
            code: compiled::load_component(&sandbox.engine, &installation.code())?,
            library: Mount::read_only(installation.files(), PREFIX),
            installation: installation.clone(),
            sandbox: sandbox.clone(),
        })
    }

    pub fn load_image(&self, path: &Path) -> Result<Image> {
        Image::load(&self.sandbox.linker, &self.code, path)
    }

    pub fn save_image(&self, path: &Path, memory: &[u8]) -> Result<Image> {
        Image::save(&self.sandbox.engine, path, memory, STACK_BYTES)?;
        self.load_image(path)
    }

    pub async fn call<T>(
        &self,
        image: &Image,
        mut authority: Authority,
        environment: &[(&str, &str)],
        work: impl AsyncFnOnce(&mut Store<Guest>, world::Interpreter) -> Result<Result<T, Failure>>,
    ) -> Outcome<T> {
        authority.mounts.push(self.library.clone());
        let call = self.sandbox.call(authority, environment, async move |store| {
            let guest = image.linked().instantiate_async(&mut *store).await?;
            work(store, guest).await
        });
        let outcome = call.await;
        image.note_call(outcome.usage.fuel);
        outcome
    }

    pub async fn prepare(&self, image: &Image, mounts: Vec<Mount>, task: &str, request: &[u8]) -> Outcome {
        let authority = Authority { mounts, ..Authority::default() };
        self.call(image, authority, &[], async |store, guest| guest.call_prepare(store, task, request).await)
            .await
    }

    /// Starts the interpreter in `blank`, which holds only its initial data, and returns its memory.
    pub async fn start(&self, blank: &Image) -> Result<Vec<u8>> {
        let outcome = self.call(blank, Authority::default(), &ENVIRONMENT, async |store, guest| {
            guest.call_start(&mut *store).await?;
            guest.call_snapshot(store).await.map(Ok)
        });
        expect_success(outcome.await)
    }

    /// Imports modules on top of `image`. Returns the names of all that are now loaded, and the memory.
    /// The call has no grants, so no image can hold anything of them.
    pub async fn preload(&self, image: &Image, imports: &[&str]) -> Result<(Vec<u8>, Vec<u8>)> {
        let request = serde_json::to_vec(imports)?;
        let outcome = self.call(image, Authority::default(), &[], async |store, guest| {
            Ok(match guest.call_prepare(&mut *store, "preload", &request).await? {
                Ok(modules) => Ok((modules.json, guest.call_snapshot(store).await?)),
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
