//! Content digests, written `sha256:<64 lowercase hex digits>`.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::{Code, Diagnostic, json};

pub(crate) const DIGEST_PATTERN: &str = "^sha256:[0-9a-f]{64}$";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of_bytes(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The digest of `value` in RFC 8785 form.
    pub fn of_json(value: &impl Serialize) -> Self {
        Self::of_bytes(json::canonical(value))
    }

    /// Enough for a person to tell two apart.
    pub fn short(&self) -> String {
        self.hex()[..12].into()
    }

    pub fn hex(&self) -> String {
        hex::encode(self.0)
    }
}

/// Takes the digest of bytes that are written to it piece by piece.
#[derive(Clone, Default)]
pub struct Hasher(Sha256);

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn finish(self) -> Digest {
        Digest(self.0.finalize().into())
    }
}

impl FromStr for Digest {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let digits = text.strip_prefix("sha256:").filter(|digits| !digits.contains(char::is_uppercase));
        digits.and_then(|digits| hex::FromHex::from_hex(digits).ok()).map(Self).ok_or_else(|| {
            let shown = crate::diagnostic::shortened(text);
            Diagnostic::new(Code::SchemaInvalid, format!("`{shown}` is not a content digest"))
                .help("a digest is `sha256:` and 64 lowercase hexadecimal digits")
        })
    }
}

impl TryFrom<String> for Digest {
    type Error = Diagnostic;

    fn try_from(text: String) -> Result<Self, Diagnostic> {
        text.parse()
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = [0; 71];
        let (prefix, digits) = text.split_at_mut(7);
        prefix.copy_from_slice(b"sha256:");
        hex::encode_to_slice(self.0, digits).map_err(|_| fmt::Error)?;
        formatter.write_str(str::from_utf8(&text).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl JsonSchema for Digest {
    fn schema_name() -> Cow<'static, str> {
        "ContentDigest".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": DIGEST_PATTERN})
    }
}
