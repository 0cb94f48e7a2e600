//! The generations of a Project's Batches, and how many of their cases have ended.

use pxflow_core::run::{Approval, Batch, Counts, RunState};
use pxflow_core::{BatchKey, Digest, json};

use crate::sql::{Row, cells};
use crate::{Error, Reader, Result, Writer};

/// What a generation computes. Equal definitions give equal numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition {
    pub flow: Digest,
    pub environment: Digest,
    pub cases: Digest,
}

#[derive(Clone, Debug)]
pub struct StoredBatch {
    pub batch_ref: String,
    pub batch: Batch,
    pub definition: Definition,
}

impl Reader<'_> {
    /// The latest generation, unless one is named.
    pub fn batch(&self, key: &BatchKey, generation: Option<u32>) -> Result<Option<StoredBatch>> {
        let query = "SELECT batch_ref FROM batches WHERE project = $1 AND batch_key = $2
                     AND generation = COALESCE($3, generation) ORDER BY generation DESC LIMIT 1";
        let row = self.sql.first(query, cells![self.access, key.as_str(), generation])?;
        row.map(|mut row| self.batch_at(&row.text()?)).transpose()
    }

    /// Every generation of every key, newest first.
    pub fn batches(&self, before_micros: Option<i64>, limit: u32) -> Result<Vec<Batch>> {
        let query = "SELECT batch_ref FROM batches WHERE project = $1 AND created_at < $2 ORDER BY batch_ref DESC LIMIT $3";
        let rows = self.sql.query(query, cells![self.access, before_micros.unwrap_or(i64::MAX), limit])?;
        rows.into_iter().map(|mut row| Ok(self.batch_at(&row.text()?)?.batch)).collect()
    }

    pub fn batch_at(&self, batch_ref: &str) -> Result<StoredBatch> {
        let query = "SELECT succeeded, failed, cancelled, indeterminate, unfinished,
                            (SELECT COUNT(*) FROM runs WHERE state IN ('created', 'validating', 'queued', 'running')
                             AND awaits_approval = 1 AND runs.batch_ref = $2),
                            batch_key, generation, flow_key, revision_ref, requested_results, parallelism, refresh,
                            has_effects, created_at, report, flow_digest, environment_digest, cases_digest
                     FROM batches WHERE project = $1 AND batch_ref = $2";
        let row = self.sql.first(query, cells![self.access, batch_ref])?;
        let mut row = row.ok_or_else(|| Error::damaged(format!("{batch_ref} is missing from the ledger")))?;
        let counts = counts(&mut row)?;
        let batch = Batch {
            batch_key: row.parsed()?,
            generation: row.integer()?,
            flow_key: row.parsed()?,
            flow_revision_ref: row.parsed()?,
            requested_results: row.json()?,
            bounded_parallelism: row.integer()?,
            refresh: row.flag()?,
            has_effects: row.flag()?,
            created_at_micros: row.integer()?,
            report: row.optional(Row::json)?,
            counts,
        };
        let definition = Definition { flow: row.parsed()?, environment: row.parsed()?, cases: row.parsed()? };
        Ok(StoredBatch { batch_ref: batch_ref.into(), batch, definition })
    }
}

fn counts(row: &mut Row) -> Result<Counts> {
    let (succeeded, failed, cancelled) = (row.integer()?, row.integer()?, row.integer()?);
    let (indeterminate, unfinished, awaiting_approval) = (row.integer()?, row.integer()?, row.integer()?);
    let cases = succeeded + failed + cancelled + indeterminate + unfinished;
    Ok(Counts { cases, succeeded, failed, cancelled, indeterminate, unfinished, awaiting_approval })
}

impl Writer<'_> {
    /// A conflict if its key already has that generation. The same write must add its cases.
    pub fn add_batch(&self, stored: &StoredBatch) -> Result<()> {
        let StoredBatch { batch_ref, batch, definition } = stored;
        let inserted = self.sql.execute(
            "INSERT INTO batches (project, batch_ref, batch_key, generation, submitted_by, flow_key, revision_ref,
                                  requested_results, parallelism, refresh, has_effects, created_at, flow_digest,
                                  environment_digest, cases_digest, unfinished, report)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17) ON CONFLICT DO NOTHING",
            cells![
                self.access,
                batch_ref.as_str(),
                batch.batch_key.as_str(),
                batch.generation,
                self.access.principal().as_str(),
                batch.flow_key.as_str(),
                batch.flow_revision_ref,
                json::compact(&batch.requested_results),
                batch.bounded_parallelism,
                batch.refresh,
                batch.has_effects,
                batch.created_at_micros,
                definition.flow,
                definition.environment,
                definition.cases,
                batch.counts.cases,
                batch.report.as_ref().map(json::compact),
            ],
        )?;
        Error::conflict_unless(inserted > 0)?;
        batch
            .report
            .iter()
            .try_for_each(|origin| self.add_intent(origin, batch_ref))
            .and_then(|()| self.sql.hint())
    }

    pub fn set_parallelism(&self, batch_ref: &str, parallelism: u32) -> Result<()> {
        let statement = "UPDATE batches SET parallelism = $3 WHERE project = $1 AND batch_ref = $2";
        self.sql.execute(statement, cells![self.access, batch_ref, parallelism]).map(drop)
    }

    /// Moves `change` cases from the unfinished to `state`.
    pub(crate) fn count_ended(&self, batch_ref: &str, state: RunState, change: i64) -> Result<()> {
        let of = |counted| if state == counted { change } else { 0 };
        self.sql.perform(
            "UPDATE batches SET unfinished = unfinished - $3, succeeded = succeeded + $4, failed = failed + $5,
                                cancelled = cancelled + $6, indeterminate = indeterminate + $7
             WHERE project = $1 AND batch_ref = $2",
            cells![
                self.access,
                batch_ref,
                change,
                of(RunState::Succeeded),
                of(RunState::Failed),
                of(RunState::Cancelled),
                of(RunState::Indeterminate)
            ],
        )
    }

    /// Asks that all its unfinished Runs be cancelled. `stored` has been read through this Project.
    pub fn disown_batch(&self, stored: &StoredBatch) -> Result<()> {
        let statement = "UPDATE runs SET is_unwanted = 1, awaits_approval = 0
                         WHERE state IN ('created', 'validating', 'queued', 'running') AND awaits_approval IN (0, 1)
                           AND batch_ref = $1";
        self.sql.perform(statement, cells![stored.batch_ref.as_str()]).and_then(|()| self.sql.hint())
    }

    /// Approves those of its Runs that await it. `stored` has been read through this Project.
    pub fn approve_batch(&self, stored: &StoredBatch, approval: &Approval) -> Result<()> {
        let statement = "UPDATE runs SET approval = $2, awaits_approval = 0
                         WHERE state IN ('created', 'validating', 'queued', 'running') AND awaits_approval = 1
                           AND batch_ref = $1";
        match self.sql.execute(statement, cells![stored.batch_ref.as_str(), json::compact(approval)])? {
            0 => Ok(()),
            _ => self.audit("batch.approve", &stored.batch.batch_key).and_then(|()| self.sql.hint()),
        }
    }
}
