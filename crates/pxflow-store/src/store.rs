//! Opens a home's ledger and objects, and hands out readers and writers for one Project.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use pxflow_core::access::Authorized;

use crate::commit::Committer;
use crate::folder::Folder;
use crate::migrate::{MIGRATIONS, migrate};
use crate::sql::Sql;
use crate::sqlite::{Sqlite, system_clock};
use crate::{Error, Result};

pub(crate) const LEDGER: &str = "ledger.sqlite";
pub(crate) const OBJECTS: &str = "objects";

/// Gives microseconds since the Unix epoch.
pub type Clock = Arc<dyn Fn() -> i64 + Send + Sync>;

pub struct Store {
    pub(crate) home: PathBuf,
    path: PathBuf,
    clock: Clock,
    idle_readers: Mutex<Vec<Sqlite>>,
    pub(crate) committer: Committer,
    pub(crate) folder: Arc<Folder>,
}

/// Reads of the one Project that was authorized.
pub struct Reader<'a> {
    pub(crate) sql: &'a dyn Sql,
    pub(crate) folder: &'a Folder,
    pub(crate) access: &'a Authorized,
}

/// Writes to that Project, which all happen or none do.
pub struct Writer<'a>(Reader<'a>);

impl<'a> Deref for Writer<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.0
    }
}

impl Store {
    /// The caller must be the only process that has `home` open.
    pub fn open(home: &Path) -> Result<Self> {
        Self::open_with(home, system_clock())
    }

    pub fn open_with(home: &Path, clock: Clock) -> Result<Self> {
        let path = home.join(LEDGER);
        // The folder is made only once the ledger has been, so this home has had a history.
        if home.join(OBJECTS).is_dir() && !path.metadata().is_ok_and(|file| file.len() > 0) {
            return Err(Error::damaged(format!("the ledger, {}, is missing or empty", path.display())));
        }
        let ledger = connect(&path, &clock)?;
        migrate(&ledger, MIGRATIONS, |version| {
            let backup = home.join(format!("ledger.v{version}.backup.sqlite"));
            // An earlier try may have stopped halfway, and the ledger is still at that version.
            std::fs::remove_file(&backup).ok();
            ledger.copy_to(&backup)
        })?;
        // Whoever held a lease is gone, since we have the home.
        crate::leases::release_all(&ledger)?;
        let folder = Folder::open(home.join(OBJECTS))?;
        Ok(Self {
            home: home.into(),
            path,
            clock,
            idle_readers: Mutex::default(),
            committer: Committer::start(ledger)?,
            folder,
        })
    }

    /// Sees what has been committed, and never waits for a write.
    pub fn read<T>(&self, access: &Authorized, read: impl FnOnce(&Reader<'_>) -> Result<T>) -> Result<T> {
        self.with_connection(|sql| read(&Reader { sql, folder: &self.folder, access }))
    }

    pub(crate) fn with_connection<T>(&self, read: impl FnOnce(&dyn Sql) -> Result<T>) -> Result<T> {
        let idle = || self.idle_readers.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let connection = reused.map_or_else(|| connect(&self.path, &self.clock), Ok)?;
        let result = read(&connection);
        idle().push(connection);
        result
    }

    /// Queued at once, and ready when it is on disk.
    pub fn write<T, W>(&self, access: &Authorized, write: W) -> impl Future<Output = Result<T>> + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&Writer<'_>) -> Result<T> + Send + 'static,
    {
        let (access, folder) = (access.clone(), self.folder.clone());
        self.committer.submit(move |sql| write(&Writer(Reader { sql, folder: &folder, access: &access })))
    }
}

fn connect(path: &Path, clock: &Clock) -> Result<Sqlite> {
    let mut connection = Sqlite::open(path)?;
    connection.clock = clock.clone();
    Ok(connection)
}
