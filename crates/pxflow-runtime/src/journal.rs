//! A Run's Attempts on their way to the ledger. Its workers note them here, and its recorder writes them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use pxflow_core::NodePath;
use pxflow_core::run::Attempt;
use pxflow_store::AttemptEntry;
use tokio::sync::{Notify, watch};

use crate::service::lock;

#[derive(Default)]
pub struct Journal {
    unwritten: Mutex<Unwritten>,
    /// The version that is on disk.
    written: watch::Sender<u64>,
    pub urgent: Notify,
}

#[derive(Default)]
struct Unwritten {
    entries: BTreeMap<(Option<NodePath>, u32), AttemptEntry>,
    version: u64,
}

fn key(attempt: &Attempt) -> (Option<NodePath>, u32) {
    (attempt.node_key.clone(), attempt.ordinal)
}

impl Journal {
    pub fn note(&self, attempt: &Attempt) {
        self.note_entry(AttemptEntry { attempt: attempt.clone(), outcome: None, artifacts: Vec::new() });
    }

    pub fn note_entry(&self, entry: AttemptEntry) {
        let mut unwritten = lock(&self.unwritten);
        unwritten.version += 1;
        unwritten.entries.insert(key(&entry.attempt), entry);
    }

    /// Takes back an Attempt that recovery would have no use for. Returns false if it is too late for that.
    pub fn withdraw(&self, attempt: &Attempt) -> bool {
        lock(&self.unwritten).entries.remove(&key(attempt)).is_some()
    }

    /// Returns once all that has been noted is on disk.
    pub async fn sync(&self) {
        let version = lock(&self.unwritten).version;
        self.urgent.notify_one();
        self.written.subscribe().wait_for(|written| *written >= version).await.ok();
    }

    pub fn has_news(&self) -> bool {
        !lock(&self.unwritten).entries.is_empty()
    }

    /// Also gives what to pass to [`Journal::confirm`] once they are written.
    pub fn take(&self) -> (Vec<AttemptEntry>, u64) {
        let mut unwritten = lock(&self.unwritten);
        (std::mem::take(&mut unwritten.entries).into_values().collect(), unwritten.version)
    }

    pub fn confirm(&self, version: u64) {
        self.written.send_replace(version);
    }
}
