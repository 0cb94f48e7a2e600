//! The Node cache: results by the digest of all that they depend on, in a bounded file of their own.
//!
//! It holds only what can be computed again, so nothing waits for its writes, and damage is a miss.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use pxflow_core::access::Authorized;
use pxflow_core::{Digest, Hasher};

use crate::sql::{Sql, cells};
use crate::sqlite::Sqlite;
use crate::{Error, Result};

/// Its name has its version. Another version starts empty.
const FILE: &str = "node-cache.v1.sqlite";
const MAX_ENTRY_BYTES: u64 = 64 << 20;
/// Of entries that wait to be written. Past it, new ones are dropped.
const MAX_PENDING_BYTES: usize = 128 << 20;
const GATHER: Duration = Duration::from_millis(50);
/// After a flush of more than `MANY` entries. Keys are random, so each may cost a page that a later flush writes again.
const GATHER_MANY: Duration = Duration::from_millis(500);
const MANY: usize = 100;

pub struct NodeCache {
    shared: Arc<Shared>,
    wake: Option<mpsc::SyncSender<()>>,
    thread: Option<JoinHandle<()>>,
}

struct Shared {
    path: PathBuf,
    most_bytes: u64,
    pending: Mutex<Pending>,
    idle_readers: Mutex<Vec<Sqlite>>,
    /// Entries go in the order that they came, so one in the older half is written again when it is used.
    middle: AtomicI64,
}

#[derive(Default)]
struct Pending {
    entries: HashMap<Digest, Arc<[u8]>>,
    bytes: usize,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn digest_of(first: &str, second: &[u8]) -> Digest {
    let mut hasher = Hasher::default();
    hasher.update(first.as_bytes());
    hasher.update(second);
    hasher.finish()
}

/// No entry can be reached from another Project.
fn key_in(access: &Authorized, key: Digest) -> Digest {
    digest_of(&key.to_string(), access.project().to_string().as_bytes())
}

impl NodeCache {
    pub fn open(home: &Path, most_bytes: u64) -> Result<Self> {
        let shared = Arc::new(Shared {
            path: home.join(FILE),
            most_bytes,
            pending: Mutex::default(),
            idle_readers: Mutex::default(),
            middle: AtomicI64::new(0),
        });
        let ((wake, woken), writer) = (mpsc::sync_channel(1), shared.clone());
        let thread = std::thread::Builder::new().name("node cache".into()).spawn(move || {
            let (mut connection, mut written) = (None, 0);
            while woken.recv().is_ok() {
                std::thread::park_timeout(if written > MANY { GATHER_MANY } else { GATHER });
                written = writer.flush(&mut connection);
            }
        });
        Ok(Self { shared, wake: Some(wake), thread: Some(thread.map_err(Error::unavailable)?) })
    }

    pub fn get(&self, access: &Authorized, key: Digest) -> Option<Arc<[u8]>> {
        let (shared, key) = (&self.shared, key_in(access, key));
        if let Some(entry) = lock(&shared.pending).entries.get(&key) {
            return Some(entry.clone());
        }
        let reused = lock(&shared.idle_readers).pop();
        let connection = reused.or_else(|| Sqlite::open_read_only(&shared.path).ok())?;
        let row =
            connection.first("SELECT id, checksum, bytes FROM entries WHERE key = $1", cells![key]).ok()?;
        lock(&shared.idle_readers).push(connection);
        let mut row = row?;
        let (id, checksum, bytes): (i64, Digest, Arc<[u8]>) =
            (row.integer().ok()?, row.parsed().ok()?, row.bytes().ok()?.into());
        if digest_of(&key.to_string(), &bytes) != checksum {
            return None;
        }
        if id < shared.middle.load(Ordering::Relaxed) {
            self.queue(key, bytes.clone());
        }
        Some(bytes)
    }

    pub fn fits(&self, bytes: usize) -> bool {
        bytes as u64 <= MAX_ENTRY_BYTES.min(self.shared.most_bytes / 4)
    }

    pub fn put(&self, access: &Authorized, key: Digest, entry: &[u8]) {
        self.queue(key_in(access, key), entry.into());
    }

    fn queue(&self, key: Digest, entry: Arc<[u8]>) {
        let mut pending = lock(&self.shared.pending);
        if pending.bytes + entry.len() <= MAX_PENDING_BYTES {
            pending.bytes += entry.len();
            pending.bytes -= pending.entries.insert(key, entry).map_or(0, |old| old.len());
            self.wake.iter().for_each(|wake| wake.try_send(()).unwrap_or(()));
        }
    }
}

impl Drop for NodeCache {
    fn drop(&mut self) {
        self.wake = None;
        self.thread.take().inspect(|thread| thread.thread().unpark()).map(JoinHandle::join);
    }
}

impl Shared {
    /// Returns how many entries there were.
    fn flush(&self, connection: &mut Option<Sqlite>) -> usize {
        let entries = lock(&self.pending).entries.clone();
        let opened = connection.take().map_or_else(|| self.connect(), Ok);
        match opened.and_then(|file| self.write(&file, &entries).map(|()| file)) {
            Ok(file) => *connection = Some(file),
            // It may be damaged, or be what has filled the disk.
            Err(_) => self.discard(),
        }
        let mut pending = lock(&self.pending);
        for key in entries.keys() {
            pending.bytes -= pending.entries.remove(key).map_or(0, |entry| entry.len());
        }
        entries.len()
    }

    fn connect(&self) -> Result<Sqlite> {
        let file = Sqlite::open(&self.path)?;
        file.script(
            "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8388608;
             CREATE TABLE IF NOT EXISTS entries
                 (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, checksum TEXT NOT NULL, bytes BLOB NOT NULL)",
        )?;
        Ok(file)
    }

    fn write(&self, file: &Sqlite, entries: &HashMap<Digest, Arc<[u8]>>) -> Result<()> {
        let number = |query| file.first(query, &[])?.map_or(Ok(0), |mut row| row.integer::<i64>());
        let used = "SELECT (page_count - freelist_count) * page_size
                    FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        file.script("BEGIN IMMEDIATE")?;
        // Room is made as they go in, so that the file never grows much past its bound.
        let mut unmeasured = u64::MAX;
        for (key, bytes) in entries {
            unmeasured = unmeasured.saturating_add(bytes.len() as u64 + 256);
            if unmeasured > self.most_bytes / 64 {
                let oldest = "DELETE FROM entries WHERE id IN (SELECT id FROM entries ORDER BY id LIMIT 4)";
                while number(used)? as u64 + bytes.len() as u64 > self.most_bytes
                    && file.execute(oldest, &[])? > 0
                {}
                unmeasured = 0;
            }
            file.execute(
                "INSERT OR REPLACE INTO entries (key, checksum, bytes) VALUES ($1, $2, $3)",
                cells![*key, digest_of(&key.to_string(), bytes), &bytes[..]],
            )?;
        }
        let is_filling = number(used)? as u64 > self.most_bytes / 2;
        let middle =
            "SELECT COALESCE(((SELECT MIN(id) FROM entries) + (SELECT MAX(id) FROM entries)) / 2, 0)";
        self.middle.store(if is_filling { number(middle)? } else { 0 }, Ordering::Relaxed);
        file.script("COMMIT")
    }

    fn discard(&self) {
        lock(&self.idle_readers).clear();
        for ending in ["sqlite", "sqlite-wal", "sqlite-shm"] {
            std::fs::remove_file(self.path.with_extension(ending)).ok();
        }
    }
}
