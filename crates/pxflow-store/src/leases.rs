//! Who may write a Run: its one holder, for as long as it renews its lease and nobody has fenced it off.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use pxflow_core::run::{Run, RunState};
use pxflow_core::{PrincipalRef, Project, RunRef};

use crate::sql::{Cell, Row, Sql, cells};
use crate::{Error, Reader, Result, Store, Writer};

pub const RENEW_EVERY: Duration = Duration::from_secs(20);
/// Two missed renewals.
const RECLAIM_AFTER_MICROS: i64 = 40_000_000;
const VALID_MICROS: i64 = 60_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lease {
    /// Names one life of one process.
    pub(crate) owner: Arc<str>,
    pub(crate) fence: i64,
}

impl Lease {
    /// Of a Run that its holder has yet to add.
    pub fn first(owner: Arc<str>) -> Self {
        Self { owner, fence: 1 }
    }

    pub fn fence(&self) -> i64 {
        self.fence
    }
}

/// What a holder learns from each write.
#[derive(Clone, Debug)]
pub struct Held {
    pub lease: Lease,
    pub is_unwanted: bool,
}

/// A Run that has a new holder.
#[derive(Clone, Debug)]
pub struct Claim {
    pub run_ref: RunRef,
    pub submitted_by: PrincipalRef,
    pub held: Held,
    /// It may have done more than its Attempts say, as after a restore.
    pub is_doubtful: bool,
    /// Its record and its inputs, where they came with the claim.
    pub loaded: Option<(Run, Vec<u8>)>,
}

/// A Project's Runs, or a Batch's, of which some may be free to claim. Claiming them needs the authorizer.
pub struct Waiting {
    pub project: Project,
    pub submitted_by: PrincipalRef,
    pub batch_ref: Option<String>,
}

/// Which of a Project's Runs to claim.
#[derive(Clone, Debug)]
pub enum Scope {
    /// Those in no Batch.
    Single,
    Batch(String),
    Run(RunRef),
}

/// The statements that find and then take some. `$3` is who asks, and `$4` when another's last renewal must
/// have been.
macro_rules! claimable {
    ($condition:literal) => {
        (
            claimable!("SELECT run_ref, submitted_by, fence, is_unwanted, is_doubtful, state FROM runs", $condition, " ORDER BY run_ref LIMIT $5"),
            claimable!("UPDATE runs SET lease_owner = $3, fence = fence + 1, renewed_at = $6", $condition, " AND run_ref <= $5"),
        )
    };
    ($head:literal, $condition:literal, $tail:literal) => {
        concat!(
            $head,
            " WHERE state IN ('created', 'validating', 'queued', 'running') AND awaits_approval = 0
               AND (lease_owner IS NULL OR lease_owner <> $3 AND renewed_at <= $4) AND fence < 9223372036854775807 AND ",
            $condition,
            $tail
        )
    };
}

pub(crate) fn release_all(sql: &dyn Sql) -> Result<()> {
    sql.perform("UPDATE runs SET lease_owner = NULL WHERE lease_owner IS NOT NULL", &[])
}

/// A Run that the ledger says a process holds, and that this process should look at.
pub struct Neglected {
    pub project: Project,
    pub submitted_by: PrincipalRef,
    pub run_ref: RunRef,
    pub is_unwanted: bool,
    /// Its lease has gone unrenewed, perhaps because its holder never learnt that it had it.
    pub is_overdue: bool,
}

impl Store {
    /// With `all`, every Run that `owner` holds.
    pub fn neglected(&self, owner: &str, all: bool) -> Result<Vec<Neglected>> {
        let query = "SELECT project, submitted_by, run_ref, is_unwanted, renewed_at FROM runs
                     WHERE lease_owner = $1 AND (is_unwanted = 1 OR renewed_at <= $2)";
        self.with_connection(|sql| {
            let overdue = if all { i64::MAX } else { sql.now() - RECLAIM_AFTER_MICROS };
            let neglected = |mut row: Row| {
                let (project, submitted_by, run_ref) =
                    (row.parsed()?, row.text()?.into(), row.text()?.into());
                let (is_unwanted, renewed_at) = (row.flag()?, row.integer::<i64>()?);
                Ok(Neglected {
                    project,
                    submitted_by,
                    run_ref,
                    is_unwanted,
                    is_overdue: renewed_at <= overdue,
                })
            };
            sql.query(query, cells![owner, overdue])?.into_iter().map(neglected).collect()
        })
    }

    pub fn waiting(&self, owner: &str) -> Result<Vec<Waiting>> {
        let query = "SELECT DISTINCT project, submitted_by, batch_ref FROM runs
                     WHERE state IN ('created', 'validating', 'queued', 'running') AND awaits_approval = 0
                       AND batch_ref IS NULL AND (lease_owner IS NULL OR lease_owner <> $1 AND renewed_at <= $2)
                     UNION ALL SELECT project, submitted_by, batch_ref FROM batches WHERE unfinished > 0";
        let rows =
            self.with_connection(|sql| sql.query(query, cells![owner, sql.now() - RECLAIM_AFTER_MICROS]))?;
        let waiting = |mut row: Row| {
            let (project, submitted_by) = (row.parsed()?, row.text()?.into());
            Ok(Waiting { project, submitted_by, batch_ref: row.optional(Row::text)? })
        };
        rows.into_iter().map(waiting).collect()
    }
}

/// A Run as its holder last wrote it.
pub(crate) struct Holding {
    pub held: Held,
    pub state: RunState,
    pub batch_ref: Option<String>,
}

impl Reader<'_> {
    /// A conflict unless `lease` is the Run's. One that has expired, and that nobody has claimed, is acquired
    /// again under the next fence, which the caller must write.
    pub(crate) fn hold(&self, run_ref: &RunRef, lease: &Lease) -> Result<Holding> {
        // The `||` keeps the planner off the index of holders.
        let query = "SELECT fence, renewed_at, is_unwanted, state, batch_ref FROM runs
                     WHERE project = $1 AND run_ref = $2 AND lease_owner || '' = $3";
        self.holding(lease, self.sql.first(query, cells![self.access, run_ref.as_str(), &*lease.owner])?)
    }

    /// As [`Self::hold`] for each, with one query. The leases have one owner.
    pub(crate) fn hold_all(&self, leases: &[(&RunRef, &Lease)]) -> Result<Vec<Holding>> {
        let refs = || leases.iter().map(|(run_ref, _)| run_ref.as_str());
        let (Some(first), Some(last)) = (refs().min(), refs().max()) else { return Ok(Vec::new()) };
        let owner = &leases[0].1.owner;
        // Here it keeps the planner on that index, since very many Runs may lie between the two.
        let query = "SELECT run_ref, fence, renewed_at, is_unwanted, state, batch_ref FROM runs
                     WHERE project || '' = $1 AND lease_owner = $2 AND run_ref || '' BETWEEN $3 AND $4";
        let rows = self.sql.query(query, cells![self.access, &**owner, first, last])?;
        let mut rows: HashMap<_, _> =
            rows.into_iter().map(|mut row| Ok((row.text()?, row))).collect::<Result<_>>()?;
        let hold = |(run_ref, lease): &(&RunRef, &Lease)| {
            self.holding(lease, rows.remove(run_ref.as_str()).filter(|_| lease.owner == *owner))
        };
        leases.iter().map(hold).collect()
    }

    fn holding(&self, lease: &Lease, row: Option<Row>) -> Result<Holding> {
        let mut row = row.ok_or(Error::Conflict)?;
        Error::conflict_unless(row.integer::<i64>()? == lease.fence)?;
        let has_expired = self.sql.now() - row.integer::<i64>()? >= VALID_MICROS;
        let fence = lease.fence.checked_add(has_expired.into()).ok_or(Error::Conflict)?;
        let held = Held { lease: Lease { owner: lease.owner.clone(), fence }, is_unwanted: row.flag()? };
        Ok(Holding { held, state: row.word()?, batch_ref: row.optional(Row::text)? })
    }
}

impl Writer<'_> {
    /// Leaves the Run for anyone to claim at once, if `owner` holds it.
    pub fn release(&self, owner: &str, run_ref: &RunRef) -> Result<()> {
        let statement = "UPDATE runs SET lease_owner = NULL WHERE project = $1 AND run_ref = $2 AND lease_owner || '' = $3";
        self.sql
            .perform(statement, cells![self.access, run_ref.as_str(), owner])
            .and_then(|()| self.sql.hint())
    }

    /// Takes up to `limit` Runs that have no holder or one that has gone quiet. It never
    /// takes from `owner`, who is alive however the clock has jumped, nor a Run whose fence cannot rise.
    pub fn claim(&self, owner: &Arc<str>, scope: &Scope, limit: u32) -> Result<Vec<Claim>> {
        // The `||` keeps the planner off the primary key, which would read the Project's whole history.
        let ((find, take), which) = match scope {
            Scope::Single => (claimable!("project || $2 = $1 AND batch_ref IS NULL"), ""),
            Scope::Batch(batch_ref) => {
                (claimable!("project || '' = $1 AND batch_ref = $2"), batch_ref.as_str())
            }
            Scope::Run(run_ref) => (claimable!("project = $1 AND run_ref = $2"), run_ref.as_str()),
        };
        let now = self.sql.now();
        let overdue = now - RECLAIM_AFTER_MICROS;
        let free = self.sql.query(find, cells![self.access, which, &**owner, overdue, limit])?;
        let Some(Cell::Text(last)) = free.last().and_then(|row| row.rest().first()) else {
            return Ok(Vec::new());
        };
        self.sql.perform(take, cells![self.access, which, &**owner, overdue, &**last, now])?;
        let mut loaded = self.runs_renewed(owner, now)?;
        let claim = |mut row: Row| {
            let (run_ref, submitted_by): (RunRef, _) = (row.text()?.into(), row.text()?.into());
            let lease = Lease { owner: owner.clone(), fence: row.integer::<i64>()? + 1 };
            let (is_unwanted, is_doubtful) = (row.flag()?, row.flag()?);
            if row.word::<RunState>()? == RunState::Running {
                self.interrupt_attempts(&run_ref)?;
            }
            let (held, loaded) = (Held { lease, is_unwanted }, loaded.remove(&run_ref));
            Ok(Claim { run_ref, submitted_by, held, is_doubtful, loaded })
        };
        free.into_iter().map(claim).collect()
    }
}
