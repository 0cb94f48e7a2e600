//! The files that a Project's Runs take and make. They are always in the folder, so a guest can be shown them.

use std::path::PathBuf;

use pxflow_core::Digest;

use crate::sql::cells;
use crate::{Object, Reader, Result, Writer};

impl Reader<'_> {
    pub fn has_artifact(&self, digest: Digest) -> Result<bool> {
        let query = "SELECT 1 FROM artifacts WHERE project = $1 AND digest = $2";
        Ok(self.sql.first(query, cells![self.access, digest])?.is_some())
    }

    /// Its file, checked against the digest. `None` unless this Project has it.
    pub fn artifact(&self, digest: Digest) -> Result<Option<PathBuf>> {
        self.has_artifact(digest)?.then(|| self.folder.checked(digest)).transpose()
    }
}

impl Writer<'_> {
    /// `file` comes from an [`crate::Incoming`].
    pub fn add_artifact(&self, file: &Object) -> Result<()> {
        let statement =
            "INSERT INTO artifacts (project, digest, size) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        self.sql.execute(statement, cells![self.access, file.digest, file.size as i64]).map(drop)
    }
}
