//! CPython's compiled code, and what every call to it is given.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use tokio::task::JoinSet;
use wasmtime::component::Component;
use wasmtime::{Result, Store, format_err};

use super::install::Installation;
use super::{Kind, science};
use crate::guest::Guest;
use crate::{Authority, Failure, Image, Mount, Outcome, Sandbox, compiled, world};

pub const PREFIX: &str = "/usr/local";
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
            code: compiled::load_component(&sandbox.engine, &installation.path("code"))?,
            library: Mount::read_only(installation.path("files"), PREFIX),
            installation: installation.clone(),
            sandbox: sandbox.clone(),
        })
    }

    pub fn load_image(&self, path: &Path) -> Result<Image> {
        Image::load(&self.sandbox.linker, &self.code, path)
    }

    pub fn save_image(&self, path: &Path, memory: &[u8]) -> Result<Image> {
        let stack_bytes = match self.installation.kind {
            Kind::Core => STACK_BYTES,
            Kind::Science => science::STACK_BYTES as usize,
        };
        Image::save(&self.sandbox.engine, path, memory, stack_bytes)?;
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

    /// Writes the bytecode of the sources in `folder`, which calls will see at `guest`.
    pub async fn precompile(self: &Arc<Self>, image: &Image, folder: &Path, guest: &str) -> Result<()> {
        let (mut calls, shards) =
            (JoinSet::new(), std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8)));
        for shard in 0..shards {
            let (interpreter, image, writable) =
                (self.clone(), image.clone(), Mount::writable(folder, "/out"));
            let request =
                json!({"shard": shard, "shards": shards, "folder": writable.guest, "seenAt": guest})
                    .to_string();
            calls.spawn(async move {
                interpreter.prepare(&image, vec![writable], "precompile", request.as_bytes()).await
            });
        }
        calls.join_all().await.into_iter().try_for_each(|outcome| expect_success(outcome).map(drop))
    }

    /// Imports modules on top of `image`. Returns the names of all that are now loaded, and the memory.
    /// The call has no grants, so no image can hold anything of them.
    pub async fn preload(
        &self,
        image: &Image,
        site: Option<Mount>,
        imports: &[&str],
    ) -> Result<(Vec<u8>, Vec<u8>)> {
        let request = serde_json::to_vec(imports)?;
        let authority = Authority { mounts: Vec::from_iter(site), ..Authority::default() };
        let outcome = self.call(image, authority, &[], async |store, guest| {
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
