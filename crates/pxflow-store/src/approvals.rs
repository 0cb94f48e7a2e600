//! Assistants' changes that wait for a person, and the approvals that they have been given.

use pxflow_core::change::{ApprovalRequest, ChangeApproval};
use pxflow_core::{Digest, json};

use crate::sql::{Row, cells};
use crate::{Reader, Result, Writer};

/// After a week, whatever it was planned against has surely moved on.
const WAIT_MICROS: i64 = 7 * 24 * 3_600_000_000;

impl Reader<'_> {
    /// The newest hundred.
    pub fn approval_requests(&self) -> Result<Vec<ApprovalRequest>> {
        let query = "SELECT request FROM change_approvals WHERE project = $1 AND approval IS NULL AND requested_at > $2
                     ORDER BY requested_at DESC LIMIT 100";
        self.sql
            .query(query, cells![self.access, self.sql.now() - WAIT_MICROS])?
            .iter_mut()
            .map(Row::json)
            .collect()
    }

    pub fn change_approval(&self, plan_digest: Digest) -> Result<Option<ChangeApproval>> {
        let query = "SELECT approval FROM change_approvals WHERE project = $1 AND plan_digest = $2 AND approval IS NOT NULL";
        self.sql.first(query, cells![self.access, plan_digest])?.map(|mut row| row.json()).transpose()
    }
}

impl Writer<'_> {
    pub fn request_approval(&self, request: &ApprovalRequest) -> Result<()> {
        let expire = "DELETE FROM change_approvals WHERE project = $1 AND requested_at <= $2";
        self.sql.perform(expire, cells![self.access, self.sql.now() - WAIT_MICROS])?;
        self.sql.perform(
            "INSERT INTO change_approvals (project, plan_digest, requested_at, request) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
            cells![self.access, request.plan_digest, self.sql.now(), json::compact(request)],
        )
    }

    /// With no `approval`, it is declined. Returns whether such a change has asked.
    pub fn decide_change(&self, plan_digest: Digest, approval: Option<&ChangeApproval>) -> Result<bool> {
        let Some(approval) = approval else {
            let was_there = self.drop_request(plan_digest)?;
            return was_there
                .then(|| self.audit("change.decline", &serde_json::json!({"planDigest": plan_digest})))
                .transpose()
                .map(|_| was_there);
        };
        let statement = "UPDATE change_approvals SET approval = $3 WHERE project = $1 AND plan_digest = $2";
        if self.sql.execute(statement, cells![self.access, plan_digest, json::compact(approval)])? == 0 {
            return Ok(false);
        }
        self.audit(
            "change.approve",
            &serde_json::json!({"planDigest": plan_digest, "approvalRef": approval.approval_ref}),
        )?;
        Ok(true)
    }

    /// With its approval, which is good for one apply. Returns whether it was there.
    pub fn drop_request(&self, plan_digest: Digest) -> Result<bool> {
        let statement = "DELETE FROM change_approvals WHERE project = $1 AND plan_digest = $2";
        Ok(self.sql.execute(statement, cells![self.access, plan_digest])? > 0)
    }
}
