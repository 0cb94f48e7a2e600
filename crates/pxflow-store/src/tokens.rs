//! API tokens, each known only by its digest.

use pxflow_core::access::Officer;
use pxflow_core::account::{NewToken, Token};
use pxflow_core::{AccountName, Digest, PrincipalRef};

use crate::sql::{Row, cells};
use crate::store::INSTALLATION;
use crate::{Result, Store, accounts, audit};

impl Store {
    /// `None` unless the token and its account are both good now.
    pub fn bearer(&self, digest: Digest) -> Result<Option<PrincipalRef>> {
        let query = "SELECT principal FROM tokens JOIN accounts USING (principal)
                     WHERE digest = $1 AND is_revoked = 0 AND is_disabled = 0 AND (expires_at IS NULL OR expires_at > $2)";
        let row = self.with_connection(|sql| sql.first(query, cells![digest, sql.now()]))?;
        row.map(|mut row| Ok(row.text()?.into())).transpose()
    }

    pub fn tokens(&self, _: &Officer, account: &AccountName) -> Result<Vec<Token>> {
        let query = "SELECT token_ref, label, expires_at, is_revoked FROM tokens WHERE principal = $1 ORDER BY token_ref";
        let token = |mut row: Row| {
            let (token_ref, label, expires_at_micros) =
                (row.text()?, row.text()?, row.optional(Row::integer)?);
            let terms = NewToken { account: account.clone(), label, expires_at_micros };
            Ok(Token { token_ref, terms, is_revoked: row.flag()?, secret: None })
        };
        self.with_connection(|sql| sql.query(query, cells![account.as_str()]))?
            .into_iter()
            .map(token)
            .collect()
    }

    /// Returns whether there is such an account.
    pub async fn add_token(
        &self,
        by: &Officer,
        token_ref: String,
        terms: NewToken,
        digest: Digest,
    ) -> Result<bool> {
        self.administer(by, move |sql, by| {
            if accounts::find(sql, terms.account.as_str())?.is_none() {
                return Ok(false);
            }
            sql.perform(
                "INSERT INTO tokens (digest, token_ref, principal, label, expires_at, is_revoked) VALUES ($1, $2, $3, $4, $5, 0)",
                cells![digest, &*token_ref, terms.account.as_str(), &*terms.label, terms.expires_at_micros],
            )?;
            let token = Token { token_ref, terms, is_revoked: false, secret: None };
            audit::note(sql, by, INSTALLATION, "token.new", &token).map(|()| true)
        })
        .await
    }

    /// Returns whether the account has it.
    pub async fn revoke_token(&self, by: &Officer, account: AccountName, token_ref: String) -> Result<bool> {
        self.administer(by, move |sql, by| {
            let statement = "UPDATE tokens SET is_revoked = 1 WHERE principal = $1 AND token_ref = $2";
            match sql.execute(statement, cells![account.as_str(), &*token_ref])? {
                0 => Ok(false),
                _ => audit::note(sql, by, INSTALLATION, "token.revoke", &token_ref).map(|()| true),
            }
        })
        .await
    }
}
