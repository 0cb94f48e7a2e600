//! The audit log. An entry is written by the same transaction as the change that it tells of.

use pxflow_core::access::Officer;
use pxflow_core::account::AuditEntry;
use pxflow_core::{PrincipalRef, json};
use serde::Serialize;

use crate::sql::{Row, Sql, cells};
use crate::store::INSTALLATION;
use crate::{Reader, Result, Store, Writer};

pub(crate) fn note(
    sql: &dyn Sql,
    who: &PrincipalRef,
    place: &str,
    action: &str,
    detail: &impl Serialize,
) -> Result<()> {
    let audit_ref = format!("audit_{}", uuid::Uuid::now_v7().simple());
    sql.perform(
        "INSERT INTO audit (audit_ref, at_micros, principal, place, action, detail) VALUES ($1, $2, $3, $4, $5, $6)",
        cells![audit_ref, sql.now(), who.as_str(), place, action, json::compact(detail)],
    )
}

fn entry(mut row: Row) -> Result<AuditEntry> {
    Ok(AuditEntry {
        audit_ref: row.text()?,
        at_micros: row.integer()?,
        principal: row.text()?.into(),
        place: row.text()?,
        action: row.text()?,
        detail: row.json()?,
    })
}

/// After every reference.
const END: &str = "b";

impl Reader<'_> {
    /// Newest first.
    pub fn audit_log(&self, before: Option<&str>, limit: u32) -> Result<Vec<AuditEntry>> {
        let query =
            "SELECT * FROM audit WHERE place = $1 AND audit_ref < $2 ORDER BY audit_ref DESC LIMIT $3";
        self.sql
            .query(query, cells![self.access, before.unwrap_or(END), limit])?
            .into_iter()
            .map(entry)
            .collect()
    }
}

impl Writer<'_> {
    pub fn audit(&self, action: &str, detail: &impl Serialize) -> Result<()> {
        note(self.sql, self.access.principal(), &self.access.project().to_string(), action, detail)
    }
}

impl Store {
    /// Of every place, newest first.
    pub fn audit_log(&self, _: &Officer, before: Option<&str>, limit: u32) -> Result<Vec<AuditEntry>> {
        let query = "SELECT * FROM audit WHERE audit_ref < $1 ORDER BY audit_ref DESC LIMIT $2";
        self.with_connection(|sql| sql.query(query, cells![before.unwrap_or(END), limit]))?
            .into_iter()
            .map(entry)
            .collect()
    }

    /// For a change to the installation that is made outside the ledger.
    pub async fn audit(&self, by: &Officer, action: &'static str, detail: serde_json::Value) -> Result<()> {
        self.administer(by, move |sql, by| note(sql, by, INSTALLATION, action, &detail)).await
    }

    pub(crate) async fn administer<T: Send + 'static>(
        &self,
        by: &Officer,
        write: impl FnOnce(&dyn Sql, &PrincipalRef) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let by = by.principal().clone();
        self.committer.submit(INSTALLATION.into(), move |sql| write(sql, &by)).await
    }
}
