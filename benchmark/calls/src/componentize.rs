//! The peer: a componentize-py component on the same wasmtime, tuned for speed.
//!
//! It has pooling, copy-on-write and `pagemap_scan`, and is spared our fuel, fibers and JSON.

use std::path::Path;

use wasmtime::component::{Component, ComponentExportIndex, InstancePre, Linker, ResourceTable};
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, Result, Store, format_err};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

pub struct Peer {
    linked: InstancePre<Guest>,
    export: ComponentExportIndex,
}

#[derive(Default)]
struct Guest {
    wasi: WasiCtx,
    table: ResourceTable,
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl Peer {
    pub fn new(path: &Path) -> Result<Self> {
        let mut pool = PoolingAllocationConfig::new();
        pool.total_memories(64)
            .linear_memory_keep_resident(8 << 20)
            .table_keep_resident(8 << 20)
            .pagemap_scan(Enabled::Auto);
        let engine = Engine::new(
            Config::new()
                .allocation_strategy(pool)
                .memory_init_cow(true)
                .memory_guaranteed_dense_image_size(1 << 30),
        )?;
        let component = Component::from_file(&engine, path)?;
        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
        let export =
            component.get_export_index(None, "moment").ok_or_else(|| format_err!("no `moment` export"))?;
        Ok(Self { linked: linker.instantiate_pre(&component)?, export })
    }

    /// Creates an instance, calls it and drops it.
    pub fn moment(&self, span: f64) -> Result<f64> {
        let mut store = Store::new(self.linked.engine(), Guest::default());
        let instance = self.linked.instantiate(&mut store)?;
        let (moment,) =
            instance.get_typed_func::<(f64,), (f64,)>(&mut store, self.export)?.call(&mut store, (span,))?;
        Ok(moment)
    }
}
