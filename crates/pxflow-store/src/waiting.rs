//! The Runs that wait for a person.

use pxflow_core::run::RunSummary;

use crate::sql::{Row, cells};
use crate::{Reader, Result};

fn summary(mut row: Row) -> Result<RunSummary> {
    Ok(RunSummary::new(row.text()?.into(), row.parsed()?, &row.json()?, row.flag()?))
}

impl Reader<'_> {
    /// Oldest first, and without the cases of Batches, which are approved together.
    pub fn runs_awaiting_approval(&self, limit: u32) -> Result<Vec<RunSummary>> {
        let query = "SELECT run_ref, flow_key, history, awaits_approval FROM runs
             WHERE state IN ('created', 'validating', 'queued', 'running') AND awaits_approval = 1
               AND batch_ref IS NULL AND project = $1
             ORDER BY run_ref LIMIT $2";
        self.sql.query(query, cells![self.access, limit])?.into_iter().map(summary).collect()
    }

    /// Those with an effect of which nobody has yet said what became. Oldest first.
    pub fn unreconciled_runs(&self, limit: u32) -> Result<Vec<RunSummary>> {
        let query = "SELECT run_ref, flow_key, history, awaits_approval FROM runs
             WHERE project = $1 AND state = 'indeterminate' AND run_ref IN (
                 SELECT run_ref FROM attempts WHERE project = $1 AND state = 'indeterminate' AND NOT EXISTS (
                     SELECT 1 FROM reconciliations AS done
                     WHERE done.project = attempts.project AND done.attempt_ref = attempts.attempt_ref))
             ORDER BY run_ref LIMIT $2";
        self.sql.query(query, cells![self.access, limit])?.into_iter().map(summary).collect()
    }
}
