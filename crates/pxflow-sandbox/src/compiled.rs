//! Native code and images on disk. Loading trusts these files, so only this module writes them.
#![allow(unsafe_code)]

use std::fs::{self, DirBuilder};
use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

use wasmtime::component::Component;
use wasmtime::error::Context;
use wasmtime::{Engine, Module, Result};

/// Of each folder of images or components.
const MAX_DISK_BYTES: u64 = 2 << 30;
/// Linux caches a write in pages of its size, and maps whole pages. Larger ones add to the resident memory, and to
/// what is scanned after each call.
const WRITE_BYTES: usize = 4 << 10;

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
        bytes.chunks(WRITE_BYTES).try_for_each(|chunk| file.write_all(chunk))?;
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

/// Removes the files that were opened longest ago. One that is in use stays mapped.
pub fn make_room(folder: &Path) -> Result<()> {
    let mut files: Vec<_> = fs::read_dir(folder)?
        .flatten()
        .filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        })
        .collect();
    files.sort();
    let mut total = 0;
    for (_, bytes, path) in files.iter().rev() {
        total += bytes;
        if total > MAX_DISK_BYTES {
            fs::remove_file(path).ok();
        }
    }
    Ok(())
}

/// Keeps a file from being the next to go.
pub fn mark_used(path: &Path) {
    fs::File::open(path).and_then(|file| file.set_modified(SystemTime::now())).ok();
}
