//! One call: a fresh instance, its limits, and what came of it.

use std::time::{Duration, Instant};

use pxflow_core::limits::Limit;
use pxflow_core::run::Reuse;
use wasmtime::component::{ResourceTable, ResourceTableError};
use wasmtime::{Result, Store, Trap};
use wasmtime_wasi::{I32Exit, WasiCtx};

use crate::authority::Denials;
use crate::files::Folders;
use crate::guest::{Aborted, Boundary, Guest};
use crate::network::Network;
use crate::observed::Observer;
use crate::stopwatch::{self, Pause};
use crate::{Authority, Denial, Error, Failure, FailureKind, Sandbox, Scratch, Values};

/// About a millisecond's worth.
const FUEL_PER_TURN: u64 = 20_000_000;
/// Beyond those of open files, each of which takes up to five.
const SPARE_HANDLES: usize = 1024;
const MAX_RANDOM_BYTES: u64 = 1 << 20;

#[derive(Debug)]
pub struct Outcome<T = Values> {
    pub result: Result<T, Stop>,
    /// What the guest printed, however it ended.
    pub log: String,
    pub usage: Usage,
    pub denials: Vec<Denial>,
    /// What it used that could make the same call give something else.
    pub impurity: Option<Reuse>,
    /// What it left in `/tmp`, until this is dropped.
    pub scratch: Option<Scratch>,
}

impl<T> Outcome<T> {
    /// Of work that needed no guest.
    pub fn of(result: Result<T, Stop>) -> Self {
        Self {
            result,
            log: String::new(),
            usage: Usage::default(),
            denials: Vec::new(),
            impurity: None,
            scratch: None,
        }
    }

    pub fn and_then<U>(self, next: impl FnOnce(T) -> Result<U, Stop>) -> Outcome<U> {
        let Self { result, log, usage, denials, impurity, scratch } = self;
        Outcome { result: result.and_then(next), log, usage, denials, impurity, scratch }
    }
}

/// Why a call gave no result.
#[derive(Debug)]
pub enum Stop {
    /// The guest said why.
    Failed(Failure),
    Exceeded(Limit),
    Cancelled {
        /// If not, it has done nothing at all.
        has_started: bool,
    },
    /// It passed a limit that nobody can raise: its name, and what the guest did.
    Overflowed(&'static str, &'static str),
    /// The guest trapped, exited or broke the interface.
    Crashed(String),
    /// The host could not serve the call. The guest is not at fault.
    Host(Error),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub fuel: u64,
    /// At its peak, since a guest's memory never shrinks.
    pub memory_bytes: u64,
    pub time: Duration,
}

/// Traps a guest that passed a limit.
#[derive(Debug, thiserror::Error)]
#[error("the guest passed its limit `{}`", .0.name())]
pub struct Exceeded(pub Limit);

/// Traps a guest that has too many folder listings open.
#[derive(Debug, thiserror::Error)]
#[error("too many listings")]
pub struct TooManyListings;

/// Traps a guest that the host has failed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct HostFault(pub String);

impl Sandbox {
    /// Waits for memory, gives `work` an empty store to instantiate and call a guest in, and throws the
    /// store away. Dropping the future stops the guest, whether it is computing or asleep.
    pub(crate) async fn call<T>(
        &self,
        authority: Authority,
        environment: &[(&str, &str)],
        work: impl AsyncFnOnce(&mut Store<Guest>) -> Result<Result<T, Failure>>,
    ) -> Outcome<T> {
        let (allowance, cancel, pause) = (authority.allowance, authority.cancel.clone(), Pause::default());
        let (fuel, time) =
            (allowance.of(Limit::Fuel) as u64, Duration::from_secs_f64(allowance.of(Limit::Seconds)));
        let Some(mut store) = cancel.run_until_cancelled(self.store(authority, environment, &pause)).await
        else {
            return Outcome::of(Err(Stop::Cancelled { has_started: false }));
        };
        let started = Instant::now();
        let call = async {
            store
                .set_fuel(fuel)
                .and_then(|()| store.fuel_async_yield_interval(Some(FUEL_PER_TURN)))
                .map_err(Stop::Host)?;
            work(&mut store).await.map_err(stop)?.map_err(failed)
        };
        let result = tokio::select! {
            biased;
            () = cancel.cancelled() => Err(Stop::Cancelled { has_started: true }),
            ended = stopwatch::within(time, &pause, call) => ended.unwrap_or(Err(Stop::Exceeded(Limit::Seconds))),
        };
        let fuel = fuel.saturating_sub(store.get_fuel().unwrap_or(0));
        // The reservation outlives the instance, so that the pool has the slot back before the next call starts.
        let guest = store.into_data();
        let usage = Usage { fuel, memory_bytes: guest.memory.used, time: started.elapsed() };
        Outcome {
            result,
            log: guest.log.text(),
            usage,
            denials: guest.denials.take(),
            impurity: guest.observer.impurity().or(guest.folders.used_grants().then_some(Reuse::Folder)),
            scratch: guest.folders.into_scratch(),
        }
    }

    async fn store(&self, authority: Authority, environment: &[(&str, &str)], pause: &Pause) -> Store<Guest> {
        let Authority { allowance, mounts, granted, artifacts, hosts, secrets, progress, log, .. } =
            authority;
        let memory = self.budget.admit(allowance.of(Limit::MemoryMb) as u64, pause.clone()).await;
        let (observer, denials) = (Observer::default(), Denials::default());
        let wasi = observer
            .watch(&mut WasiCtx::builder())
            .stdout(log.clone())
            .stderr(log.clone())
            .envs(environment)
            .max_random_size(MAX_RANDOM_BYTES)
            .allow_tcp(false)
            .allow_udp(false)
            .build();
        let (mut table, handles) =
            (ResourceTable::new(), SPARE_HANDLES + 5 * allowance.of(Limit::OpenFiles) as usize);
        table.set_max_capacity(handles);
        let guest = Guest {
            wasi,
            http: Default::default(),
            table,
            folders: Folders::new(mounts, granted, artifacts, self.scratch.clone(), allowance),
            network: Network::new(hosts, denials.clone(), observer.clone()),
            memory,
            log,
            secrets,
            progress,
            denials,
            observer,
            turn_began: Instant::now(),
        };
        let mut store = Store::new(&self.engine, guest);
        store.limiter_async(|guest| &mut guest.memory);
        store.call_hook_async(Boundary);
        store.set_max_component_handles(2 * handles);
        store
    }
}

fn failed(failure: Failure) -> Stop {
    match failure.kind {
        FailureKind::OutOfMemory => Stop::Exceeded(Limit::MemoryMb),
        _ => Stop::Failed(failure),
    }
}

fn stop(error: Error) -> Stop {
    if let Some(Exceeded(limit)) = error.downcast_ref() {
        return Stop::Exceeded(*limit);
    }
    if let Some(Aborted(failure)) = error.downcast_ref() {
        return failed(failure.clone());
    }
    if error.is::<HostFault>() {
        return Stop::Host(error);
    }
    if error.is::<I32Exit>() {
        return Stop::Crashed("it exited".into());
    }
    let text = format!("{error:#}");
    match error.downcast_ref() {
        Some(Trap::OutOfFuel) => Stop::Exceeded(Limit::Fuel),
        Some(Trap::StackOverflow) => Stop::Overflowed("stack", "recursed too deeply for its stack of 32 MiB"),
        _ if matches!(error.downcast_ref(), Some(ResourceTableError::Full))
            || text.contains(TOO_MANY_HANDLES) =>
        {
            Stop::Overflowed("handles", "held too many streams, timers and other handles at once")
        }
        _ if error.is::<TooManyListings>() => {
            Stop::Overflowed("listings", "held more than 64 folder listings open")
        }
        _ if text.contains(TOO_MUCH_DATA) => {
            Stop::Overflowed("payload", "passed the host more at once than 256 MiB or twice its own memory")
        }
        _ if text.contains(TOO_MUCH_RANDOMNESS) => {
            Stop::Overflowed("random", "asked for more than 1 MiB of random bytes at once")
        }
        _ => Stop::Crashed(text),
    }
}

// wasmtime gives these three no type of their own.
const TOO_MANY_HANDLES: &str = "store handle limit exceeded";
const TOO_MUCH_DATA: &str = "too much data is being copied";
const TOO_MUCH_RANDOMNESS: &str = "requested len";
