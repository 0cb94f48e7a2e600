//! Reads and writes `.pxflow` V1 and V2, and recognizes the files that it can only keep.

use std::ops::Deref;

use serde::Serialize;

use super::{FlowDocument, Resolver, Wiring, presentation, wiring};
use crate::json::{self, Json};
use crate::{Code, Diagnostic, Digest, Faults, Path};

pub const MAX_DOCUMENT_BYTES: usize = 128 << 20;

/// A document that is valid and in canonical form.
#[derive(Clone, Debug)]
pub struct Flow {
    document: FlowDocument,
    wiring: Wiring,
}

/// Why a file did not open.
#[derive(Debug)]
pub struct Undecodable<'a> {
    pub faults: Faults,
    pub recovery: Option<Recovery<'a>>,
}

/// A file of a future or legacy format. It can be kept and shown, but not edited, run or saved.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Recovery<'a> {
    #[serde(skip)]
    pub original_bytes: &'a [u8],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detected_format: Option<DetectedFormat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum DetectedFormat {
    Manifest,
    Yaml,
}

impl Flow {
    /// Checks all that the document can show by itself, which leaves out the ports of its targets.
    pub fn decode(bytes: &[u8]) -> Result<Self, Undecodable<'_>> {
        let keep = |fault: Diagnostic, detected_format| Undecodable {
            faults: fault.into(),
            recovery: Some(Recovery { original_bytes: bytes, detected_format }),
        };
        let refuse = |faults| Undecodable { faults, recovery: None };
        if bytes.len() > MAX_DOCUMENT_BYTES {
            let message =
                format!("a Flow document may be {} MiB, and this is larger", MAX_DOCUMENT_BYTES >> 20);
            return Err(refuse(Diagnostic::new(Code::ResourceLimit, message).into()));
        }
        let legacy = |format| Err(keep(legacy_fault(format), Some(format)));
        match Json::parse(bytes) {
            Err(_) if is_legacy_yaml(bytes) => legacy(DetectedFormat::Yaml),
            Err(fault) => Err(refuse(fault.into())),
            Ok(tree) if tree.get("manifest").is_some() => legacy(DetectedFormat::Manifest),
            Ok(tree) => match unsupported_version(&tree) {
                Some(fault) => Err(keep(fault, None)),
                None => Self::from_tree(&tree, &|_| Ok(None)).map_err(refuse),
            },
        }
    }

    pub(super) fn from_tree(tree: &Json<'_>, resolver: &Resolver<'_>) -> Result<Self, Faults> {
        json::read_and_interpret(tree, |document| Self::new(document, resolver))
    }

    /// Checks the document, and its bindings against every target that `resolver` knows.
    pub fn new(mut document: FlowDocument, resolver: &Resolver<'_>) -> Result<Self, Faults> {
        let mut faults = Faults::default();
        let wiring = wiring::wire(&document, resolver, &mut faults);
        presentation::check(&document, &wiring.interface.results, &mut faults);
        for (input, contract) in document.inputs.iter_mut().zip(wiring.interface.inputs.iter()) {
            contract.canonicalize(input);
        }
        document.groups.iter_mut().for_each(|group| group.members.sort());
        document.dependencies.sort();
        document.dependencies.dedup();
        faults.or(Self { document, wiring })
    }

    pub fn into_document(self) -> FlowDocument {
        self.document
    }

    pub fn document(&self) -> &FlowDocument {
        &self.document
    }

    pub fn wiring(&self) -> &Wiring {
        &self.wiring
    }

    /// The canonical bytes. Their digest is the `revisionRef`.
    pub fn encode(&self) -> Vec<u8> {
        json::readable(&self.document)
    }

    pub fn semantic_digest(&self) -> Digest {
        Digest::of_json(&self.document)
    }
}

impl Deref for Flow {
    type Target = FlowDocument;

    fn deref(&self) -> &FlowDocument {
        &self.document
    }
}

fn legacy_fault(format: DetectedFormat) -> Diagnostic {
    Diagnostic::new(
        Code::DocumentLegacyFormat,
        "this file is in a format from before `.pxflow` V1, and opens read-only",
    )
    .param("detectedFormat", format)
    .help("write the Flow again with the SDK; the file is left as it is")
}

fn is_legacy_yaml(bytes: &[u8]) -> bool {
    let text = str::from_utf8(bytes).unwrap_or_default().trim_start_matches('\u{feff}');
    let first = text.lines().find(|line| !line.trim().is_empty());
    let version = first.and_then(|line| line.trim().strip_prefix("schemaVersion:")).map(str::trim);
    version.is_some_and(|version| !version.is_empty() && version.bytes().all(|byte| byte.is_ascii_digit()))
}

pub(crate) fn unsupported(what: &str, found: Option<&Json<'_>>, supported: &[impl Serialize]) -> Diagnostic {
    let found_text = found.map_or("missing".into(), Json::described);
    Diagnostic::new(
        Code::SchemaUnsupportedVersion,
        format!("{what} is {found_text}, which this release cannot read"),
    )
    .param("found", found.filter(|found| matches!(found, Json::Int(_))))
    .param("supported", supported)
    .help("open it with a newer PipelineXLab; the file is left as it is")
}

/// Versions come before every other check, so that nobody is told to delete a newer release's members.
fn unsupported_version(tree: &Json<'_>) -> Option<Diagnostic> {
    match (tree, tree.get("schemaVersion")) {
        (Json::Object(_), Some(Json::Int(2))) => {
            tree.get("presentation")?.get("viewers")?.members().iter().find_map(|(key, viewer)| {
                let renderer = viewer
                    .get("renderer")
                    .filter(|it| it.get("key").and_then(Json::as_str) == Some("core.result"))?;
                let version = renderer.get("version").filter(|version| **version != Json::Int(1))?;
                let path = format!("{}/renderer/version", Path::Root("/presentation/viewers").key(key));
                Some(unsupported("the version of `core.result`", Some(version), &[1]).at(path))
            })
        }
        (Json::Object(_), Some(Json::Int(1))) => None,
        (Json::Object(_), found) => Some(unsupported("`schemaVersion`", found, &[1, 2]).at("/schemaVersion")),
        _ => None,
    }
}
