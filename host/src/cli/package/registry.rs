//! Package files in OCI registries: each is the one layer of an artifact. A registry is never trusted.

use std::io::Write;
use std::path::Path;

use futures_util::StreamExt;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::manifest::OciImageManifest;
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};
use pxflow_core::capability::{Capability, Host};
use pxflow_core::{Code, Diagnostic, Faults, Hasher};
use pxflow_package::{Limit, Package};

use crate::cli::{Done, context, terminal};
use crate::files;

const CONFIG_TYPE: &str = "application/vnd.pipelinexlab.config.v1+json";
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);

fn unavailable(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::PackageCatalogUnavailable, format!("the registry cannot be used: {error}"))
}

/// A name with no registry would mean Docker Hub, which nobody who wrote it is likely to have meant.
fn parse(text: &str) -> Result<Reference, Diagnostic> {
    let invalid = |why: String| {
        Diagnostic::new(Code::KeyInvalid, format!("`{text}` is not a reference: {why}"))
            .help("write it as HOST/NAME:TAG or HOST/NAME@sha256:…")
    };
    let reference: Reference =
        text.parse().map_err(|error: oci_client::ParseError| invalid(error.to_string()))?;
    Some(reference)
        .filter(|reference| text.starts_with(reference.registry()))
        .ok_or_else(|| invalid("it names no registry".into()))
}

/// Plain HTTP is for this machine alone.
fn connect(reference: &Reference) -> Result<(Client, RegistryAuth), Diagnostic> {
    let is_local =
        |host: &Host| host.name == "localhost" || host.address().is_some_and(|address| address.is_loopback());
    let protocol = match format!("http:{}", reference.registry()).parse() {
        Ok(Capability::Http(host)) if is_local(&host) => {
            ClientProtocol::HttpsExcept(vec![reference.registry().into()])
        }
        _ => ClientProtocol::Https,
    };
    let credentials = match ["PXLAB_REGISTRY_USER", "PXLAB_REGISTRY_PASSWORD"].map(std::env::var) {
        [Ok(user), Ok(password)] => RegistryAuth::Basic(user, password),
        _ => RegistryAuth::Anonymous,
    };
    pxflow_runtime::enable_tls();
    let config = ClientConfig {
        protocol,
        read_timeout: Some(PATIENCE),
        connect_timeout: Some(PATIENCE),
        ..ClientConfig::default()
    };
    Ok((Client::try_from(config).map_err(unavailable)?, credentials))
}

pub fn push(file: &Path, reference: &str) -> Done {
    let (package, has_tag) =
        (super::open(file)?, reference.rsplit('/').next().is_some_and(|name| name.contains(':')));
    // A tag may not hold the `+` of a version's build metadata.
    let reference = parse(&if has_tag {
        reference.into()
    } else {
        format!("{reference}:{}", package.version().replace('+', "_"))
    })?;
    let layers = [ImageLayer::new(files::read(file)?, package.kind().mimetype().into(), None)];
    let config = Config::new(pxflow_core::json::canonical(package.release()), CONFIG_TYPE.into(), None);
    let mut manifest = OciImageManifest::build(&layers, &config, None);
    manifest.media_type = Some(oci_client::manifest::OCI_IMAGE_MEDIA_TYPE.into());
    let digest = context::block_on(async {
        let (client, credentials) = connect(&reference)?;
        client.push(&reference, &layers, config, &credentials, Some(manifest)).await.map_err(unavailable)?;
        let (stored, digest) =
            client.pull_image_manifest(&reference, &credentials).await.map_err(unavailable)?;
        let is_ours = stored.layers.iter().map(|layer| layer.digest.clone()).eq([layers[0].sha256_digest()]);
        Ok(is_ours.then_some(digest).ok_or_else(|| unavailable("its tag now names something else"))?)
    })?;
    terminal::print(&format!("{}/{}@{digest}", reference.registry(), reference.repository()))?;
    Ok(true)
}

pub fn pull(reference: &str, out: &Path) -> Done {
    let reference = parse(reference)?;
    let (package, digest) = files::replace(out, |file| {
        let digest = context::block_on(download(&reference, file, out))?;
        Ok((Package::open(file)?, digest))
    })?;
    terminal::print(&format!(
        "{}/{}@{}",
        reference.registry(),
        reference.repository(),
        terminal::plain(&digest)
    ))?;
    terminal::say(&format!(
        "Pulled {} {}. Installing it checks who signed it.",
        package.key(),
        package.version()
    ));
    Ok(true)
}

/// Returns the digest of the manifest. The client checks that against a reference by digest.
async fn download(reference: &Reference, file: &mut std::fs::File, out: &Path) -> Result<String, Faults> {
    let (client, credentials) = connect(reference)?;
    let (manifest, digest) =
        client.pull_image_manifest(reference, &credentials).await.map_err(unavailable)?;
    let ([layer], CONFIG_TYPE) = (&manifest.layers[..], &*manifest.config.media_type) else {
        return Err(Diagnostic::new(
            Code::PackageInvalid,
            format!("{reference} is not a PipelineXLab package"),
        )
        .into());
    };
    let too_large =
        || Diagnostic::new(Code::ResourceLimit, "the registry offers more than a package may hold");
    let mut left = u64::try_from(layer.size)
        .ok()
        .filter(|size| *size <= 2 * Limit::CompressedTotal.most())
        .ok_or_else(too_large)?;
    let (mut pieces, mut hasher) =
        (client.pull_blob_stream(reference, layer).await.map_err(unavailable)?, Hasher::default());
    while let Some(piece) = pieces.next().await.transpose().map_err(unavailable)? {
        left = left.checked_sub(piece.len() as u64).ok_or_else(too_large)?;
        hasher.update(&piece);
        file.write_all(&piece).map_err(|error| files::unwritable(out, error))?;
    }
    let is_whole = hasher.finish().to_string() == layer.digest;
    Ok(is_whole.then_some(digest).ok_or_else(|| unavailable("what it sent does not match its digest"))?)
}
