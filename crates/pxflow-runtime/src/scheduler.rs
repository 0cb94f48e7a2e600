//! Runs a plan's Nodes, each as soon as its sources are known, and gathers the requested results.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use pxflow_core::flow::Link;
use pxflow_core::port::Contract;
use pxflow_core::run::WireValue;
use pxflow_core::value::Value;
use pxflow_core::{Code, Diagnostic, Faults, Path, PortKey};
use tokio::task::JoinSet;

use crate::admission::Permits;
use crate::exchange::Job;
use crate::failure;
use crate::outline::{Feed, Work};
use crate::plan::Plan;
use crate::service::sized;
use crate::session::Session;

/// So that one wide Flow leaves room for other Runs.
const MAX_PARALLEL: usize = 16;

pub type Results = BTreeMap<PortKey, WireValue<Value>>;

struct Scheduler<'a> {
    plan: &'a Plan,
    /// By step: the links still to be fed by another, and its results.
    waiting_for: Vec<usize>,
    values: Vec<Vec<Value>>,
    /// By step: the links that have yet to read its results, which are dropped after the last.
    readers: Vec<usize>,
    ready: VecDeque<usize>,
    steps_left: usize,
}

/// A Run that was cancelled in time has no faults.
pub async fn run(session: &Arc<Session>, plan: &Plan, permits: &Permits) -> Result<Results, Faults> {
    let (mut scheduler, mut running, mut faults) = (Scheduler::new(plan), JoinSet::new(), Faults::default());
    loop {
        // Steps that need no guest would otherwise never give up the thread.
        tokio::task::coop::consume_budget().await;
        let mut finished = None;
        while faults.is_empty()
            && !session.cancel.is_cancelled()
            && running.len() < MAX_PARALLEL
            && finished.is_none()
        {
            let Some(step) = scheduler.ready.pop_front() else { break };
            match scheduler.begin(step, permits) {
                Begun::Carried(values) => finished = Some((step, values)),
                // With nothing to overlap, staying on this thread saves waking another.
                Begun::Job(job) if running.is_empty() && scheduler.ready.is_empty() => {
                    finished = Some((step, session.work(job).await));
                }
                Begun::Job(job) => {
                    let session = session.clone();
                    running.spawn(async move { (step, session.work(job).await) });
                }
            }
        }
        let (step, result) = match finished {
            Some(done) => done,
            None => match running.join_next().await {
                Some(Ok(done)) => done,
                Some(Err(error)) => {
                    let message = format!("a worker failed: {error}");
                    faults.push(match plan.outline.has_effects {
                        true => failure::indeterminate(&message),
                        false => Diagnostic::new(Code::ExecutionInfrastructureFailed, message),
                    });
                    continue;
                }
                None => break,
            },
        };
        match faults.note(result) {
            Some(values) => scheduler.complete(step, values),
            // The Nodes still running are dropped, unless one might be halfway through an effect, or all are
            // stopping anyway.
            None if !plan.outline.has_effects && !session.cancel.is_cancelled() => {
                running.shutdown().await;
                break;
            }
            None => {}
        }
    }
    if scheduler.steps_left == 0 { scheduler.results() } else { Err(faults) }
}

enum Begun {
    Job(Job),
    /// Through a Subflow's port. An optional input that was left out gives no value.
    Carried(Result<Vec<Value>, Faults>),
}

impl<'a> Scheduler<'a> {
    fn new(plan: &'a Plan) -> Self {
        let (outline, is_step) = (&plan.outline, |feed: &&Feed| matches!(feed, Feed::Step { .. }));
        let waiting_for: Vec<_> =
            outline.steps.iter().map(|step| step.feeds.iter().filter(is_step).count()).collect();
        let mut readers: Vec<_> = outline.steps.iter().map(|step| step.consumers.len()).collect();
        for (_, feed) in &outline.results {
            if let Feed::Step { step, .. } = feed {
                readers[*step] += 1;
            }
        }
        let ports = (0..outline.steps.len()).filter(|&step| outline.steps[step].node().is_none());
        let ready =
            ports.chain(outline.nodes.iter().copied()).filter(|&step| waiting_for[step] == 0).collect();
        let steps_left = outline.steps.len();
        Self { plan, waiting_for, values: vec![Vec::new(); steps_left], readers, ready, steps_left }
    }

    fn begin(&mut self, index: usize, permits: &Permits) -> Begun {
        let step = &self.plan.outline.steps[index];
        let (wiring, mut sources): (_, Vec<_>) =
            (step.flow.flow.wiring(), step.feeds.iter().map(|&feed| self.take(feed)).collect());
        let (link, contract, side) = match (&step.work, step.node(), &permits.by_step[index]) {
            (Work::Input(port, link), ..) => (link, &wiring.interface.inputs[*port], "/inputs"),
            (Work::Result(port), ..) => {
                (&wiring.results[*port], &wiring.interface.results[*port], "/results")
            }
            (&Work::Node(node), Some((_, Some(target))), Some(permit)) => {
                let (resolved, path) = (step.flow.clone(), step.path.clone());
                return Begun::Job(Job {
                    resolved,
                    node,
                    path,
                    target: target.clone(),
                    permit: permit.clone(),
                    sources,
                    stamped: Default::default(),
                });
            }
            _ => unreachable!("admission refuses every other kind of step"),
        };
        let carried = sources.pop().flatten().map(|value| carry(link, &value, contract, side)).transpose();
        Begun::Carried(
            carried.map(Vec::from_iter).map_err(|faults| faults.under(step.path.subflow_pointer())),
        )
    }

    /// `None` for an optional input that was left out.
    fn take(&mut self, feed: Feed) -> Option<Value> {
        match feed {
            Feed::Input(input) => self.plan.inputs.value(input).cloned(),
            Feed::Unbound { .. } => None,
            Feed::Step { step, result } => {
                let value = self.values[step].get(result).cloned();
                self.readers[step] -= 1;
                if self.readers[step] == 0 {
                    self.values[step].clear();
                }
                value
            }
        }
    }

    fn complete(&mut self, step: usize, values: Vec<Value>) {
        (self.values[step], self.steps_left) = (values, self.steps_left - 1);
        for &consumer in &self.plan.outline.steps[step].consumers {
            self.waiting_for[consumer] -= 1;
            if self.waiting_for[consumer] == 0 {
                self.ready.push_back(consumer);
            }
        }
    }

    fn results(mut self) -> Result<Results, Faults> {
        let (outline, mut results, mut faults) = (&self.plan.outline, Results::new(), Faults::default());
        let wiring = outline.root.flow.wiring();
        for &(result, feed) in &outline.results {
            let contract = &wiring.interface.results[result];
            let carried =
                self.take(feed).map(|value| carry(&wiring.results[result], &value, contract, "/results"));
            if let Some(value) = carried.and_then(|carried| faults.note(carried)) {
                let port = &contract.port;
                results.insert(
                    port.port_key.clone(),
                    WireValue { ty: port.ty.clone(), unit: port.unit.clone(), value },
                );
            }
        }
        faults.or(results)
    }
}

fn carry(link: &Link, value: &Value, contract: &Contract, side: &str) -> Result<Value, Faults> {
    sized(value.as_str().len(), || link.carry(value, contract, &Path::Root(side).key(contract.key())))
}
