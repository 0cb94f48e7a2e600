//! A Batch's cases, each with its current Run.

use std::collections::BTreeMap;

use pxflow_core::run::{CaseOutcome, History, Membership, Run, RunState, WireValue};
use pxflow_core::{CaseKey, CommandId, Digest, PortKey, RunRef};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::sql::{Row, cells};
use crate::{Error, Object, Reader, Result, StoredBatch, Writer};

/// A page of outcomes ends once it holds this much.
const MAX_PAGE_BYTES: usize = 16 << 20;

/// The Run that a case is about to get.
pub struct NewCase {
    pub key: CaseKey,
    pub run_ref: RunRef,
    pub command_id: CommandId,
}

/// A case's current Run, as far as running it again depends on it.
#[derive(Clone, Debug)]
pub struct CaseRun {
    pub key: CaseKey,
    pub run_ref: RunRef,
    pub state: RunState,
    input_digest: Digest,
    /// An effect of it has, or may have, happened.
    pub has_acted: bool,
    /// Nobody has yet looked up an effect that may have happened.
    pub is_unreconciled: bool,
    /// Someone has, and it did.
    pub is_applied: bool,
}

#[derive(Clone, Copy)]
pub enum Selection<'a> {
    Case(&'a CaseKey),
    /// Those that have ended, and not in success.
    Unsuccessful,
}

macro_rules! case_runs {
    ($condition:literal) => {
        concat!(
            "SELECT cases.case_key, run_ref, state, input_digest, is_doubtful,
                (SELECT COUNT(*) FROM attempts LEFT JOIN reconciliations USING (project, attempt_ref)
                 WHERE project = $1 AND attempts.run_ref = runs.run_ref AND effect_ref IS NOT NULL
                   AND attempts.state <> 'cancelled' AND COALESCE(is_applied, 1) = 1),
                (SELECT COUNT(*) FROM attempts LEFT JOIN reconciliations USING (project, attempt_ref)
                 WHERE project = $1 AND attempts.run_ref = runs.run_ref AND attempts.state = 'indeterminate'
                   AND is_applied IS NULL),
                (SELECT COUNT(*) FROM attempts JOIN reconciliations USING (project, attempt_ref)
                 WHERE project = $1 AND attempts.run_ref = runs.run_ref AND is_applied = 1)
             FROM cases JOIN runs USING (project, run_ref) WHERE project = $1 AND cases.batch_ref = $2 AND ",
            $condition
        )
    };
}

impl Reader<'_> {
    pub fn case_runs(&self, stored: &StoredBatch, selection: Selection<'_>) -> Result<Vec<CaseRun>> {
        let batch_ref = stored.batch_ref.as_str();
        let rows = match selection {
            Selection::Case(key) => self
                .sql
                .query(case_runs!("cases.case_key = $3"), cells![self.access, batch_ref, key.as_str()]),
            Selection::Unsuccessful => self.sql.query(
                case_runs!("state IN ('failed', 'cancelled', 'indeterminate') ORDER BY position"),
                cells![self.access, batch_ref],
            ),
        };
        let case = |mut row: Row| {
            Ok(CaseRun {
                key: row.parsed()?,
                run_ref: row.text()?.into(),
                state: row.word()?,
                input_digest: row.parsed()?,
                has_acted: (row.flag()? && stored.batch.has_effects) | row.flag()?,
                is_unreconciled: row.flag()?,
                is_applied: row.flag()?,
            })
        };
        rows?.into_iter().map(case).collect()
    }

    /// In the order that they were given.
    pub fn case_keys(&self, batch_ref: &str) -> Result<Vec<CaseKey>> {
        let query = "SELECT case_key FROM cases WHERE project = $1 AND batch_ref = $2 ORDER BY position";
        self.sql.query(query, cells![self.access, batch_ref])?.iter_mut().map(Row::parsed).collect()
    }

    /// In the order that they were given. A page may be short, but only the one past the last case is empty.
    pub fn case_outcomes(&self, stored: &StoredBatch, offset: u32, limit: u32) -> Result<Vec<CaseOutcome>> {
        #[derive(Default, Deserialize)]
        struct Snapshot {
            results: BTreeMap<PortKey, WireValue<Box<RawValue>>>,
        }
        let query = "SELECT cases.case_key, run_ref, state, diagnostics, snapshot_digest,
                            (SELECT bytes FROM objects WHERE objects.project = runs.project AND digest = snapshot_digest)
                     FROM cases JOIN runs USING (project, run_ref)
                     WHERE project = $1 AND cases.batch_ref = $2 AND position >= $3 ORDER BY position LIMIT $4";
        let rows = self.sql.query(query, cells![self.access, stored.batch_ref.as_str(), offset, limit])?;
        if rows.len() < limit.min(stored.batch.counts.cases.saturating_sub(offset)) as usize {
            let key = &stored.batch.batch_key;
            return Err(Error::damaged(format!("cases of the Batch `{key}` are missing from the ledger")));
        }
        let (mut page, mut bytes) = (Vec::new(), 0);
        for mut row in rows {
            let (case_key, run_ref): (_, RunRef) = (row.parsed()?, row.text()?.into());
            let (state, diagnostics) = (row.word()?, row.json()?);
            let snapshot = row.optional(|row| self.joined_object(row)).map_err(|error| error.of(&run_ref))?;
            let Snapshot { results } = snapshot.unwrap_or_default();
            let results: BTreeMap<_, _> =
                results.into_iter().map(|(key, result)| (key, result.value)).collect();
            bytes += results.values().map(|value| value.get().len()).sum::<usize>();
            page.push(CaseOutcome { case_key, run_ref, state, results, diagnostics });
            if bytes > MAX_PAGE_BYTES {
                break;
            }
        }
        Ok(page)
    }
}

impl Writer<'_> {
    /// `queued` is the history that their Runs begin with.
    pub fn add_cases(
        &self,
        stored: &StoredBatch,
        cases: &[(NewCase, Object)],
        queued: &History,
        awaits_approval: bool,
    ) -> Result<()> {
        for (position, (case, inputs)) in (0u32..).zip(cases) {
            self.add_child(stored, case, self.keep(inputs)?, queued, awaits_approval)?;
            self.sql.perform(
                "INSERT INTO cases (project, batch_ref, position, case_key, run_ref) VALUES ($1, $2, $3, $4, $5)",
                cells![self.access, stored.batch_ref.as_str(), position, case.key.as_str(), case.run_ref.as_str()],
            )?;
        }
        Ok(())
    }

    /// Gives a case a new Run with the same inputs. A conflict unless `current` is its Run, and has ended.
    pub fn retry_case(
        &self,
        stored: &StoredBatch,
        current: &CaseRun,
        case: &NewCase,
        queued: &History,
        awaits_approval: bool,
    ) -> Result<()> {
        let batch_ref = stored.batch_ref.as_str();
        let moved = self.sql.execute(
            "UPDATE cases SET run_ref = $5 WHERE project = $1 AND batch_ref = $2 AND case_key = $3 AND run_ref = $4",
            cells![self.access, batch_ref, case.key.as_str(), current.run_ref.as_str(), case.run_ref.as_str()],
        )?;
        Error::conflict_unless(moved > 0 && current.state.is_terminal())?;
        self.add_child(stored, case, current.input_digest, queued, awaits_approval)?;
        self.count_ended(batch_ref, current.state, -1).and_then(|()| self.sql.hint())
    }

    fn add_child(
        &self,
        StoredBatch { batch_ref, batch, .. }: &StoredBatch,
        case: &NewCase,
        input_digest: Digest,
        queued: &History,
        awaits_approval: bool,
    ) -> Result<()> {
        let (batch_key, case_key) = (batch.batch_key.clone(), case.key.clone());
        let run = Run {
            refresh: batch.refresh,
            batch: Some(Membership { batch_key, generation: batch.generation, case_key }),
            report: batch.report.clone(),
            awaits_approval,
            ..Run::created(
                case.run_ref.clone(),
                batch.flow_key.clone(),
                batch.flow_revision_ref,
                input_digest,
                batch.requested_results.clone(),
                queued.clone(),
            )
        };
        self.insert_run((&case.command_id, input_digest), &run, None, Some(batch_ref), [None, None])
    }
}
