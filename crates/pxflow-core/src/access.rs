//! The one authorizer. Only it can make the proof that every store call needs.

use serde::Serialize;

use crate::{Code, Diagnostic, PrincipalRef, Project};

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
    #[serde(rename = "run.read")]
    ReadRun,
    #[serde(rename = "run.execute")]
    Execute,
    #[serde(rename = "run.cancel")]
    CancelRun,
    #[serde(rename = "approve-effect")]
    ApproveEffect,
    /// Administering a Project does not give it.
    #[serde(rename = "reconcile-effect")]
    ReconcileEffect,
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

/// A home's owner holds every permission in every Project, and nobody else holds any.
pub struct Authorizer {
    owner: PrincipalRef,
}

impl Authorizer {
    pub fn owned_by(owner: PrincipalRef) -> Self {
        Self { owner }
    }

    /// For what belongs to the whole installation, such as its trust store.
    pub fn authorize_installation(&self, principal: &PrincipalRef) -> Result<(), Diagnostic> {
        let denied =
            || Diagnostic::new(Code::PermissionDenied, "only the installation's administrator may do this");
        (*principal == self.owner)
            .then_some(())
            .ok_or_else(|| denied().param("requiredPermission", "installation.administer"))
    }

    pub fn authorize(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        permission: Permission,
    ) -> Result<Authorized, Diagnostic> {
        if *principal != self.owner {
            return Err(Diagnostic::new(Code::PermissionDenied, format!("you may not do this in {project}"))
                .param("requiredPermission", permission));
        }
        Ok(Authorized { principal: principal.clone(), project: project.clone() })
    }
}
