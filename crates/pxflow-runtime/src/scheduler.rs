//! Runs a plan's Nodes, each as soon as its sources are known, and gathers the requested results.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use pxflow_core::flow::{Link, Source};
use pxflow_core::run::{RunState, Task, WireValue};
use pxflow_core::value::Value;
use pxflow_core::{Code, Diagnostic, Faults, Path, PortKey};
use tokio::task::JoinSet;

use crate::admission::Permits;
use crate::exchange::Job;
use crate::plan::Plan;
use crate::service::sized;
use crate::worker::{Done, Session};

/// So that one wide Flow leaves room for other Runs.
const MAX_PARALLEL: usize = 16;

pub type Results = BTreeMap<PortKey, WireValue<Value>>;

struct Scheduler<'a> {
    plan: &'a Plan,
    /// By step: the links still to be fed by a Node, the steps that it feeds, and its results.
    waiting_for: Vec<usize>,
    feeds: Vec<Vec<usize>>,
    values: Vec<Vec<Value>>,
    /// By step: the links that have yet to read its results, which are dropped after the last.
    readers: Vec<usize>,
    ready: VecDeque<usize>,
}

/// A Run that was cancelled in time has no faults.
pub async fn run(
    session: &Arc<Session>,
    plan: &Plan,
    permits: &Permits,
) -> (Result<Results, Faults>, Vec<Task>) {
    let (mut scheduler, mut running) = (Scheduler::new(plan), JoinSet::new());
    let (mut tasks, mut faults) = (Vec::new(), Faults::default());
    loop {
        let mut finished = None;
        while faults.is_empty()
            && !session.cancel.is_cancelled()
            && running.len() < MAX_PARALLEL
            && finished.is_none()
        {
            let Some(step) = scheduler.ready.pop_front() else { break };
            let job = Job {
                resolved: plan.resolved.clone(),
                step,
                target: plan.target(step).clone(),
                permit: permits[&step].clone(),
                sources: plan.resolved.flow.wiring().steps[step]
                    .iter()
                    .map(|link| scheduler.take(link))
                    .collect(),
            };
            // With nothing to overlap, staying on this thread saves waking another.
            if running.is_empty() && scheduler.ready.is_empty() {
                finished = Some(session.work(job).await);
            } else {
                let session = session.clone();
                running.spawn(async move { session.work(job).await });
            }
        }
        let Done { step, task, result } = match finished {
            Some(done) => done,
            None => match running.join_next().await {
                Some(Ok(done)) => done,
                Some(Err(error)) => {
                    faults.push(Diagnostic::new(
                        Code::ExecutionInfrastructureFailed,
                        format!("a worker failed: {error}"),
                    ));
                    continue;
                }
                None => break,
            },
        };
        tasks.push(task);
        match faults.note(result) {
            Some(values) => scheduler.complete(step, values),
            // The Nodes still running are dropped, unless one might be halfway through an effect, or all are
            // stopping anyway.
            None if !plan.has_effects() && !session.cancel.is_cancelled() => break,
            None => {}
        }
    }
    let done = tasks.iter().filter(|task| task.state == RunState::Succeeded).count();
    (if done == plan.steps.len() { scheduler.results() } else { Err(faults) }, tasks)
}

impl<'a> Scheduler<'a> {
    fn new(plan: &'a Plan) -> Self {
        let wiring = plan.resolved.flow.wiring();
        let count = wiring.steps.len();
        let (mut waiting_for, mut feeds, mut readers) =
            (vec![0; count], vec![Vec::new(); count], vec![0; count]);
        let into_steps =
            plan.steps.iter().flat_map(|&step| wiring.steps[step].iter().map(move |link| (link, Some(step))));
        for (link, consumer) in
            into_steps.chain(plan.results.iter().map(|&result| (&wiring.results[result], None)))
        {
            if let Source::Step { step, .. } = link.source {
                readers[step] += 1;
                feeds[step].extend(consumer);
                consumer.into_iter().for_each(|consumer| waiting_for[consumer] += 1);
            }
        }
        let ready = plan.steps.iter().copied().filter(|&step| waiting_for[step] == 0).collect();
        Self { plan, waiting_for, feeds, values: vec![Vec::new(); count], readers, ready }
    }

    /// `None` for an optional input that was left out.
    fn take(&mut self, link: &Link) -> Option<Value> {
        match link.source {
            Source::Input(input) => self.plan.inputs.value(input).cloned(),
            Source::Step { step, result } => {
                let value = self.values[step][result].clone();
                self.readers[step] -= 1;
                if self.readers[step] == 0 {
                    self.values[step].clear();
                }
                Some(value)
            }
        }
    }

    fn complete(&mut self, step: usize, values: Vec<Value>) {
        self.values[step] = values;
        for consumer in std::mem::take(&mut self.feeds[step]) {
            self.waiting_for[consumer] -= 1;
            if self.waiting_for[consumer] == 0 {
                self.ready.push_back(consumer);
            }
        }
    }

    fn results(mut self) -> Result<Results, Faults> {
        let (wiring, mut results, mut faults) =
            (self.plan.resolved.flow.wiring(), Results::new(), Faults::default());
        for &result in &self.plan.results {
            let (link, contract) = (&wiring.results[result], &wiring.interface.results[result]);
            let (port, root) = (&contract.port, Path::Root("/results"));
            let carried = self.take(link).map(|value| {
                sized(value.as_str().len(), || link.carry(&value, contract, &root.key(contract.key())))
            });
            if let Some(value) = carried.and_then(|carried| faults.note(carried)) {
                results.insert(
                    port.port_key.clone(),
                    WireValue { ty: port.ty.clone(), unit: port.unit.clone(), value },
                );
            }
        }
        faults.or(results)
    }
}
