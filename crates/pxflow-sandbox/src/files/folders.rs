//! The folders that one call can see. Nothing is opened or made until the guest first uses a file.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pxflow_core::Digest;
use pxflow_core::limits::Allowance;
use wasmtime::Result;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{Descriptor, Dir};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::{FsPerms, OpenMode};

use super::quota::Quota;
use super::{Files, Scratch};
use crate::Mount;
use crate::call::HostFault;

pub struct Folders {
    mounts: Vec<Mount>,
    granted: Vec<Mount>,
    artifacts: Vec<(Digest, PathBuf)>,
    scratch_root: Arc<Path>,
    scratch: Option<Scratch>,
    /// Opened once, however often the guest asks.
    opened: Vec<(Dir, Arc<str>)>,
    pub(super) quota: Quota,
}

impl Folders {
    pub fn new(
        mounts: Vec<Mount>,
        granted: Vec<Mount>,
        artifacts: Vec<(Digest, PathBuf)>,
        scratch_root: Arc<Path>,
        allowance: Allowance,
    ) -> Self {
        Self {
            mounts,
            granted,
            artifacts,
            scratch_root,
            scratch: None,
            opened: Vec::new(),
            quota: Quota::new(allowance),
        }
    }

    /// A guest gets all its folders at once, so using any file counts.
    pub fn used_grants(&self) -> bool {
        self.scratch.is_some() && !self.granted.is_empty()
    }

    pub fn into_scratch(self) -> Option<Scratch> {
        self.scratch
    }

    fn open(&mut self) -> Result<(), HostFault> {
        let failed = |path: &Path, error| HostFault(format!("cannot use {}: {error}", path.display()));
        let scratch = Scratch::create(&self.scratch_root, &self.artifacts)
            .map_err(|error| failed(&self.scratch_root, error))?;
        for mount in self.scratch.insert(scratch).mounts().iter().chain(&self.granted).chain(&self.mounts) {
            self.opened.push((open(mount).map_err(|error| failed(&mount.host, error))?, mount.guest.clone()));
        }
        Ok(())
    }
}

fn open(mount: &Mount) -> io::Result<Dir> {
    let folder = cap_std::fs::Dir::open_ambient_dir(&mount.host, cap_std::ambient_authority())?;
    let (access, mode) = match mount.is_writable {
        true => (FsPerms::ReadWrite, OpenMode::READ | OpenMode::WRITE),
        false => (FsPerms::ReadOnly, OpenMode::READ),
    };
    // Local files answer sooner than another thread could be woken to read them.
    let blocking = true;
    Ok(Dir::new(folder.into_std_file(), access, mode, blocking))
}

impl preopens::Host for Files<'_> {
    fn get_directories(&mut self) -> Result<Vec<(Resource<Descriptor>, String)>> {
        if self.folders.scratch.is_none() {
            self.folders.open()?;
        }
        let opened = self.folders.opened.iter();
        opened
            .map(|(folder, guest)| {
                Ok((self.inner.table.push(Descriptor::Dir(folder.clone()))?, guest.to_string()))
            })
            .collect()
    }
}
