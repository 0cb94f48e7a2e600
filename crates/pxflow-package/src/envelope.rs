//! `signature.json`: a container's detached signature, or a release's signed envelope.

use std::io::{Read, Seek, Write};

use pxflow_core::component::Export;
use pxflow_core::flow::NodeTarget;
use pxflow_core::{
    ComponentKey, Diagnostic, Digest, Faults, FlowKey, FunctionKey, PackageKey, PublisherKey, json,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::container::{Archive, Writer};
use crate::trust::{Algorithm, Hex};
use crate::{Claim, Distrust, Envelope, Kind, Package, PrivateKey, digests, document, layout};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Signature {
    key_id: Digest,
    algorithm: Algorithm,
    value: Hex<64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DetachedSignature {
    #[schemars(range(min = 1, max = 1))]
    schema_version: u32,
    signature: Signature,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReleaseEnvelope {
    #[schemars(range(min = 1, max = 2))]
    schema_version: u32,
    /// In version 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    publisher: Option<PublisherKey>,
    package_key: PackageKey,
    package_version: String,
    platform: Platform,
    artifact_digest: Digest,
    descriptor_digest: Digest,
    dependency_lock_digest: Digest,
    functions: Vec<ListedFunction>,
    components: Vec<ListedComponent>,
    /// In version 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    flows: Option<Vec<ListedFlow>>,
    optional_contributions: Vec<String>,
    /// Left out only of what is signed.
    #[serde(skip_serializing_if = "Option::is_none")]
    signature: Option<Signature>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Platform {
    Python,
    Wasm,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ListedFunction {
    function_key: FunctionKey,
    function_version: String,
    descriptor_digest: Digest,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ListedComponent {
    component_key: ComponentKey,
    component_contract_version: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ListedFlow {
    flow_key: FlowKey,
    revision_ref: Digest,
}

impl ReleaseEnvelope {
    /// Everything in it follows from the content, so an envelope can say nothing that is not so.
    fn of(package: &Package) -> Self {
        let manifest = package.manifest();
        let (mut functions, mut components) = (Vec::new(), Vec::new());
        for packaged in package.exports() {
            match packaged.target.clone() {
                NodeTarget::Function { function_key, function_version, descriptor_digest, .. } => {
                    functions.push(ListedFunction { function_key, function_version, descriptor_digest });
                }
                NodeTarget::Component { component_key, component_contract_version, .. } => {
                    components.push(ListedComponent { component_key, component_contract_version });
                }
                NodeTarget::ProjectFunction { .. } => {}
            }
        }
        let flows = (package.flows().iter())
            .map(|it| ListedFlow { flow_key: it.flow.flow_key.clone(), revision_ref: it.revision_ref });
        let exports: Vec<&Export> = package.exports().iter().map(|packaged| &packaged.export).collect();
        let has_wasm = package.exports().iter().any(|packaged| packaged.executor_entry.ends_with(".wasm"));
        let is_v2 = manifest.required_contract_version == 2;
        Self {
            schema_version: manifest.required_contract_version,
            publisher: is_v2.then(|| manifest.publisher.clone()),
            package_key: manifest.package_key.clone(),
            package_version: manifest.package_version.clone(),
            platform: if has_wasm { Platform::Wasm } else { Platform::Python },
            artifact_digest: package.digests().byte_digest,
            descriptor_digest: Digest::of_json(&exports),
            dependency_lock_digest: Digest::of_json(&manifest.python_dependencies),
            functions,
            components,
            flows: is_v2.then(|| flows.collect()),
            optional_contributions: Vec::new(),
            signature: None,
        }
    }
}

/// Opens `source` and writes it, signed, to an empty `output`. An earlier signature is replaced. Returns
/// the package as it is in `output`, with the same digests.
pub fn sign(
    source: impl Read + Seek,
    key: &PrivateKey,
    output: impl Write + Seek,
) -> Result<Package, Faults> {
    let mut archive = Archive::open(source)?;
    let mut package = Package::from_archive(&mut archive)?;
    package.require_supported()?;
    let public = key.public();
    public.require_publisher(package.publisher())?;

    // The signature is no part of what is signed.
    let value = key.sign(&claim(&package, public.id(), Hex([0; 64])).signed_bytes());
    let signature = Signature { key_id: public.id(), algorithm: Algorithm::Ed25519, value };
    let bytes = match package.kind() {
        Kind::Release => {
            json::readable(&ReleaseEnvelope { signature: Some(signature), ..ReleaseEnvelope::of(&package) })
        }
        Kind::Component | Kind::Project => {
            json::readable(&DetachedSignature { schema_version: 1, signature })
        }
    };

    let mut writer = Writer::new(output);
    writer.add(layout::MIMETYPE, package.kind().mimetype().as_bytes())?;
    archive.copy_to(layout::MANIFEST, &mut writer)?;
    for entry in &package.manifest().entries {
        archive.copy_to(&entry.path, &mut writer)?;
    }
    writer.add(layout::SIGNATURE, &bytes)?;
    writer.finish_signed()?;
    package.signature = Some(bytes);
    Ok(package)
}

/// What the package's signature claims. Nothing has checked that it holds.
pub fn read_claim(package: &Package) -> Result<Claim, Diagnostic> {
    let bytes = package.signature.as_ref().ok_or_else(|| {
        Distrust::Unsigned
            .because(format!("the package `{}` is not signed", package.key()))
            .help("its publisher signs it with `pxlab package sign`")
    })?;
    let malformed =
        || Distrust::MalformedSignature.because("`signature.json` is not the envelope of such a package");
    let signature = match package.kind() {
        Kind::Release => {
            let mut envelope: ReleaseEnvelope = json::decode(bytes).map_err(|_| malformed())?;
            let signature = envelope.signature.take().ok_or_else(malformed)?;
            if json::canonical(&envelope) != json::canonical(&ReleaseEnvelope::of(package)) {
                return Err(Distrust::BadSignature.because("the signed envelope describes other content"));
            }
            signature
        }
        Kind::Component | Kind::Project => {
            document::decode_v1::<DetachedSignature>(bytes).map_err(|_| malformed())?.signature
        }
    };
    Ok(claim(package, signature.key_id, signature.value))
}

fn claim(package: &Package, key_id: Digest, signature: Hex<64>) -> Claim {
    let (envelope, statement_digest) = match package.kind() {
        Kind::Release => (Envelope::PublisherReleaseEnvelope, Digest::of_json(&ReleaseEnvelope::of(package))),
        Kind::Component | Kind::Project => {
            (Envelope::ContainerDetachedSignature, digests::common(package.manifest()).digest())
        }
    };
    Claim { envelope, release: package.release().clone(), statement_digest, key_id, signature }
}
