//! The members of Workspaces, and their roles.

use pxflow_core::access::{Officer, Reach};
use pxflow_core::account::Assignment;
use pxflow_core::{AccountName, Project, WorkspaceKey};

use crate::sql::{Row, cells};
use crate::{Result, Store, accounts, audit};

fn assignment(mut row: Row) -> Result<Assignment> {
    Ok(Assignment {
        account: row.parsed()?,
        workspace_key: row.parsed()?,
        project_key: row.optional(Row::parsed)?,
        role: row.word()?,
        expires_at_micros: row.optional(Row::integer)?,
    })
}

/// The primary key of its row, and its place in the audit log.
fn key_and_place(it: &Assignment) -> ([crate::sql::Cell<'_>; 4], String) {
    let (workspace, project) =
        (it.workspace_key.as_str(), it.project_key.as_ref().map_or("", |key| key.as_str()));
    let key = [it.account.as_str().into(), workspace.into(), project.into(), it.role.to_string().into()];
    (key, format!("{workspace}/{project}").trim_end_matches('/').into())
}

impl Store {
    /// Of a Workspace, those in its Projects too.
    pub fn roles_in(&self, _: &Officer, (workspace, project): Reach<'_>) -> Result<Vec<Assignment>> {
        let query = "SELECT principal, workspace, NULLIF(project_key, ''), role, expires_at FROM roles
                     WHERE workspace = $1 AND project_key = COALESCE($2, project_key) ORDER BY principal, project_key, role";
        let rows = self.with_connection(|sql| {
            sql.query(query, cells![workspace.as_str(), project.map(|key| key.as_str())])
        })?;
        rows.into_iter().map(assignment).collect()
    }

    pub fn own_roles(&self, of: &Officer) -> Result<Vec<Assignment>> {
        let query = "SELECT principal, workspace, NULLIF(project_key, ''), role, expires_at FROM roles
                     WHERE principal = $1 ORDER BY workspace, project_key, role";
        self.with_connection(|sql| sql.query(query, cells![of.principal().as_str()]))?
            .into_iter()
            .map(assignment)
            .collect()
    }

    /// By name: all of them, or those in which `of` has a role now.
    pub fn projects(&self, of: &Officer, all: bool, after: &str, limit: u32) -> Result<Vec<Project>> {
        let query = "SELECT project FROM projects WHERE project > $1 AND ($2 = 1 OR EXISTS (
                         SELECT 1 FROM roles WHERE principal = $3 AND (expires_at IS NULL OR expires_at > $4)
                           AND workspace || '/' || project_key IN (project, substr(project, 1, length(workspace) + 1))))
                     ORDER BY project LIMIT $5";
        let mut rows = self.with_connection(|sql| {
            sql.query(query, cells![after, all, of.principal().as_str(), sql.now(), limit])
        })?;
        rows.iter_mut().map(Row::parsed).collect()
    }

    /// It makes the account a member too. Returns whether there is such an account.
    pub async fn give_role(&self, by: &Officer, given: Assignment) -> Result<bool> {
        self.administer(by, move |sql, by| {
            let (key, place) = key_and_place(&given);
            if accounts::find(sql, given.account.as_str())?.is_none() {
                return Ok(false);
            }
            sql.perform("INSERT INTO members (principal, workspace) VALUES ($1, $2) ON CONFLICT DO NOTHING", &key[..2])?;
            sql.perform(
                "INSERT INTO roles (principal, workspace, project_key, role, expires_at) VALUES ($1, $2, $3, $4, $5)
                 ON CONFLICT (principal, workspace, project_key, role) DO UPDATE SET expires_at = excluded.expires_at",
                &Vec::from_iter(key.into_iter().chain([given.expires_at_micros.into()])),
            )?;
            audit::note(sql, by, &place, "role.give", &given).map(|()| true)
        })
        .await
    }

    /// Returns whether the account had it.
    pub async fn take_role(&self, by: &Officer, taken: Assignment) -> Result<bool> {
        self.administer(by, move |sql, by| {
            let (key, place) = key_and_place(&taken);
            match sql.execute("DELETE FROM roles WHERE principal = $1 AND workspace = $2 AND project_key = $3 AND role = $4", &key)? {
                0 => Ok(false),
                _ => audit::note(sql, by, &place, "role.take", &taken).map(|()| true),
            }
        })
        .await
    }

    /// With all its roles there. Returns whether it was a member.
    pub async fn remove_member(
        &self,
        by: &Officer,
        workspace: WorkspaceKey,
        account: AccountName,
    ) -> Result<bool> {
        self.administer(by, move |sql, by| {
            let key = cells![account.as_str(), workspace.as_str()];
            sql.perform("DELETE FROM roles WHERE principal = $1 AND workspace = $2", key)?;
            match sql.execute("DELETE FROM members WHERE principal = $1 AND workspace = $2", key)? {
                0 => Ok(false),
                _ => audit::note(sql, by, workspace.as_str(), "member.remove", &account).map(|()| true),
            }
        })
        .await
    }
}
