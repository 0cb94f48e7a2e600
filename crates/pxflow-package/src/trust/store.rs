//! The trust store: the root's public key, and each trusted key with its publisher.

use pxflow_core::{Code, Diagnostic, Digest, Faults, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::PublicKey;
use crate::document;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrustStore {
    #[schemars(range(min = 1, max = 1))]
    schema_version: u32,
    /// Signs the revocation list, and no package.
    root: PublicKey,
    /// A set.
    keys: Vec<PublicKey>,
}

impl TrustStore {
    pub const FILE_NAME: &str = "publisher-trust-store.v1.json";

    pub fn new(root: PublicKey) -> Self {
        Self { schema_version: 1, root, keys: Vec::new() }
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Faults> {
        let Self { root, keys, .. } = document::decode_v1(bytes)?;
        root.check()?;
        let mut store = Self::new(root);
        keys.into_iter().try_for_each(|key| store.add(key).map(drop))?;
        Ok(store)
    }

    /// RFC 8785.
    pub fn encode(&self) -> Vec<u8> {
        json::canonical(self).into_bytes()
    }

    /// Returns whether the key is new. Adding a revoked key does not bring it back.
    pub fn add(&mut self, key: PublicKey) -> Result<bool, Diagnostic> {
        key.check()?;
        if key.id() == self.root.id() {
            return Err(Diagnostic::new(Code::KeyConflict, "the root key cannot also be a publisher's key"));
        }
        match self.keys.binary_search_by_key(&key.id(), PublicKey::id) {
            Ok(index) => self.keys[index].require_publisher(key.publisher()).map(|()| false),
            Err(index) => {
                self.keys.insert(index, key);
                Ok(true)
            }
        }
    }

    pub fn root(&self) -> &PublicKey {
        &self.root
    }

    pub fn keys(&self) -> &[PublicKey] {
        &self.keys
    }

    pub fn key(&self, id: Digest) -> Option<&PublicKey> {
        self.keys.iter().find(|key| key.id() == id)
    }
}
