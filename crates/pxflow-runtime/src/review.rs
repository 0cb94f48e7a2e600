//! What people look at before they decide: a release, the trusted keys, and the Runs that wait for them.

use pxflow_core::access::Permission;
use pxflow_core::component::Export;
use pxflow_core::run::RunSummary;
use pxflow_core::{Diagnostic, Digest, Faults, PrincipalRef, Project, PublisherKey};
use pxflow_package::{Claim, PublicKey};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{InstalledRelease, Service, TrustView};

/// Of each list. They are queues, so dealing with the oldest shows the next.
const MOST_WAITING: u32 = 200;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReleaseReview {
    pub release: InstalledRelease,
    /// Of the key that signed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_id: Option<Digest>,
    /// Why that signature does not hold now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distrust: Option<Diagnostic>,
    pub exports: Vec<Export>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrustedKey {
    pub publisher: PublisherKey,
    pub key_id: Digest,
    pub is_revoked: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WaitingRuns {
    /// Not the cases of Batches, which are approved together.
    pub for_approval: Vec<RunSummary>,
    pub for_reconciliation: Vec<RunSummary>,
}

impl TrustView {
    pub fn keys(&self) -> Vec<TrustedKey> {
        let described = |key: &PublicKey| TrustedKey {
            publisher: key.publisher().clone(),
            key_id: key.id(),
            is_revoked: self.list.as_ref().is_some_and(|list| list.revoked().contains(&key.id())),
        };
        self.store.keys().iter().map(described).collect()
    }
}

impl Service {
    /// Of the release that `activate` would take for that name. None of its code runs.
    pub fn review_release(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        name: &str,
    ) -> Result<ReleaseReview, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        let stored = self.named(&access, name)?.pop().expect("`named` refuses a name that nothing has");
        let claim = stored.claim.as_deref().and_then(|claim| serde_json::from_str::<Claim>(claim).ok());
        Ok(ReleaseReview {
            release: self.describe_release(&access, &stored)?,
            key_id: claim.map(|claim| claim.key_id),
            distrust: self.check_claim(&stored).err(),
            exports: self.contents(&access, &stored)?.offers.into_iter().map(|offer| offer.export).collect(),
        })
    }

    pub fn waiting_runs(&self, principal: &PrincipalRef, project: &Project) -> Result<WaitingRuns, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadRun)?;
        Ok(WaitingRuns {
            for_approval: self.store.read(&access, |reader| reader.runs_awaiting_approval(MOST_WAITING))?,
            for_reconciliation: self.store.read(&access, |reader| reader.unreconciled_runs(MOST_WAITING))?,
        })
    }
}
