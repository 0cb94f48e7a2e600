//! What a Project's index holds of each head: the words that find it, and what it pins.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::flow::FlowDocument;
use crate::function::FunctionDescriptor;
use crate::report::ReportDocument;
use crate::{Digest, Scope};

const MAX_WORDS: usize = 100;
const MAX_WORD_CHARACTERS: usize = 40;
const MAX_DESCRIPTION_CHARACTERS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "DocumentKind")]
pub enum Kind {
    Flow,
    Report,
    Function,
}

/// A Flow or a Function that a head holds some revision or version of.
pub type Pin = (Kind, String);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Listing {
    pub kind: Kind,
    pub key: String,
    /// The head's `revisionRef`, or a Function's current `versionRef`.
    #[serde(rename = "ref")]
    pub reference: Digest,
    pub label: String,
    /// Its beginning, if it is long.
    pub description: String,
    #[serde(skip)]
    pub pins: BTreeSet<Pin>,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Flow => "flow",
            Self::Report => "report",
            Self::Function => "function",
        }
    }
}

/// In lower case, each once. A search finds what has a word that begins with each of its own.
pub fn words(text: &str) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    for word in text.to_lowercase().split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if words.len() < MAX_WORDS {
            words.insert(word.chars().take(MAX_WORD_CHARACTERS).collect());
        }
    }
    words
}

impl Listing {
    fn new(
        kind: Kind,
        key: &str,
        reference: Digest,
        [label, description]: [&str; 2],
        pins: BTreeSet<Pin>,
    ) -> Self {
        // PostgreSQL's text cannot hold a NUL.
        let [label, description] = [label, description]
            .map(|text| text.chars().filter(|c| *c != '\0').take(MAX_DESCRIPTION_CHARACTERS).collect());
        Self { kind, key: key.into(), reference, label, description, pins }
    }

    pub fn of_flow(flow: &FlowDocument, revision_ref: Digest) -> Self {
        let functions: BTreeSet<_> =
            flow.nodes.iter().filter_map(|node| node.target.project_function_key()).collect();
        let subflows = flow.external_subflows.iter().map(|subflow| subflow.target.flow());
        let pins = (functions.into_iter().map(|key| (Kind::Function, key.to_string()))).chain(
            subflows
                .filter(|target| matches!(target.scope, Scope::Project { .. }))
                .map(|target| (Kind::Flow, target.flow_key.to_string())),
        );
        Self::new(
            Kind::Flow,
            flow.flow_key.as_str(),
            revision_ref,
            [&flow.label, &flow.description],
            pins.collect(),
        )
    }

    pub fn of_report(report: &ReportDocument, revision_ref: Digest) -> Self {
        let pins = report.flow_connections.iter().map(|it| (Kind::Flow, it.flow_target.flow_key.to_string()));
        let about = [&*report.metadata.title, &report.metadata.description];
        Self::new(Kind::Report, report.key().as_str(), revision_ref, about, pins.collect())
    }

    pub fn of_function(function: &FunctionDescriptor, version_ref: Digest) -> Self {
        let about = [&*function.label, &function.description];
        Self::new(Kind::Function, function.function_key.as_str(), version_ref, about, BTreeSet::new())
    }

    pub fn words(&self) -> BTreeSet<String> {
        words(&[&*self.key, &self.label, &self.description].join(" "))
    }
}
