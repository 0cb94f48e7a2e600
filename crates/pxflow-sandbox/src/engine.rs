//! The one wasmtime configuration that all guest code is compiled for and run under.

use std::hash::{DefaultHasher, Hash, Hasher};

use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, Result};

/// With wasmtime's default of 512 KiB, ordinary recursion inside CPython traps.
const WASM_STACK_BYTES: usize = 32 << 20;
const HOST_STACK_BYTES: usize = 2 << 20;
/// Up to this much of what a call wrote is restored in place, so the next call takes no page faults.
const KEEP_RESIDENT_BYTES: usize = 2 << 20;
const MEMORIES: u32 = 4;
const TABLES: u32 = 8;
const TABLE_ELEMENTS: usize = 100_000;
const CORE_INSTANCES: u32 = 64;
/// wasmtime's own state for an instance. The science interpreter's table of functions takes 1.5 MB of it.
const INSTANCE_BYTES: usize = 2 << 20;

fn config() -> Config {
    let mut config = Config::new();
    config
        .consume_fuel(true)
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true)
        // The science interpreter throws exceptions, which live in a collected heap. Nothing else may.
        .wasm_exceptions(true)
        .wasm_gc(false)
        .max_wasm_stack(WASM_STACK_BYTES)
        .async_stack_size(WASM_STACK_BYTES + HOST_STACK_BYTES)
        // Zeroing also gives back the pages that a deep recursion touched.
        .async_stack_zeroing(true)
        .memory_may_move(false)
        // Copy-on-write must cover any image, however sparse.
        .memory_guaranteed_dense_image_size(u32::MAX.into())
        // Guests report their own tracebacks, and leaving these out makes the code quicker to load.
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .native_unwind_info(cfg!(windows));
    config
}

/// Names the engines whose compiled code is interchangeable.
pub fn fingerprint(engine: &Engine) -> String {
    let mut hasher = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut hasher);
    format!("{:016x}", hasher.finish())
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
        .total_gc_heaps(instances)
        // Each has its share, so that no component can take the slots of the others.
        .max_memories_per_component(MEMORIES)
        .max_memories_per_module(MEMORIES)
        .total_memories(MEMORIES * instances)
        .max_tables_per_component(TABLES)
        .max_tables_per_module(TABLES)
        .total_tables(TABLES * instances)
        .table_elements(TABLE_ELEMENTS)
        .max_core_instances_per_component(CORE_INSTANCES)
        .max_core_instance_size(INSTANCE_BYTES)
        .max_component_instance_size(INSTANCE_BYTES)
        .total_core_instances(CORE_INSTANCES * instances)
        .async_stack_keep_resident(64 << 10)
        .linear_memory_keep_resident(KEEP_RESIDENT_BYTES)
        .table_keep_resident(KEEP_RESIDENT_BYTES)
        .pagemap_scan(Enabled::Auto);
    Engine::new(config().allocation_strategy(pool)).or_else(|error| {
        tracing::warn!("cannot reserve a sandbox pool, so calls will start more slowly: {error:#}");
        on_demand()
    })
}
