//! Before each Run: whether every target may run in its Project now, and with what.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use pxflow_core::access::Authorized;
use pxflow_core::capability::{Capability, Grant, Grantee};
use pxflow_core::flow::Release;
use pxflow_core::limits::{Allowance, Limit, Limits};
use pxflow_core::{Code, Diagnostic, Faults};
use pxflow_sandbox::{HostGrant, Mount};
use pxflow_store::Reader;

use crate::Service;
use crate::plan::Plan;
use crate::secrets::Secrets;
use crate::target::{Origin, Target};

/// What is both declared by a target and granted to it.
#[derive(Default)]
pub struct Permit {
    pub allowance: Allowance,
    /// For the help of a limit that is passed.
    pub policy: Limits,
    pub host_memory_mb: u64,
    pub mounts: Vec<Mount>,
    pub hosts: Vec<HostGrant>,
    pub secrets: Secrets,
}

/// By step.
pub type Permits = HashMap<usize, Arc<Permit>>;

impl Service {
    /// These faults are the Project's, so they are recorded as a Failed Run.
    pub(crate) fn admit(&self, access: &Authorized, plan: &Plan) -> Result<Permits, Faults> {
        let (flow, mut faults) = (&plan.resolved.flow, Faults::default());
        let policy = self.store.read(access, |reader| reader.policy())?;
        let (mut permits, mut decided) = (Permits::new(), HashMap::new());
        for &step in &plan.steps {
            let Some(node) = flow.nodes.get(step) else {
                let key = &flow.external_subflows[step - flow.nodes.len()].subflow_key;
                let fault = Diagnostic::new(
                    Code::TargetNotFound,
                    format!("this release cannot run the external Subflow `{key}`"),
                );
                faults.push(fault.at(format!("/externalSubflows/{key}")));
                continue;
            };
            let permit = decided.entry(&node.target).or_insert_with(|| {
                let subject = format!("the Node `{}`", node.node_key);
                let permit = match (&plan.resolved.targets[step], node.target.release()) {
                    (Some(target), _) => self.permit(access, target, policy, &subject).map(Arc::new),
                    (None, release) => Err(self.missing(access, release, &subject)),
                };
                let at = |fault: Diagnostic| {
                    fault.param("nodeKey", &node.node_key).at(format!("/nodes/{}", node.node_key))
                };
                faults.note(permit.map_err(|faults| faults.map(at)))
            });
            permits.extend(permit.clone().map(|permit| (step, permit)));
        }
        faults.or(permits)
    }

    fn missing(&self, access: &Authorized, release: Option<&Release>, subject: &str) -> Faults {
        let key = release.map(|release| release.package.package_key.as_str());
        match (release, self.store.read(access, |reader| reader.releases(key))) {
            (_, Err(error)) => error.into(),
            (Some(release), Ok(others)) => {
                crate::packages::not_installed(subject, release, &others, access.project()).into()
            }
            (None, Ok(_)) => {
                Diagnostic::new(Code::FunctionNotFound, format!("{subject} has no target")).into()
            }
        }
    }

    fn permit(
        &self,
        access: &Authorized,
        target: &Target,
        policy: Limits,
        subject: &str,
    ) -> Result<Permit, Faults> {
        if let Origin::Package { stored, .. } = &target.origin {
            self.check_usable(access, &stored.release)?;
        }
        let (asked, mut faults) = (target.export.policy().limits.unwrap_or_default(), Faults::default());
        faults.note(asked.admit(subject, &policy, access.project()));
        let most_memory = self.workers.sandbox.most_memory_mb();
        if let Some(asked) = asked.memory_mb.filter(|asked| *asked > most_memory) {
            let message = format!(
                "{subject} asks for {asked} MiB of memory, and this host can give one call {most_memory}"
            );
            let fault = Diagnostic::new(Code::ResourceLimit, message)
                .param("limit", Limit::MemoryMb.name())
                .param("amount", most_memory);
            faults.push(fault.help(crate::failure::RAISE_HOST_MEMORY));
        }
        let allowance = asked.within(&policy).lowered(Limit::MemoryMb, most_memory as f64);
        let mut permit = Permit { allowance, policy, host_memory_mb: most_memory, ..Permit::default() };
        for capability in target.export.capabilities() {
            let (grant, to) =
                self.store.read(access, |reader| find_grant(reader, capability, target.grantee()))?;
            let bound = grant.map_or(Err("this Project has not granted it".into()), |grant| {
                self.bind(access, grant, &mut permit)
            });
            faults.note(bound.map_err(|why: String| {
                Diagnostic::new(
                    Code::CapabilityDenied,
                    format!("{subject} declares `{capability}`, and {why}"),
                )
                .param("capability", capability)
                .help(format!("to allow it: {}", Grant::command(capability, &to, access.project())))
            }));
        }
        faults.or(permit)
    }

    /// The error completes "it declares this, and …".
    fn bind(&self, access: &Authorized, grant: Grant, permit: &mut Permit) -> Result<(), String> {
        match &grant.capability {
            Capability::Read(name) | Capability::Write(name) => {
                let granted = grant.folder.as_deref().unwrap_or_default();
                // Someone may since have put a link in the folder's place, or a guest have moved one there.
                let folder = Path::new(granted)
                    .canonicalize()
                    .ok()
                    .filter(|real| real == Path::new(granted) && real.is_dir());
                let folder = folder.ok_or("the folder that was granted for it is no longer there")?;
                let is_writable = matches!(grant.capability, Capability::Write(_));
                permit.mounts.push(Mount {
                    host: folder.into(),
                    guest: format!("/mnt/{name}").into(),
                    is_writable,
                });
            }
            Capability::Http(host) => {
                permit.hosts.push(HostGrant { host: host.clone(), allow_private: grant.allow_private })
            }
            Capability::Secret(name) => {
                let value = self.store.secret(access, &grant).read().map_err(|error| error.to_string())?;
                permit.secrets.add(
                    name,
                    value.and_then(|value| String::from_utf8(value).ok()).ok_or("its value is gone")?,
                );
            }
        }
        Ok(())
    }
}

/// The grant that `exact` holds, and how a command should name it.
fn find_grant(
    reader: &Reader<'_>,
    capability: &Capability,
    exact: Grantee,
) -> pxflow_store::Result<(Option<Grant>, Grantee)> {
    // A stranger's package must not come by the grants of a Function by taking its name.
    let is_ambiguous = reader.has_function(exact.key())? && !reader.releases(Some(exact.key()))?.is_empty();
    let own = reader.grant(capability, &exact)?;
    if own.is_some() || is_ambiguous {
        return Ok((own, exact));
    }
    let plain = Grantee::Either(exact.key().into());
    Ok((reader.grant(capability, &plain)?, plain))
}
