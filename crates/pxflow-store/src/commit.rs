//! Group commit: one thread writes, and every write that is waiting shares its next fsync.

use std::sync::mpsc;
use std::thread::JoinHandle;

use tokio::sync::oneshot;

use crate::sql::Sql;
use crate::sqlite::Sqlite;
use crate::{Error, Result};

const MAX_GROUP: usize = 512;

/// Does a write, and returns what tells its caller how the commit went.
type Job = Box<dyn FnOnce(Result<&dyn Sql>) -> Reply + Send>;
type Reply = Box<dyn FnOnce(Result<()>)>;

pub struct Committer {
    jobs: Option<mpsc::Sender<Job>>,
    thread: Option<JoinHandle<()>>,
}

impl Committer {
    pub fn start(ledger: Sqlite) -> Result<Self> {
        let (jobs, waiting) = mpsc::channel();
        let thread = std::thread::Builder::new().name("ledger".into()).spawn(move || {
            while let Ok(first) = waiting.recv() {
                commit(&ledger, [first].into_iter().chain(waiting.try_iter()).take(MAX_GROUP));
            }
        });
        Ok(Self { jobs: Some(jobs), thread: Some(thread.map_err(Error::unavailable)?) })
    }

    /// Queues `write` at once, so writes happen in the order of these calls. The future is ready when
    /// the write is on disk. A write that fails leaves nothing, and does not fail its group.
    pub fn submit<T, W>(&self, write: W) -> impl Future<Output = Result<T>> + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&dyn Sql) -> Result<T> + Send + 'static,
    {
        let (reply, outcome) = oneshot::channel();
        let job: Job = Box::new(move |sql| {
            let written = sql.and_then(|sql| all_or_nothing(sql, write));
            Box::new(move |committed| drop(reply.send(written.and_then(|value| committed.map(|()| value)))))
        });
        if let Some(jobs) = &self.jobs {
            jobs.send(job).ok();
        }
        async { outcome.await.unwrap_or_else(|_| Err(Error::unavailable("the ledger's writer has stopped"))) }
    }
}

impl Drop for Committer {
    fn drop(&mut self) {
        self.jobs = None;
        self.thread.take().map(JoinHandle::join);
    }
}

fn commit(ledger: &Sqlite, jobs: impl Iterator<Item = Job>) {
    let mut state = ledger.execute("BEGIN IMMEDIATE", &[]).map(drop);
    let mut replies = Vec::new();
    for job in jobs {
        replies.push(job(state.clone().map(|()| ledger as &dyn Sql)));
        if state.is_ok() && !ledger.is_in_transaction() {
            state = Err(Error::unavailable("the ledger gave up a transaction; the disk may be full"));
        }
    }
    let committed = state.and_then(|()| ledger.execute("COMMIT", &[]).map(drop));
    if ledger.is_in_transaction() {
        ledger.execute("ROLLBACK", &[]).ok();
    }
    replies.into_iter().for_each(|reply| reply(committed.clone()));
}

fn all_or_nothing<T>(sql: &dyn Sql, write: impl FnOnce(&dyn Sql) -> Result<T>) -> Result<T> {
    sql.execute("SAVEPOINT one_write", &[])?;
    let written = write(sql);
    let undone =
        written.as_ref().err().map_or(Ok(0), |_| sql.execute("ROLLBACK TO SAVEPOINT one_write", &[]));
    let released = undone.and_then(|_| sql.execute("RELEASE SAVEPOINT one_write", &[]));
    written.and_then(|value| released.map(|_| value))
}
