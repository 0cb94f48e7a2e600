//! The revisions of a Project's Reports.

use pxflow_core::change::{AuthoringProvenance, Kind, Listing};
use pxflow_core::report::{Marks, ReportDocument};
use pxflow_core::{Digest, ReportKey, json};

use crate::sql::{Row, cells};
use crate::{Error, Object, Reader, Result, Writer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReportRevision {
    pub revision_ref: Digest,
    pub generation: u64,
    pub authored_digest: Digest,
}

fn revision(mut row: Row) -> Result<ReportRevision> {
    Ok(ReportRevision {
        revision_ref: row.parsed()?,
        generation: row.integer()?,
        authored_digest: row.parsed()?,
    })
}

impl Reader<'_> {
    pub fn report_head(&self, key: &ReportKey) -> Result<Option<ReportRevision>> {
        let query = "SELECT revision_ref, generation, authored_digest FROM report_revisions
                     WHERE project = $1 AND report_key = $2 ORDER BY generation DESC LIMIT 1";
        self.sql.first(query, cells![self.access, key.as_str()])?.map(revision).transpose()
    }

    /// Any generation that had these bytes.
    pub fn report_revision(&self, key: &ReportKey, revision_ref: Digest) -> Result<Option<ReportRevision>> {
        let query = "SELECT revision_ref, generation, authored_digest FROM report_revisions
                     WHERE project = $1 AND revision_ref = $2 AND report_key || '' = $3 LIMIT 1";
        self.sql.first(query, cells![self.access, revision_ref, key.as_str()])?.map(revision).transpose()
    }

    pub fn report_document(&self, revision: &ReportRevision) -> Result<ReportDocument> {
        self.json_object(revision.revision_ref)
    }

    /// In order.
    pub fn report_keys(&self, after: Option<&ReportKey>, limit: u32) -> Result<Vec<ReportKey>> {
        let query = "SELECT report_key FROM report_revisions WHERE project = $1 AND report_key > $2 AND generation = 0
                     ORDER BY report_key LIMIT $3";
        let rows = self.sql.query(query, cells![self.access, after.map_or("", ReportKey::as_str), limit]);
        rows?.iter_mut().map(Row::parsed).collect()
    }

    pub fn report_marks(&self, key: &ReportKey) -> Result<Marks> {
        let query = "SELECT marks FROM report_scripts WHERE project = $1 AND report_key = $2";
        self.sql
            .first(query, cells![self.access, key.as_str()])?
            .map_or(Ok(Marks::default()), |mut row| row.json())
    }
}

impl Writer<'_> {
    /// A conflict if the Report already has that generation. A projection's revision has no `authoring`.
    pub fn add_report_revision(
        &self,
        key: &ReportKey,
        generation: u64,
        document: &Object,
        authored_digest: Digest,
        authoring: Option<(&Listing, &AuthoringProvenance)>,
    ) -> Result<()> {
        let (principal, now) = (self.access.principal().as_str(), self.sql.now());
        let inserted = self.sql.execute(
            "INSERT INTO report_revisions (project, report_key, generation, revision_ref, authored_digest, saved_by, saved_at, provenance)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING",
            cells![self.access, key.as_str(), generation as i64, self.keep(document)?, authored_digest, principal, now, authoring.map(|it| json::compact(it.1))],
        )?;
        Error::conflict_unless(inserted > 0)?;
        let Some((listing, provenance)) = authoring else {
            return self.list_again(Kind::Report, key.as_str(), document.digest);
        };
        self.list(listing)?;
        self.audit(
            "report.save",
            &serde_json::json!({"reportKey": key, "revisionRef": document.digest, "provenance": provenance}),
        )
    }

    pub fn set_report_marks(&self, key: &ReportKey, marks: &Marks) -> Result<()> {
        self.sql.perform(
            "INSERT INTO report_scripts (project, report_key, marks) VALUES ($1, $2, $3)
             ON CONFLICT (project, report_key) DO UPDATE SET marks = excluded.marks",
            cells![self.access, key.as_str(), json::compact(marks)],
        )
    }
}
