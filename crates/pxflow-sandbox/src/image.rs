//! Memory images: a started interpreter's memory, which each call maps copy-on-write.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use wasm_encoder::{ConstExpr, DataSection, ExportKind, ExportSection, MemorySection, MemoryType};
use wasmtime::component::{Component, Linker};
use wasmtime::{Engine, Result};

use crate::compiled;
use crate::guest::Guest;
use crate::world::InterpreterPre;

const PAGE_BYTES: usize = 1 << 16;
/// A call is light if an earlier one burned this many times its fuel.
const LIGHT_RATIO: u64 = 4;
/// So many light calls in a row repay the page faults of a new mapping.
const LIGHT_CALLS: u32 = 8;

/// Compiled code linked to one memory, ready to instantiate. Cloning is cheap.
#[derive(Clone)]
pub struct Image(Arc<Shared>);

struct Shared {
    linker: Linker<Guest>,
    code: Component,
    path: PathBuf,
    mapping: Mutex<Mapping>,
}

struct Mapping {
    linked: InterpreterPre<Guest>,
    most_fuel: u64,
    light_calls: u32,
}

impl Image {
    /// Saves `memory` as a module that holds nothing else. The stack, its first `stack_bytes`, is dead
    /// between calls and is left out.
    pub(crate) fn save(engine: &Engine, path: &Path, memory: &[u8], stack_bytes: usize) -> Result<()> {
        let end = memory.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1).max(stack_bytes);
        let pages = memory.len().div_ceil(PAGE_BYTES) as u64;
        let ty = MemoryType {
            minimum: pages,
            maximum: None,
            memory64: false,
            shared: false,
            page_size_log2: None,
        };
        let data = memory[stack_bytes..end].iter().copied();
        let mut module = wasm_encoder::Module::new();
        module
            .section(MemorySection::new().memory(ty))
            .section(ExportSection::new().export("memory", ExportKind::Memory, 0))
            .section(DataSection::new().active(0, &ConstExpr::i32_const(stack_bytes as i32), data));
        compiled::save(path, &engine.precompile_module(module.as_slice())?)
    }

    pub(crate) fn load(linker: &Linker<Guest>, code: &Component, path: &Path) -> Result<Self> {
        let mapping = Mutex::new(Mapping::new(linker, code, path)?);
        Ok(Self(Arc::new(Shared { linker: linker.clone(), code: code.clone(), path: path.into(), mapping })))
    }

    fn mapping(&self) -> MutexGuard<'_, Mapping> {
        self.0.mapping.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn linked(&self) -> InterpreterPre<Guest> {
        self.mapping().linked.clone()
    }

    /// A pool slot restores, after each call, every page that any call in it ever wrote. One heavy call
    /// would so make all later ones three times slower. Mapping the image anew gives clean slots.
    pub(crate) fn note_call(&self, fuel: u64) {
        let mut mapping = self.mapping();
        mapping.most_fuel = mapping.most_fuel.max(fuel);
        mapping.light_calls =
            if fuel < mapping.most_fuel / LIGHT_RATIO { mapping.light_calls + 1 } else { 0 };
        if mapping.light_calls == LIGHT_CALLS
            && let Ok(clean) = Mapping::new(&self.0.linker, &self.0.code, &self.0.path)
        {
            *mapping = clean;
        }
    }
}

impl Mapping {
    fn new(linker: &Linker<Guest>, code: &Component, path: &Path) -> Result<Self> {
        let memory = compiled::load_module(linker.engine(), path)?;
        let mut linker = linker.clone();
        linker.root().module("image", &memory)?;
        Ok(Self { linked: InterpreterPre::new(linker.instantiate_pre(code)?)?, most_fuel: 0, light_calls: 0 })
    }
}
