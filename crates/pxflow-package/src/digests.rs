//! The three package digests. An entry's bytes enter each through their SHA-256, so they are hashed once.

use pxflow_core::{Digest, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest as _, Sha256};

use crate::{Manifest, layout};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Digests {
    /// A reference's `releaseByteDigest`.
    pub byte_digest: Digest,
    /// A reference's `packageDigest`.
    pub semantic_digest: Digest,
    pub execution_digest: Digest,
}

impl Digests {
    /// `manifest` is sorted, and gives the canonical size of each JSON entry.
    pub(crate) fn of(manifest: &Manifest) -> Self {
        let common = common(manifest);
        let start = |domain: &str| Fields::default().text(domain).then(&common);
        let entries = || manifest.entries.iter();

        let byte = start("pipelinexlab.package.byte.v1")
            .list(entries(), |fields, entry| fields.text(entry.digest.to_string()));
        let semantic = start("pipelinexlab.package.semantic.v1").list(entries(), |fields, entry| {
            let form = if layout::is_document(&entry.path) { "json" } else { "binary" };
            fields.text(form).text(entry.digest.to_string())
        });
        let execution = start("pipelinexlab.package.execution.v1")
            .list(entries().filter(|entry| layout::is_code(&entry.path)), |fields, entry| {
                fields.text(&entry.path).text(json::canonical(&json!({"componentCodeDigest": entry.digest})))
            })
            .list(manifest.required_features.iter(), Fields::text);
        Self {
            byte_digest: byte.digest(),
            semantic_digest: semantic.digest(),
            execution_digest: execution.digest(),
        }
    }
}

/// The canonical manifest core and the ordered closure of content entries.
pub fn common(manifest: &Manifest) -> Fields {
    let mut core = json::to_value(manifest);
    core.as_object_mut().and_then(|members| members.remove("entries"));
    Fields::default().text(json::canonical(&core)).list(manifest.entries.iter(), |fields, entry| {
        fields.text(&entry.path).text(entry.bytes.to_string()).text(entry.digest.to_string())
    })
}

/// Texts, each after its length, so that no two sequences of them have the same bytes.
#[derive(Default)]
pub struct Fields(Vec<u8>);

impl Fields {
    pub fn text(mut self, text: impl AsRef<str>) -> Self {
        self.0.extend((text.as_ref().len() as u64).to_be_bytes());
        self.0.extend(text.as_ref().as_bytes());
        self
    }

    fn list<T>(self, items: impl Iterator<Item = T> + Clone, add: impl FnMut(Self, T) -> Self) -> Self {
        let count = items.clone().count();
        items.fold(self.text(count.to_string()), add)
    }

    fn then(mut self, more: &Self) -> Self {
        self.0.extend(&more.0);
        self
    }

    pub fn digest(&self) -> Digest {
        Digest::of_bytes(&self.0)
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}

pub fn finish(hasher: Sha256) -> Digest {
    format!("sha256:{}", hex::encode(hasher.finalize())).parse().expect("SHA-256 gives 64 hexadecimal digits")
}
