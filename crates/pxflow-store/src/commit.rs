//! Group commit: every write that is waiting shares its writer's next fsync.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak, mpsc};
use std::thread::JoinHandle;

use tokio::sync::oneshot;

use crate::sql::{Connection, Sql};
use crate::{Error, Result};

/// Does a write, and returns what tells its caller how the commit went.
type Job = Box<dyn FnOnce(Result<&dyn Sql>) -> Reply + Send>;
type Reply = Box<dyn FnOnce(Result<()>)>;

pub struct Committer {
    /// One for each thread.
    lanes: Vec<mpsc::Sender<(Arc<str>, Job)>>,
    /// The turns that have writes under way, each with its lane.
    busy: Mutex<Vec<(Weak<str>, usize)>>,
    threads: Vec<JoinHandle<()>>,
}

impl Committer {
    /// A thread for each of `ledgers`, which takes up to `group` writes at once.
    pub fn start(ledgers: Vec<Box<dyn Connection>>, group: usize) -> Result<Self> {
        let mut committer = Self { lanes: Vec::new(), busy: Mutex::default(), threads: Vec::new() };
        for ledger in ledgers {
            let (lane, waiting) = mpsc::channel();
            let thread = std::thread::Builder::new().name("ledger".into()).spawn(move || {
                while let Ok(first) = waiting.recv() {
                    let mut by_turn = BTreeMap::<Arc<str>, Vec<Job>>::new();
                    for (turn, job) in [first].into_iter().chain(waiting.try_iter()).take(group) {
                        by_turn.entry(turn).or_default().push(job);
                    }
                    by_turn.into_iter().for_each(|(turn, jobs)| commit(&*ledger, &turn, jobs));
                }
            });
            committer.lanes.push(lane);
            committer.threads.push(thread.map_err(Error::unavailable)?);
        }
        Ok(committer)
    }

    /// A turn keeps its lane while it is busy. Otherwise it gets the emptiest, and so does not wait behind a Batch.
    fn lane_of(&self, name: &str) -> (Arc<str>, usize) {
        let mut busy = self.busy.lock().unwrap_or_else(PoisonError::into_inner);
        busy.retain(|(turn, _)| turn.strong_count() > 0);
        let kept =
            busy.iter().find_map(|(turn, lane)| Some((turn.upgrade().filter(|it| **it == *name)?, *lane)));
        kept.unwrap_or_else(|| {
            let load = |lane: &usize| busy.iter().filter(|(_, taken)| taken == lane).count();
            let (turn, lane) = (Arc::from(name), (0..self.lanes.len()).min_by_key(load).unwrap_or(0));
            busy.push((Arc::downgrade(&turn), lane));
            (turn, lane)
        })
    }

    /// Queues `write` at once, so the writes of one `turn` happen in the order of these calls. The future is ready when
    /// the write is on disk. A write that fails leaves nothing, and does not fail its group.
    pub fn submit<T, W>(&self, turn: String, write: W) -> impl Future<Output = Result<T>> + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&dyn Sql) -> Result<T> + Send + 'static,
    {
        let (reply, outcome) = oneshot::channel();
        let job: Job = Box::new(move |sql| {
            let written = sql.and_then(|sql| all_or_nothing(sql, write));
            Box::new(move |committed| drop(reply.send(written.and_then(|value| committed.map(|()| value)))))
        });
        let (turn, lane) = self.lane_of(&turn);
        self.lanes[lane].send((turn, job)).ok();
        async { outcome.await.unwrap_or_else(|_| Err(Error::unavailable("the ledger's writer has stopped"))) }
    }
}

impl Drop for Committer {
    fn drop(&mut self) {
        self.lanes.clear();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

fn commit(ledger: &dyn Connection, turn: &str, jobs: Vec<Job>) {
    let (mut state, mut replies) = (ledger.begin(turn), Vec::new());
    for job in jobs {
        replies.push(job(state.clone().map(|()| ledger as &dyn Sql)));
        if state.is_ok() && !ledger.is_in_transaction() {
            state = Err(Error::unavailable("the ledger gave up a transaction; the disk may be full"));
        }
    }
    let committed = state.and_then(|()| ledger.commit());
    ledger.roll_back();
    replies.into_iter().for_each(|reply| reply(committed.clone()));
}

fn all_or_nothing<T>(sql: &dyn Sql, write: impl FnOnce(&dyn Sql) -> Result<T>) -> Result<T> {
    const RELEASE: &str = "RELEASE SAVEPOINT one_write";
    sql.perform("SAVEPOINT one_write", &[])?;
    write(sql).and_then(|value| sql.execute(RELEASE, &[]).map(|_| value)).inspect_err(|_| {
        // What was deferred goes first, so that its failure cannot keep the undoing from being sent.
        sql.query("SELECT 1", &[]).ok();
        sql.execute("ROLLBACK TO SAVEPOINT one_write", &[]).and_then(|_| sql.execute(RELEASE, &[])).ok();
    })
}
