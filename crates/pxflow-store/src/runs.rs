//! The record of every Run.

use pxflow_core::run::{Run, RunState, RunSummary};
use pxflow_core::{CommandId, Digest, PrincipalRef, Project, RunRef, json};

use crate::sql::cells;
use crate::{Error, Object, Reader, Result, Store, Writer};

/// What is written of a Run only once, with its first row.
pub struct Acceptance {
    pub command_id: CommandId,
    pub command_digest: Digest,
    pub inputs: Object,
}

/// The large parts of a [`Run`], staged.
#[derive(Default)]
pub struct RunObjects {
    tasks: Option<Object>,
    snapshot: Option<Object>,
    artifacts: Vec<Object>,
}

/// A Run that the last supervisor did not see to its end. Reading it still needs the authorizer.
pub struct Unfinished {
    pub project: Project,
    pub run_ref: RunRef,
    pub submitted_by: PrincipalRef,
    pub attempt: u32,
}

impl Store {
    /// `artifacts` are the files that its Nodes made.
    pub fn stage_run(&self, run: &Run, artifacts: &[Object]) -> Result<RunObjects> {
        Ok(RunObjects {
            artifacts: artifacts.to_vec(),
            tasks: (!run.tasks.is_empty()).then(|| self.stage(json::compact(&run.tasks))).transpose()?,
            snapshot: run.snapshot.as_ref().map(|snapshot| self.stage(snapshot.get())).transpose()?,
        })
    }

    pub fn unfinished_runs(&self) -> Result<Vec<Unfinished>> {
        let query = "SELECT project, run_ref, submitted_by, attempt FROM runs
                     WHERE state IN ('created', 'validating', 'queued', 'running') ORDER BY run_ref";
        let rows = self.with_connection(|sql| sql.query(query, &[]))?.into_iter();
        rows.map(|mut row| {
            Ok(Unfinished {
                project: row.parsed()?,
                run_ref: row.text()?.into(),
                submitted_by: row.text()?.into(),
                attempt: row.integer()?,
            })
        })
        .collect()
    }
}

impl Reader<'_> {
    pub fn run(&self, run_ref: &RunRef) -> Result<Option<Run>> {
        let query =
            "SELECT flow_key, revision_ref, input_digest, requested_results, reason, history, diagnostics,
                            snapshot_ref, tasks_digest, snapshot_digest
                     FROM runs WHERE project = $1 AND run_ref = $2";
        let Some(mut row) = self.sql.first(query, cells![self.access, run_ref.as_str()])? else {
            return Ok(None);
        };
        let mut run = Run {
            run_ref: run_ref.clone(),
            flow_key: row.parsed()?,
            flow_revision_ref: row.parsed()?,
            input_digest: row.parsed()?,
            requested_results: row.json()?,
            reason: row.json()?,
            state: RunState::Created,
            history: row.json()?,
            diagnostics: row.json()?,
            progress: Vec::new(),
            result_snapshot_ref: row.optional(|row| row.text())?.map(Into::into),
            tasks: row.optional(|row| self.json_object(row.parsed()?))?.unwrap_or_default(),
            snapshot: row.optional(|row| self.json_object(row.parsed()?))?,
        };
        run.state = run.history.state();
        Ok(Some(run))
    }

    /// Newest first, since references sort by time.
    pub fn runs(&self, before: Option<&RunRef>, limit: u32) -> Result<Vec<RunSummary>> {
        let query = "SELECT run_ref, flow_key, history FROM runs WHERE project = $1 AND run_ref < $2
                     ORDER BY run_ref DESC LIMIT $3";
        // Every reference begins with `run_`.
        let rows = self.sql.query(query, cells![self.access, before.map_or("s", RunRef::as_str), limit])?;
        rows.into_iter()
            .map(|mut row| Ok(RunSummary::new(row.text()?.into(), row.parsed()?, &row.json()?)))
            .collect()
    }

    /// The Run that a command made, and the digest of that command.
    pub fn run_of_command(&self, command_id: &CommandId) -> Result<Option<(RunRef, Digest)>> {
        let query = "SELECT run_ref, command_digest FROM runs WHERE project = $1 AND command_id = $2";
        let row = self.sql.first(query, cells![self.access, command_id.as_str()])?;
        row.map(|mut row| Ok((row.text()?.into(), row.parsed()?))).transpose()
    }
}

impl Writer<'_> {
    fn keep_run_objects(&self, objects: &RunObjects) -> Result<[Option<Digest>; 2]> {
        objects.artifacts.iter().try_for_each(|artifact| self.add_artifact(artifact))?;
        let keep = |object: &Option<Object>| object.as_ref().map(|object| self.keep(object)).transpose();
        Ok([keep(&objects.tasks)?, keep(&objects.snapshot)?])
    }

    /// A conflict if the command already has a Run.
    pub fn add_run(&self, acceptance: &Acceptance, run: &Run, objects: &RunObjects) -> Result<()> {
        let [tasks, snapshot] = self.keep_run_objects(objects)?;
        let inserted = self.sql.execute(
            "INSERT INTO runs (project, run_ref, command_id, command_digest, submitted_by, flow_key, revision_ref,
                               input_digest, requested_results, reason, state, history, attempt, diagnostics,
                               tasks_digest, snapshot_ref, snapshot_digest)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, 1, $13, $14, $15, $16) ON CONFLICT DO NOTHING",
            cells![
                self.access,
                run.run_ref.as_str(),
                acceptance.command_id.as_str(),
                acceptance.command_digest,
                self.access.principal().as_str(),
                run.flow_key.as_str(),
                run.flow_revision_ref,
                self.keep(&acceptance.inputs)?,
                json::compact(&run.requested_results),
                json::compact(&run.reason),
                run.history.state().to_string(),
                json::compact(&run.history),
                json::compact(&run.diagnostics),
                tasks,
                run.result_snapshot_ref.as_ref().map(|snapshot| snapshot.as_str()),
                snapshot,
            ],
        )?;
        Error::conflict_unless(inserted > 0)
    }

    /// A conflict unless the Run is still in `expected`. A Run that has ended never changes.
    pub fn update_run(
        &self,
        expected: RunState,
        attempt: u32,
        run: &Run,
        objects: &RunObjects,
    ) -> Result<()> {
        Error::conflict_unless(!expected.is_terminal())?;
        let [tasks, snapshot] = self.keep_run_objects(objects)?;
        let updated = self.sql.execute(
            "UPDATE runs SET state = $4, history = $5, attempt = $6, diagnostics = $7, tasks_digest = $8,
                             snapshot_ref = $9, snapshot_digest = $10
             WHERE project = $1 AND run_ref = $2 AND state = $3",
            cells![
                self.access,
                run.run_ref.as_str(),
                expected.to_string(),
                run.history.state().to_string(),
                json::compact(&run.history),
                attempt,
                json::compact(&run.diagnostics),
                tasks,
                run.result_snapshot_ref.as_ref().map(|snapshot| snapshot.as_str()),
                snapshot,
            ],
        )?;
        Error::conflict_unless(updated > 0)
    }
}
