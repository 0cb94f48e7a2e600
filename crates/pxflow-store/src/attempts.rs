//! The Attempts that recovery needs, with the record of each effect and its reconciliation.

use pxflow_core::run::{Attempt, AttemptState, EffectOutcome, MAX_ATTEMPTS, Reconciliation};
use pxflow_core::{AttemptRef, Digest, NodePath, RunRef, json};

use crate::sql::{Row, cells};
use crate::{Error, Lease, Object, Reader, Result, Writer};

/// An Attempt as it now stands, ready for a write.
#[derive(Clone)]
pub struct AttemptEntry {
    pub attempt: Attempt,
    /// What it came to, where that could not be had by running it again.
    pub outcome: Option<Object>,
    /// The files that the outcome names.
    pub artifacts: Vec<Object>,
}

/// An Attempt on record.
pub struct Past {
    pub attempt: Attempt,
    pub outcome: Option<Digest>,
}

impl Past {
    /// Whether its Task may have another.
    pub fn is_repeatable(&self) -> bool {
        match self.attempt.state {
            AttemptState::Interrupted | AttemptState::Cancelled => true,
            AttemptState::Succeeded => self.attempt.effect_ref.is_none() && self.outcome.is_none(),
            AttemptState::Running | AttemptState::Failed | AttemptState::Indeterminate => false,
        }
    }
}

fn past(mut row: Row) -> Result<Past> {
    let attempt = Attempt {
        attempt_ref: row.text()?.into(),
        node_key: row.optional(Row::parsed)?,
        ordinal: row.integer()?,
        state: row.word()?,
        effect_ref: row.optional(Row::text)?.map(Into::into),
        reason: row.optional(Row::text)?,
        reconciliation: row.optional(Row::json)?,
    };
    Ok(Past { attempt, outcome: row.optional(Row::parsed)? })
}

impl Reader<'_> {
    /// Those of one Task are in order.
    pub fn attempts(&self, run_ref: &RunRef) -> Result<Vec<Past>> {
        let query = "SELECT attempt_ref, NULLIF(node_key, ''), ordinal, state, effect_ref, reason, record, outcome_digest
                     FROM attempts LEFT JOIN reconciliations USING (project, attempt_ref)
                     WHERE project = $1 AND run_ref = $2 ORDER BY node_key, ordinal";
        self.sql.query(query, cells![self.access, run_ref.as_str()])?.into_iter().map(past).collect()
    }

    fn last_attempt(&self, run_ref: &RunRef, node_key: &str) -> Result<Option<Past>> {
        let query = "SELECT attempt_ref, NULLIF(node_key, ''), ordinal, state, effect_ref, reason, NULL, outcome_digest
                     FROM attempts WHERE project = $1 AND run_ref = $2 AND node_key = $3 ORDER BY ordinal DESC LIMIT 1";
        self.sql.first(query, cells![self.access, run_ref.as_str(), node_key])?.map(past).transpose()
    }
}

impl Writer<'_> {
    /// A conflict unless it is its Task's running Attempt, or the next one that the Task may have.
    pub(crate) fn note_attempt(&self, run_ref: &RunRef, lease: &Lease, entry: &AttemptEntry) -> Result<()> {
        let AttemptEntry { attempt, outcome, artifacts } = entry;
        let node_key = attempt.node_key.as_ref().map_or("", NodePath::as_str);
        Error::conflict_unless(match self.last_attempt(run_ref, node_key)? {
            None => attempt.ordinal == 1,
            Some(last) if last.attempt.attempt_ref == attempt.attempt_ref => {
                last.attempt.state == AttemptState::Running && attempt.ordinal == last.attempt.ordinal
            }
            Some(last) => {
                last.is_repeatable()
                    && attempt.ordinal == last.attempt.ordinal + 1
                    && attempt.ordinal <= MAX_ATTEMPTS
            }
        })?;
        artifacts.iter().try_for_each(|artifact| self.add_artifact(artifact))?;
        self.sql.execute(
            "INSERT INTO attempts (project, run_ref, node_key, ordinal, attempt_ref, fence, state, effect_ref, reason,
                                   outcome_digest) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
             ON CONFLICT (project, run_ref, node_key, ordinal) DO UPDATE
             SET state = excluded.state, effect_ref = excluded.effect_ref, reason = excluded.reason,
                 outcome_digest = excluded.outcome_digest",
            cells![
                self.access,
                run_ref.as_str(),
                node_key,
                attempt.ordinal,
                attempt.attempt_ref.as_str(),
                lease.fence,
                attempt.state.to_string(),
                attempt.effect_ref.as_ref().map(|effect| effect.as_str()),
                attempt.reason.as_deref(),
                outcome.as_ref().map(|outcome| self.keep(outcome)).transpose()?,
            ],
        )?;
        Ok(())
    }

    /// The Run's holder has gone.
    pub(crate) fn interrupt_attempts(&self, run_ref: &RunRef) -> Result<()> {
        self.close_attempts(run_ref, AttemptState::Interrupted, Some("its supervisor stopped"))
    }

    /// Ends those that are still running. Nobody can know what one with an effect has done.
    pub(crate) fn close_attempts(
        &self,
        run_ref: &RunRef,
        state: AttemptState,
        reason: Option<&str>,
    ) -> Result<()> {
        let statement =
            "UPDATE attempts SET state = CASE WHEN effect_ref IS NULL THEN $3 ELSE 'indeterminate' END, reason = $4
             WHERE project = $1 AND run_ref = $2 AND state = 'running'";
        self.sql.perform(statement, cells![self.access, run_ref.as_str(), state.to_string(), reason])
    }

    /// A conflict unless the Attempt is indeterminate, and has no reconciliation yet.
    pub fn reconcile(
        &self,
        run_ref: &RunRef,
        attempt_ref: &AttemptRef,
        record: &Reconciliation,
    ) -> Result<()> {
        let inserted = self.sql.execute(
            "INSERT INTO reconciliations (project, attempt_ref, is_applied, record)
             SELECT project, attempt_ref, $4, $5 FROM attempts
             WHERE project = $1 AND run_ref = $2 AND attempt_ref = $3 AND state = 'indeterminate' ON CONFLICT DO NOTHING",
            cells![
                self.access,
                run_ref.as_str(),
                attempt_ref.as_str(),
                record.outcome == EffectOutcome::Applied,
                json::compact(record)
            ],
        )?;
        Error::conflict_unless(inserted > 0)?;
        self.audit("run.reconcile", &serde_json::json!({"runRef": run_ref, "outcome": record.outcome}))
    }
}
