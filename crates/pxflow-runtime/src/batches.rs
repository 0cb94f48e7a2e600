//! Starting a Batch or reopening it, and reading it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::flow::FlowDocument;
use pxflow_core::report::ReportOrigin;
use pxflow_core::run::{
    Batch, BatchCommand, Case, CaseOutcome, Counts, Extreme, Governing, Measure, RunState,
};
use pxflow_core::{BatchKey, Code, Diagnostic, Digest, Faults, Hasher, PortKey, PrincipalRef, Project};
use pxflow_store::{Definition, NewCase, Object, Selection, StoredBatch, Writer};
use tokio::task::block_in_place;

use crate::cases::{new_case, queued};
use crate::plan::Plan;
use crate::runs::{check_limit, mint};
use crate::service::now;
use crate::shares::check_queue;
use crate::workers::Workers;
use crate::{Duty, Service};

/// How often the ledger is read for a Batch that another process may be running.
const POLL: Duration = Duration::from_millis(50);
const MAX_PARALLELISM: u32 = 64;

/// A generation that would be added if its key had none like it.
struct Candidate {
    stored: StoredBatch,
    cases: Vec<(NewCase, Object)>,
    asked_parallelism: Option<u32>,
    /// Whether its Runs would await approval, or why they could not run at all.
    admitted: Result<bool, Faults>,
}

impl Service {
    /// Answers once the Batch and a Run for each of its cases are on disk. `command` is a Batch command's JSON.
    pub async fn submit_batch(
        self: &Arc<Self>,
        principal: &PrincipalRef,
        command: &[u8],
    ) -> Result<Batch, Faults> {
        self.open_batch(principal, command, None).await
    }

    pub(crate) async fn open_batch(
        self: &Arc<Self>,
        principal: &PrincipalRef,
        command: &[u8],
        report: Option<ReportOrigin>,
    ) -> Result<Batch, Faults> {
        let (access, mut candidate) = block_in_place(|| self.candidate(principal, command))?;
        candidate.stored.batch.report = report;
        let (duty, submitter) = (self.duty, access.clone());
        let (stored, replaced) =
            self.write(&access, move |writer| candidate.open(writer, duty, &submitter)).await??;
        replaced.iter().for_each(|replaced| self.drain(&access, replaced));
        self.take_up(&access, Some(&stored));
        Ok(stored.batch)
    }

    fn candidate(&self, principal: &PrincipalRef, command: &[u8]) -> Result<(Authorized, Candidate), Faults> {
        let (command, wire) = BatchCommand::decode(command)?;
        let BatchCommand { batch_key, target, requested_results, bounded_parallelism, refresh, .. } = command;
        let access = self.authorizer.authorize(principal, target.project()?, Permission::Execute)?;
        let outline = self.catalog.outline(
            &self.store,
            &access,
            &target.flow_key,
            target.revision_ref,
            &requested_results,
        )?;
        let (mut cases, mut hasher) = (Vec::new(), Hasher::default());
        Case::read_each(outline.input_ports(), wire, |Case { key, inputs }| {
            self.check_artifacts(&access, outline.input_ports(), &inputs)?;
            let inputs = self.store.stage(Plan::new(outline.clone(), inputs)?.inputs.payload())?;
            hasher.update(format!("{key}\n{}\n", inputs.digest).as_bytes());
            cases.push((new_case(key, None), inputs));
            Ok(())
        })?;
        let definition = Definition {
            flow: meaning(outline.root.flow.document(), &requested_results),
            environment: Digest::of_json(&Workers::environment()),
            cases: hasher.finish(),
        };
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        let batch = Batch {
            batch_key,
            generation: 1,
            flow_key: target.flow_key,
            flow_revision_ref: target.revision_ref,
            requested_results,
            bounded_parallelism: bounded_parallelism.unwrap_or((2 * cores).min(MAX_PARALLELISM)),
            refresh,
            has_effects: outline.has_effects,
            created_at_micros: now(),
            report: None,
            counts: Counts { cases: cases.len() as u32, ..Counts::default() },
        };
        let (stored, admitted) =
            (StoredBatch { batch_ref: mint("batch"), batch, definition }, self.admit(&access, &outline));
        let admitted = admitted.map(|permits| permits.needs_approval);
        Ok((access, Candidate { stored, cases, asked_parallelism: bounded_parallelism, admitted }))
    }

    pub(crate) fn stored_batch(
        &self,
        access: &Authorized,
        key: &BatchKey,
        generation: Option<u32>,
    ) -> Result<StoredBatch, Diagnostic> {
        self.store.read(access, |reader| reader.batch(key, generation))?.ok_or_else(|| {
            let which =
                generation.map(|generation| format!("generation {generation} of a ")).unwrap_or_default();
            Diagnostic::new(Code::TargetNotFound, format!("{} has no {which}Batch `{key}`", access.project()))
        })
    }

    /// Waits up to `wait` for every case to end. Without a `generation`, it is the latest.
    pub async fn batch(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        (key, generation): (&BatchKey, Option<u32>),
        wait: Duration,
    ) -> Result<Batch, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadRun)?;
        let batch = self
            .wait_for_batch(&access, &self.stored_batch(&access, key, generation)?.batch_ref, wait)
            .await?;
        if let Some(origin) = batch.report.as_ref().filter(|_| batch.counts.unfinished == 0) {
            self.project(&access, &origin.report_key).await?;
        }
        Ok(batch)
    }

    pub(crate) async fn wait_for_batch(
        &self,
        access: &Authorized,
        batch_ref: &str,
        wait: Duration,
    ) -> Result<Batch, Faults> {
        let started = Instant::now();
        loop {
            let (settled, left) =
                (self.dispatches.settled.notified(), wait.saturating_sub(started.elapsed()));
            let batch = self.store.read(access, |reader| reader.batch_at(batch_ref))?.batch;
            match self.dispatches.get(batch_ref).and_then(|dispatch| dispatch.fault()) {
                _ if batch.counts.unfinished == 0 || wait.is_zero() => return Ok(batch),
                Some(fault) if !(self.store.is_shared() && fault.retryable) => return Err(fault.into()),
                _ if left.is_zero() => return Ok(batch),
                _ => tokio::time::timeout(POLL.min(left), settled).await.unwrap_or(()),
            }
        }
    }

    /// Newest first.
    pub fn batches(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Batch>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadRun)?;
        check_limit(limit, "beforeMicros")?;
        Ok(self.store.read(&access, |reader| reader.batches(before, limit))?)
    }

    /// A page of the cases, in the order that they were given.
    pub fn cases(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        (key, generation): (&BatchKey, Option<u32>),
        offset: u32,
        limit: u32,
    ) -> Result<Vec<CaseOutcome>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadRun)?;
        check_limit(limit, "offset")?;
        let stored = self.stored_batch(&access, key, generation)?;
        Ok(block_in_place(|| {
            self.store.read(&access, |reader| reader.case_outcomes(&stored, offset, limit))
        })?)
    }

    /// The case with the worst value at `path`, among those that have succeeded.
    pub fn governing(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        (key, generation): (&BatchKey, Option<u32>),
        path: &str,
        extreme: Extreme,
    ) -> Result<Governing, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadRun)?;
        let stored = self.stored_batch(&access, key, generation)?;
        let Batch { flow_key, flow_revision_ref, requested_results, counts, .. } = &stored.batch;
        let flow = self.catalog.flow(&self.store, &access, flow_key, *flow_revision_ref)?;
        let (mut measure, mut seen) = (Measure::new(&flow.flow, requested_results, path, extreme)?, 0);
        while seen < counts.cases {
            for case in block_in_place(|| {
                self.store.read(&access, |reader| reader.case_outcomes(&stored, seen, 1000))
            })? {
                measure.see(&case);
                seen += 1;
            }
        }
        Ok(measure.finish()?)
    }
}

/// Moving a Node on the canvas changes no number.
fn meaning(document: &FlowDocument, requested: &[PortKey]) -> Digest {
    let FlowDocument { flow_key, type_definitions, inputs, results, nodes, external_subflows, .. } = document;
    Digest::of_json(&(flow_key, type_definitions, inputs, results, nodes, external_subflows, requested))
}

impl Candidate {
    /// The generation that the command means, and the one that this replaces.
    fn open(
        mut self,
        writer: &Writer<'_>,
        duty: Duty,
        access: &Authorized,
    ) -> pxflow_store::Result<Result<(StoredBatch, Option<StoredBatch>), Faults>> {
        let latest = writer.batch(&self.stored.batch.batch_key, None)?;
        if let Some(latest) = &latest {
            match self.difference(latest).or(self.difference_of_report(writer, latest)?) {
                None => return self.reopen(writer, latest).map(|reopened| Ok((reopened, None))),
                Some(what) if latest.batch.has_effects || self.stored.batch.has_effects => {
                    let message = format!("the Batch `{}` has effects, and {what}", latest.batch.batch_key);
                    let fault = Diagnostic::new(Code::CommandConflict, message).at("/batchKey");
                    return Ok(Err(fault
                        .help("its cases may already have acted; give it a new key to run them anew")
                        .into()));
                }
                Some(_) => self.stored.batch.generation = latest.batch.generation + 1,
            }
        }
        let awaits_approval = match self.admitted {
            Ok(awaits_approval) => awaits_approval,
            Err(faults) => return Ok(Err(faults)),
        };
        if let Err(full) = check_queue(duty, writer, access, self.cases.len())? {
            return Ok(Err(full.into()));
        }
        latest.iter().try_for_each(|latest| writer.disown_batch(latest))?;
        writer.add_batch(&self.stored)?;
        writer.add_cases(&self.stored, &self.cases, &queued(), awaits_approval)?;
        Ok(Ok((writer.batch_at(&self.stored.batch_ref)?, latest)))
    }

    fn difference(&self, latest: &StoredBatch) -> Option<&'static str> {
        let (new, old, is_refreshing) = (
            self.stored.definition,
            latest.definition,
            latest.batch.refresh && latest.batch.counts.unfinished > 0,
        );
        let differences = [
            (new.flow != old.flow, "its Flow or the results asked for have changed"),
            (new.environment != old.environment, "its environment has changed"),
            (new.cases != old.cases, "its cases or their order have changed"),
            (self.stored.batch.refresh && !is_refreshing, "refreshing it would repeat them"),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }

    /// A Batch is opened again for a Report only while its results could still be shown there.
    fn difference_of_report(
        &self,
        writer: &Writer<'_>,
        latest: &StoredBatch,
    ) -> pxflow_store::Result<Option<&'static str>> {
        let Some(new) = &self.stored.batch.report else { return Ok(None) };
        let authored = |it: &ReportOrigin| {
            Ok::<_, pxflow_store::Error>(
                writer.report_revision(&it.report_key, it.report_revision_ref)?.map(|it| it.authored_digest),
            )
        };
        let is_alike = writer.is_current_intent(new, &latest.batch_ref)?
            && latest.batch.report.as_ref().map(authored).transpose()? == Some(authored(new)?);
        Ok((!is_alike).then_some("its Report has been edited or run since"))
    }

    /// A case that was cancelled before it could act has not finished, and gets a new Run.
    fn reopen(&self, writer: &Writer<'_>, latest: &StoredBatch) -> pxflow_store::Result<StoredBatch> {
        self.asked_parallelism
            .iter()
            .try_for_each(|&asked| writer.set_parallelism(&latest.batch_ref, asked))?;
        if latest.batch.counts.cancelled > 0 {
            let (cases, history) = (writer.case_runs(latest, Selection::Unsuccessful)?, queued());
            for case in cases.iter().filter(|case| case.state == RunState::Cancelled && !case.has_acted) {
                writer.retry_case(
                    latest,
                    case,
                    &new_case(case.key.clone(), None),
                    &history,
                    self.admitted == Ok(true),
                )?;
            }
        }
        writer.batch_at(&latest.batch_ref)
    }
}
