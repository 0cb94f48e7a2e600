//! What the host holds for one instance, and the imports that it gives it.

use std::time::{Duration, Instant};

use pxflow_core::capability::Capability;
use pxflow_core::run::Reuse;
use pxflow_core::value::MAX_PAYLOAD_BYTES;
use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime::{CallHook, CallHookHandler, Engine, Result, StoreContextMut};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use crate::Failure;
use crate::authority::{Denial, Denials, ProgressSink};
use crate::files::{self, Folders};
use crate::log::Log;
use crate::memory::Meter;
use crate::network::Network;
use crate::observed::Observer;
use crate::world::pipelinexlab::guest::{abort, host};

/// How long a guest keeps its thread before others get a turn and timeouts are seen.
const TURN: Duration = Duration::from_millis(1);

pub struct Guest {
    pub wasi: WasiCtx,
    pub http: WasiHttpCtx,
    pub table: ResourceTable,
    pub folders: Folders,
    pub network: Network,
    pub memory: Meter,
    pub log: Log,
    pub secrets: Vec<(String, String)>,
    pub progress: Option<ProgressSink>,
    pub denials: Denials,
    pub observer: Observer,
    pub turn_began: Instant,
}

/// WASI with our own file system and HTTP, and our own interfaces.
pub fn linker(engine: &Engine) -> Result<Linker<Guest>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    files::add_to_linker(linker.allow_shadowing(true))?;
    host::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    abort::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    Ok(linker)
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { hooks: &mut self.network, table: &mut self.table, ctx: &mut self.http }
    }
}

impl host::Host for Guest {
    fn log(&mut self, message: String) {
        self.log.append((message + "\n").as_bytes());
    }

    fn progress(&mut self, fraction: f64, message: String) {
        if let Some(report) = self.progress.as_ref().filter(|_| !fraction.is_nan()) {
            report(fraction.clamp(0.0, 1.0), &message);
        }
    }

    fn secret(&mut self, name: String) -> Result<String, String> {
        self.observer.note(Reuse::Secret);
        match self.secrets.iter().find(|(granted, _)| *granted == name) {
            Some((_, value)) => Ok(value.clone()),
            None => Err(match format!("secret:{name}").parse::<Capability>() {
                Ok(capability) => self.denials.note(Denial::NotHeld(capability)),
                Err(fault) => format!("denied: {fault}"),
            }),
        }
    }

    async fn fetch(
        &mut self,
        method: String,
        url: String,
        headers: String,
        body: Vec<u8>,
    ) -> Result<host::Response, String> {
        self.network.fetch(&method, &url, &headers, body).await
    }
}

/// Carries a guest's own account of its failure out through the trap.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Aborted(pub Failure);

impl abort::Host for Guest {
    fn fail(&mut self, failure: Failure) -> Result<()> {
        Err(Aborted(failure).into())
    }
}

/// Watches every crossing between the guest and the host.
pub struct Boundary;

#[wasmtime_wasi::async_trait]
impl CallHookHandler<Guest> for Boundary {
    async fn handle_call_event(&self, mut store: StoreContextMut<'_, Guest>, event: CallHook) -> Result<()> {
        // Lists can point at the same bytes many times, so a small guest could have the host copy much.
        let copyable = (2 * store.data().memory.used as usize).min(MAX_PAYLOAD_BYTES + (1 << 20));
        store.set_hostcall_fuel(copyable);
        // Host calls burn no fuel, so a loop of slow ones would otherwise never give up its thread.
        if matches!(event, CallHook::CallingHost) && store.data().turn_began.elapsed() > 2 * TURN {
            tokio::task::yield_now().await;
            store.data_mut().turn_began = Instant::now();
        }
        Ok(())
    }
}
