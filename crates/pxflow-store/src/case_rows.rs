//! Reads a Batch's cases together with their inputs.

use std::collections::BTreeMap;

use pxflow_core::PortKey;
use pxflow_core::run::{CaseOutcome, CaseRow, WireValue};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::sql::cells;
use crate::{Reader, Result, StoredBatch};

type Values = BTreeMap<PortKey, WireValue<Box<RawValue>>>;

#[derive(Default, Deserialize)]
struct Snapshot {
    results: Values,
}

macro_rules! case_rows {
    ($rest:literal) => {
        concat!(
            "SELECT position, cases.case_key, run_ref, state, diagnostics,
                input_digest, (SELECT bytes FROM objects WHERE objects.project = runs.project AND digest = input_digest),
                snapshot_digest, (SELECT bytes FROM objects WHERE objects.project = runs.project AND digest = snapshot_digest)
             FROM cases JOIN runs USING (project, run_ref) WHERE project = $1 AND cases.batch_ref = $2 AND ",
            $rest
        )
    };
}

fn bare(values: Values) -> BTreeMap<PortKey, Box<RawValue>> {
    values.into_iter().map(|(key, wire)| (key, wire.value)).collect()
}

impl Reader<'_> {
    /// Hands `see` a page of all the cases, or of those that ended without success, so that one is held at a time.
    pub fn each_case(
        &self,
        stored: &StoredBatch,
        only_unsuccessful: bool,
        (offset, limit): (u32, u32),
        mut see: impl FnMut(CaseRow),
    ) -> Result<()> {
        let query = match only_unsuccessful {
            true => case_rows!(
                "state IN ('failed', 'cancelled', 'indeterminate') ORDER BY position LIMIT $4 OFFSET $3"
            ),
            false => case_rows!("position >= $3 ORDER BY position LIMIT $4"),
        };
        for mut row in self.sql.query(query, cells![self.access, stored.batch_ref.as_str(), offset, limit])? {
            let (position, case_key, run_ref) = (row.integer()?, row.parsed()?, row.text()?.into());
            let (state, diagnostics, inputs) = (row.word()?, row.json()?, self.joined_object(&mut row)?);
            let Snapshot { results } = row.optional(|row| self.joined_object(row))?.unwrap_or_default();
            let outcome = CaseOutcome { case_key, run_ref, state, results: bare(results), diagnostics };
            see(CaseRow { position, outcome, inputs: bare(inputs) });
        }
        Ok(())
    }
}
