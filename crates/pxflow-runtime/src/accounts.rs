//! Who is asking, and what administrators decide about people: accounts, tokens and roles.

use pxflow_core::access::{Directory, Permission, Reach};
use pxflow_core::account::{Account, Assignment, AuditEntry, NewToken, SetAccount, Token};
use pxflow_core::{AccountName, Code, Diagnostic, Digest, Faults, PrincipalRef, Project, WorkspaceKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::runs::{check_limit, mint};
use crate::{Service, failure};

/// So that a token is known for ours, by us and by those who scan for leaked ones.
pub const TOKEN_PREFIX: &str = "pxl_";

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    #[serde(flatten)]
    pub account: Account,
    pub roles: Vec<Assignment>,
}

pub fn new_secret() -> Result<String, Diagnostic> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| failure::of_host(&error))?;
    Ok(hex::encode(bytes))
}

fn found(is_there: bool, missing: impl FnOnce() -> String) -> Result<(), Faults> {
    Ok(is_there.then_some(()).ok_or_else(|| Diagnostic::new(Code::TargetNotFound, missing()))?)
}

fn reach(role: &Assignment) -> Reach<'_> {
    (&role.workspace_key, role.project_key.as_ref())
}

impl Service {
    /// Whose API token this is, if it is good now.
    pub fn bearer(&self, token: &str) -> Result<Option<PrincipalRef>, Faults> {
        Ok(self.store.bearer(Digest::of_bytes(token))?)
    }

    /// For someone whom the identity provider vouches for. `None` if their account is disabled.
    pub async fn sign_in(&self, subject: &str) -> Result<Option<PrincipalRef>, Faults> {
        let account = self.store.sign_in(format!("oidc:{subject}").parse()?).await?;
        Ok((!account.is_disabled).then_some(account.name))
    }

    pub fn has_administrator(&self) -> Result<bool, Faults> {
        Ok(self.store.has_administrator()?)
    }

    pub fn check_administrator(&self, principal: &PrincipalRef) -> Result<(), Faults> {
        Ok(self.authorizer.authorize_installation(principal).map(drop)?)
    }

    pub fn identity(&self, principal: &PrincipalRef) -> Result<Identity, Faults> {
        let owner = || Account {
            name: principal.clone(),
            is_administrator: self.authorizer.is_owner(principal),
            is_disabled: false,
            is_personal: false,
            is_entitled: false,
        };
        let account = self.store.standing(principal, None)?.map_or_else(owner, |standing| standing.account);
        Ok(Identity {
            account,
            roles: self.store.own_roles(&self.authorizer.authorize_for(principal, principal)?)?,
        })
    }

    /// Those that the principal can read.
    pub fn projects(
        &self,
        principal: &PrincipalRef,
        after: &str,
        limit: u32,
    ) -> Result<Vec<Project>, Faults> {
        check_limit(limit, "after")?;
        let (own, all) = (
            self.authorizer.authorize_for(principal, principal)?,
            self.check_administrator(principal).is_ok(),
        );
        Ok(self.store.projects(&own, all, after, limit)?)
    }

    pub fn accounts(
        &self,
        principal: &PrincipalRef,
        after: &str,
        limit: u32,
    ) -> Result<Vec<Account>, Faults> {
        let officer = self.authorizer.authorize_installation(principal)?;
        check_limit(limit, "after")?;
        Ok(self.store.accounts(&officer, after, limit)?)
    }

    pub async fn set_account(&self, principal: &PrincipalRef, set: SetAccount) -> Result<Account, Faults> {
        Ok(self.store.set_account(&self.authorizer.authorize_installation(principal)?, set).await?)
    }

    pub fn tokens(&self, principal: &PrincipalRef, account: &AccountName) -> Result<Vec<Token>, Faults> {
        Ok(self.store.tokens(&self.authorizer.authorize_for(principal, &account.principal())?, account)?)
    }

    /// Nobody makes their own, or a token that expires could make one that does not.
    pub async fn new_token(&self, principal: &PrincipalRef, terms: NewToken) -> Result<Token, Faults> {
        let officer = self.authorizer.authorize_installation(principal)?;
        let (token_ref, secret) = (mint("token"), format!("{TOKEN_PREFIX}{}", new_secret()?));
        let added = self
            .store
            .add_token(&officer, token_ref.clone(), terms.clone(), Digest::of_bytes(&secret))
            .await?;
        found(added, || format!("there is no account `{}`", terms.account))?;
        Ok(Token { token_ref, terms, is_revoked: false, secret: Some(secret) })
    }

    pub async fn revoke_token(
        &self,
        principal: &PrincipalRef,
        account: AccountName,
        token_ref: String,
    ) -> Result<(), Faults> {
        let officer = self.authorizer.authorize_for(principal, &account.principal())?;
        found(self.store.revoke_token(&officer, account.clone(), token_ref).await?, || {
            format!("`{account}` has no such token")
        })
    }

    pub fn roles(&self, principal: &PrincipalRef, reach: Reach<'_>) -> Result<Vec<Assignment>, Faults> {
        Ok(self.store.roles_in(&self.authorizer.authorize_roles(principal, reach)?, reach)?)
    }

    /// A Project that it names is created.
    pub async fn give_role(&self, principal: &PrincipalRef, given: Assignment) -> Result<Assignment, Faults> {
        let officer = self.authorizer.authorize_roles(principal, reach(&given))?;
        found(self.store.give_role(&officer, given.clone()).await?, || {
            format!("there is no account `{}`", given.account)
        })?;
        if let Some(project_key) = given.project_key.clone() {
            self.create_project(
                principal,
                &Project { workspace_key: given.workspace_key.clone(), project_key },
            )
            .await?;
        }
        Ok(given)
    }

    pub async fn take_role(&self, principal: &PrincipalRef, taken: Assignment) -> Result<(), Faults> {
        let officer = self.authorizer.authorize_roles(principal, reach(&taken))?;
        found(self.store.take_role(&officer, taken.clone()).await?, || {
            format!("`{}` does not have that role there", taken.account)
        })
    }

    pub async fn remove_member(
        &self,
        principal: &PrincipalRef,
        workspace: WorkspaceKey,
        account: AccountName,
    ) -> Result<(), Faults> {
        let officer = self.authorizer.authorize_roles(principal, (&workspace, None))?;
        let removed = self.store.remove_member(&officer, workspace.clone(), account.clone()).await?;
        found(removed, || format!("`{account}` is not a member of {workspace}"))
    }

    /// Of one Project, or of the whole installation. Newest first.
    pub fn audit_log(
        &self,
        principal: &PrincipalRef,
        project: Option<&Project>,
        before: Option<&str>,
        limit: u32,
    ) -> Result<Vec<AuditEntry>, Faults> {
        check_limit(limit, "before")?;
        Ok(match project {
            Some(project) => {
                let access = self.authorizer.authorize(principal, project, Permission::Administer)?;
                self.store.read(&access, |reader| reader.audit_log(before, limit))
            }
            None => self.store.audit_log(&self.authorizer.authorize_installation(principal)?, before, limit),
        }?)
    }
}
