//! The Projects of a home.

use crate::sql::cells;
use crate::{Result, Writer};

impl Writer<'_> {
    /// Returns whether the Project is new.
    pub fn create_project(&self, now: i64) -> Result<bool> {
        let inserted = self.sql.execute(
            "INSERT INTO projects (project, policy, created_by, created_at) VALUES ($1, '{}', $2, $3) ON CONFLICT DO NOTHING",
            cells![self.access, self.access.principal().as_str(), now],
        )?;
        if inserted > 0 {
            self.audit("project.create", &())?;
        }
        Ok(inserted > 0)
    }
}
