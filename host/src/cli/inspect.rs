//! `pxlab inspect`: a Flow's digests, ports and faults. It starts no Run, and needs a supervisor only to
//! ask about the packages that the Flow pins, and the libraries that it imports.

use pxflow_core::flow::{DetectedFormat, Flow, FlowResult};
use pxflow_core::port::{InputPort, Port};
use pxflow_core::{Digest, Faults, FlowKey, json};
use serde::Serialize;

use super::context::InProject;
use super::source::Source;
use super::{Done, results, terminal};
use crate::client::{Method, Payload};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    project: InProject,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Inspection<'a> {
    flow_key: Option<&'a FlowKey>,
    schema_version: Option<u32>,
    byte_digest: Option<Digest>,
    semantic_digest: Option<Digest>,
    revision_ref: Option<Digest>,
    read_only: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    detected_format: Option<DetectedFormat>,
    inputs: &'a [InputPort],
    results: &'a [FlowResult],
    diagnostics: Faults,
}

pub fn inspect(arguments: &Arguments) -> Done {
    let client = arguments.project.client()?;
    let opened = arguments.source.open(&client);
    let flow = opened.draft.as_ref().ok().map(|draft| &draft.flow);
    let revision_ref = flow.map(|flow| Digest::of_bytes(flow.encode()));
    let pins = pxflow_runtime::pinned(flow.map(|flow| &**flow));
    let unusable: Faults = match pins.is_empty() {
        true => Faults::default(),
        false => client.ask(Method::POST, "/pins/check", Payload::Json(&json::compact(&pins)))?,
    };
    let inspection = Inspection {
        flow_key: flow.map(|flow| &flow.flow_key),
        schema_version: flow.map(|flow| flow.schema_version),
        byte_digest: opened.byte_digest.or(revision_ref),
        semantic_digest: flow.map(Flow::semantic_digest),
        revision_ref,
        read_only: opened.read_only.is_some() || !unusable.is_empty(),
        detected_format: opened.read_only.flatten(),
        inputs: flow.map_or(&[], |flow| &flow.inputs),
        results: flow.map_or(&[], |flow| &flow.results),
        diagnostics: opened.draft.as_ref().err().cloned().unwrap_or(unusable),
    };
    if arguments.json {
        terminal::print_json(&inspection)?;
    } else {
        let text = describe(flow, &inspection);
        if !text.is_empty() {
            terminal::print(&text)?;
        }
        terminal::show_faults(&inspection.diagnostics);
    }
    Ok(inspection.diagnostics.is_empty())
}

fn describe(flow: Option<&Flow>, inspection: &Inspection<'_>) -> String {
    let mut facts = Vec::new();
    if let Some(flow) = flow {
        let about = format!(
            "{} ({}), V{}, {} Nodes",
            flow.flow_key,
            flow.label,
            flow.schema_version,
            flow.nodes.len()
        );
        facts.push(vec!["flow".into(), about]);
    }
    let digests = [inspection.byte_digest, inspection.semantic_digest, inspection.revision_ref];
    for (name, digest) in ["byteDigest", "semanticDigest", "revisionRef"].into_iter().zip(digests) {
        facts.extend(digest.map(|digest| vec![name.into(), digest.to_string()]));
    }
    let inputs = inspection.inputs.iter().map(|input| port_row("input", &input.port));
    let ports: Vec<_> =
        inputs.chain(inspection.results.iter().map(|result| port_row("result", &result.port))).collect();
    [facts, ports].map(|rows| results::columns(&rows, |_| false)).join("\n\n").trim_end().to_owned()
}

pub fn port_row(side: &str, port: &Port) -> Vec<String> {
    let (unit, about) = (port.unit.clone().unwrap_or_default(), port.description.clone().unwrap_or_default());
    vec![side.into(), port.name().into(), port.ty.to_string(), unit, about]
}
