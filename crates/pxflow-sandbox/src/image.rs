//! Memory images: a started interpreter's memory, which each call maps copy-on-write.

use std::path::Path;

use wasm_encoder::{ConstExpr, DataSection, ExportKind, ExportSection, MemorySection, MemoryType};
use wasmtime::component::{Component, Linker};
use wasmtime::{Engine, Result, Store};

use crate::call::Guest;
use crate::compiled;
use crate::world::{Interpreter, InterpreterPre};

const PAGE_BYTES: usize = 1 << 16;

/// Compiled code linked to one memory, ready to instantiate. Cloning is cheap.
#[derive(Clone)]
pub struct Image(InterpreterPre<Guest>);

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
        let memory = compiled::load_module(linker.engine(), path)?;
        let mut linker = linker.clone();
        linker.root().module("image", &memory)?;
        Ok(Self(InterpreterPre::new(linker.instantiate_pre(code)?)?))
    }

    pub(crate) fn engine(&self) -> &Engine {
        self.0.engine()
    }

    pub(crate) async fn instantiate(&self, store: &mut Store<Guest>) -> Result<Interpreter> {
        self.0.instantiate_async(store).await
    }
}
