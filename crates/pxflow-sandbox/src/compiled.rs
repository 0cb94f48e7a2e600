//! Native code and images on disk. Loading trusts these files, so only this module writes them.
#![allow(unsafe_code)]

use std::fs::DirBuilder;
use std::io::Write;
use std::path::Path;

use wasmtime::component::Component;
use wasmtime::error::Context;
use wasmtime::{Engine, Module, Result};

/// Makes a folder that only its owner can enter.
pub fn create_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Syncs, then renames into place, so that a file is whole or absent and never changes once mapped.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn load_component(engine: &Engine, path: &Path) -> Result<Component> {
    // SAFETY: the file is wasmtime's own output, which `save` put in an owner-only folder and which is
    // only ever replaced by a rename.
    unsafe { Component::deserialize_file(engine, path) }
}

pub fn load_module(engine: &Engine, path: &Path) -> Result<Module> {
    // SAFETY: as for `load_component`.
    unsafe { Module::deserialize_file(engine, path) }
}
