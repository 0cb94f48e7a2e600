//! The installation's accounts, and how each stands in a Workspace.

use pxflow_core::access::{Directory, Officer, Reach, Standing};
use pxflow_core::account::{Account, SetAccount};
use pxflow_core::{AccountName, Diagnostic, PrincipalRef};

use crate::sql::{Row, Sql, cells};
use crate::store::INSTALLATION;
use crate::{Error, Result, Store, audit};

fn account(row: &mut Row) -> Result<Account> {
    Ok(Account {
        name: row.text()?.into(),
        is_administrator: row.flag()?,
        is_disabled: row.flag()?,
        is_personal: row.flag()?,
        is_entitled: row.flag()?,
    })
}

pub(crate) fn find(sql: &dyn Sql, name: &str) -> Result<Option<Account>> {
    sql.first("SELECT * FROM accounts WHERE principal = $1", cells![name])?.as_mut().map(account).transpose()
}

impl Directory for Store {
    fn standing(
        &self,
        principal: &PrincipalRef,
        reach: Option<Reach<'_>>,
    ) -> Result<Option<Standing>, Diagnostic> {
        let query = "SELECT role, accounts.*, (SELECT COUNT(*) FROM members WHERE workspace = $2 AND principal = $1)
                     FROM accounts LEFT JOIN roles ON roles.principal = $1 AND workspace = $2 AND project_key IN ('', $3)
                                                  AND (expires_at IS NULL OR expires_at > $4)
                     WHERE accounts.principal = $1";
        let workspace = reach.map_or("", |(workspace, _)| workspace.as_str());
        let project = reach.and_then(|(_, project)| project).map_or("", |project| project.as_str());
        let mut rows = self.with_connection(|sql| {
            sql.query(query, cells![principal.as_str(), workspace, project, sql.now()])
        })?;
        let roles =
            rows.iter_mut().filter_map(|row| row.optional(Row::word).transpose()).collect::<Result<_>>()?;
        let Some(row) = rows.first_mut() else { return Ok(None) };
        Ok(Some(Standing { account: account(row)?, is_member: row.flag()?, roles }))
    }
}

impl Store {
    /// By name.
    pub fn accounts(&self, _: &Officer, after: &str, limit: u32) -> Result<Vec<Account>> {
        let query = "SELECT * FROM accounts WHERE principal > $1 ORDER BY principal LIMIT $2";
        self.with_connection(|sql| sql.query(query, cells![after, limit]))?.iter_mut().map(account).collect()
    }

    pub fn has_administrator(&self) -> Result<bool> {
        let query = "SELECT 1 FROM accounts WHERE is_administrator = 1 AND is_disabled = 0 LIMIT 1";
        Ok(self.with_connection(|sql| sql.first(query, &[]))?.is_some())
    }

    pub async fn set_account(&self, by: &Officer, set: SetAccount) -> Result<Account> {
        self.administer(by, move |sql, by| {
            let name = set.name.as_str();
            sql.perform("INSERT INTO accounts VALUES ($1, 0, 0, 0, 0) ON CONFLICT DO NOTHING", cells![name])?;
            sql.perform(
                "UPDATE accounts SET is_administrator = COALESCE($2, is_administrator), is_disabled = COALESCE($3, is_disabled),
                                     is_personal = COALESCE($4, is_personal), is_entitled = COALESCE($5, is_entitled)
                 WHERE principal = $1",
                cells![name, set.is_administrator, set.is_disabled, set.is_personal, set.is_entitled],
            )?;
            audit::note(sql, by, INSTALLATION, "account.set", &set)?;
            find(sql, name)?.ok_or(Error::Conflict)
        })
        .await
    }

    /// The account of someone who has proved who they are. A new one is personal, and may do nothing yet.
    pub async fn sign_in(&self, name: AccountName) -> Result<Account> {
        if let Some(account) = self.with_connection(|sql| find(sql, name.as_str()))? {
            return Ok(account);
        }
        let sign_up = move |sql: &dyn Sql| {
            if sql.execute(
                "INSERT INTO accounts VALUES ($1, 0, 0, 1, 0) ON CONFLICT DO NOTHING",
                cells![name.as_str()],
            )? > 0
            {
                audit::note(sql, &name.principal(), INSTALLATION, "account.sign-up", &name)?;
            }
            find(sql, name.as_str())?.ok_or(Error::Conflict)
        };
        self.committer.submit(INSTALLATION.into(), sign_up).await
    }
}
