//! Holds each call to its memory limit, and all running calls together to the host's budget.
//!
//! A call starts with a small reservation. To outgrow it, it waits until the whole rest of its limit can be
//! reserved at once. So a call that holds a large reservation never waits, and no two can deadlock; and
//! small calls, however long they loop or sleep, leave room for the rest.

use std::sync::Arc;

use pxflow_core::limits::Limit;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wasmtime::{ResourceLimiterAsync, Result};

use crate::call::Exceeded;
use crate::stopwatch::Pause;

const SMALL_MB: u64 = 64;
/// Far more than there are cores, so that sleepers and loops starve nobody.
const MAX_CALLS: u64 = 64;

pub struct Budget {
    small: Arc<Semaphore>,
    calls: u64,
    large: Arc<Semaphore>,
    large_mb: u64,
}

impl Budget {
    pub fn new(megabytes: Option<u64>) -> Self {
        let megabytes = megabytes.unwrap_or_else(|| machine_bytes() >> 21).clamp(SMALL_MB, 1 << 28);
        let calls = (megabytes / 4 / SMALL_MB).clamp(1, MAX_CALLS);
        let large_mb = megabytes - calls * SMALL_MB;
        let [small, large] = [calls, large_mb].map(|permits| Arc::new(Semaphore::new(permits as usize)));
        Self { small, calls, large, large_mb }
    }

    /// How many calls can be under way at once.
    pub fn calls(&self) -> u32 {
        self.calls as u32
    }

    pub fn most_mb(&self) -> u64 {
        SMALL_MB + self.large_mb
    }

    /// Waits for a call's turn.
    pub async fn admit(&self, limit_mb: u64, pause: Pause) -> Meter {
        let small = self.small.clone().acquire_owned().await.ok();
        Meter {
            limit_mb: limit_mb.min(self.most_mb()),
            used: 0,
            pool: self.large.clone(),
            pause,
            large: None,
            _small: small,
        }
    }
}

/// A container's limit, where there is one. A machine that will not say is taken to be a small one.
fn machine_bytes() -> u64 {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    system.map_or(4 << 30, |system| {
        system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
    })
}

/// wasmtime's own limiter caps each memory and table alone; this one adds them up.
pub struct Meter {
    limit_mb: u64,
    pub used: u64,
    pool: Arc<Semaphore>,
    pause: Pause,
    large: Option<OwnedSemaphorePermit>,
    _small: Option<OwnedSemaphorePermit>,
}

impl Meter {
    /// Passing the limit traps. A guest that could catch the refusal would have results that depend on it.
    async fn grow(&mut self, bytes: usize, is_within_own_maximum: bool) -> Result<bool> {
        let used = self.used.saturating_add(bytes as u64);
        if used > self.limit_mb << 20 {
            return Err(Exceeded(Limit::MemoryMb).into());
        }
        if !is_within_own_maximum {
            return Ok(false);
        }
        if used > SMALL_MB << 20 && self.large.is_none() {
            let rest = self.pool.clone().acquire_many_owned((self.limit_mb - SMALL_MB) as u32);
            self.large = Some(self.pause.during(rest).await?);
        }
        self.used = used;
        Ok(true)
    }
}

#[wasmtime_wasi::async_trait]
impl ResourceLimiterAsync for Meter {
    async fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> Result<bool> {
        self.grow(desired - current, maximum.is_none_or(|most| desired <= most)).await
    }

    async fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> Result<bool> {
        self.grow(
            (desired - current).saturating_mul(size_of::<usize>()),
            maximum.is_none_or(|most| desired <= most),
        )
        .await
    }
}
