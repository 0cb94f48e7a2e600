//! The revocation list, which the root key signs and which holds only for a window of time.

use std::collections::BTreeSet;

use pxflow_core::{Diagnostic, Digest, Faults, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Algorithm, Hex, PrivateKey, PublicKey};
use crate::{Distrust, document};

/// 90 days.
pub const MAX_WINDOW_SECONDS: u64 = 7_776_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RevocationList {
    #[schemars(range(min = 1, max = 1))]
    schema_version: u32,
    /// Rises with each list, so that an older one cannot be put back.
    #[schemars(range(min = 1, max = 9_007_199_254_740_991u64))]
    sequence: u64,
    /// The first second in which the list holds, since the Unix epoch.
    not_before: u64,
    /// The last.
    not_after: u64,
    revoked_key_ids: BTreeSet<Digest>,
    root_key_id: Digest,
    algorithm: Algorithm,
    signature_value: Hex<64>,
}

impl RevocationList {
    pub const FILE_NAME: &str = "publisher-revocation-list.v1.json";

    /// The first list: empty, and good for the longest window from `now`.
    pub fn new(root: &PrivateKey, now: u64) -> Self {
        Self::issue(root, 1, BTreeSet::new(), now)
    }

    /// Checks only its form. [`super::Trust::new`] checks the rest.
    pub fn decode(bytes: &[u8]) -> Result<Self, Faults> {
        document::decode_v1(bytes)
    }

    /// RFC 8785.
    pub fn encode(&self) -> Vec<u8> {
        json::canonical(self).into_bytes()
    }

    /// The next list, with a new window. This one may have expired, but must be the root's own and not
    /// rolled back: otherwise renewing would put the root's name to a list with revocations missing.
    pub fn renew(&self, root: &PrivateKey, now: u64, highest_seen: u64) -> Result<Self, Diagnostic> {
        self.next(root, None, now, highest_seen)
    }

    /// Like [`RevocationList::renew`], with one more key revoked.
    pub fn revoke(
        &self,
        key_id: Digest,
        root: &PrivateKey,
        now: u64,
        highest_seen: u64,
    ) -> Result<Self, Diagnostic> {
        self.next(root, Some(key_id), now, highest_seen)
    }

    fn next(
        &self,
        root: &PrivateKey,
        key_id: Option<Digest>,
        now: u64,
        highest_seen: u64,
    ) -> Result<Self, Diagnostic> {
        if root.public().id() != self.root_key_id {
            return Err(
                Distrust::WrongRootKey.because("this is not the root key that the revocation list names")
            );
        }
        self.check_origin(&root.public(), highest_seen)?;
        let revoked = self.revoked_key_ids.iter().copied().chain(key_id).collect();
        Ok(Self::issue(root, self.sequence + 1, revoked, now))
    }

    fn issue(root: &PrivateKey, sequence: u64, revoked_key_ids: BTreeSet<Digest>, now: u64) -> Self {
        let unsigned = Self {
            schema_version: 1,
            sequence,
            not_before: now,
            not_after: now.saturating_add(MAX_WINDOW_SECONDS),
            revoked_key_ids,
            root_key_id: root.public().id(),
            algorithm: Algorithm::Ed25519,
            signature_value: Hex([0; 64]),
        };
        Self { signature_value: root.sign(unsigned.signed_text().as_bytes()), ..unsigned }
    }

    fn signed_text(&self) -> String {
        let mut list = json::to_value(self);
        list.as_object_mut().and_then(|members| members.remove("signatureValue"));
        json::canonical(&list)
    }

    pub(super) fn check_origin(&self, root: &PublicKey, highest_seen: u64) -> Result<(), Diagnostic> {
        if self.root_key_id != root.id()
            || !root.has_signed(self.signed_text().as_bytes(), &self.signature_value)
        {
            return Err(Distrust::ListBadSignature.because("the root key did not sign this revocation list"));
        }
        if self.sequence < highest_seen {
            let message =
                format!("this is revocation list {}, but list {highest_seen} has been seen", self.sequence);
            return Err(Distrust::ListRolledBack.because(message).help("put the newest list back"));
        }
        Ok(())
    }

    pub(super) fn check_window(&self, now: u64) -> Result<(), Diagnostic> {
        let fault = if self.not_after.checked_sub(self.not_before).is_none_or(|it| it > MAX_WINDOW_SECONDS) {
            Distrust::ListWindowInvalid
                .because("the revocation list's window is empty, or longer than 90 days")
        } else if now < self.not_before {
            Distrust::ListNotYetValid
                .because("the revocation list does not hold yet")
                .help("check this machine's clock")
        } else if now > self.not_after {
            Distrust::ListExpired
                .because("the revocation list has expired")
                .help("renew it with the root key")
        } else {
            return Ok(());
        };
        Err(fault.param("notBefore", self.not_before).param("notAfter", self.not_after))
    }

    pub fn sequence(&self) -> u64 {
        self.sequence
    }

    pub fn not_before(&self) -> u64 {
        self.not_before
    }

    pub fn not_after(&self) -> u64 {
        self.not_after
    }

    pub fn revoked(&self) -> &BTreeSet<Digest> {
        &self.revoked_key_ids
    }
}
