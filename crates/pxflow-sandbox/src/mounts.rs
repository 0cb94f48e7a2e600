//! The folders that one call can see. Nothing is opened or made until the guest first uses a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;
use wasmtime::Result;
use wasmtime::component::{Resource, ResourceTable};
use wasmtime::error::Context;
use wasmtime_wasi::filesystem::{Descriptor, Dir};
use wasmtime_wasi::{FsPerms, OpenMode};

#[derive(Clone)]
pub struct Mount {
    pub host: Arc<Path>,
    pub guest: &'static str,
    pub access: FsPerms,
}

pub struct Mounts {
    granted: Vec<Mount>,
    scratch_root: Arc<Path>,
    /// The call's private `/tmp`, removed with it.
    scratch: Option<TempDir>,
}

impl Mounts {
    pub fn new(granted: Vec<Mount>, scratch_root: Arc<Path>) -> Self {
        Self { granted, scratch_root, scratch: None }
    }

    pub fn open(&mut self, table: &mut ResourceTable) -> Result<Vec<(Resource<Descriptor>, String)>> {
        let scratch = Mount { host: self.scratch()?.into(), guest: "/tmp", access: FsPerms::ReadWrite };
        let mounts = self.granted.iter().chain([&scratch]);
        mounts.map(|mount| Ok((table.push(mount.open()?)?, mount.guest.to_owned()))).collect()
    }

    fn scratch(&mut self) -> Result<PathBuf> {
        let scratch = match self.scratch.take() {
            Some(scratch) => scratch,
            None => TempDir::with_prefix_in("pxlab-", &self.scratch_root)
                .with_context(|| format!("cannot make scratch space in {}", self.scratch_root.display()))?,
        };
        Ok(self.scratch.insert(scratch).path().to_owned())
    }
}

impl Mount {
    fn open(&self) -> Result<Descriptor> {
        let folder = cap_std::fs::Dir::open_ambient_dir(&self.host, cap_std::ambient_authority())
            .with_context(|| format!("cannot open {}", self.host.display()))?;
        let mode = match self.access {
            FsPerms::ReadOnly => OpenMode::READ,
            FsPerms::ReadWrite => OpenMode::READ | OpenMode::WRITE,
        };
        // Local files answer sooner than another thread could be woken to read them.
        let blocking = true;
        Ok(Descriptor::Dir(Dir::new(folder.into_std_file(), self.access, mode, blocking)))
    }
}
