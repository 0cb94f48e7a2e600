//! What one call may use, and the meter that holds its memory to that.

use std::time::Duration;

use wasmtime::{ResourceLimiter, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub time: Duration,
    /// Roughly, WebAssembly instructions.
    pub fuel: u64,
    /// Every memory and table together.
    pub memory_bytes: u64,
}

impl Limits {
    /// More than a fast core burns, so that time is the limit that people meet.
    const FUEL_PER_SECOND: f64 = 5e10;

    /// The default limits, with time and fuel for about `time`.
    pub fn lasting(time: Duration) -> Self {
        Self { time, fuel: (time.as_secs_f64() * Self::FUEL_PER_SECOND) as u64, memory_bytes: 1 << 30 }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::lasting(Duration::from_secs(300))
    }
}

/// The limit that a call ran into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the guest passed its {self:?} limit")]
pub enum Limit {
    Time,
    Fuel,
    Memory,
    Stack,
}

/// wasmtime's own limiter caps each memory and table alone; this one adds them up.
pub struct MemoryMeter {
    limit: u64,
    pub used: u64,
}

impl MemoryMeter {
    pub fn new(limit: u64) -> Self {
        Self { limit, used: 0 }
    }

    /// Passing the limit traps. A guest that could catch the refusal would have results that depend on it.
    fn grow(&mut self, bytes: usize) -> Result<bool> {
        let used = self.used.saturating_add(bytes as u64);
        if used > self.limit {
            return Err(Limit::Memory.into());
        }
        self.used = used;
        Ok(true)
    }
}

impl ResourceLimiter for MemoryMeter {
    fn memory_growing(&mut self, current: usize, desired: usize, _maximum: Option<usize>) -> Result<bool> {
        self.grow(desired - current)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _maximum: Option<usize>) -> Result<bool> {
        self.grow((desired - current).saturating_mul(size_of::<usize>()))
    }
}
