//! Accepting a Run command exactly once, and reading and cancelling Runs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::run::{History, Inputs, Run, RunCommand, RunSummary};
use pxflow_core::{Code, CommandId, Diagnostic, Digest, Faults, PrincipalRef, Project, RunRef};
use pxflow_store::Acceptance;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::Service;
use crate::plan::Plan;
use crate::recorder::{Durable, Recorder};
use crate::saving::command_conflict;
use crate::service::{lock, now, sized};
use crate::worker::Reports;

const MAX_LISTED: u32 = 1000;

/// The Runs that have not ended, so that waiting needs no polling and a retry finds a Run that is not
/// yet in the ledger.
#[derive(Default)]
pub struct LiveRuns(Mutex<Live>);

#[derive(Default)]
struct Live {
    runs: HashMap<(Project, RunRef), (watch::Receiver<Durable>, Reports, CancellationToken)>,
    commands: HashMap<(Project, CommandId), (RunRef, Digest)>,
}

/// Keeps a Run among the live ones until it is dropped.
pub struct Presence {
    service: Arc<Service>,
    run: (Project, RunRef),
    command: Option<(Project, CommandId)>,
    pub publisher: watch::Sender<Durable>,
    pub reports: Reports,
    pub cancel: CancellationToken,
}

impl LiveRuns {
    pub fn count(&self) -> usize {
        lock(&self.0).runs.len()
    }

    pub fn enter(service: &Arc<Service>, project: &Project, run_ref: &RunRef, durable: Durable) -> Presence {
        lock(&service.live.0).enter(service, project, run_ref, durable)
    }
}

impl Live {
    fn enter(
        &mut self,
        service: &Arc<Service>,
        project: &Project,
        run_ref: &RunRef,
        durable: Durable,
    ) -> Presence {
        let (publisher, subscriber) = watch::channel(durable);
        let run = (project.clone(), run_ref.clone());
        let (reports, cancel) = (Reports::default(), CancellationToken::new());
        self.runs.insert(run.clone(), (subscriber, reports.clone(), cancel.clone()));
        Presence { service: service.clone(), run, command: None, publisher, reports, cancel }
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        let mut live = lock(&self.service.live.0);
        live.runs.remove(&self.run);
        self.command.as_ref().map(|command| live.commands.remove(command));
    }
}

/// What became of a command.
enum Accepted {
    New(watch::Receiver<Durable>),
    Before(RunRef),
}

impl Service {
    /// Answers once the Run is on disk and has ended or `wait` has passed. `command` is a Run command's JSON.
    pub async fn submit_run(
        self: &Arc<Self>,
        principal: &PrincipalRef,
        command: &[u8],
        wait: Duration,
    ) -> Result<Arc<Run>, Faults> {
        let (access, accepted) = sized(command.len(), || self.accept(principal, command))?;
        match accepted {
            Accepted::New(subscriber) => follow(subscriber, wait).await,
            Accepted::Before(run_ref) => self.read_run(&access, &run_ref, wait).await,
        }
    }

    /// Waits up to `wait` for the Run to end. It shows only what is on disk.
    pub async fn run(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        run_ref: &RunRef,
        wait: Duration,
    ) -> Result<Arc<Run>, Faults> {
        self.read_run(&self.authorizer.authorize(principal, project, Permission::ReadRun)?, run_ref, wait)
            .await
    }

    /// Newest first.
    pub fn runs(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        before: Option<&RunRef>,
        limit: u32,
    ) -> Result<Vec<RunSummary>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadRun)?;
        if !(1..=MAX_LISTED).contains(&limit) {
            let fault =
                Diagnostic::new(Code::SchemaInvalid, format!("`limit` must be from 1 to {MAX_LISTED}"));
            return Err(fault.help("ask for the next page with `before`").into());
        }
        Ok(self.store.read(&access, |reader| reader.runs(before, limit))?)
    }

    /// Answers once the Run's end is on disk. One that had ended already stays as it is.
    pub async fn cancel_run(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        run_ref: &RunRef,
    ) -> Result<Arc<Run>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::CancelRun)?;
        if let Some((.., cancel)) = lock(&self.live.0).runs.get(&(project.clone(), run_ref.clone())) {
            cancel.cancel();
        }
        self.read_run(&access, run_ref, Duration::MAX).await
    }

    async fn read_run(
        &self,
        access: &Authorized,
        run_ref: &RunRef,
        wait: Duration,
    ) -> Result<Arc<Run>, Faults> {
        let subscriber = lock(&self.live.0).runs.get(&(access.project().clone(), run_ref.clone())).cloned();
        if let Some((subscriber, reports, _)) = subscriber {
            let run = follow(subscriber, wait).await?;
            let progress: Vec<_> = lock(&reports).values().cloned().collect();
            let is_news = !progress.is_empty() && !run.state.is_terminal();
            return Ok(if is_news { Arc::new(Run { progress, ..Run::clone(&run) }) } else { run });
        }
        let missing =
            || Diagnostic::new(Code::TargetNotFound, format!("{} has no Run `{run_ref}`", access.project()));
        Ok(Arc::new(self.store.read(access, |reader| reader.run(run_ref))?.ok_or_else(missing)?))
    }

    fn accept(
        self: &Arc<Self>,
        principal: &PrincipalRef,
        bytes: &[u8],
    ) -> Result<(Authorized, Accepted), Faults> {
        let (command, inputs) = RunCommand::decode(bytes)?;
        let (target, command_id) = (&command.target, &command.command_id);
        let access = self.authorizer.authorize(principal, target.project()?, Permission::Execute)?;
        let resolved = self.catalog.flow(&self.store, &access, &target.flow_key, target.revision_ref)?;
        let inputs = Inputs::from_wire(&resolved.flow.wiring().interface.inputs, &inputs)?;
        self.check_artifacts(&access, &resolved.flow.wiring().interface.inputs, &inputs)?;
        let plan = Plan::new(resolved, inputs, &command.requested_results)?;
        let payload = self.store.stage(plan.inputs.payload())?;
        let command_digest = command.digest(payload.digest);

        // A Run leaves the live ones only after it is in the ledger, so under this lock it is in one of them.
        let mut live = lock(&self.live.0);
        let command_key = (access.project().clone(), command_id.clone());
        let earlier = match live.commands.get(&command_key) {
            Some(earlier) => Some(earlier.clone()),
            None => self.store.read(&access, |reader| reader.run_of_command(command_id))?,
        };
        match earlier {
            Some((run_ref, digest)) if digest == command_digest => {
                return Ok((access, Accepted::Before(run_ref)));
            }
            Some(_) => return Err(command_conflict(command_id).into()),
            None => {}
        }
        let run_ref = RunRef::from(mint("run"));
        let mut presence = live.enter(self, access.project(), &run_ref, Durable::NotYet);
        live.commands.insert(presence.command.insert(command_key).clone(), (run_ref.clone(), command_digest));
        drop(live);

        let history = History::created(now());
        let run = Run {
            run_ref,
            flow_key: target.flow_key.clone(),
            flow_revision_ref: target.revision_ref,
            input_digest: payload.digest,
            requested_results: command.requested_results,
            reason: command.reason,
            state: history.state(),
            history,
            result_snapshot_ref: None,
            diagnostics: Faults::default(),
            tasks: Vec::new(),
            progress: Vec::new(),
            snapshot: None,
        };
        let acceptance = Acceptance { command_id: command.command_id, command_digest, inputs: payload };
        let subscriber = presence.publisher.subscribe();
        tokio::spawn(
            Recorder::accepted(self.clone(), access.clone(), presence, run, acceptance).drive(Ok(plan)),
        );
        Ok((access, Accepted::New(subscriber)))
    }
}

/// Only the service mints references. They sort by time, which keeps the ledger's index appending.
pub fn mint(kind: &str) -> String {
    format!("{kind}_{}", uuid::Uuid::now_v7().simple())
}

async fn follow(mut subscriber: watch::Receiver<Durable>, wait: Duration) -> Result<Arc<Run>, Faults> {
    subscriber.wait_for(|durable| !matches!(durable, Durable::NotYet)).await.map(drop).ok();
    if !wait.is_zero() {
        let ended =
            subscriber.wait_for(|durable| !matches!(durable, Durable::Run(run) if !run.state.is_terminal()));
        tokio::time::timeout(wait, ended).await.map(drop).ok();
    }
    let is_abandoned = subscriber.has_changed().is_err();
    match &*subscriber.borrow() {
        Durable::Run(run) if run.state.is_terminal() || !is_abandoned => Ok(run.clone()),
        Durable::Failing(fault) => Err(fault.clone().into()),
        _ => Err(Diagnostic::new(Code::ExecutionInfrastructureFailed, "the supervisor lost hold of the Run")
            .help("`pxlab stop`, then ask again: it is taken up when the supervisor starts")
            .into()),
    }
}
