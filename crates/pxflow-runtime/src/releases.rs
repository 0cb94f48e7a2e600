//! A Project's installed releases: listing, activating and finding what they offer.

use std::collections::BTreeMap;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::capability::Capability;
use pxflow_core::component::CatalogEntry;
use pxflow_core::environment::Pin;
use pxflow_core::flow::Release;
use pxflow_core::{Code, Diagnostic, Faults, FlowKey, NodePath, PrincipalRef, Project, Scope};
use pxflow_store::{Error, StoredRelease};
use serde::{Deserialize, Serialize};

use crate::Service;
use crate::environments::Pinned;
use crate::packages::{Contents, not_installed, open_pinned, with_pin};
use crate::target::is_python;

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstalledRelease {
    #[serde(flatten)]
    pub release: Release,
    pub state: ReleaseState,
    pub signed: bool,
    /// Whether its signature holds now.
    pub verified: bool,
    /// All that it asks for. Each still needs a grant.
    pub capabilities: Vec<Capability>,
    pub exports: Vec<String>,
    pub flows: Vec<FlowKey>,
    /// The Python libraries that it runs with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub distributions: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ReleaseState {
    Quarantined,
    Active,
}

/// A Node or a Subflow, of a Flow's head or below it, that pins a release.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub flow_key: FlowKey,
    pub node_key: NodePath,
    #[serde(flatten)]
    pub release: Release,
}

/// A name is `KEY`, `KEY@VERSION` or `KEY@DIGEST`.
pub fn is_named(release: &Release, name: &str) -> bool {
    let (key, which) = name.split_once('@').map_or((name, None), |(key, which)| (key, Some(which)));
    let pin = &release.package;
    pin.package_key.as_str() == key
        && which.is_none_or(|which| which == pin.package_version || which == pin.package_digest.to_string())
}

impl Service {
    pub fn releases(
        &self,
        principal: &PrincipalRef,
        project: &Project,
    ) -> Result<Vec<InstalledRelease>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        self.store
            .read(&access, |reader| reader.releases(None))?
            .iter()
            .map(|stored| self.describe_release(&access, stored))
            .collect()
    }

    /// Activates the last installed release of that name. Its code is compiled now, so that a file that
    /// cannot run is refused here and not in a Run. Other releases of the package stay as they are.
    pub async fn activate(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        name: &str,
    ) -> Result<InstalledRelease, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ActivatePackage)?;
        let stored = self.named(&access, name)?.pop().expect("`named` refuses a name that nothing has");
        self.check_claim(&stored)?;
        let (contents, mut executors) = (self.contents(&access, &stored)?, BTreeMap::<_, Vec<_>>::new());
        for offer in contents.offers.iter().filter(|offer| !is_python(&offer.entry)) {
            executors.entry(&offer.entry).or_default().push(&offer.export);
        }
        for (entry, exports) in executors {
            self.workers.body(&self.unpacked(&access, &stored)?.join(entry), &exports).await?;
        }
        if let Some(pinned) = Pinned::of(contents.environment.clone()) {
            self.python_of(&access, Some(&pinned)).await?;
        }
        Ok(self.set_active(&access, vec![stored], true).await?.remove(0))
    }

    /// Puts every release of that name back in quarantine.
    pub async fn deactivate(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        name: &str,
    ) -> Result<Vec<InstalledRelease>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ActivatePackage)?;
        self.set_active(&access, self.named(&access, name)?, false).await
    }

    /// The package need not be installed.
    pub fn usages(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        name: &str,
    ) -> Result<Vec<Usage>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        let mut usages = Vec::new();
        for flow_key in self.store.read(&access, |reader| reader.flow_keys())? {
            let head = self.existing_head(&access, &flow_key)?;
            let resolved = self.catalog.flow(&self.store, &access, &flow_key, head.revision_ref)?;
            let mut frames = vec![(resolved, Vec::<String>::new())];
            while let Some((resolved, keys)) = frames.pop() {
                let mut found = |key: &str, release: &Release| {
                    let node_key = NodePath::of(keys.iter().map(String::as_str).chain([key]));
                    let usage = || Usage { flow_key: flow_key.clone(), node_key, release: release.clone() };
                    usages.extend(is_named(release, name).then(usage));
                };
                for node in &resolved.flow.nodes {
                    node.target.release().iter().for_each(|release| found(node.node_key.as_str(), release));
                }
                for (subflow, child) in resolved.flow.external_subflows.iter().zip(&resolved.subflows) {
                    let key = subflow.subflow_key.as_str();
                    if let Scope::Dependency { package } = &subflow.target.flow().scope {
                        with_pin(&self.store, &access, package)?
                            .last()
                            .iter()
                            .for_each(|it| found(key, &it.release));
                    }
                    frames.extend(child.clone().map(|child| (child, [&keys[..], &[key.into()]].concat())));
                }
            }
        }
        Ok(usages)
    }

    /// What the active releases offer that has every word of `query`. The last installed comes first.
    pub fn search_catalog(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        query: &str,
    ) -> Result<Vec<CatalogEntry>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        let (query, mut entries) = (query.to_lowercase(), Vec::new());
        let (installed, paper) =
            (self.store.read(&access, |reader| reader.releases(None))?, &*crate::paper::PAPER);
        let active = installed.iter().rev().filter(|stored| stored.is_active);
        let active = active
            .map(|stored| Ok((stored, self.is_verified(stored), self.contents(&access, stored)?.offers)));
        // What is built in is found by name, and is not among all that the Project has installed.
        let built_in = query
            .contains("paper")
            .then(|| Ok::<_, Error>((&paper.stored, true, paper.contents.offers.clone())));
        for release in active.chain(built_in) {
            let (stored, verified, offers) = release?;
            for offer in offers {
                let (label, description) = offer.export.about();
                let text =
                    [stored.release.package.package_key.as_str(), offer.export.key(), label, description]
                        .join(" ")
                        .to_lowercase();
                if query.split_whitespace().all(|word| text.contains(word)) {
                    entries.push(CatalogEntry { target: offer.target, export: offer.export, verified });
                }
            }
        }
        // An exact key is the best match.
        entries.sort_by_key(|entry| entry.export.key() != query.trim());
        Ok(entries)
    }

    /// A Flow of the last installed release of that name, and the pin that a Subflow needs for it.
    pub fn packaged_flow(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        name: &str,
        key: &FlowKey,
    ) -> Result<serde_json::Value, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        let mut named = self.named(&access, name)?;
        named.sort_by_key(|stored| stored.is_active);
        let stored = named.pop().expect("`named` refuses a name that nothing has");
        let (flows, pin) =
            (open_pinned(&self.store, &access, &stored.release.package)?, stored.release.package);
        let flows = flows.as_ref().map_or(&[][..], |(package, _)| package.flows());
        let found = flows.iter().find(|packaged| packaged.flow.flow_key == *key).ok_or_else(|| {
            Diagnostic::new(Code::TargetNotFound, format!("the package `{name}` has no Flow `{key}`"))
                .suggest(key.as_str(), flows.iter().map(|packaged| packaged.flow.flow_key.as_str()))
        })?;
        Ok(
            serde_json::json!({"scope": Scope::Dependency { package: pin }, "document": found.flow.document()}),
        )
    }

    /// Asked before every Run: the release is active in this Project, and its signature still holds.
    pub(crate) fn check_usable(&self, access: &Authorized, release: &Release) -> Result<(), Faults> {
        if crate::paper::built_in(release).is_some() {
            return Ok(());
        }
        let stored = self.stored_release(access, release)?;
        if !stored.is_active {
            let (key, version) = (&release.package.package_key, &release.package.package_version);
            let fault = Diagnostic::new(
                Code::PackageAccessDenied,
                format!("the package {key} {version} is in quarantine"),
            );
            return Err(fault
                .param("package", release)
                .help(format!(
                    "to allow it: pxlab package activate {key}@{version}{}",
                    access.project().option()
                ))
                .into());
        }
        Ok(self.check_claim(&stored)?)
    }

    pub(crate) fn check_claim(&self, stored: &StoredRelease) -> Result<(), Diagnostic> {
        let Some(claim) = &stored.claim else { return Ok(()) };
        let claim = serde_json::from_str(claim)
            .ok()
            .filter(|claim: &pxflow_package::Claim| claim.release == stored.release);
        let claim = claim
            .ok_or_else(|| Error::Damaged("the ledger holds a signature that is not its release's".into()))?;
        self.trust()?.check(&claim, crate::unix_now()).map(drop)
    }

    fn is_verified(&self, stored: &StoredRelease) -> bool {
        stored.claim.is_some() && self.check_claim(stored).is_ok()
    }

    pub(crate) fn contents(&self, access: &Authorized, stored: &StoredRelease) -> Result<Contents, Error> {
        self.store.read(access, |reader| reader.release_contents(stored))
    }

    pub(crate) fn stored_release(
        &self,
        access: &Authorized,
        release: &Release,
    ) -> Result<StoredRelease, Diagnostic> {
        let all =
            self.store.read(access, |reader| reader.releases(Some(release.package.package_key.as_str())))?;
        all.iter()
            .find(|stored| stored.release == *release)
            .cloned()
            .ok_or_else(|| not_installed("the Flow", release, &all, access.project()))
    }

    pub(crate) fn named(&self, access: &Authorized, name: &str) -> Result<Vec<StoredRelease>, Diagnostic> {
        let all = self.store.read(access, |reader| reader.releases(None))?;
        let named: Vec<_> = all.iter().filter(|stored| is_named(&stored.release, name)).cloned().collect();
        let missing = || {
            let fault = Diagnostic::new(
                Code::PackageNotInstalled,
                format!("{} has no package `{name}`", access.project()),
            );
            fault.help("install it with `pxlab package install`; `pxlab package list` shows what there is")
        };
        Some(named).filter(|named| !named.is_empty()).ok_or_else(missing)
    }

    async fn set_active(
        &self,
        access: &Authorized,
        mut releases: Vec<StoredRelease>,
        is_active: bool,
    ) -> Result<Vec<InstalledRelease>, Faults> {
        releases.iter_mut().for_each(|stored| stored.is_active = is_active);
        let written = self.store.write(access, move |writer| {
            releases
                .iter()
                .try_for_each(|stored| writer.set_active(&stored.release, is_active))
                .map(|()| releases)
        });
        written.await?.iter().map(|stored| self.describe_release(access, stored)).collect()
    }

    pub(crate) fn describe_release(
        &self,
        access: &Authorized,
        stored: &StoredRelease,
    ) -> Result<InstalledRelease, Faults> {
        let Contents { offers, flows, capabilities, environment } = self.contents(access, stored)?;
        Ok(InstalledRelease {
            release: stored.release.clone(),
            state: if stored.is_active { ReleaseState::Active } else { ReleaseState::Quarantined },
            signed: stored.claim.is_some(),
            verified: self.is_verified(stored),
            capabilities,
            exports: offers.iter().map(|offer| offer.export.key().into()).collect(),
            flows,
            distributions: environment
                .iter()
                .flat_map(|it| &it.distributions)
                .map(Pin::requirement)
                .collect(),
        })
    }
}
