//! Ed25519 keys and their files. Each key names the one publisher that it signs for.

use std::fmt;

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use pxflow_core::json::{self, Json};
use pxflow_core::{Code, Diagnostic, Digest, Faults, PublisherKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Algorithm, Hex};
use crate::{Distrust, document};

/// Not `Serialize`, so that only [`PrivateKey::encode`] can write it anywhere.
#[derive(Clone)]
pub struct PrivateKey {
    publisher: PublisherKey,
    key: SigningKey,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PrivateKeyFile {
    #[schemars(range(min = 1, max = 1))]
    schema_version: u32,
    publisher: PublisherKey,
    algorithm: Algorithm,
    private_key: Hex<32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PublicKey {
    #[schemars(range(min = 1, max = 1))]
    schema_version: u32,
    publisher: PublisherKey,
    algorithm: Algorithm,
    public_key: Hex<32>,
}

impl PrivateKey {
    /// From the operating system's randomness.
    pub fn generate(publisher: PublisherKey) -> Result<Self, Diagnostic> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| {
            Diagnostic::new(
                Code::ExecutionInfrastructureFailed,
                format!("there is no randomness for a key: {error}"),
            )
        })?;
        Ok(Self::from_seed(publisher, seed))
    }

    pub fn from_seed(publisher: PublisherKey, seed: [u8; 32]) -> Self {
        Self { publisher, key: SigningKey::from_bytes(&seed) }
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Faults> {
        if has_member(bytes, "publicKey") {
            return Err(wrong_file("this is a public key").help("give the file without `.pub`").into());
        }
        // Other faults could quote the file.
        let file: PrivateKeyFile = document::decode_v1(bytes).map_err(|faults| match faults[0].code {
            Code::SchemaUnsupportedVersion => faults,
            _ => wrong_file("this is not a private key").help("make one with `pxlab key new`").into(),
        })?;
        Ok(Self::from_seed(file.publisher, file.private_key.0))
    }

    pub fn encode(&self) -> Vec<u8> {
        json::readable(&PrivateKeyFile {
            schema_version: 1,
            publisher: self.publisher.clone(),
            algorithm: Algorithm::Ed25519,
            private_key: Hex(self.key.to_bytes()),
        })
    }

    pub fn public(&self) -> PublicKey {
        PublicKey {
            schema_version: 1,
            publisher: self.publisher.clone(),
            algorithm: Algorithm::Ed25519,
            public_key: Hex(self.key.verifying_key().to_bytes()),
        }
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Hex<64> {
        Hex(self.key.sign(message).to_bytes())
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "PrivateKey({}, {})", self.publisher, self.public().id())
    }
}

impl PublicKey {
    pub fn decode(bytes: &[u8]) -> Result<Self, Faults> {
        if has_member(bytes, "privateKey") {
            return Err(wrong_file("this is a private key")
                .help("keep it secret, and give the `.pub` file")
                .into());
        }
        let key: Self = document::decode_v1(bytes)?;
        key.check()?;
        Ok(key)
    }

    pub fn encode(&self) -> Vec<u8> {
        json::readable(self)
    }

    pub fn publisher(&self) -> &PublisherKey {
        &self.publisher
    }

    /// The digest of the key's 32 bytes. Renaming the publisher does not change it.
    pub fn id(&self) -> Digest {
        Digest::of_bytes(self.public_key.0)
    }

    /// Refuses a point of small order, and a second spelling of a point, which would have a second id.
    pub(super) fn check(&self) -> Result<VerifyingKey, Diagnostic> {
        let is_sound =
            |key: &VerifyingKey| !key.is_weak() && key.to_edwards().compress().0 == self.public_key.0;
        (VerifyingKey::from_bytes(&self.public_key.0).ok().filter(is_sound))
            .ok_or_else(|| wrong_file("this is not a sound ed25519 key").at("/publicKey"))
    }

    pub(super) fn has_signed(&self, message: &[u8], signature: &Hex<64>) -> bool {
        self.check().is_ok_and(|key| key.verify_strict(message, &Signature::from_bytes(&signature.0)).is_ok())
    }

    pub(crate) fn require_publisher(&self, publisher: &PublisherKey) -> Result<(), Diagnostic> {
        if self.publisher == *publisher {
            return Ok(());
        }
        Err(Distrust::WrongPublisher
            .because(format!("the key signs for the publisher `{}`, not for `{publisher}`", self.publisher))
            .param("keyId", self.id()))
    }
}

fn has_member(bytes: &[u8], name: &str) -> bool {
    Json::parse(bytes).is_ok_and(|tree| tree.get(name).is_some())
}

fn wrong_file(message: &str) -> Diagnostic {
    Diagnostic::new(Code::SchemaInvalid, message)
}
