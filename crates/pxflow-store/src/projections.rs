//! Which Run of a Report's connection is the current one, and whose results have yet to be shown.

use pxflow_core::report::{Projection, ReportOrigin};
use pxflow_core::run::{ResultSnapshot, RunState};
use pxflow_core::{CaseKey, PrincipalRef, Project, ReportKey, RunRef, json};

use crate::sql::{Row, cells};
use crate::{Reader, Result, Store, Writer};

/// A Run that has ended, and whose projection is pending.
pub struct Arrival {
    pub run_ref: RunRef,
    pub origin: ReportOrigin,
    pub state: RunState,
    /// Its Batch's reference and its own key, if it is a case.
    pub case: Option<(String, CaseKey)>,
    /// Its case has been given another Run since.
    pub is_replaced: bool,
    pub snapshot: Option<pxflow_core::Digest>,
}

impl Arrival {
    /// The Run or the Batch whose intent it shares.
    pub fn owner_ref(&self) -> &str {
        self.case.as_ref().map_or(self.run_ref.as_str(), |(batch_ref, _)| batch_ref)
    }
}

impl Store {
    /// The Reports that have arrivals, each with someone who submitted one.
    pub fn reports_to_project(&self) -> Result<Vec<(Project, ReportKey, PrincipalRef)>> {
        let query = "SELECT project, report_key, MIN(submitted_by) FROM projections JOIN runs USING (project, run_ref)
                     WHERE outcome IS NULL AND state IN ('succeeded', 'failed', 'cancelled', 'indeterminate')
                     GROUP BY project, report_key";
        let rows = self.with_connection(|sql| sql.query(query, &[]))?;
        rows.into_iter().map(|mut row| Ok((row.parsed()?, row.parsed()?, row.text()?.into()))).collect()
    }
}

impl Reader<'_> {
    /// Oldest first.
    pub fn arrivals(&self, key: &ReportKey, limit: u32) -> Result<Vec<Arrival>> {
        let query = "SELECT run_ref, origin, state,
                            (SELECT COUNT(*) FROM cases WHERE cases.project = $1 AND cases.batch_ref = runs.batch_ref
                             AND cases.case_key = runs.case_key AND cases.run_ref <> runs.run_ref),
                            snapshot_digest, batch_ref, case_key
                     FROM projections JOIN runs USING (project, run_ref)
                     WHERE project = $1 AND report_key = $2 AND outcome IS NULL
                       AND state IN ('succeeded', 'failed', 'cancelled', 'indeterminate') ORDER BY run_ref LIMIT $3";
        let arrival = |mut row: Row| {
            Ok(Arrival {
                run_ref: row.text()?.into(),
                origin: row.json()?,
                state: row.word()?,
                is_replaced: row.flag()?,
                snapshot: row.optional(Row::parsed)?,
                case: row.optional(|row| Ok((row.text()?, row.parsed()?)))?,
            })
        };
        self.sql.query(query, cells![self.access, key.as_str(), limit])?.into_iter().map(arrival).collect()
    }

    pub fn snapshot_of(&self, arrival: &Arrival) -> Result<Option<ResultSnapshot>> {
        arrival.snapshot.map(|digest| self.json_object(digest)).transpose()
    }

    /// Whether the connection's current intent is that of this Run or Batch.
    pub fn is_current_intent(&self, origin: &ReportOrigin, owner_ref: &str) -> Result<bool> {
        Ok(self.current_intent(origin)?.is_some_and(|(_, owner)| owner == owner_ref))
    }

    fn current_intent(&self, origin: &ReportOrigin) -> Result<Option<(i64, String)>> {
        let query = "SELECT intent, owner_ref FROM intents WHERE project = $1 AND report_key = $2 AND connection_key = $3
                     ORDER BY intent DESC LIMIT 1";
        let row = self
            .sql
            .first(query, cells![self.access, origin.report_key.as_str(), origin.connection_key.as_str()])?;
        row.map(|mut row| Ok((row.integer()?, row.text()?))).transpose()
    }

    /// `None` while it is pending.
    pub fn projection(&self, run_ref: &RunRef) -> Result<Option<Projection>> {
        let query =
            "SELECT outcome FROM projections WHERE project = $1 AND run_ref = $2 AND outcome IS NOT NULL";
        self.sql.first(query, cells![self.access, run_ref.as_str()])?.map(|mut row| row.json()).transpose()
    }
}

impl Writer<'_> {
    pub(crate) fn add_intent(&self, origin: &ReportOrigin, owner_ref: &str) -> Result<()> {
        let next = self.current_intent(origin)?.map_or(1, |(intent, _)| intent + 1);
        self.sql.perform(
            "INSERT INTO intents (project, report_key, connection_key, intent, owner_ref) VALUES ($1, $2, $3, $4, $5)",
            cells![self.access, origin.report_key.as_str(), origin.connection_key.as_str(), next, owner_ref],
        )
    }

    pub(crate) fn add_projection(&self, origin: &ReportOrigin, run_ref: &RunRef) -> Result<()> {
        self.sql.perform(
            "INSERT INTO projections (project, run_ref, report_key, origin) VALUES ($1, $2, $3, $4)",
            cells![self.access, run_ref.as_str(), origin.report_key.as_str(), json::compact(origin)],
        )
    }

    /// One that has an outcome keeps it.
    pub fn settle_projection(&self, run_ref: &RunRef, outcome: &Projection) -> Result<()> {
        let statement = "UPDATE projections SET outcome = $3 WHERE project = $1 AND run_ref = $2 AND COALESCE(outcome, '') = ''";
        self.sql.perform(statement, cells![self.access, run_ref.as_str(), json::compact(outcome)])
    }
}
