//! One call: a fresh instance, its limits, and what came of it.

use std::time::{Duration, Instant};

use wasmtime::component::{HasSelf, Linker, Resource, ResourceTable};
use wasmtime::{Engine, Result, Store, Trap};
use wasmtime_wasi::filesystem::Descriptor;
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::{I32Exit, WasiCtx, WasiCtxView, WasiView};

use crate::image::Image;
use crate::limits::{Limit, Limits, MemoryMeter};
use crate::log::Log;
use crate::mounts::Mounts;
use crate::world::{Interpreter, InterpreterPre};
use crate::{Error, Failure, FailureKind, stopwatch};

/// A guest gives up its thread about every millisecond, so that others run and timeouts are seen.
const FUEL_PER_TURN: u64 = 5_000_000;
const MAX_HANDLES: usize = 1024;
const MAX_RANDOM_BYTES: u64 = 1 << 20;

#[derive(Debug)]
pub struct Outcome<T = Vec<u8>> {
    pub result: Result<T, Stop>,
    /// What the guest printed, however it ended.
    pub log: String,
    pub usage: Usage,
}

/// Why a call gave no result.
#[derive(Debug)]
pub enum Stop {
    /// The guest said why.
    Failed(Failure),
    Exceeded(Limit),
    /// The guest trapped, exited or broke the interface.
    Crashed(String),
    /// The host could not start the call. The guest is not at fault.
    Host(Error),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub fuel: u64,
    pub memory_bytes: u64,
    pub time: Duration,
}

/// All that the host holds for one instance.
pub struct Guest {
    wasi: WasiCtx,
    table: ResourceTable,
    mounts: Mounts,
    memory: MemoryMeter,
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl preopens::Host for Guest {
    fn get_directories(&mut self) -> Result<Vec<(Resource<Descriptor>, String)>> {
        self.mounts.open(&mut self.table)
    }
}

/// WASI, with our own lazy folders in place of its preopens.
pub fn linker(engine: &Engine) -> Result<Linker<Guest>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    preopens::add_to_linker::<_, HasSelf<_>>(linker.allow_shadowing(true), |guest| guest)?;
    Ok(linker)
}

pub struct Call<'a> {
    pub image: &'a Image,
    pub limits: Limits,
    pub mounts: Mounts,
    pub environment: &'a [(&'a str, &'a str)],
}

impl Call<'_> {
    /// Instantiates the image, does `work` with it, and throws the instance away. Dropping the future
    /// stops the guest, whether it is computing or asleep.
    pub async fn run<T>(
        self,
        work: impl AsyncFnOnce(&mut Store<Guest>, Interpreter) -> Result<Result<T, Failure>>,
    ) -> Outcome<T> {
        let started = Instant::now();
        let (image, limits, log) = (self.image, self.limits, Log::default());
        let linked = image.linked();
        let mut store = self.store(linked.engine(), &log);
        let call = async {
            let guest = start(&linked, limits, &mut store).await.map_err(|error| match stop(error) {
                Stop::Crashed(reason) => Stop::Host(Error::msg(reason)),
                other => other,
            })?;
            work(&mut store, guest).await.map_err(stop)?.map_err(|failure| match failure.kind {
                FailureKind::OutOfMemory => Stop::Exceeded(Limit::Memory),
                _ => Stop::Failed(failure),
            })
        };
        let result = stopwatch::within(limits.time, call).await.unwrap_or(Err(Stop::Exceeded(Limit::Time)));
        let fuel = limits.fuel.saturating_sub(store.get_fuel().unwrap_or(0));
        let usage = Usage { fuel, memory_bytes: store.data().memory.used, time: started.elapsed() };
        image.note_call(fuel);
        Outcome { result, log: log.text(), usage }
    }

    fn store(self, engine: &Engine, log: &Log) -> Store<Guest> {
        let wasi = WasiCtx::builder()
            .stdout(log.clone())
            .stderr(log.clone())
            .envs(self.environment)
            .max_random_size(MAX_RANDOM_BYTES)
            .allow_tcp(false)
            .allow_udp(false)
            .build();
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        let memory = MemoryMeter::new(self.limits.memory_bytes);
        let mut store = Store::new(engine, Guest { wasi, table, mounts: self.mounts, memory });
        store.limiter(|guest| &mut guest.memory);
        // The host copies no more in one call than the guest could hold.
        store.set_hostcall_fuel(usize::try_from(self.limits.memory_bytes).unwrap_or(usize::MAX));
        store
    }
}

async fn start(
    linked: &InterpreterPre<Guest>,
    limits: Limits,
    store: &mut Store<Guest>,
) -> Result<Interpreter> {
    store.set_fuel(limits.fuel)?;
    store.fuel_async_yield_interval(Some(FUEL_PER_TURN))?;
    linked.instantiate_async(store).await
}

fn stop(error: Error) -> Stop {
    if let Some(&limit) = error.downcast_ref::<Limit>() {
        return Stop::Exceeded(limit);
    }
    if let Some(I32Exit(_)) = error.downcast_ref() {
        return Stop::Crashed("it exited".into());
    }
    match error.downcast_ref() {
        Some(Trap::OutOfFuel) => Stop::Exceeded(Limit::Fuel),
        Some(Trap::StackOverflow) => Stop::Exceeded(Limit::Stack),
        _ => Stop::Crashed(format!("{error:#}")),
    }
}
