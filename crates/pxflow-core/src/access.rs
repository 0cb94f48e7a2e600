//! The one authorizer. Only it can make the proof that every store call needs.

use std::sync::Arc;

use serde::Serialize;

use crate::account::{Account, Role};
use crate::{Code, Diagnostic, PrincipalRef, Project, ProjectKey, WorkspaceKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Permission {
    #[serde(rename = "project.create")]
    CreateProject,
    #[serde(rename = "project.administer")]
    Administer,
    #[serde(rename = "package.install")]
    InstallPackage,
    #[serde(rename = "package.activate")]
    ActivatePackage,
    #[serde(rename = "artifact.read")]
    ReadArtifact,
    #[serde(rename = "flow.read")]
    ReadFlow,
    #[serde(rename = "flow.write")]
    WriteFlow,
    #[serde(rename = "report.read")]
    ReadReport,
    #[serde(rename = "report.write")]
    WriteReport,
    #[serde(rename = "run.read")]
    ReadRun,
    #[serde(rename = "run.execute")]
    Execute,
    #[serde(rename = "run.cancel")]
    CancelRun,
    #[serde(rename = "approve-effect")]
    ApproveEffect,
    /// Administering does not give it.
    #[serde(rename = "reconcile-effect")]
    ReconcileEffect,
}

/// What a refusal may name in place of a [`Permission`].
pub const AUTHENTICATED: &str = "authenticatedPrincipal";
pub const ADMINISTER_INSTALLATION: &str = "installation.administer";

impl Permission {
    fn is_given_by(self, role: Role) -> bool {
        match self {
            Self::ReadArtifact | Self::ReadFlow | Self::ReadReport | Self::ReadRun => true,
            Self::Execute | Self::CancelRun => matches!(role, Role::Runner | Role::Editor | Role::Admin),
            Self::WriteFlow | Self::WriteReport | Self::InstallPackage => {
                matches!(role, Role::Editor | Role::Admin)
            }
            Self::ApproveEffect => matches!(role, Role::Approver | Role::Admin),
            Self::CreateProject | Self::Administer | Self::ActivatePackage => role == Role::Admin,
            Self::ReconcileEffect => role == Role::Reconciler,
        }
    }

    fn needs_entitlement(self) -> bool {
        !matches!(
            self,
            Self::ReadArtifact | Self::ReadFlow | Self::ReadReport | Self::ReadRun | Self::CancelRun
        )
    }
}

/// Proof that a principal was allowed to act in one Project.
#[derive(Clone, Debug)]
pub struct Authorized {
    principal: PrincipalRef,
    project: Project,
}

impl Authorized {
    pub fn principal(&self) -> &PrincipalRef {
        &self.principal
    }

    pub fn project(&self) -> &Project {
        &self.project
    }
}

/// Proof that a principal was allowed to act on what no one Project owns, such as accounts and roles.
#[derive(Clone, Debug)]
pub struct Officer(PrincipalRef);

impl Officer {
    pub fn principal(&self) -> &PrincipalRef {
        &self.0
    }
}

/// A Workspace, or one Project of it.
pub type Reach<'a> = (&'a WorkspaceKey, Option<&'a ProjectKey>);

/// An account, as it now stands in some [`Reach`].
pub struct Standing {
    pub account: Account,
    pub is_member: bool,
    /// Those that have not expired.
    pub roles: Vec<Role>,
}

/// Where accounts are kept. It is asked every time, so that whatever is taken back is gone at once.
pub trait Directory: Send + Sync {
    fn standing(
        &self,
        principal: &PrincipalRef,
        reach: Option<Reach<'_>>,
    ) -> Result<Option<Standing>, Diagnostic>;
}

/// A home's owner holds every permission. Anyone else holds those of their roles.
pub struct Authorizer {
    owner: PrincipalRef,
    directory: Arc<dyn Directory>,
}

fn denied(message: String, required: impl Serialize) -> Diagnostic {
    Diagnostic::new(Code::PermissionDenied, message).param("requiredPermission", required)
}

impl Authorizer {
    pub fn new(owner: PrincipalRef, directory: Arc<dyn Directory>) -> Self {
        Self { owner, directory }
    }

    pub fn is_owner(&self, principal: &PrincipalRef) -> bool {
        *principal == self.owner
    }

    /// For what belongs to the whole installation, such as its trust store.
    pub fn authorize_installation(&self, principal: &PrincipalRef) -> Result<Officer, Diagnostic> {
        let administers = |it: Standing| it.account.is_administrator && !it.account.is_disabled;
        match self.is_owner(principal) || self.directory.standing(principal, None)?.is_some_and(administers) {
            true => Ok(Officer(principal.clone())),
            false => Err(denied(
                "only the installation's administrator may do this".into(),
                ADMINISTER_INSTALLATION,
            )),
        }
    }

    /// For what is `account`'s own, such as its tokens.
    pub fn authorize_for(
        &self,
        principal: &PrincipalRef,
        account: &PrincipalRef,
    ) -> Result<Officer, Diagnostic> {
        if principal == account {
            Ok(Officer(principal.clone()))
        } else {
            self.authorize_installation(principal)
        }
    }

    /// For the roles in `reach`.
    pub fn authorize_roles(&self, principal: &PrincipalRef, reach: Reach<'_>) -> Result<Officer, Diagnostic> {
        self.check(principal, reach, Permission::Administer).map(|()| Officer(principal.clone()))
    }

    pub fn authorize(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        permission: Permission,
    ) -> Result<Authorized, Diagnostic> {
        self.check(principal, project.reach(), permission).map(|()| self.custody(principal, project))
    }

    /// For keeping the record of a Run that was accepted, whatever has become of its submitter. Nothing may be
    /// computed under it until [`Self::recheck`] has passed.
    pub fn custody(&self, submitter: &PrincipalRef, project: &Project) -> Authorized {
        Authorized { principal: submitter.clone(), project: project.clone() }
    }

    /// Whether a Run's submitter may still have it computed.
    pub fn recheck(&self, Authorized { principal, project }: &Authorized) -> Result<(), Diagnostic> {
        if self.is_owner(principal) {
            return Ok(());
        }
        let standing = self.directory.standing(principal, Some(project.reach()));
        let standing = standing.map_err(|fault| {
            fault.param("stage", "workerStart").param("reason", "authorizationUnavailable")
        })?;
        let checked = match standing {
            None => Err(denied("nobody knows who submitted this Run".into(), "authenticatedRunSubmitter")),
            Some(it) if it.account.is_disabled || !it.is_member && !it.account.is_administrator => {
                Err(denied(
                    format!(
                        "{principal}, who submitted this Run, is no longer an active member of {}",
                        project.workspace_key
                    ),
                    "activeRunSubmitterMembership",
                ))
            }
            standing => judge(principal, standing, project.reach(), Permission::Execute),
        };
        checked.map_err(|fault| fault.help("once that is put right, start a new Run"))
    }

    fn check(
        &self,
        principal: &PrincipalRef,
        reach: Reach<'_>,
        permission: Permission,
    ) -> Result<(), Diagnostic> {
        match self.is_owner(principal) {
            true => Ok(()),
            false => judge(principal, self.directory.standing(principal, Some(reach))?, reach, permission),
        }
    }
}

/// A refusal is the same whether or not `reach` exists.
fn judge(
    principal: &PrincipalRef,
    standing: Option<Standing>,
    (workspace, project): Reach<'_>,
    permission: Permission,
) -> Result<(), Diagnostic> {
    if let Some(Standing { account, is_member, roles }) = standing.filter(|it| !it.account.is_disabled) {
        if account.is_personal && !account.is_entitled && permission.needs_entitlement() {
            let message = format!("the personal account {principal} is not entitled to edit or run");
            return Err(denied(message, "activeV1Entitlement")
                .help("signing in again will not help; ask the operator"));
        }
        let held =
            roles.into_iter().filter(|_| is_member).chain(account.is_administrator.then_some(Role::Admin));
        if held.into_iter().any(|role| permission.is_given_by(role)) {
            return Ok(());
        }
    }
    let place = format!("{workspace}{}", project.map(|key| format!("/{key}")).unwrap_or_default());
    let role = Role::ALL.into_iter().find(|role| permission.is_given_by(*role)).unwrap_or(Role::Admin);
    Err(denied(format!("{principal} may not do this in {place}"), permission)
        .help(format!("an administrator can allow it: pxlab role give {role} {principal} {place}")))
}
