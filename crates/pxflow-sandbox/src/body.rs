//! A compiled body: a component of the `body` world, checked before any of it runs.

use std::sync::Arc;

use pxflow_core::Digest;
use pxflow_core::limits::{Allowance, Limit};
use wasmtime::component::Component;

use crate::guest::Guest;
use crate::world::BodyPre;
use crate::{Authority, Error, Outcome, Sandbox, Values, compiled, compiler, engine};

const OFFERED: [&str; 7] = [
    "pipelinexlab:guest/",
    "wasi:cli/",
    "wasi:clocks/",
    "wasi:filesystem/",
    "wasi:http/",
    "wasi:io/",
    "wasi:random/",
];
const DESCRIBE_SECONDS: f64 = 10.0;

/// Why some bytes cannot be a body.
#[derive(Debug)]
pub enum Unusable {
    /// Completes "cannot be run: …".
    Refused(String),
    /// It imports something that is never granted.
    Imports(String),
    /// Compiling it took more than this.
    TooCostly(String),
    Host(Error),
}

#[derive(Clone)]
pub struct Body {
    sandbox: Arc<Sandbox>,
    linked: BodyPre<Guest>,
    sends_http: bool,
}

impl Body {
    /// `wasm` is a component or a wasip1 module. Native code is made from it here, or found in the cache
    /// under its digest, and is never taken from anywhere else.
    pub async fn load(sandbox: &Arc<Sandbox>, wasm: Vec<u8>) -> Result<Self, Unusable> {
        let digest = Digest::of_bytes(&wasm);
        let folder = sandbox.settings.cache.join("components");
        let path = folder.join(format!("{}-{}", digest.hex(), engine::fingerprint(&sandbox.engine)));
        let load =
            || compiled::load_component(&sandbox.engine, &path).inspect(|_| compiled::mark_used(&path));
        if let Ok(component) = load() {
            return Self::link(sandbox, &component);
        }
        let _turn = sandbox.compiling.lock().await;
        let (program, target) = (sandbox.settings.compiler.clone(), path.clone());
        let compile = tokio::task::spawn_blocking(move || {
            let code = compiler::compile(&program, &wasm)?;
            let saved = compiled::create_folder(&folder).and_then(|()| compiled::make_room(&folder));
            saved.and_then(|()| compiled::save(&target, &code)).map_err(Unusable::Host)
        });
        compile.await.map_err(|error| Unusable::Host(error.into()))??;
        // Its code has just been made, so what fails now is its fit in the pool.
        Self::link(sandbox, &load().map_err(|error| Unusable::Refused(format!("{error:#}")))?)
    }

    fn link(sandbox: &Arc<Sandbox>, component: &Component) -> Result<Self, Unusable> {
        let ty = component.component_type();
        let imports = || ty.imports(&sandbox.engine).map(|(name, _)| name);
        // A world's `use` of a type shows as an import of that type, whose name has no package.
        if let Some(name) = imports()
            .find(|name| name.contains(':') && !OFFERED.iter().any(|prefix| name.starts_with(prefix)))
        {
            return Err(Unusable::Imports(name.into()));
        }
        let wrong_world = |error| {
            Unusable::Refused(format!("it does not implement the world `pipelinexlab:guest/body`: {error:#}"))
        };
        let linked = sandbox.linker.instantiate_pre(component).and_then(BodyPre::new).map_err(wrong_world)?;
        let sends_http = imports().any(|name| name.starts_with("wasi:http/outgoing-handler"));
        Ok(Self { sandbox: sandbox.clone(), linked, sends_http })
    }

    /// Whether it imports `wasi:http`, which needs an `http:` capability.
    pub fn sends_http(&self) -> bool {
        self.sends_http
    }

    /// The limits that [`Body::describe`] runs under.
    pub fn describe_allowance() -> Allowance {
        Allowance::default().lowered(Limit::Seconds, DESCRIBE_SECONDS)
    }

    pub async fn describe(&self) -> Outcome<String> {
        let authority = Authority { allowance: Self::describe_allowance(), ..Authority::default() };
        let call = self.sandbox.call(authority, &[], async |store| {
            self.linked.instantiate_async(&mut *store).await?.call_describe(store).await.map(Ok)
        });
        call.await
    }

    pub async fn execute(&self, key: &str, inputs: &Values, settings: &str, authority: Authority) -> Outcome {
        let call = self.sandbox.call(authority, &[], async |store| {
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest.call_execute(store, key.as_bytes(), inputs, settings.as_bytes()).await
        });
        call.await
    }
}
