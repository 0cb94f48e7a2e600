//! The one wasmtime configuration that all guest code is compiled for and run under.

use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, Result};

/// With wasmtime's default of 512 KiB, ordinary recursion inside CPython traps.
const WASM_STACK_BYTES: usize = 32 << 20;
const HOST_STACK_BYTES: usize = 2 << 20;
/// Up to this much of what a call wrote is restored in place, so the next call takes no page faults.
const KEEP_RESIDENT_BYTES: usize = 2 << 20;

fn config() -> Config {
    let mut config = Config::new();
    config
        .consume_fuel(true)
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true)
        .max_wasm_stack(WASM_STACK_BYTES)
        .async_stack_size(WASM_STACK_BYTES + HOST_STACK_BYTES)
        .memory_may_move(false)
        // Copy-on-write must cover any image, however sparse.
        .memory_guaranteed_dense_image_size(u32::MAX.into())
        // Guests report their own tracebacks, and leaving these out makes the code quicker to load.
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .native_unwind_info(cfg!(windows));
    config
}

/// An engine that maps memory for each instance as it comes.
pub fn on_demand() -> Result<Engine> {
    Engine::new(&config())
}

/// An engine with room for `instances` at once. Where address space is too short for a pool, it
/// allocates on demand.
pub fn pooled(instances: u32) -> Result<Engine> {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(instances)
        .total_stacks(instances)
        .total_memories(instances)
        .total_tables(4 * instances)
        .total_core_instances(8 * instances)
        .linear_memory_keep_resident(KEEP_RESIDENT_BYTES)
        .table_keep_resident(KEEP_RESIDENT_BYTES)
        .pagemap_scan(Enabled::Auto);
    Engine::new(config().allocation_strategy(pool)).or_else(|error| {
        tracing::warn!("cannot reserve a sandbox pool, so calls will start more slowly: {error:#}");
        on_demand()
    })
}
