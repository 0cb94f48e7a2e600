//! Small files that only their owner may read: secrets and trust. They stay out of the ledger, unless
//! machines share it.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use pxflow_core::Digest;
use pxflow_core::access::Authorized;
use pxflow_core::capability::Grant;

use crate::folder::sync_folders;
use crate::pool::Lent;
use crate::sql::cells;
use crate::{Error, Result, Store};

const SECRETS: &str = "secrets";
const TRUST: &str = "trust";
pub(crate) const FOLDERS: [&str; 2] = [SECRETS, TRUST];
pub(crate) const PUT: &str = "INSERT INTO private_files (name, bytes) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET bytes = excluded.bytes";

pub struct PrivateFile<'a>(&'a Store, String);

/// While it lives, no other machine changes the trust files.
pub struct TrustTurn<'a> {
    _transaction: Option<Lent<'a>>,
}

impl Store {
    /// Where the value of a `secret:` grant is kept.
    pub fn secret(&self, access: &Authorized, grant: &Grant) -> PrivateFile<'_> {
        let name = Digest::of_json(&(access.project().to_string(), &grant.to, &grant.capability)).hex();
        PrivateFile(self, format!("{SECRETS}/{name}"))
    }

    pub fn trust_file(&self, name: &str) -> PrivateFile<'_> {
        PrivateFile(self, format!("{TRUST}/{name}"))
    }

    pub fn trust_turn(&self) -> Result<TrustTurn<'_>> {
        let begin = || self.pool.lend().and_then(|connection| connection.begin(TRUST).map(|()| connection));
        Ok(TrustTurn { _transaction: self.is_shared().then(begin).transpose()? })
    }
}

impl PrivateFile<'_> {
    fn on_disk(&self) -> Option<OnDisk> {
        (!self.0.is_shared()).then(|| OnDisk(self.0.home.join(&self.1)))
    }

    pub fn read(&self) -> Result<Option<Vec<u8>>> {
        let query = "SELECT bytes FROM private_files WHERE name = $1";
        match self.on_disk() {
            Some(file) => file.read(),
            None => self.0.with_connection(|sql| {
                sql.first(query, cells![&*self.1])?.map(|mut row| row.bytes()).transpose()
            }),
        }
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        match self.on_disk() {
            Some(file) => file.write(bytes),
            None => self.0.with_connection(|sql| sql.perform(PUT, cells![&*self.1, bytes])),
        }
    }

    pub fn remove(&self) -> Result<()> {
        match self.on_disk() {
            Some(file) => file.remove(),
            None => self.0.with_connection(|sql| {
                sql.perform("DELETE FROM private_files WHERE name = $1", cells![&*self.1])
            }),
        }
    }
}

pub(crate) struct OnDisk(pub PathBuf);

impl OnDisk {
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
