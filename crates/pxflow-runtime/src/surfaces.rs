//! A Project's App Surfaces. One gives no permission: whoever uses it runs its Flow with their own.

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::surface::{AppSurfaceDescriptor, PublishApp};
use pxflow_core::{Code, Diagnostic, Faults, FlowTarget, PrincipalRef, Project, SurfaceKey};

use crate::runs::check_limit;
use crate::{Service, now};

fn missing(project: &Project, key: &SurfaceKey) -> Diagnostic {
    Diagnostic::new(Code::TargetNotFound, format!("{project} has no app `{key}`"))
}

impl Service {
    pub fn apps(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        after: &str,
        limit: u32,
    ) -> Result<Vec<AppSurfaceDescriptor>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        check_limit(limit, "after")?;
        Ok(self.store.read(&access, |reader| reader.app_surfaces(after, limit))?)
    }

    pub fn app(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        key: &SurfaceKey,
    ) -> Result<AppSurfaceDescriptor, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        Ok(self
            .store
            .read(&access, |reader| reader.app_surface(key))?
            .ok_or_else(|| missing(project, key))?)
    }

    /// Takes a descriptor's bytes. It replaces any of the same key.
    pub async fn save_app(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        bytes: &[u8],
    ) -> Result<AppSurfaceDescriptor, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::WriteFlow)?;
        let descriptor = AppSurfaceDescriptor::decode(bytes)?;
        let target = descriptor.target();
        if target.project().ok() != Some(project) {
            let fault =
                Diagnostic::new(Code::TargetNotFound, format!("the app's Flow is not one of {project}"));
            return Err(fault.at("/targets/0/scope").help("add it to the Project that owns the Flow").into());
        }
        (self.catalog.flow(&self.store, &access, &target.flow_key, target.revision_ref))
            .map_err(|faults| faults.map(|fault| fault.at("/targets/0")))?;
        self.keep_app(&access, descriptor).await
    }

    /// Makes the descriptor too.
    pub async fn publish_app(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        app: PublishApp,
    ) -> Result<AppSurfaceDescriptor, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::WriteFlow)?;
        let revision_ref = match app.revision_ref {
            Some(exact) => exact,
            None => self.existing_head(&access, &app.flow_key)?.revision_ref,
        };
        let resolved = self.catalog.flow(&self.store, &access, &app.flow_key, revision_ref)?;
        let target = FlowTarget::in_project(project.clone(), app.flow_key.clone(), revision_ref);
        self.keep_app(&access, app.describe(target, &resolved.flow.label, &resolved.flow.description)?).await
    }

    pub async fn remove_app(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        key: SurfaceKey,
    ) -> Result<(), Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::WriteFlow)?;
        let missing = missing(project, &key);
        let removed = self.store.write(&access, move |writer| writer.remove_app_surface(&key)).await?;
        Ok(removed.then_some(()).ok_or(missing)?)
    }

    async fn keep_app(
        &self,
        access: &Authorized,
        descriptor: AppSurfaceDescriptor,
    ) -> Result<AppSurfaceDescriptor, Faults> {
        let written = self
            .store
            .write(access, move |writer| writer.save_app_surface(&descriptor, now()).map(|()| descriptor));
        Ok(written.await?)
    }
}
