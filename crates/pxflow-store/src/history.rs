//! Who made each revision, and what each applied change answered.

use pxflow_core::change::{HistoryEntry, Kind};
use pxflow_core::{CommandId, Digest, json};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sql::{Row, cells};
use crate::{Error, Reader, Result, Writer};

pub struct Receipt<T> {
    pub command_digest: Digest,
    pub plan: T,
}

impl Reader<'_> {
    /// Of a Flow or a Report, newest first.
    pub fn history(
        &self,
        kind: Kind,
        key: &str,
        before: Option<u64>,
        limit: u32,
    ) -> Result<Vec<HistoryEntry>> {
        let query = match kind {
            Kind::Report => {
                "SELECT generation, revision_ref, saved_by, saved_at, provenance FROM report_revisions
                 WHERE project = $1 AND report_key = $2 AND generation < $3 ORDER BY generation DESC LIMIT $4"
            }
            _ => {
                "SELECT generation, revision_ref, saved_by, saved_at, provenance FROM flow_revisions
                 WHERE project = $1 AND flow_key = $2 AND generation < $3 ORDER BY generation DESC LIMIT $4"
            }
        };
        let before = before.and_then(|it| it.try_into().ok()).unwrap_or(i64::MAX);
        let entry = |mut row: Row| {
            Ok(HistoryEntry {
                generation: row.integer()?,
                revision_ref: row.parsed()?,
                saved_by: row.text()?.into(),
                saved_at_micros: row.integer()?,
                provenance: row.optional(Row::json)?,
            })
        };
        self.sql.query(query, cells![self.access, key, before, limit])?.into_iter().map(entry).collect()
    }

    /// The plan is `None` if the command was another than `command_digest`.
    pub fn receipt<T: DeserializeOwned>(
        &self,
        command_id: &CommandId,
        command_digest: Digest,
    ) -> Result<Option<Option<T>>> {
        let query = "SELECT command_digest, answer FROM receipts WHERE project = $1 AND command_id = $2";
        let row = self.sql.first(query, cells![self.access, command_id.as_str()])?;
        row.map(|mut row| (row.parsed::<Digest>()? == command_digest).then(|| row.json()).transpose())
            .transpose()
    }
}

impl Writer<'_> {
    /// A conflict if the command already has a receipt.
    pub fn add_receipt(&self, command_id: &CommandId, receipt: &Receipt<impl Serialize>) -> Result<()> {
        let inserted = self.sql.execute(
            "INSERT INTO receipts (project, command_id, command_digest, answer) VALUES ($1, $2, $3, $4)
             ON CONFLICT DO NOTHING",
            cells![self.access, command_id.as_str(), receipt.command_digest, json::compact(&receipt.plan)],
        )?;
        Error::conflict_unless(inserted > 0)
    }
}
