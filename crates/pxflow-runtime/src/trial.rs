//! Tries a package in a home of its own, through the very path that a Project's Runs take.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use pxflow_core::capability::{Capability, SetGrant};
use pxflow_core::component::CatalogEntry;
use pxflow_core::flow::Draft;
use pxflow_core::limits::Allowance;
use pxflow_core::run::{Inputs, Run, RunCommand};
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowTarget, PrincipalRef, Project};
use tempfile::TempDir;

use crate::runs::mint;
use crate::{Machine, Service, failure};

pub struct Trial {
    service: Arc<Service>,
    owner: PrincipalRef,
    project: Project,
    entries: Vec<CatalogEntry>,
    _home: TempDir,
}

impl Trial {
    /// `package` is an unsigned package file.
    pub async fn of(machine: Machine, package: &Path, grants: Vec<SetGrant>) -> Result<Self, Faults> {
        let home = TempDir::with_prefix("pxlab-trial-").map_err(|error| failure::of_host(&error))?;
        let (owner, project) = (PrincipalRef::from("principal_trial".to_owned()), Project::DEFAULT.parse()?);
        let service = Service::open(&home.path().into(), machine, crate::Duty::Personal, owner.clone())?;
        let installed =
            service.install_package(service.begin_package(&owner, &project)?.copy(package)?, true).await?;
        service.activate(&owner, &project, installed.release.package.package_key.as_str()).await?;
        for grant in grants {
            service.set_grant(&owner, &project, grant).await?;
        }
        Ok(Self {
            entries: service.search_catalog(&owner, &project, "")?,
            service,
            owner,
            project,
            _home: home,
        })
    }

    /// A Flow of the one Node that runs `key`, or the package's only export, and that Node's limits.
    pub fn flow(
        &self,
        key: Option<&str>,
        settings: impl FnOnce(&CatalogEntry) -> Result<serde_json::Value, Faults>,
    ) -> Result<(Draft, Allowance), Faults> {
        let keys = || self.entries.iter().map(|entry| entry.export.key());
        let entry = match (key, &self.entries[..]) {
            (None, [only]) => only,
            (None, _) => {
                return Err(Diagnostic::new(
                    Code::AmbiguousTarget,
                    "there are several Components; name one with `--key`",
                )
                .suggest("", keys())
                .into());
            }
            (Some(key), entries) => {
                entries.iter().find(|entry| entry.export.key() == key).ok_or_else(|| {
                    Diagnostic::new(Code::ComponentNotFound, format!("there is no Component `{key}`"))
                        .suggest(key, keys())
                })?
            }
        };
        let allowance = entry.export.policy().limits.unwrap_or_default().within(&Default::default());
        Ok((Draft::around(entry, &settings(entry)?)?, allowance))
    }

    pub async fn add_artifact(&self, file: &Path) -> Result<Digest, Faults> {
        self.service.keep_artifact(self.service.begin_artifact(&self.owner, &self.project)?.copy(file)?).await
    }

    pub fn artifact(&self, digest: Digest) -> Result<std::path::PathBuf, Faults> {
        self.service.artifact(&self.owner, &self.project, digest)
    }

    /// Returns the Run once it has ended.
    pub async fn run(&self, draft: &Draft, inputs: &Inputs) -> Result<Run, Faults> {
        let revision_ref =
            self.service.save_flow(&self.owner, &self.project, draft.save()).await?.new_revision_ref;
        let target = FlowTarget::in_project(self.project.clone(), draft.flow.flow_key.clone(), revision_ref);
        let mut command = RunCommand::new(
            mint("trial").into(),
            target,
            draft.flow.wiring().interface.results.requested(&[])?,
        );
        // A trial is there to show what a call does and uses.
        command.refresh = true;
        let run =
            self.service.submit_run(&self.owner, command.encode(inputs).as_bytes(), Duration::MAX).await?;
        let run = Arc::unwrap_or_clone(run);
        Ok(Run { diagnostics: run.diagnostics.map(offer_option), ..run })
    }
}

/// A trial has no Project to make a grant in, so a denial offers the option instead.
fn offer_option(fault: Diagnostic) -> Diagnostic {
    let capability = fault.params.get("capability").and_then(|capability| capability.as_str()?.parse().ok());
    let advice =
        fault.help.as_ref().and_then(|help| help.split_once("pxlab grant ")).map(|(advice, _)| advice);
    let (Some(capability), Some(advice)) = (capability, advice) else { return fault };
    let value = match capability {
        Capability::Read(_) | Capability::Write(_) => "=FOLDER",
        Capability::Secret(_) => "=VALUE",
        Capability::Http(_) => "",
    };
    let help = format!("{advice}--grant {capability}{value}");
    fault.help(help)
}
