//! Before each Run: whether every target may run in its Project now, and with what.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use pxflow_core::access::Authorized;
use pxflow_core::capability::{Capability, Grant, Grantee};
use pxflow_core::flow::Release;
use pxflow_core::limits::{Allowance, Limit, Limits};
use pxflow_core::{Code, Diagnostic, Faults, PackagePin, Scope};
use pxflow_sandbox::{HostGrant, Mount};
use pxflow_store::Reader;

use crate::Service;
use crate::outline::{Outline, Work};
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

#[derive(Clone)]
pub struct Permits {
    /// By step. Only a Node has one.
    pub by_step: Vec<Option<Arc<Permit>>>,
    pub needs_approval: bool,
    pub concurrency: Option<u32>,
}

impl Service {
    /// These faults are the Project's, so they are recorded as a Failed Run.
    pub(crate) fn admit(&self, access: &Authorized, outline: &Outline) -> Result<Permits, Faults> {
        let (policy, mut faults) = (self.store.read(access, |reader| reader.policy())?, Faults::default());
        let (mut by_step, mut decided, mut packages) =
            (vec![None; outline.steps.len()], HashMap::new(), HashSet::new());
        for step in &outline.steps {
            let package = match step.work {
                Work::Missing(subflow) => {
                    match &step.flow.flow.external_subflows[subflow].target.flow().scope {
                        Scope::Dependency { package } => Some(package),
                        Scope::Project { .. } => None,
                    }
                }
                Work::Result(_) => step.flow.package.as_ref(),
                _ => None,
            };
            if let Some(pin) = package.filter(|pin| packages.insert(*pin)) {
                // One that was installed a moment ago is still not in this outline.
                let usable = match step.work {
                    Work::Missing(_) => Err(flow_not_installed(access, pin).into()),
                    _ => self.check_pin_usable(access, pin),
                };
                faults.note(usable.map_err(|faults| faults.under(step.path.subflow_pointer())));
            }
        }
        for &index in &outline.nodes {
            let step = &outline.steps[index];
            let Some((node, target)) = step.node() else { continue };
            let permit = decided.entry((&step.flow.package, &node.target)).or_insert_with(|| {
                let subject = format!("the Node `{}`", step.path);
                let permit = match target {
                    Some(target) => self.permit(access, target, policy.limits, &subject).map(Arc::new),
                    None => Err(self.missing(access, node.target.release(), &subject)),
                };
                let at = |fault: Diagnostic| fault.param("nodeKey", &step.path).at(step.path.pointer());
                faults.note(permit.map_err(|faults| faults.map(at)))
            });
            by_step[index] = permit.clone();
        }
        faults.or(Permits {
            by_step,
            needs_approval: outline.has_effects && policy.needs_approval(),
            concurrency: policy.concurrency,
        })
    }

    fn check_pin_usable(&self, access: &Authorized, pin: &PackagePin) -> Result<(), Faults> {
        let releases = crate::packages::with_pin(&self.store, access, pin)?;
        let checked = releases.iter().map(|stored| self.check_usable(access, &stored.release));
        checked.reduce(Result::or).unwrap_or_else(|| Err(flow_not_installed(access, pin).into()))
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
            let secret = grant.iter().find(|_| matches!(capability, Capability::Secret(_)));
            let secret = secret.map(|grant| self.store.secret(access, grant).read()).transpose()?.flatten();
            let bound = grant.map_or(Err("this Project has not granted it".into()), |grant| {
                Self::bind(grant, secret, &mut permit)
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
    fn bind(grant: Grant, secret: Option<Vec<u8>>, permit: &mut Permit) -> Result<(), String> {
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
                permit.secrets.add(
                    name,
                    secret.and_then(|value| String::from_utf8(value).ok()).ok_or("its value is gone")?,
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

fn flow_not_installed(access: &Authorized, pin: &PackagePin) -> Diagnostic {
    let message = format!(
        "a Subflow needs the package {} {}, which is not installed",
        pin.package_key, pin.package_version
    );
    Diagnostic::new(Code::PackageNotInstalled, message)
        .param("package", pin)
        .help(crate::packages::how_to_install(pin, access.project()))
}
