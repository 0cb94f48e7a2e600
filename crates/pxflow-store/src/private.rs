//! Small files that only their owner may read, and that stay out of the ledger: secrets and trust.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pxflow_core::Digest;
use pxflow_core::access::Authorized;
use pxflow_core::capability::Grant;

use crate::folder::sync_folders;
use crate::{Error, Result, Store};

const SECRETS: &str = "secrets";
const TRUST: &str = "trust";
pub(crate) const FOLDERS: [&str; 2] = [SECRETS, TRUST];

pub struct PrivateFile(PathBuf);

impl Store {
    /// Where the value of a `secret:` grant is kept.
    pub fn secret(&self, access: &Authorized, grant: &Grant) -> PrivateFile {
        let name = Digest::of_json(&(access.project().to_string(), &grant.to, &grant.capability)).hex();
        PrivateFile(self.home.join(SECRETS).join(name))
    }

    pub fn trust_file(&self, name: &str) -> PrivateFile {
        PrivateFile(self.home.join(TRUST).join(name))
    }
}

impl PrivateFile {
    pub fn path(&self) -> &Path {
        &self.0
    }

    fn failed(&self, error: &io::Error) -> Error {
        Error::unavailable(format!("{} cannot be used: {error}", self.0.display()))
    }

    pub fn read(&self) -> Result<Option<Vec<u8>>> {
        match fs::read(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|error| self.failed(&error)),
        }
    }

    /// Whole or not at all. A temporary file is made for its owner alone.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let write = || {
            fs::create_dir_all(self.0.with_file_name(""))?;
            let mut file = tempfile::NamedTempFile::new_in(self.0.with_file_name(""))?;
            file.write_all(bytes)?;
            file.as_file().sync_all()?;
            file.persist(&self.0)?;
            sync_folders(&self.0, 2)
        };
        write().map_err(|error| self.failed(&error))
    }

    pub fn remove(&self) -> Result<()> {
        fs::remove_file(&self.0).or_else(|error| {
            if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(self.failed(&error)) }
        })
    }
}
