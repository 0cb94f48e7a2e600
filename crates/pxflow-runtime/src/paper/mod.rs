//! Engineering Paper: the release that is built in, and so is trusted by its digest in every Project.
//!
//! Saved Flows pin that digest, so the two files beside this one never change. A correction is a second release.

use std::io::Cursor;
use std::path::Path;
use std::sync::LazyLock;

use pxflow_core::component::Description;
use pxflow_core::flow::{Flow, NodeTarget, Release, Source};
use pxflow_core::report::{PaperProvenance, check_paper};
use pxflow_core::{Diagnostic, Digest, Faults, json};
use pxflow_package::{Builder, Header, Package};
use pxflow_store::StoredRelease;

use crate::exchange::Job;
use crate::packages::Contents;
use crate::resolving::Resolved;

const PUBLISHER: &str = "pipelinexlab";
const ENTRY: &str = "content/main.py";

pub struct BuiltIn {
    bytes: Vec<u8>,
    package: Package,
    pub stored: StoredRelease,
    pub contents: Contents,
}

pub static PAPER: LazyLock<BuiltIn> = LazyLock::new(|| build().expect("the built-in release is valid"));

fn build() -> Result<BuiltIn, Faults> {
    let header =
        Header { publisher: PUBLISHER.parse()?, key: "engineering_paper".parse()?, version: "1.0.0".into() };
    let components = vec![json::decode(include_bytes!("component.json"))?];
    let (mut builder, mut file) = (
        Builder::new(header, Description { components, ..Default::default() }, ENTRY),
        Cursor::new(Vec::new()),
    );
    // A checkout on Windows may have changed its line ends.
    builder.files.push((
        ENTRY.into(),
        pxflow_package::Source::Bytes(include_str!("main.py").replace('\r', "").into()),
    ));
    builder.write(&mut file)?;
    let package = Package::open(&mut file)?;
    let (bytes, contents) = (file.into_inner(), Contents::of(&package, None));
    let stored = StoredRelease {
        release: package.release().clone(),
        is_active: true,
        file_digest: Digest::of_bytes(&bytes),
        claim: None,
        contents_digest: Digest::of_json(&contents),
    };
    Ok(BuiltIn { bytes, package, stored, contents })
}

/// Only if `release` is that very one.
pub fn built_in(release: &Release) -> Option<&'static BuiltIn> {
    (release.publisher.as_str() == PUBLISHER && PAPER.stored.release == *release).then(|| &*PAPER)
}

fn is_paper(target: &NodeTarget) -> bool {
    target.release().and_then(built_in).is_some()
}

impl BuiltIn {
    pub fn unpack(&self, folder: &Path) -> Result<(), Faults> {
        self.package.unpack(Cursor::new(&self.bytes), folder)
    }
}

/// Checks the document of each Paper Node against the record that is bound to it.
pub fn check(resolved: &Resolved) -> Result<(), Faults> {
    let (flow, mut faults): (&Flow, _) = (&resolved.flow, Faults::default());
    for (index, node) in flow.nodes.iter().enumerate().filter(|(_, node)| is_paper(&node.target)) {
        let interface = |step: usize| match step.checked_sub(resolved.targets.len()) {
            None => Some(&resolved.targets[step].as_ref()?.interface),
            Some(subflow) => Some(&resolved.subflows[subflow].as_ref()?.flow.wiring().interface),
        };
        let values = match flow.wiring().steps[index].first().map(|link| link.source) {
            None => None,
            Some(Source::Input(input)) => Some(&flow.wiring().interface.inputs[input]),
            Some(Source::Step { step, result }) => match interface(step) {
                Some(interface) => Some(&interface.results[result]),
                // Its package is missing, so nothing can run.
                None => continue,
            },
        };
        let absent = || {
            Diagnostic::new(
                pxflow_core::Code::RequiredInputUnbound,
                format!("`{}` needs the setting `document`", node.node_key),
            )
            .into()
        };
        let document =
            node.settings.as_ref().and_then(|settings| settings.get("document")).ok_or_else(absent);
        let checked = document.and_then(|document| check_paper(document, values));
        faults.note(checked.map_err(|faults| faults.under(format!("/nodes/{index}/settings/document"))));
    }
    faults.or(())
}

/// The settings of a Paper Node, with the provenance that only the host knows. They are in its cache key.
pub fn stamped(job: &Job, inputs: &[u8]) -> Option<String> {
    let node = Some(job.node()).filter(|node| is_paper(&node.target))?;
    let provenance = PaperProvenance {
        source_flow_revision: Digest::of_bytes(job.resolved.flow.encode()),
        node_key: job.path.clone(),
        evaluator_release: node.target.clone(),
        input_digest: Digest::of_bytes(inputs),
    };
    Some(json::canonical(
        &serde_json::json!({"document": node.settings.as_ref()?.get("document"), "provenance": provenance}),
    ))
}
