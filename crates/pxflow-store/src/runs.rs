//! The record of every Run.

use std::collections::HashMap;

use pxflow_core::report::Projection;
use pxflow_core::run::{Approval, AttemptState, Membership, Run, RunFilter, RunSummary};
use pxflow_core::{CommandId, Digest, RunRef, json};

use crate::leases::Holding;
use crate::sql::{Row, cells};
use crate::{AttemptEntry, Error, Held, Lease, Object, Reader, Result, Store, Writer};

/// What is written of a Run only once, with its first row.
pub struct Acceptance {
    pub command_id: CommandId,
    pub command_digest: Digest,
    pub inputs: Object,
}

/// What a holder writes beside a [`Run`]'s row, staged.
#[derive(Default)]
pub struct RunEntry {
    tasks: Option<Object>,
    snapshot: Option<Object>,
    artifacts: Vec<Object>,
    attempts: Vec<AttemptEntry>,
    /// Whether its holder leaves it for another to claim.
    pub is_handed_on: bool,
    /// Whether its holder knows that no Attempt of it is on record, which spares looking for one.
    pub has_no_attempts: bool,
}

impl Store {
    /// `artifacts` are the files that its Nodes made, and `attempts` those that have changed.
    pub fn stage_run(&self, run: &Run, artifacts: &[Object], attempts: &[AttemptEntry]) -> Result<RunEntry> {
        Ok(RunEntry {
            artifacts: artifacts.to_vec(),
            attempts: attempts.to_vec(),
            is_handed_on: false,
            has_no_attempts: false,
            tasks: (!run.tasks.is_empty()).then(|| self.stage(json::compact(&run.tasks))).transpose()?,
            snapshot: run.snapshot.as_ref().map(|snapshot| self.stage(snapshot.get())).transpose()?,
        })
    }
}

/// A query for some columns, and then for all that `read_run` takes.
macro_rules! whole_runs {
    ($columns:literal, $condition:literal) => {
        concat!(
            "SELECT ",
            $columns,
            " runs.flow_key, runs.revision_ref, input_digest, runs.requested_results, history, reason, runs.refresh,
              awaits_approval, approval, diagnostics, snapshot_ref, tasks_digest, snapshot_digest, origin, outcome,
              batch_key, generation, case_key
              FROM runs LEFT JOIN batches USING (project, batch_ref) LEFT JOIN projections USING (project, run_ref) WHERE ",
            $condition
        )
    };
}

impl Reader<'_> {
    /// Those that `owner` took or renewed at `now`, with their inputs. One that has large inputs, or is
    /// damaged, is left for [`Self::run`].
    pub(crate) fn runs_renewed(&self, owner: &str, now: i64) -> Result<HashMap<RunRef, (Run, Vec<u8>)>> {
        let query = whole_runs!(
            "run_ref, (SELECT bytes FROM objects WHERE objects.project = runs.project AND digest = input_digest),",
            "project || '' = $1 AND lease_owner = $2 AND renewed_at = $3"
        );
        let load = |mut row: Row| {
            let (run_ref, inputs): (RunRef, _) = (row.text().ok()?.into(), row.bytes().ok()?);
            let run = self
                .read_run(&run_ref, row)
                .ok()
                .filter(|run| run.input_digest == Digest::of_bytes(&inputs))?;
            Some((run_ref, (run, inputs)))
        };
        Ok(self.sql.query(query, cells![self.access, owner, now])?.into_iter().filter_map(load).collect())
    }

    pub fn run(&self, run_ref: &RunRef) -> Result<Option<Run>> {
        let query = whole_runs!("", "project = $1 AND run_ref = $2");
        let row = self.sql.first(query, cells![self.access, run_ref.as_str()])?;
        row.map(|row| self.read_run(run_ref, row).map_err(|error| error.of(run_ref))).transpose()
    }

    fn read_run(&self, run_ref: &RunRef, mut row: Row) -> Result<Run> {
        let created = Run::created(
            run_ref.clone(),
            row.parsed()?,
            row.parsed()?,
            row.parsed()?,
            row.json()?,
            row.json()?,
        );
        let mut run = Run {
            reason: row.json()?,
            refresh: row.flag()?,
            awaits_approval: row.flag()?,
            approval: row.optional(Row::json)?,
            diagnostics: row.json()?,
            result_snapshot_ref: row.optional(Row::text)?.map(Into::into),
            tasks: row.optional(|row| self.json_object(row.parsed()?))?.unwrap_or_default(),
            snapshot: row.optional(|row| self.json_object(row.parsed()?))?,
            report: row.optional(Row::json)?,
            projection: row.optional(Row::json)?,
            batch: row.optional(|row| {
                Ok(Membership {
                    batch_key: row.parsed()?,
                    generation: row.integer()?,
                    case_key: row.parsed()?,
                })
            })?,
            ..created
        };
        if run.report.is_some() {
            let projection = run.projection.take().unwrap_or_else(Projection::pending);
            run.set_projection(projection);
        }
        if run.state.is_terminal() {
            run.show_attempts(self.attempts(run_ref)?.into_iter().map(|past| past.attempt).collect());
        }
        Ok(run)
    }

    /// Newest first, since references sort by time.
    pub fn runs(&self, filter: &RunFilter, before: Option<&RunRef>, limit: u32) -> Result<Vec<RunSummary>> {
        let query =
            "SELECT run_ref, flow_key, history, awaits_approval FROM runs WHERE project = $1 AND run_ref < $2
               AND $4 IN ('', flow_key) AND $5 IN ('', state) AND (batch_ref IS NULL OR $6 = '')
             ORDER BY run_ref DESC LIMIT $3";
        let flow = filter.flow_key.as_ref().map_or("", |key| key.as_str());
        let state = filter.state.map(|state| state.to_string()).unwrap_or_default();
        let cases = if filter.without_cases { "without" } else { "" };
        // Every reference begins with `run_`.
        let before = before.map_or("s", RunRef::as_str);
        let rows = self.sql.query(query, cells![self.access, before, limit, flow, state, cases])?;
        rows.into_iter()
            .map(|mut row| Ok(RunSummary::new(row.text()?.into(), row.parsed()?, &row.json()?, row.flag()?)))
            .collect()
    }

    /// How many of the Project's Runs have not ended.
    pub fn unfinished(&self) -> Result<u64> {
        let query = "SELECT COUNT(*) FROM runs WHERE state IN ('created', 'validating', 'queued', 'running')
                       AND awaits_approval IN (0, 1) AND batch_ref IS NULL AND project || '' = $1
                     UNION ALL SELECT unfinished FROM batches WHERE unfinished > 0 AND project || '' = $1";
        self.sql.query(query, cells![self.access])?.iter_mut().map(Row::integer::<u64>).sum()
    }

    /// The Run that a command made, and the digest of that command.
    pub fn run_of_command(&self, command_id: &CommandId) -> Result<Option<(RunRef, Digest)>> {
        let query = "SELECT run_ref, command_digest FROM runs WHERE project = $1 AND command_id = $2";
        let row = self.sql.first(query, cells![self.access, command_id.as_str()])?;
        row.map(|mut row| Ok((row.text()?.into(), row.parsed()?))).transpose()
    }
}

/// Nobody holds a Run that has ended, or that waits for a person.
fn holder<'a>(run: &Run, lease: &'a Lease) -> Option<&'a str> {
    (!run.history.state().is_terminal() && !run.awaits_approval).then_some(&lease.owner)
}

impl Writer<'_> {
    /// Returns the digests of the Tasks and the snapshot.
    fn keep_entry(&self, run: &Run, lease: &Lease, entry: &RunEntry) -> Result<[Option<Digest>; 2]> {
        entry.attempts.iter().try_for_each(|attempt| self.note_attempt(&run.run_ref, lease, attempt))?;
        if run.history.state().is_terminal() && !entry.has_no_attempts {
            self.close_attempts(&run.run_ref, AttemptState::Cancelled, None)?;
        }
        if entry.is_handed_on {
            self.sql.hint()?;
        }
        entry.artifacts.iter().try_for_each(|artifact| self.add_artifact(artifact))?;
        let keep = |object: &Option<Object>| object.as_ref().map(|object| self.keep(object)).transpose();
        Ok([keep(&entry.tasks)?, keep(&entry.snapshot)?])
    }

    /// A conflict if the command already has a Run.
    pub fn add_run(
        &self,
        acceptance: &Acceptance,
        lease: &Lease,
        run: &Run,
        entry: &RunEntry,
    ) -> Result<Held> {
        self.keep(&acceptance.inputs)?;
        let objects = self.keep_entry(run, lease, entry)?;
        self.insert_run(
            (&acceptance.command_id, acceptance.command_digest),
            run,
            Some(lease).filter(|_| !entry.is_handed_on),
            None,
            objects,
        )?;
        run.report.iter().try_for_each(|origin| self.add_intent(origin, run.run_ref.as_str()))?;
        Ok(Held { lease: lease.clone(), is_unwanted: false })
    }

    pub(crate) fn insert_run(
        &self,
        (command_id, command_digest): (&CommandId, Digest),
        run: &Run,
        lease: Option<&Lease>,
        batch_ref: Option<&str>,
        [tasks, snapshot]: [Option<Digest>; 2],
    ) -> Result<()> {
        let statement =
            "INSERT INTO runs (project, run_ref, command_id, command_digest, submitted_by, flow_key, revision_ref,
                               input_digest, requested_results, reason, state, history, diagnostics, tasks_digest,
                               snapshot_ref, snapshot_digest, fence, lease_owner, renewed_at, awaits_approval,
                               refresh, batch_ref, case_key)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21,
                     $22, $23) ON CONFLICT DO NOTHING";
        let cells = cells![
            self.access,
            run.run_ref.as_str(),
            command_id.as_str(),
            command_digest,
            self.access.principal().as_str(),
            run.flow_key.as_str(),
            run.flow_revision_ref,
            run.input_digest,
            json::compact(&run.requested_results),
            json::compact(&run.reason),
            run.history.state().to_string(),
            json::compact(&run.history),
            json::compact(&run.diagnostics),
            tasks,
            run.result_snapshot_ref.as_ref().map(|snapshot| snapshot.as_str()),
            snapshot,
            lease.map_or(0, Lease::fence),
            lease.and_then(|lease| holder(run, lease)),
            self.sql.now(),
            run.awaits_approval,
            run.refresh,
            batch_ref,
            run.batch.as_ref().map(|batch| batch.case_key.as_str()),
        ];
        run.report.iter().try_for_each(|origin| self.add_projection(origin, &run.run_ref))?;
        match batch_ref {
            // A case's command is known to be new.
            Some(_) => self.sql.perform(statement, cells),
            None => Error::conflict_unless(self.sql.execute(statement, cells)? > 0),
        }
    }

    /// Writes the Run as its holder has it, and renews the lease. A conflict changes nothing: the lease is
    /// stale, or the Run would go back on a state. A Run that has ended has no lease, and so never changes.
    pub fn record_run(&self, lease: &Lease, run: &Run, entry: &RunEntry) -> Result<Held> {
        let holding = self.hold(&run.run_ref, lease)?;
        self.rewrite(&holding, run, entry)?;
        self.count_ends([(&holding, run)].into_iter())?;
        Ok(holding.held)
    }

    /// As [`Self::record_run`] for each of one holder's Runs, with fewer statements. One conflict fails all.
    pub fn record_runs(&self, records: &[(&Lease, &Run, &RunEntry)]) -> Result<Vec<Held>> {
        let leases: Vec<_> = records.iter().map(|(lease, run, _)| (&run.run_ref, *lease)).collect();
        let holdings = self.hold_all(&leases)?;
        for (holding, (_, run, entry)) in holdings.iter().zip(records) {
            self.rewrite(holding, run, entry)?;
        }
        self.count_ends(holdings.iter().zip(records.iter().map(|(_, run, _)| *run)))?;
        Ok(holdings.into_iter().map(|holding| holding.held).collect())
    }

    fn count_ends<'a>(&self, runs: impl Iterator<Item = (&'a Holding, &'a Run)>) -> Result<()> {
        let mut counts = HashMap::new();
        for (Holding { batch_ref, .. }, run) in runs.filter(|(_, run)| run.history.state().is_terminal()) {
            if let Some(batch_ref) = batch_ref {
                *counts.entry((batch_ref, run.history.state())).or_insert(0) += 1;
            }
        }
        counts
            .into_iter()
            .try_for_each(|((batch_ref, state), count)| self.count_ended(batch_ref, state, count))
    }

    fn rewrite(&self, Holding { held, state, .. }: &Holding, run: &Run, entry: &RunEntry) -> Result<()> {
        Error::conflict_unless(run.history.includes(*state))?;
        let [tasks, snapshot] = self.keep_entry(run, &held.lease, entry)?;
        self.sql.perform(
            "UPDATE runs SET state = $3, history = $4, diagnostics = $5, tasks_digest = $6, snapshot_ref = $7,
                             snapshot_digest = $8, fence = $9, lease_owner = $10, renewed_at = $11, awaits_approval = $12
             WHERE project = $1 AND run_ref = $2",
            cells![
                self.access,
                run.run_ref.as_str(),
                run.history.state().to_string(),
                json::compact(&run.history),
                json::compact(&run.diagnostics),
                tasks,
                run.result_snapshot_ref.as_ref().map(|snapshot| snapshot.as_str()),
                snapshot,
                held.lease.fence,
                holder(run, &held.lease).filter(|_| !entry.is_handed_on),
                self.sql.now(),
                run.awaits_approval && !held.is_unwanted,
            ],
        )
    }

    /// Asks the Run's holder, or its next one, to cancel it.
    pub fn disown_run(&self, run_ref: &RunRef) -> Result<()> {
        let statement = "UPDATE runs SET is_unwanted = 1, awaits_approval = 0
                         WHERE project = $1 AND run_ref = $2 AND state IN ('created', 'validating', 'queued', 'running')";
        self.sql.perform(statement, cells![self.access, run_ref.as_str()]).and_then(|()| self.sql.hint())
    }

    /// Does nothing unless the Run awaits it.
    pub fn approve_run(&self, run_ref: &RunRef, approval: &Approval) -> Result<()> {
        let statement = "UPDATE runs SET approval = $3, awaits_approval = 0
                         WHERE project = $1 AND run_ref = $2 AND awaits_approval = 1";
        match self.sql.execute(statement, cells![self.access, run_ref.as_str(), json::compact(approval)])? {
            0 => Ok(()),
            _ => self.audit("run.approve", run_ref).and_then(|()| self.sql.hint()),
        }
    }
}
