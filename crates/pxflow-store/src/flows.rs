//! The revisions of a Project's Flows, and the files that they are written in.

use pxflow_core::change::{AuthoringProvenance, Listing, Stage};
use pxflow_core::flow::{FlowDocument, FlowHead, SourceFile};
use pxflow_core::{Digest, FlowKey, json};

use crate::sql::cells;
use crate::{Error, Object, Reader, Result, Writer};

impl Reader<'_> {
    /// The head, without its document.
    pub fn flow_stage(&self, key: &FlowKey) -> Result<Option<Stage>> {
        let query = "SELECT revision_ref, generation FROM flow_revisions WHERE project = $1 AND flow_key = $2
                     ORDER BY generation DESC LIMIT 1";
        let row = self.sql.first(query, cells![self.access, key.as_str()])?;
        row.map(|mut row| Ok(Stage::new(row.parsed()?, row.integer()?))).transpose()
    }

    pub fn flow_head(&self, key: &FlowKey) -> Result<Option<FlowHead>> {
        let head = |Stage { revision_ref, generation, .. }| {
            Ok(FlowHead { revision_ref, generation, document: self.json_object(revision_ref)? })
        };
        self.flow_stage(key)?.map(head).transpose()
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

    pub fn source_file(&self, key: &FlowKey) -> Result<Option<SourceFile>> {
        let query = "SELECT source FROM source_files WHERE project = $1 AND flow_key = $2";
        self.sql.first(query, cells![self.access, key.as_str()])?.map(|mut row| row.json()).transpose()
    }
}

impl Writer<'_> {
    /// A conflict if the Flow already has that generation.
    pub fn add_flow_revision(
        &self,
        listing: &Listing,
        generation: u64,
        document: &Object,
        provenance: &AuthoringProvenance,
    ) -> Result<()> {
        let inserted = self.sql.execute(
            "INSERT INTO flow_revisions (project, flow_key, generation, revision_ref, saved_by, saved_at, provenance)
             VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
            cells![self.access, &*listing.key, generation as i64, self.keep(document)?, self.access.principal().as_str(), self.sql.now(), json::compact(provenance)],
        )?;
        Error::conflict_unless(inserted > 0)?;
        self.list(listing)?;
        self.audit("flow.save", &serde_json::json!({"flowKey": listing.key, "revisionRef": document.digest, "provenance": provenance}))
    }

    pub fn add_pinned_flow(&self, key: &FlowKey, document: &Object) -> Result<()> {
        let statement = "INSERT INTO pinned_flows (project, revision_ref, flow_key) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        self.sql.execute(statement, cells![self.access, self.keep(document)?, key.as_str()]).map(drop)
    }

    pub fn set_source_file(&self, key: &FlowKey, source: Option<&SourceFile>) -> Result<()> {
        self.sql.perform(
            "DELETE FROM source_files WHERE project = $1 AND flow_key = $2",
            cells![self.access, key.as_str()],
        )?;
        source.map_or(Ok(()), |source| {
            self.sql.perform(
                "INSERT INTO source_files VALUES ($1, $2, $3)",
                cells![self.access, key.as_str(), json::compact(source)],
            )
        })
    }
}
