//! Sees whether a call used anything that could make the next one differ. The guest gets the real thing.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use pxflow_core::run::Reuse;
use rand::{Rng, TryRng};
use wasmtime_wasi::clocks::{MonotonicClock, WallClock};
use wasmtime_wasi::{HostMonotonicClock, HostWallClock, WasiCtxBuilder};

/// The first such thing that one call used.
#[derive(Clone, Default)]
pub struct Observer(Arc<OnceLock<Reuse>>);

impl Observer {
    pub fn note(&self, used: Reuse) {
        self.0.get_or_init(|| used);
    }

    pub fn impurity(&self) -> Option<Reuse> {
        self.0.get().copied()
    }

    /// Hash tables take their seed from `insecure-seed`, which is fixed so that their order is too.
    pub fn watch<'a>(&self, wasi: &'a mut WasiCtxBuilder) -> &'a mut WasiCtxBuilder {
        wasi.wall_clock(Watched(WallClock, self.clone()))
            .monotonic_clock(Watched(MonotonicClock::new(), self.clone()))
            .secure_random(Watched((), self.clone()))
            .insecure_random(Watched((), self.clone()))
            .insecure_random_seed(0)
    }
}

struct Watched<T>(T, Observer);

impl HostWallClock for Watched<WallClock> {
    fn resolution(&self) -> Duration {
        self.0.resolution()
    }

    fn now(&self) -> Duration {
        self.1.note(Reuse::Clock);
        self.0.now()
    }
}

impl HostMonotonicClock for Watched<MonotonicClock> {
    fn resolution(&self) -> u64 {
        self.0.resolution()
    }

    fn now(&self) -> u64 {
        self.1.note(Reuse::Clock);
        self.0.now()
    }
}

impl Watched<()> {
    fn generator(&self) -> impl Rng {
        self.1.note(Reuse::Randomness);
        rand::rng()
    }
}

impl TryRng for Watched<()> {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.generator().try_next_u32()
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.generator().try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.generator().try_fill_bytes(bytes)
    }
}
