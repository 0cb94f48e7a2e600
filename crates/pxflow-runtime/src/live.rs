//! The Runs that this process holds, so that waiting needs no polling and a retry finds one not yet on disk.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};

use pxflow_core::run::{NodeProgress, Run, Task};
use pxflow_core::{CommandId, Diagnostic, Digest, NodePath, Project, RunRef};
use pxflow_sandbox::Log;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::Service;
use crate::service::lock;

#[derive(Default)]
pub struct LiveRuns(Mutex<Live>);

#[derive(Default)]
pub struct Live {
    runs: HashMap<(Project, RunRef), LiveRun>,
    pub commands: HashMap<(Project, CommandId), (RunRef, Digest)>,
}

#[derive(Clone)]
pub struct LiveRun {
    pub durable: watch::Receiver<Durable>,
    pub sight: Arc<Mutex<Sight>>,
    pub cancel: CancellationToken,
}

/// What the ledger holds of a live Run.
pub enum Durable {
    NotYet,
    Run(Arc<Run>),
    /// The last write failed.
    Failing(Diagnostic),
    /// This process no longer holds it.
    Released,
}

/// What a Run's Nodes have done so far. None of it need be on disk.
#[derive(Default)]
pub struct Sight {
    pub ended: Vec<Task>,
    running: BTreeMap<NodePath, (Task, Option<Log>)>,
    progress: BTreeMap<NodePath, NodeProgress>,
}

impl Sight {
    pub fn begin(&mut self, task: &Task, log: Option<Log>) {
        self.running.insert(task.node_key.clone(), (task.clone(), log));
    }

    pub fn report(&mut self, report: NodeProgress) {
        self.progress.insert(report.node_key.clone(), report);
    }

    pub fn end(&mut self, task: Task) {
        self.running.remove(&task.node_key);
        self.progress.remove(&task.node_key);
        self.ended.push(task);
    }

    pub fn progress(&self) -> Vec<NodeProgress> {
        self.progress.values().cloned().collect()
    }

    pub fn tasks(&self) -> Vec<Task> {
        let so_far = |(task, log): &(Task, Option<Log>)| Task {
            log: log.iter().map(Log::so_far).collect(),
            ..task.clone()
        };
        self.ended.iter().cloned().chain(self.running.values().map(so_far)).collect()
    }
}

/// Keeps a Run among the live ones until it is dropped.
pub struct Presence {
    service: Arc<Service>,
    key: (Project, RunRef),
    pub command: Option<(Project, CommandId)>,
    pub publisher: watch::Sender<Durable>,
    pub run: LiveRun,
}

impl LiveRuns {
    pub fn lock(&self) -> MutexGuard<'_, Live> {
        lock(&self.0)
    }

    pub fn count(&self) -> usize {
        self.lock().runs.len()
    }

    pub fn get(&self, project: &Project, run_ref: &RunRef) -> Option<LiveRun> {
        self.lock().runs.get(&(project.clone(), run_ref.clone())).cloned()
    }
}

impl Live {
    pub fn enter(
        &mut self,
        service: &Arc<Service>,
        key: (Project, RunRef),
        durable: Durable,
        cancel: CancellationToken,
    ) -> Presence {
        let (publisher, durable) = watch::channel(durable);
        let run = LiveRun { durable, sight: Arc::default(), cancel };
        self.runs.insert(key.clone(), run.clone());
        Presence { service: service.clone(), key, command: None, publisher, run }
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        let mut live = self.service.live.lock();
        // A Run that was released may already have been claimed again.
        if live.runs.get(&self.key).is_some_and(|run| Arc::ptr_eq(&run.sight, &self.run.sight)) {
            live.runs.remove(&self.key);
        }
        self.command.as_ref().map(|command| live.commands.remove(command));
    }
}
