//! The files that a Project's Runs take and make. They are always in the folder, so a guest can be shown them.

use std::path::PathBuf;

use pxflow_core::Digest;

use crate::sql::cells;
use crate::{Object, Reader, Result, Writer};

impl Reader<'_> {
    pub fn has_artifact(&self, digest: Digest) -> Result<bool> {
        Ok(self.artifact_size(digest)?.is_some())
    }

    pub fn artifact_size(&self, digest: Digest) -> Result<Option<u64>> {
        let query = "SELECT size FROM artifacts WHERE project = $1 AND digest = $2";
        self.sql.first(query, cells![self.access, digest])?.map(|mut row| row.integer()).transpose()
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
