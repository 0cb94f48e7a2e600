//! The published JSON Schemas of this crate's formats. They are the ones that files are checked against.

use pxflow_core::json;
use schemars::JsonSchema;
use serde_json::{Value, json};

use crate::contents::{Executors, FunctionEntry};
use crate::envelope::{DetachedSignature, ReleaseEnvelope};
use crate::project::Dependencies;
use crate::trust::PrivateKeyFile;
use crate::{Claim, DerivationOperation, ImportReceipt, Manifest, PublicKey, RevocationList, TrustStore};

/// Each schema with its file name.
pub fn all() -> Vec<(&'static str, Value)> {
    vec![
        ("package-manifest.v1.schema.json", of::<Manifest>()),
        ("package-function.v1.schema.json", of::<FunctionEntry>()),
        ("package-executors.v1.schema.json", of::<Executors>()),
        ("package-dependencies.v1.schema.json", of::<Dependencies>()),
        ("package-signature.v1.schema.json", of::<DetachedSignature>()),
        ("package-release-envelope.v1.schema.json", release_envelope(1)),
        ("package-release-envelope.v2.schema.json", release_envelope(2)),
        ("package-private-key.v1.schema.json", of::<PrivateKeyFile>()),
        ("package-public-key.v1.schema.json", of::<PublicKey>()),
        ("package-trust-store.v1.schema.json", of::<TrustStore>()),
        ("package-revocation-list.v1.schema.json", of::<RevocationList>()),
        ("package-claim.v1.schema.json", of::<Claim>()),
        ("package-derivation-operation.v1.schema.json", of::<DerivationOperation>()),
        ("package-import-receipt.v1.schema.json", of::<ImportReceipt>()),
    ]
}

fn of<T: JsonSchema>() -> Value {
    json::generator().into_root_schema_for::<T>().to_value()
}

/// One Rust type holds both versions, in each of which every member is required.
fn release_envelope(version: u32) -> Value {
    let mut schema = of::<ReleaseEnvelope>();
    let mut properties = schema["properties"].as_object().cloned().unwrap_or_default();
    properties.insert("schemaVersion".into(), json!({"const": version}));
    if version == 1 {
        properties.retain(|name, _| name != "publisher" && name != "flows");
        schema["$defs"]["Platform"] = json!({"const": "python"});
    }
    schema["required"] = properties.keys().cloned().collect();
    schema["properties"] = properties.into();
    schema
}
