//! Whether a Project can use the releases that a Flow pins. If not, the Flow opens read-only.

use std::collections::BTreeMap;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::flow::{FlowDocument, FlowHead, Release, pinned_below};
use pxflow_core::{Faults, FlowKey, PrincipalRef, Project};
use serde::Serialize;

use crate::Service;

#[derive(Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenedFlow {
    #[serde(flatten)]
    head: FlowHead,
    read_only: bool,
    diagnostics: Faults,
}

/// Each release that the Flows' Nodes pin, once, but for those that are built in.
pub fn pinned<'a>(flows: impl IntoIterator<Item = &'a FlowDocument>) -> Vec<Release> {
    let releases = flows.into_iter().flat_map(|flow| &flow.nodes).filter_map(|node| node.target.release());
    let releases = releases.filter(|release| crate::paper::built_in(release).is_none());
    let distinct: BTreeMap<_, _> =
        releases.map(|release| ((&release.package, release.release_byte_digest), release)).collect();
    distinct.into_values().cloned().collect()
}

impl Service {
    pub fn open_flow(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        key: &FlowKey,
    ) -> Result<OpenedFlow, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        let head = self.existing_head(&access, key)?;
        let subflows = self.subflows_of(&access, [&head.document])?;
        let diagnostics = self.unusable(&access, &pinned(subflows.iter().chain([&head.document])));
        Ok(OpenedFlow { head, read_only: !diagnostics.is_empty(), diagnostics })
    }

    /// The Project's own revisions that `flows` pin, at any depth.
    pub(crate) fn subflows_of<'a>(
        &self,
        access: &Authorized,
        flows: impl IntoIterator<Item = &'a FlowDocument>,
    ) -> pxflow_store::Result<Vec<FlowDocument>> {
        self.store.read(access, |reader| {
            pinned_below(flows, |it| reader.flow_revision(&it.flow_key, it.revision_ref))
        })
    }

    /// Why each of these cannot be used now, and what to do about it.
    pub fn check_pins(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        releases: &[Release],
    ) -> Result<Faults, Faults> {
        Ok(self.unusable(&self.authorizer.authorize(principal, project, Permission::ReadFlow)?, releases))
    }

    fn unusable(&self, access: &Authorized, releases: &[Release]) -> Faults {
        let mut faults = Faults::default();
        for release in releases {
            faults.note(self.check_usable(access, release));
        }
        faults
    }
}
