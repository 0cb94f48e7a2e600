//! A Project's grants and its policy.

use pxflow_core::capability::{Capability, Grant, Grantee};
use pxflow_core::json;
use pxflow_core::limits::Policy;

use crate::sql::cells;
use crate::{Reader, Result, Writer};

impl Reader<'_> {
    pub fn grants(&self) -> Result<Vec<Grant>> {
        let query = "SELECT binding FROM grants WHERE project = $1 ORDER BY grantee, capability";
        self.sql.query(query, cells![self.access])?.iter_mut().map(|row| row.json()).collect()
    }

    pub fn grant(&self, capability: &Capability, to: &Grantee) -> Result<Option<Grant>> {
        let query = "SELECT binding FROM grants WHERE project = $1 AND grantee = $2 AND capability = $3";
        self.sql
            .first(query, cells![self.access, to.to_string(), capability.to_string()])?
            .map(|mut row| row.json())
            .transpose()
    }

    pub fn policy(&self) -> Result<Policy> {
        let row = self.sql.first("SELECT policy FROM projects WHERE project = $1", cells![self.access])?;
        Ok(row.map(|mut row| row.json()).transpose()?.unwrap_or_default())
    }
}

impl Writer<'_> {
    pub fn set_grant(&self, grant: &Grant, now: i64) -> Result<()> {
        self.sql.execute(
            "INSERT INTO grants (project, grantee, capability, binding, granted_by, granted_at) VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (project, grantee, capability) DO UPDATE
             SET binding = excluded.binding, granted_by = excluded.granted_by, granted_at = excluded.granted_at",
            cells![self.access, grant.to.to_string(), grant.capability.to_string(), json::compact(grant), self.access.principal().as_str(), now],
        )?;
        self.audit("grant.set", grant)
    }

    /// Returns whether there was one.
    pub fn remove_grant(&self, capability: &Capability, to: &Grantee) -> Result<bool> {
        let statement = "DELETE FROM grants WHERE project = $1 AND grantee = $2 AND capability = $3";
        match self.sql.execute(statement, cells![self.access, to.to_string(), capability.to_string()])? {
            0 => Ok(false),
            _ => self
                .audit("grant.revoke", &serde_json::json!({"capability": capability, "to": to}))
                .map(|()| true),
        }
    }

    pub fn set_policy(&self, policy: &Policy) -> Result<()> {
        self.sql.execute(
            "UPDATE projects SET policy = $2 WHERE project = $1",
            cells![self.access, json::compact(policy)],
        )?;
        self.audit("policy.set", policy)
    }
}
