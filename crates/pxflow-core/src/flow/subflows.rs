//! The rules for Flows that hold Flows: how much may be nested, and how pins move with their documents.

use std::collections::{HashMap, HashSet};

use super::{Flow, FlowDocument, Node, NodeTarget, SubflowTarget};
use crate::{Code, Diagnostic, Digest, FlowTarget, Project, Scope, json};

const MAX_DEPTH: usize = 8;
const MAX_DOCUMENTS: usize = 1024;
const MAX_BYTES: usize = 16 << 20;
/// Eight levels that each hold the next ten times would otherwise be a hundred million.
const MAX_STEPS: usize = 1_000_000;

impl SubflowTarget {
    pub fn flow(&self) -> &FlowTarget {
        let Self::Flow { flow, .. } = self;
        flow
    }

    /// `found` is the semantic digest of the revision that this names.
    pub fn verify(&self, found: Digest) -> Result<(), Diagnostic> {
        let Self::Flow { flow, semantic_digest } = self;
        let differs = || {
            let message =
                format!("that revision of `{}` does not have the pinned semantic digest", flow.flow_key);
            Diagnostic::new(Code::StaleRevision, message)
                .param("expected", semantic_digest)
                .param("found", found)
                .help("place the Subflow again")
        };
        (found == *semantic_digest).then_some(()).ok_or_else(differs)
    }
}

/// Counts the documents below one Flow, each once.
#[derive(Default)]
pub struct Nesting {
    documents: usize,
    bytes: usize,
}

impl Nesting {
    /// Returns the document's semantic digest.
    pub fn add(&mut self, document: &FlowDocument) -> Result<Digest, Diagnostic> {
        let canonical = json::canonical(document);
        (self.documents, self.bytes) = (self.documents + 1, self.bytes + canonical.len());
        within(self.documents, MAX_DOCUMENTS, "subflowDocuments", "different Flows below it")?;
        within(self.bytes, MAX_BYTES, "subflowBytes", "bytes of Flow documents below it")?;
        Ok(Digest::of_bytes(canonical))
    }

    pub fn check_depth(depth: usize) -> Result<(), Diagnostic> {
        within(depth, MAX_DEPTH, "subflowDepth", "levels of Subflows")
    }

    /// `steps` counts a Subflow's Nodes and ports each time that it is placed.
    pub fn check_steps(steps: usize) -> Result<(), Diagnostic> {
        within(steps, MAX_STEPS, "subflowSteps", "Nodes and ports in all its Subflows")
    }
}

fn within(amount: usize, most: usize, limit: &str, what: &str) -> Result<(), Diagnostic> {
    let passed = || {
        Diagnostic::new(Code::ResourceLimit, format!("a Flow may have {most} {what}"))
            .param("limit", limit)
            .param("amount", most)
    };
    (amount <= most).then_some(()).ok_or_else(passed)
}

/// The revisions that a Project owns and that `documents` pin at any depth, each after those that it pins.
/// One that `fetch` does not find is left out, as is all that lies too deep to run.
pub fn pinned_below<'a, E>(
    documents: impl IntoIterator<Item = &'a FlowDocument>,
    mut fetch: impl FnMut(&FlowTarget) -> Result<Option<FlowDocument>, E>,
) -> Result<Vec<FlowDocument>, E> {
    type Fetch<'a, E> = dyn FnMut(&FlowTarget) -> Result<Option<FlowDocument>, E> + 'a;
    fn visit<E>(
        document: &FlowDocument,
        depth: usize,
        fetch: &mut Fetch<'_, E>,
        below: &mut (HashSet<Digest>, Vec<FlowDocument>),
    ) -> Result<(), E> {
        for target in document.external_subflows.iter().map(|subflow| subflow.target.flow()) {
            if depth <= MAX_DEPTH
                && matches!(target.scope, Scope::Project { .. })
                && below.0.insert(target.revision_ref)
                && let Some(child) = fetch(target)?
            {
                visit(&child, depth + 1, fetch, below)?;
                below.1.push(child);
            }
        }
        Ok(())
    }
    let mut below = Default::default();
    documents.into_iter().try_for_each(|document| visit(document, 0, &mut fetch, &mut below))?;
    Ok(below.1)
}

/// Gives `project` the Subflows that a Project owned, and Nodes the new `versions` of their Functions. The pins
/// of each document that this changes follow it. Each of `documents` must come after those that it pins.
pub fn rebase<'a>(
    documents: impl IntoIterator<Item = &'a mut FlowDocument>,
    project: &Project,
    versions: &HashMap<Digest, Digest>,
) {
    let (mut moved, own) = (HashMap::new(), Scope::Project { project: project.clone() });
    // A faulty document keeps its pins, and saving it reports the faults.
    let identity = |document: &FlowDocument| {
        let flow = Flow::new(document.clone(), &|_| Ok(None)).ok()?;
        Some((Digest::of_bytes(flow.encode()), flow.semantic_digest()))
    };
    for document in documents {
        let mut subflows = document.external_subflows.clone();
        for SubflowTarget::Flow { flow, semantic_digest } in subflows.iter_mut().map(|it| &mut it.target) {
            if matches!(flow.scope, Scope::Project { .. }) {
                let pin = (flow.revision_ref, *semantic_digest);
                (flow.revision_ref, *semantic_digest) = moved.get(&pin).copied().unwrap_or(pin);
                flow.scope = own.clone();
            }
        }
        let is_replaced =
            |node: &Node| node.target.version_ref().is_some_and(|it| versions.contains_key(&it));
        if subflows != document.external_subflows || document.nodes.iter().any(is_replaced) {
            let before = identity(document);
            for node in &mut document.nodes {
                if let NodeTarget::ProjectFunction { version_ref, .. } = &mut node.target {
                    *version_ref = versions.get(version_ref).copied().unwrap_or(*version_ref);
                }
            }
            document.external_subflows = subflows;
            moved.extend(before.zip(identity(document)));
        }
    }
}
