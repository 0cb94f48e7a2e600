//! What a Project's administrator decides: its grants, and its policy.

use std::path::Path;

use pxflow_core::access::Permission;
use pxflow_core::capability::{Capability, Grant, SetGrant};
use pxflow_core::limits::Policy;
use pxflow_core::{Code, Diagnostic, Faults, PrincipalRef, Project};
use tokio::task::block_in_place;

use crate::Service;
use crate::secrets::SECRET_BYTES;
use crate::service::now;

impl Service {
    pub fn grants(&self, principal: &PrincipalRef, project: &Project) -> Result<Vec<Grant>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::Administer)?;
        Ok(self.store.read(&access, |reader| reader.grants())?)
    }

    /// Returns the grant as it is kept, with its folder's real path.
    pub async fn set_grant(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        set: SetGrant,
    ) -> Result<Grant, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::Administer)?;
        let SetGrant { mut grant, secret } = set;
        // The machine's folders and networks are its operator's, and not a Project's, to give.
        let is_inward = matches!(&grant.capability, Capability::Http(host) if host.name == "localhost" || host.name.ends_with(".localhost") || host.address().is_some());
        if is_inward || grant.folder.is_some() || grant.allow_private {
            self.authorizer.authorize_installation(principal)?;
        }
        let refuse = |why: &str| {
            Diagnostic::new(Code::SchemaInvalid, format!("a grant of `{}` {why}", grant.capability))
        };
        match (&grant.capability, &grant.folder, &secret, grant.allow_private) {
            (Capability::Read(_) | Capability::Write(_), Some(folder), None, false) => {
                grant.folder = Some(self.grantable(folder)?)
            }
            (Capability::Read(_) | Capability::Write(_), ..) => {
                return Err(refuse("takes a folder, and nothing else").into());
            }
            (Capability::Http(_), None, None, _) => {}
            (Capability::Http(_), ..) => return Err(refuse("takes no folder or value").into()),
            (Capability::Secret(_), None, Some(value), false) if SECRET_BYTES.contains(&value.len()) => {
                block_in_place(|| self.store.secret(&access, &grant).write(value.as_bytes()))?;
            }
            (Capability::Secret(_), ..) => {
                return Err(refuse(&format!(
                    "takes a value of {} to {} bytes",
                    SECRET_BYTES.start(),
                    SECRET_BYTES.end()
                ))
                .into());
            }
        }
        Ok(self.write(&access, move |writer| writer.set_grant(&grant, now()).map(|()| grant)).await?)
    }

    /// Runs that have already been admitted keep it.
    pub async fn revoke_grant(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        grant: Grant,
    ) -> Result<(), Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::Administer)?;
        let missing = Diagnostic::new(
            Code::TargetNotFound,
            format!("{project} has not granted `{}` to `{}`", grant.capability, grant.to),
        );
        self.store.secret(&access, &grant).remove()?;
        let removed = self
            .store
            .write(&access, move |writer| writer.remove_grant(&grant.capability, &grant.to))
            .await?;
        Ok(removed.then_some(()).ok_or(missing.help("`pxlab grant` lists the grants"))?)
    }

    pub fn policy(&self, principal: &PrincipalRef, project: &Project) -> Result<Policy, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        Ok(self.store.read(&access, |reader| reader.policy())?)
    }

    /// Sets what `changes` has. The rest keeps its values unless `reset`.
    pub async fn set_policy(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        changes: Policy,
        reset: bool,
    ) -> Result<Policy, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::Administer)?;
        // A Project does not choose its own share of the machine.
        if reset || (Policy { approve_effects: None, ..changes }) != Policy::default() {
            self.authorizer.authorize_installation(principal)?;
        }
        changes.check()?;
        let written = self.write(&access, move |writer| {
            let policy = if reset { changes } else { changes.or(writer.policy()?) };
            writer.set_policy(&policy).map(|()| policy)
        });
        Ok(written.await?)
    }

    /// The home holds every Project's data and the token, and the cache holds native code.
    fn grantable(&self, folder: &str) -> Result<String, Diagnostic> {
        let refuse = |code, why: &dyn std::fmt::Display| {
            Diagnostic::new(code, format!("{folder} cannot be granted: {why}")).at("/folder")
        };
        let real = Path::new(folder).canonicalize().map_err(|error| refuse(Code::FileUnreadable, &error))?;
        let overlaps = |own: &Path| {
            let own = own.canonicalize().unwrap_or_else(|_| own.into());
            own.starts_with(&real) || real.starts_with(&own)
        };
        match real.to_str() {
            _ if !Path::new(folder).is_absolute() || !real.is_dir() => {
                Err(refuse(Code::FileUnreadable, &"it is not a folder's absolute path"))
            }
            _ if overlaps(&self.folders.home) || overlaps(&self.folders.cache) => {
                Err(refuse(Code::CapabilityDenied, &"it holds, or lies in, PXLAB_HOME or PXLAB_CACHE")
                    .help("grant a folder that holds only the data"))
            }
            real => real
                .map(String::from)
                .ok_or_else(|| refuse(Code::FileUnreadable, &"its path is not valid Unicode")),
        }
    }
}
