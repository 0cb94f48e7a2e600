//! What all calls in a process share: the engine, its linker, the memory budget and the folders.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::Mutex;
use wasmtime::component::Linker;
use wasmtime::{Engine, Result};

use crate::guest::{self, Guest};
use crate::memory::Budget;
use crate::{engine, heap};

#[derive(Clone, Debug)]
pub struct Settings {
    /// For compiled code and images.
    pub cache: PathBuf,
    /// Where each call's private folder is made.
    pub scratch: PathBuf,
    /// A program that calls [`crate::compiler::serve`] when its argument is [`crate::compiler::COMMAND`].
    pub compiler: PathBuf,
    /// For all running guests together. By default, half of the machine's.
    pub memory_mb: Option<u64>,
}

pub struct Sandbox {
    pub(crate) engine: Engine,
    pub(crate) linker: Linker<Guest>,
    pub(crate) budget: Budget,
    pub(crate) settings: Settings,
    pub(crate) scratch: Arc<Path>,
    /// One compile at a time, since each may use every core and much memory.
    pub(crate) compiling: Mutex<()>,
}

impl Sandbox {
    pub fn new(settings: Settings) -> Result<Arc<Self>> {
        heap::bound_spare_memory();
        let budget = Budget::new(settings.memory_mb);
        let engine = engine::pooled(budget.calls())?;
        let (linker, scratch) = (guest::linker(&engine)?, settings.scratch.as_path().into());
        Ok(Arc::new(Self { engine, linker, budget, settings, scratch, compiling: Mutex::new(()) }))
    }

    /// How many calls may run at once.
    pub fn most_calls(&self) -> u32 {
        self.budget.calls()
    }

    /// The most memory that the budget can give one call.
    pub fn most_memory_mb(&self) -> u64 {
        self.budget.most_mb()
    }
}
