//! The revisions of a Project's Flows, and the receipts of the changes that made them.

use pxflow_core::flow::{FlowDocument, FlowHead, FlowPlan};
use pxflow_core::{CommandId, Digest, FlowKey, json};

use crate::sql::cells;
use crate::{Error, Object, Reader, Result, Writer};

pub struct Receipt {
    pub command_digest: Digest,
    pub plan: FlowPlan,
}

impl Reader<'_> {
    pub fn flow_head(&self, key: &FlowKey) -> Result<Option<FlowHead>> {
        let query = "SELECT revision_ref, generation FROM flow_revisions WHERE project = $1 AND flow_key = $2
                     ORDER BY generation DESC LIMIT 1";
        let Some(mut row) = self.sql.first(query, cells![self.access, key.as_str()])? else {
            return Ok(None);
        };
        let revision_ref = row.parsed()?;
        Ok(Some(FlowHead {
            revision_ref,
            generation: row.integer()?,
            document: self.json_object(revision_ref)?,
        }))
    }

    pub fn flow_keys(&self) -> Result<Vec<FlowKey>> {
        let query =
            "SELECT flow_key FROM flow_revisions WHERE project = $1 AND generation = 0 ORDER BY flow_key";
        self.sql.query(query, cells![self.access])?.iter_mut().map(|row| row.parsed()).collect()
    }

    /// Any revision that has ever been the Flow's head, or was saved as a Subflow.
    pub fn flow_revision(&self, key: &FlowKey, revision_ref: Digest) -> Result<Option<FlowDocument>> {
        self.has_flow_revision(key, revision_ref)?.then(|| self.json_object(revision_ref)).transpose()
    }

    pub fn has_flow_revision(&self, key: &FlowKey, revision_ref: Digest) -> Result<bool> {
        let query = "SELECT 1 FROM flow_revisions WHERE project = $1 AND revision_ref = $2 AND flow_key = $3
                     UNION ALL SELECT 1 FROM pinned_flows WHERE project = $1 AND revision_ref = $2 AND flow_key = $3
                     LIMIT 1";
        Ok(self.sql.first(query, cells![self.access, revision_ref, key.as_str()])?.is_some())
    }

    pub fn receipt(&self, command_id: &CommandId) -> Result<Option<Receipt>> {
        let query = "SELECT command_digest, answer FROM receipts WHERE project = $1 AND command_id = $2";
        let row = self.sql.first(query, cells![self.access, command_id.as_str()])?;
        row.map(|mut row| Ok(Receipt { command_digest: row.parsed()?, plan: row.json()? })).transpose()
    }
}

impl Writer<'_> {
    /// A conflict if the Flow already has that generation.
    pub fn add_flow_revision(
        &self,
        key: &FlowKey,
        generation: u64,
        document: &Object,
        now: i64,
    ) -> Result<()> {
        let inserted = self.sql.execute(
            "INSERT INTO flow_revisions (project, flow_key, generation, revision_ref, saved_by, saved_at)
             VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
            cells![
                self.access,
                key.as_str(),
                generation as i64,
                self.keep(document)?,
                self.access.principal().as_str(),
                now
            ],
        )?;
        Error::conflict_unless(inserted > 0)?;
        self.audit("flow.save", &serde_json::json!({"flowKey": key, "revisionRef": document.digest}))
    }

    pub fn add_pinned_flow(&self, key: &FlowKey, document: &Object) -> Result<()> {
        let statement = "INSERT INTO pinned_flows (project, revision_ref, flow_key) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        self.sql.execute(statement, cells![self.access, self.keep(document)?, key.as_str()]).map(drop)
    }

    /// A conflict if the command already has a receipt.
    pub fn add_receipt(&self, command_id: &CommandId, receipt: &Receipt) -> Result<()> {
        let inserted = self.sql.execute(
            "INSERT INTO receipts (project, command_id, command_digest, answer) VALUES ($1, $2, $3, $4)
             ON CONFLICT DO NOTHING",
            cells![self.access, command_id.as_str(), receipt.command_digest, json::compact(&receipt.plan)],
        )?;
        Error::conflict_unless(inserted > 0)
    }
}
