//! A Batch as a page shows it: its cases as the rows of a table, and one result across them.

use pxflow_core::access::Permission;
use pxflow_core::flow::Flow;
use pxflow_core::run::{Batch, CaseRow, Extreme, Measure, Series, SeriesBuilder};
use pxflow_core::{BatchKey, Digest, Faults, FlowKey, PrincipalRef, Project};
use serde::Deserialize;
use tokio::task::block_in_place;

use crate::Service;
use crate::runs::check_limit;

const CASES_AT_ONCE: u32 = 500;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct CaseWindow {
    /// Only those that ended without success. `offset` then counts among them.
    unsuccessful: bool,
    offset: u32,
    limit: u32,
}

impl Default for CaseWindow {
    fn default() -> Self {
        Self { unsuccessful: false, offset: 0, limit: 100 }
    }
}

#[derive(Deserialize, schemars::JsonSchema)]
pub struct Plotted {
    /// A result, or `result.field`.
    result: String,
    #[serde(default)]
    extreme: Extreme,
    /// An input that is a number.
    against: Option<String>,
}

impl Service {
    /// For someone who is about to run it.
    pub fn flow_to_run(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        key: &FlowKey,
        revision_ref: Digest,
    ) -> Result<Flow, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::Execute)?;
        Ok(self.catalog.flow(&self.store, &access, key, revision_ref)?.flow.clone())
    }

    /// Each is [abridged](CaseRow::abridged).
    pub fn case_rows(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        (key, generation): (&BatchKey, Option<u32>),
        CaseWindow { unsuccessful, offset, limit }: CaseWindow,
    ) -> Result<Vec<CaseRow>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadRun)?;
        check_limit(limit, "offset")?;
        let (stored, mut rows) = (self.stored_batch(&access, key, generation)?, Vec::new());
        let see = |row: CaseRow| rows.push(row.abridged());
        block_in_place(|| {
            self.store.read(&access, |reader| reader.each_case(&stored, unsuccessful, (offset, limit), see))
        })?;
        Ok(rows)
    }

    pub fn series(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        (key, generation): (&BatchKey, Option<u32>),
        plotted: &Plotted,
    ) -> Result<Series, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadRun)?;
        let stored = self.stored_batch(&access, key, generation)?;
        let Batch { flow_key, flow_revision_ref, requested_results, counts, .. } = &stored.batch;
        let resolved = self.catalog.flow(&self.store, &access, flow_key, *flow_revision_ref)?;
        let measure = Measure::new(&resolved.flow, requested_results, &plotted.result, plotted.extreme)?;
        let mut series =
            SeriesBuilder::new(&resolved.flow, measure, plotted.against.as_deref(), counts.cases)?;
        for offset in (0..counts.cases).step_by(CASES_AT_ONCE as usize) {
            let (page, see) = ((offset, CASES_AT_ONCE), |row| series.see(row));
            block_in_place(|| {
                self.store.read(&access, |reader| reader.each_case(&stored, false, page, see))
            })?;
        }
        Ok(series.finish())
    }
}
