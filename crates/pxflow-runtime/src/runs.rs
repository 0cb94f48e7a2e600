//! Accepting a Run command exactly once, and reading and cancelling Runs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::report::ReportOrigin;
use pxflow_core::run::{History, Inputs, Run, RunCommand, RunFilter, RunSummary};
use pxflow_core::{Code, Diagnostic, Digest, Faults, PrincipalRef, Project, RunRef};
use pxflow_store::Acceptance;
use serde::Deserialize;
use tokio::sync::watch;

use crate::Service;
use crate::live::Durable;
use crate::plan::Plan;
use crate::recorder::Recorder;
use crate::saving::command_conflict;
use crate::service::{lock, now, sized};
use crate::shares::check_queue;

const MAX_LISTED: u32 = 1000;
/// About how often the ledger is read for a Run that this process does not hold.
const POLL: Duration = Duration::from_millis(10);

/// What to show of a Run.
#[derive(Clone, Copy, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct View {
    /// Before it ends, its Tasks so far, with what they have printed.
    pub live: bool,
    pub snapshot: bool,
}

impl Default for View {
    fn default() -> Self {
        Self { live: false, snapshot: true }
    }
}

/// What became of a command.
enum Accepted {
    New(watch::Receiver<Durable>),
    Before,
}

impl Service {
    /// Answers once the Run is on disk and has ended or `wait` has passed. `command` is a Run command's JSON.
    pub async fn submit_run(
        self: &Arc<Self>,
        principal: &PrincipalRef,
        command: &[u8],
        wait: Duration,
    ) -> Result<Arc<Run>, Faults> {
        self.submit(principal, command, None, wait).await
    }

    pub(crate) async fn submit(
        self: &Arc<Self>,
        principal: &PrincipalRef,
        command: &[u8],
        report: Option<&ReportOrigin>,
        wait: Duration,
    ) -> Result<Arc<Run>, Faults> {
        let mut tries = 0;
        loop {
            let (access, run_ref, accepted) =
                sized(command.len(), || self.accept(principal, command, report))?;
            let followed = match accepted {
                Accepted::New(subscriber) => follow(subscriber, wait).await.transpose(),
                Accepted::Before => None,
            };
            let answer = match followed {
                Some(answer) => answer,
                None => self.read_run(&access, &run_ref, wait).await,
            };
            match answer {
                // The same command was recorded first under another Run, and this one never acted.
                Err(faults)
                    if matches!(faults[0].code, Code::StaleRevision | Code::TargetNotFound) && tries < 3 =>
                {
                    tries += 1
                }
                answer => return answer,
            }
        }
    }

    /// Waits up to `wait` for the Run to end, and then for its Report to take its results. It shows no state
    /// that is not on disk.
    pub async fn run(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        run_ref: &RunRef,
        wait: Duration,
        view: View,
    ) -> Result<Arc<Run>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadRun)?;
        let mut run = self.projected(&access, self.read_run(&access, run_ref, wait).await?).await;
        if let Some(live) = self.live.get(project, run_ref).filter(|_| !run.state.is_terminal()) {
            let (run, sight) = (Arc::make_mut(&mut run), lock(&live.sight));
            (run.progress, run.tasks) =
                (sight.progress(), if view.live { sight.tasks() } else { Vec::new() });
        }
        if !view.snapshot {
            Arc::make_mut(&mut run).snapshot = None;
        }
        Ok(run)
    }

    /// Newest first.
    pub fn runs(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        filter: &RunFilter,
        before: Option<&RunRef>,
        limit: u32,
    ) -> Result<Vec<RunSummary>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadRun)?;
        check_limit(limit, "before")?;
        Ok(self.store.read(&access, |reader| reader.runs(filter, before, limit))?)
    }

    /// Answers once the Run's end is on disk. One that had ended already stays as it is.
    pub async fn cancel_run(
        self: &Arc<Self>,
        principal: &PrincipalRef,
        project: &Project,
        run_ref: &RunRef,
    ) -> Result<Arc<Run>, Faults> {
        self.cancel(&self.authorizer.authorize(principal, project, Permission::CancelRun)?, run_ref).await
    }

    pub(crate) async fn cancel(
        self: &Arc<Self>,
        access: &Authorized,
        run_ref: &RunRef,
    ) -> Result<Arc<Run>, Faults> {
        // It may pass from one holder to another meanwhile.
        loop {
            match self.live.get(access.project(), run_ref) {
                Some(live) => live.cancel.cancel(),
                None => {
                    let unwanted = run_ref.clone();
                    self.store.write(access, move |writer| writer.disown_run(&unwanted)).await?;
                    self.take_up_one(access, run_ref).await?;
                }
            }
            let run = self.read_run(access, run_ref, 10 * POLL).await?;
            if run.state.is_terminal() {
                return Ok(run);
            }
        }
    }

    pub(crate) async fn read_run(
        &self,
        access: &Authorized,
        run_ref: &RunRef,
        wait: Duration,
    ) -> Result<Arc<Run>, Faults> {
        let started = Instant::now();
        loop {
            let left = wait.saturating_sub(started.elapsed());
            if let Some(live) = self.live.get(access.project(), run_ref)
                && let Some(run) = follow(live.durable, left).await?
            {
                return Ok(run);
            }
            let run = self.stored_run(access, run_ref)?;
            if run.state.is_terminal() || left.is_zero() {
                return Ok(Arc::new(run));
            }
            tokio::time::sleep((started.elapsed() / 4).clamp(POLL / 5, 20 * POLL).min(left)).await;
        }
    }

    pub(crate) fn stored_run(&self, access: &Authorized, run_ref: &RunRef) -> Result<Run, Diagnostic> {
        let missing =
            || Diagnostic::new(Code::TargetNotFound, format!("{} has no Run `{run_ref}`", access.project()));
        self.store.read(access, |reader| reader.run(run_ref))?.ok_or_else(missing)
    }

    fn accept(
        self: &Arc<Self>,
        principal: &PrincipalRef,
        bytes: &[u8],
        report: Option<&ReportOrigin>,
    ) -> Result<(Authorized, RunRef, Accepted), Faults> {
        let (command, inputs) = RunCommand::decode(bytes)?;
        let (target, command_id, requested) =
            (&command.target, &command.command_id, &command.requested_results);
        let access = self.authorizer.authorize(principal, target.project()?, Permission::Execute)?;
        let outline =
            self.catalog.outline(&self.store, &access, &target.flow_key, target.revision_ref, requested)?;
        let inputs = Inputs::from_wire(outline.input_ports(), &inputs)?;
        self.check_artifacts(&access, outline.input_ports(), &inputs)?;
        let plan = Plan::new(outline, inputs)?;
        let payload = self.store.stage(plan.inputs.payload())?;
        let command_digest =
            command.digest(report.map_or(payload.digest, |it| Digest::of_json(&(payload.digest, it))));

        // A Run that ends after this read is found by the conflict of our own write.
        let (stored, room) = self.store.read(&access, |reader| {
            Ok((reader.run_of_command(command_id)?, check_queue(self.duty, reader, &access, 1)?))
        })?;
        let mut live = self.live.lock();
        let command_key = (access.project().clone(), command_id.clone());
        match stored.or_else(|| live.commands.get(&command_key).cloned()) {
            Some((run_ref, digest)) if digest == command_digest => {
                return Ok((access, run_ref, Accepted::Before));
            }
            Some(_) => return Err(command_conflict(command_id).into()),
            None => room?,
        }
        let run_ref = RunRef::from(mint("run"));
        let key = (access.project().clone(), run_ref.clone());
        let mut presence = live.enter(self, key, Durable::NotYet, Default::default());
        live.commands.insert(presence.command.insert(command_key).clone(), (run_ref.clone(), command_digest));
        drop(live);

        let (flow_key, history) = (target.flow_key.clone(), History::created(now()));
        let created = Run::created(
            run_ref.clone(),
            flow_key,
            target.revision_ref,
            payload.digest,
            command.requested_results,
            history,
        );
        let run =
            Run { reason: command.reason, refresh: command.refresh, ..created }.of_report(report.cloned());
        let acceptance = Acceptance { command_id: command.command_id, command_digest, inputs: payload };
        let subscriber = presence.publisher.subscribe();
        tokio::spawn(
            Recorder::accepted(self.clone(), access.clone(), presence, run, acceptance).drive(Ok(plan)),
        );
        Ok((access, run_ref, Accepted::New(subscriber)))
    }
}

/// `next` is the parameter that gives the following page.
pub fn check_limit(limit: u32, next: &str) -> Result<(), Diagnostic> {
    let fault = || {
        Diagnostic::new(Code::SchemaInvalid, format!("`limit` must be from 1 to {MAX_LISTED}"))
            .help(format!("ask for the next page with `{next}`"))
    };
    (1..=MAX_LISTED).contains(&limit).then_some(()).ok_or_else(fault)
}

/// Only the service mints references. They sort by time, which keeps the ledger's index appending.
pub fn mint(kind: &str) -> String {
    format!("{kind}_{}", uuid::Uuid::now_v7().simple())
}

/// `None` once this process has released the Run.
async fn follow(
    mut subscriber: watch::Receiver<Durable>,
    wait: Duration,
) -> Result<Option<Arc<Run>>, Faults> {
    subscriber.wait_for(|durable| !matches!(durable, Durable::NotYet)).await.map(drop).ok();
    if !wait.is_zero() {
        let ended =
            subscriber.wait_for(|durable| !matches!(durable, Durable::Run(run) if !run.state.is_terminal()));
        tokio::time::timeout(wait, ended).await.map(drop).ok();
    }
    let is_abandoned = subscriber.has_changed().is_err();
    match &*subscriber.borrow() {
        Durable::Run(run) if run.state.is_terminal() || !is_abandoned => Ok(Some(run.clone())),
        Durable::Released => Ok(None),
        Durable::Failing(fault) => Err(fault.clone().into()),
        _ => Err(Diagnostic::new(Code::ExecutionInfrastructureFailed, "the supervisor lost hold of the Run")
            .help("`pxlab stop`, then ask again: it is taken up when the supervisor starts")
            .into()),
    }
}
