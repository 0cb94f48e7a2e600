//! Where data and the cache are, and the files by which a home's one supervisor is found.

use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use pxflow_core::{Code, Diagnostic, json};
pub use pxflow_runtime::Folders;
use serde::{Deserialize, Serialize};

use crate::protocol::broken;

/// The budget of all running guests together.
pub const NODE_CACHE_VARIABLE: &str = "PXLAB_NODE_CACHE_MB";
pub const MEMORY_VARIABLE: &str = "PXLAB_MEMORY_MB";
const SHARED_MARK: &str = "uses-shared-database";

/// `PXLAB_HOME` and `PXLAB_CACHE`, or else the platform's usual folders.
pub fn folders() -> Result<Folders, Diagnostic> {
    let usual = directories::ProjectDirs::from("", "", "pipelinexlab");
    let folder = |name: &str, usual: Option<&Path>| {
        let chosen = std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = chosen
            .as_deref()
            .or(usual)
            .ok_or_else(|| broken("find your home folder", format!("set {name}")))?;
        std::path::absolute(path).map_err(|error| broken(format!("use {name}"), error))
    };
    Ok(Folders {
        home: folder("PXLAB_HOME", usual.as_ref().map(|usual| usual.data_local_dir()))?,
        cache: folder("PXLAB_CACHE", usual.as_ref().map(|usual| usual.cache_dir()))?,
    })
}

/// How to reach a supervisor. The token is the only credential, so the file is its owner's alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub url: String,
    pub token: String,
}

pub struct Home<'a>(pub &'a Path);

impl Home<'_> {
    pub fn create(&self) -> Result<(), Diagnostic> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(self.0)
            .map_err(|error| broken(format!("create {}", self.0.display()), error))
    }

    fn open(&self, name: &str) -> Result<File, Diagnostic> {
        let path = self.0.join(name);
        let file = File::options().read(true).append(true).create(true).open(&path);
        file.map_err(|error| broken(format!("open {}", path.display()), error))
    }

    /// A supervisor holds this for as long as it lives.
    pub fn supervisor_lock(&self) -> Result<File, Diagnostic> {
        self.open("supervisor.lock")
    }

    /// A client holds this while it starts a supervisor, so that the others wait and share it.
    pub fn start_lock(&self) -> Result<File, Diagnostic> {
        self.open("start.lock")
    }

    /// From now on, its own ledger is out of date.
    pub fn mark_shared(&self) -> Result<(), Diagnostic> {
        self.open(SHARED_MARK).map(drop)
    }

    /// Before its own ledger is used, which must not be taken for the database's.
    pub fn check_unshared(&self) -> Result<(), Diagnostic> {
        let mark = self.0.join(SHARED_MARK);
        if !mark.exists() {
            return Ok(());
        }
        let message = format!("the data of {} is in a shared database", self.0.display());
        Err(Diagnostic::new(Code::SchemaInvalid, message).help(format!(
            "start its server, and give `serve`, `backup` and `check` its settings; or delete {} to use the home's own ledger",
            mark.display()
        )))
    }

    pub fn log_path(&self) -> PathBuf {
        self.0.join("supervisor.log")
    }

    pub fn has_supervisor(&self) -> bool {
        File::open(self.0.join("supervisor.lock")).is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    fn address_path(&self) -> PathBuf {
        self.0.join("supervisor.json")
    }

    /// It may be a dead supervisor's. Ask [`Home::has_supervisor`] before sending anything there.
    pub fn address(&self) -> Option<Address> {
        serde_json::from_slice(&fs::read(self.address_path()).ok()?).ok()
    }

    /// A temporary file is made for its owner alone.
    pub fn publish(&self, address: &Address) -> Result<(), Diagnostic> {
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(self.0)?;
            file.write_all(json::compact(address).as_bytes())?;
            Ok::<_, std::io::Error>(file.persist(self.address_path()).map(drop)?)
        };
        write().map_err(|error| broken(format!("write in {}", self.0.display()), error))
    }

    pub fn withdraw(&self) {
        fs::remove_file(self.address_path()).ok();
    }
}
