//! The verifier. Only it can make a [`Verified`].

use pxflow_core::flow::Release;
use pxflow_core::{Diagnostic, Digest, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Hex, RevocationList, TrustStore};
use crate::digests::Fields;
use crate::{Distrust, Package, envelope};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Envelope {
    ContainerDetachedSignature,
    PublisherReleaseEnvelope,
}

/// That a key signed a release. The signature covers every other member, so a claim can be kept anywhere
/// and checked again without the package.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    pub envelope: Envelope,
    pub release: Release,
    /// The digest of the manifest core and closure, or of the release envelope.
    pub statement_digest: Digest,
    pub key_id: Digest,
    pub(crate) signature: Hex<64>,
}

impl Claim {
    /// The first field keeps a signature of one envelope from ever being valid in the other.
    pub(crate) fn signed_bytes(&self) -> Vec<u8> {
        let domain = match self.envelope {
            Envelope::ContainerDetachedSignature => "pipelinexlab.container-detached-signature.v1",
            Envelope::PublisherReleaseEnvelope => "pipelinexlab.publisher-release-envelope.v1",
        };
        let subject =
            json!({"keyId": self.key_id, "release": self.release, "statementDigest": self.statement_digest});
        Fields::default().text(domain).text(json::canonical(&subject)).into_bytes()
    }
}

/// Proof that a trusted key of its publisher signed a release, and was not revoked when this was made.
#[derive(Clone, Debug)]
pub struct Verified(Claim);

impl Verified {
    pub fn release(&self) -> &Release {
        &self.0.release
    }

    /// What to keep for [`Trust::check`].
    pub fn claim(&self) -> &Claim {
        &self.0
    }
}

/// A store, and a revocation list that its root signed. Keeping one is safe as far as time goes, since
/// each check takes the time again; make a new one when either file changes.
#[derive(Clone, Debug)]
pub struct Trust {
    store: TrustStore,
    list: RevocationList,
}

impl Trust {
    /// `highest_seen` is the highest `sequence` of any list accepted before, or 0.
    pub fn new(
        store: TrustStore,
        list: Option<RevocationList>,
        now: u64,
        highest_seen: u64,
    ) -> Result<Self, Diagnostic> {
        let list = list.ok_or_else(|| {
            Distrust::ListMissing.because("there is no revocation list, so no signature can be trusted")
        })?;
        list.check_origin(store.root(), highest_seen)?;
        list.check_window(now)?;
        Ok(Self { store, list })
    }

    pub fn store(&self) -> &TrustStore {
        &self.store
    }

    pub fn list(&self) -> &RevocationList {
        &self.list
    }

    pub fn verify(&self, package: &Package, now: u64) -> Result<Verified, Diagnostic> {
        package.require_supported()?;
        self.check(&envelope::read_claim(package)?, now)
    }

    /// Costs one ed25519 verification.
    pub fn check(&self, claim: &Claim, now: u64) -> Result<Verified, Diagnostic> {
        self.list.check_window(now)?;
        let (publisher, package) = (&claim.release.publisher, &claim.release.package.package_key);
        let refuse = |reason: Distrust, predicate: &str| {
            reason.because(format!("the package `{package}` {predicate}")).param("keyId", claim.key_id)
        };
        if self.list.revoked().contains(&claim.key_id) {
            return Err(refuse(Distrust::RevokedKey, "is signed with a key that has been revoked")
                .help(format!("ask `{publisher}` for a release signed with a new key")));
        }
        let key = self.store.key(claim.key_id).ok_or_else(|| {
            refuse(Distrust::UnknownKey, "is signed with a key that is not trusted here")
                .help(format!("get the public key from `{publisher}`, then run `pxlab trust add KEY.pub`"))
        })?;
        key.require_publisher(publisher)?;
        if !key.has_signed(&claim.signed_bytes(), &claim.signature) {
            return Err(refuse(Distrust::BadSignature, "is not what was signed"));
        }
        Ok(Verified(claim.clone()))
    }
}
