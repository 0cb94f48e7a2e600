//! Opens the ledger and the objects, and hands out readers and writers for one Project.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pxflow_core::access::Authorized;
use tokio::task::block_in_place;

use crate::bucket::Bucket;
use crate::commit::Committer;
use crate::folder::Folder;
use crate::migrate::{MIGRATIONS, migrate};
use crate::pool::{Connect, Pool};
use crate::postgres::{Address, Postgres};
use crate::sql::{Connection, Sql};
use crate::sqlite::Sqlite;
use crate::{Error, Result};

pub(crate) const LEDGER: &str = "ledger.sqlite";
pub(crate) const OBJECTS: &str = "objects";
const OBJECT_CACHE: &str = "object-cache";
/// The turn of writes that belong to no Project.
pub(crate) const INSTALLATION: &str = "";

const GROUP: usize = 512;
/// Each write is a subtransaction, and PostgreSQL slows down past 64 of those.
const SHARED_GROUP: usize = 60;
const SHARED_WRITERS: usize = 4;
const SHARED_READERS: usize = 8;

/// Gives microseconds since the Unix epoch.
pub type Clock = Arc<dyn Fn() -> i64 + Send + Sync>;

/// Where the data is: in the home, unless it is shared.
#[derive(Clone)]
pub struct Place {
    pub home: PathBuf,
    pub shared: Option<Shared>,
}

/// The URLs of a PostgreSQL database and an S3 bucket.
#[derive(Clone)]
pub struct Shared {
    pub database: String,
    pub objects: String,
}

impl From<&Path> for Place {
    fn from(home: &Path) -> Self {
        Self { home: home.into(), shared: None }
    }
}

pub struct Store {
    pub(crate) home: PathBuf,
    database: Option<Address>,
    pub(crate) pool: Pool,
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
    /// The caller must be the only process that has the home open.
    pub fn open(place: &Place) -> Result<Self> {
        Self::open_with(place, None)
    }

    /// With a `clock` in place of the ledger's own.
    pub fn open_with(Place { home, shared }: &Place, clock: Option<Clock>) -> Result<Self> {
        match shared {
            Some(shared) => Self::open_shared(home, shared, clock),
            None => Self::open_own(home, clock),
        }
    }

    fn open_own(home: &Path, clock: Option<Clock>) -> Result<Self> {
        let path = home.join(LEDGER);
        if home.join(OBJECT_CACHE).is_dir() && !path.exists() {
            let whose = format!(
                "{} is the home of a server on a shared database, which is not running",
                home.display()
            );
            return Err(Error::Invalid(whose.into()));
        }
        // The folder is made only once the ledger has been, so this home has had a history.
        if home.join(OBJECTS).is_dir() && !path.metadata().is_ok_and(|file| file.len() > 0) {
            return Err(Error::damaged(format!("the ledger, {}, is missing or empty", path.display())));
        }
        let open = move || {
            let mut connection = Sqlite::open(&path)?;
            connection.clock = clock.clone().unwrap_or(connection.clock);
            Ok::<_, Error>(connection)
        };
        let ledger = open()?;
        migrate(&ledger, MIGRATIONS, |version| {
            let backup = home.join(format!("ledger.v{version}.backup.sqlite"));
            // An earlier try may have stopped halfway, and the ledger is still at that version.
            std::fs::remove_file(&backup).ok();
            ledger.copy_to(&backup)
        })?;
        // Whoever held a lease is gone, since we have the home.
        crate::leases::release_all(&ledger)?;
        Ok(Self {
            home: home.into(),
            database: None,
            folder: Folder::open(home.join(OBJECTS), None)?,
            pool: Pool::new(Arc::new(move || Ok(Box::new(open()?))), usize::MAX),
            committer: Committer::start(vec![Box::new(ledger)], GROUP)?,
        })
    }

    fn open_shared(home: &Path, shared: &Shared, clock: Option<Clock>) -> Result<Self> {
        let address = Address::parse(&shared.database)?;
        let database = Some(address.clone());
        let connect: Connect = Arc::new(move || {
            let mut connection = Postgres::open(&address)?;
            connection.clock = clock.clone();
            Ok(Box::new(connection))
        });
        let writers = (0..SHARED_WRITERS).map(|_| connect()).collect::<Result<Vec<Box<dyn Connection>>>>()?;
        migrate(&*writers[0], MIGRATIONS, |_| Ok(()))?;
        Ok(Self {
            home: home.into(),
            database,
            folder: Folder::open(home.join(OBJECT_CACHE), Some(Bucket::open(&shared.objects)?))?,
            pool: Pool::new(connect, SHARED_READERS),
            committer: Committer::start(writers, SHARED_GROUP)?,
        })
    }

    /// Whether other processes have it open too.
    pub fn is_shared(&self) -> bool {
        self.database.is_some()
    }

    pub fn ping(&self) -> Result<()> {
        self.with_connection(|sql| sql.query("SELECT 1", &[]).map(drop))
    }

    /// What hears that another process has left work or a cancel. It calls its argument, and never ends.
    pub fn listen<H: Fn() + Sync>(&self, heard: H) -> impl Future<Output = ()> + use<H> {
        let database = self.database.clone();
        async move {
            while let Some(database) = &database {
                database.listen(&heard).await.ok();
                tokio::time::sleep(std::time::Duration::from_secs(1)).await;
            }
            std::future::pending().await
        }
    }

    /// Sees what has been committed, and never waits for a write.
    pub fn read<T>(&self, access: &Authorized, read: impl FnOnce(&Reader<'_>) -> Result<T>) -> Result<T> {
        self.with_connection(|sql| read(&Reader { sql, folder: &self.folder, access }))
    }

    pub(crate) fn with_connection<T>(&self, read: impl FnOnce(&dyn Sql) -> Result<T>) -> Result<T> {
        let read = || read(&*self.pool.lend()?);
        if self.is_shared() { block_in_place(read) } else { read() }
    }

    /// Queued at once, and ready when it is on disk.
    pub fn write<T, W>(&self, access: &Authorized, write: W) -> impl Future<Output = Result<T>> + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&Writer<'_>) -> Result<T> + Send + 'static,
    {
        let (access, folder) = (access.clone(), self.folder.clone());
        // With one writer, all Projects share its commits.
        let turn = if self.is_shared() { access.project().to_string() } else { INSTALLATION.into() };
        self.committer
            .submit(turn, move |sql| write(&Writer(Reader { sql, folder: &folder, access: &access })))
    }
}
