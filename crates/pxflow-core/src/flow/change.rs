//! Changes to a Project's Flow: planned against one generation of its head, then applied to that one only.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::subflows::rebase;
use super::{AuthoringMode, Flow, FlowDocument};
use crate::environment::Environment;
use crate::function::ProjectFunction;
use crate::{Code, CommandId, Diagnostic, Digest, FlowTarget, Project};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlowChange {
    /// The head to change or, for `CreateFlow`, the revision to create.
    pub target: FlowTarget,
    pub expected_generation: u64,
    #[schemars(length(min = 1))]
    pub commands: Vec<FlowCommand>,
    /// Function versions that the new revision pins, saved in the same transaction.
    pub functions: Vec<ProjectFunction>,
    /// Revisions of other Flows that it pins, saved with it. They do not become heads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subflows: Vec<FlowDocument>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
pub enum FlowCommand {
    /// Makes generation 0 of a new Flow.
    CreateFlow { document: FlowDocument },
    /// Makes the next generation from a whole document. An SDK-linked one keeps the head's positions.
    ReplaceFlow { document: FlowDocument },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlowPlan {
    pub plan_digest: Digest,
    pub new_revision_ref: Digest,
    /// The same as the head's, where the change changes nothing.
    pub new_generation: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApplyFlowChange {
    pub command_id: CommandId,
    pub plan_digest: Digest,
    pub change: FlowChange,
}

/// Asks for `document` to be the head, whatever is there now. The service plans and applies the change.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SaveFlow {
    pub document: FlowDocument,
    pub functions: Vec<ProjectFunction>,
    /// The revisions that it pins as Subflows, each after those that it pins itself. Whichever Project they
    /// name, they become this one's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subflows: Vec<FlowDocument>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlowHead {
    pub revision_ref: Digest,
    pub generation: u64,
    pub document: FlowDocument,
}

impl SaveFlow {
    /// Makes it `project`'s own. A Function that has no environment gets the one that `environment` gives for
    /// its imports, and so becomes another version.
    pub fn settle_in(&mut self, project: &Project, environment: impl Fn(&[String]) -> Option<Environment>) {
        let mut versions = HashMap::new();
        for function in self.functions.iter_mut().filter(|function| function.source.environment.is_none()) {
            if let Some(environment) = environment(&function.source.imports) {
                let before = function.version_ref();
                function.source.environment = Some(environment);
                versions.insert(before, function.version_ref());
            }
        }
        rebase(self.subflows.iter_mut().chain([&mut self.document]), project, &versions);
    }

    pub fn change(self, project: Project, head: Option<&FlowHead>) -> FlowChange {
        let Self { document, functions, subflows } = self;
        // A first save names its own revision. A faulty document has none, and planning reports its faults.
        let own_ref = || {
            Digest::of_bytes(
                Flow::new(document.clone(), &|_| Ok(None)).map(|it| it.encode()).unwrap_or_default(),
            )
        };
        let revision_ref = head.map_or_else(own_ref, |head| head.revision_ref);
        let target = FlowTarget::in_project(project, document.flow_key.clone(), revision_ref);
        let command = match head {
            None => FlowCommand::CreateFlow { document },
            Some(_) => FlowCommand::ReplaceFlow { document },
        };
        FlowChange {
            target,
            expected_generation: head.map_or(0, |head| head.generation),
            commands: vec![command],
            functions,
            subflows,
        }
    }
}

impl FlowChange {
    /// The document that the commands make of `head`. It has yet to be validated.
    pub fn candidate(&self, head: Option<&FlowHead>) -> Result<FlowDocument, Diagnostic> {
        let key = &self.target.flow_key;
        let mut current = head.map(|head| head.document.clone());
        for (index, command) in self.commands.iter().enumerate() {
            let refuse =
                |code, message: String| Err(Diagnostic::new(code, message).at(format!("/commands/{index}")));
            let next = match (command, &current) {
                (FlowCommand::CreateFlow { document }, None) => document.clone(),
                (FlowCommand::ReplaceFlow { document }, Some(current)) => {
                    with_positions_of(current, document.clone())
                }
                (FlowCommand::CreateFlow { .. }, Some(_)) => {
                    return refuse(
                        Code::FlowHeadAlreadyExists,
                        format!("the Project already has a Flow `{key}`"),
                    );
                }
                (FlowCommand::ReplaceFlow { .. }, None) => {
                    return refuse(Code::TargetNotFound, format!("the Project has no Flow `{key}`"));
                }
            };
            if next.flow_key != *key {
                return refuse(
                    Code::SchemaInvalid,
                    format!("the target is `{key}`, but the document is `{}`", next.flow_key),
                );
            }
            current = Some(next);
        }
        current
            .ok_or_else(|| Diagnostic::new(Code::SchemaInvalid, "a change needs a command").at("/commands"))
    }

    /// The plan that moves `head` to the valid candidate whose digest is `new_revision_ref`.
    pub fn plan(&self, head: Option<&FlowHead>, new_revision_ref: Digest) -> Result<FlowPlan, Diagnostic> {
        let base = head.map_or((new_revision_ref, 0), |head| (head.revision_ref, head.generation));
        if base != (self.target.revision_ref, self.expected_generation) {
            let (revision_ref, generation) = base;
            return Err(Diagnostic::new(
                Code::StaleRevision,
                format!("the change must target {revision_ref} at generation {generation}"),
            )
            .param("revisionRef", revision_ref)
            .param("generation", generation)
            .at("/target")
            .help("read the head and plan again"));
        }
        let new_generation = base.1 + u64::from(base.0 != new_revision_ref);
        let plan_digest = Digest::of_json(&(&self.target, self.expected_generation, new_revision_ref));
        Ok(FlowPlan { plan_digest, new_revision_ref, new_generation })
    }
}

/// Source says nothing of the canvas, so saving it must not undo what someone arranged there.
fn with_positions_of(head: &FlowDocument, mut document: FlowDocument) -> FlowDocument {
    if document.authoring.mode == AuthoringMode::SdkLinked {
        for node in &document.nodes {
            if let Some(position) = head.presentation.nodes.get(&node.node_key) {
                document.presentation.nodes.entry(node.node_key.clone()).or_insert(*position);
            }
        }
    }
    document
}
