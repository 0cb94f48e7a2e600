//! Changes to a Project's Flow: planned against one generation of its head, then applied to that one only.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::subflows::rebase;
use super::{AuthoringMode, Editor, FlowCommand, FlowDocument, Lookup};
use crate::change::{Stage, Surface};
use crate::environment::Environment;
use crate::function::ProjectFunction;
use crate::{Code, Diagnostic, Digest, Faults, FlowKey, Project, Scope};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlowChange {
    pub target: ChangeTarget,
    /// The head's `generation`, or 0 for `CreateFlow`.
    pub expected_generation: u64,
    #[schemars(length(min = 1))]
    pub commands: Vec<FlowCommand>,
    /// Function versions that the new revision pins, saved in the same transaction.
    #[serde(default)]
    pub functions: Vec<ProjectFunction>,
    /// Revisions of other Flows that it pins, saved with it. They do not become heads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subflows: Vec<FlowDocument>,
    #[serde(default)]
    pub origin: Surface,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangeTarget {
    pub scope: Scope,
    pub flow_key: FlowKey,
    /// The head's. For `CreateFlow`, leave it out or give the digest of the revision to create.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision_ref: Option<Digest>,
}

/// Where an SDK-linked Flow is written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceFile {
    /// An absolute path, from which the file's imports are found.
    pub folder: String,
    /// Below that.
    pub file: String,
}

/// Asks for `document` to be the head, whatever is there now. The service plans and applies the change.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SaveFlow {
    pub document: FlowDocument,
    pub functions: Vec<ProjectFunction>,
    /// The revisions that it pins as Subflows, each after those that it pins itself. Whichever Project they
    /// name, they become this one's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subflows: Vec<FlowDocument>,
    /// The file that commands will edit. It is heeded only from the home's owner, whose machine this is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_file: Option<SourceFile>,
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

    pub fn change(self, project: Project, head: Option<Stage>) -> FlowChange {
        let Self { document, functions, subflows, .. } = self;
        let (flow_key, revision_ref) = (document.flow_key.clone(), head.map(|head| head.revision_ref));
        let command = match head {
            None => FlowCommand::CreateFlow { document },
            Some(_) => FlowCommand::ReplaceFlow { document },
        };
        FlowChange {
            target: ChangeTarget { scope: Scope::Project { project }, flow_key, revision_ref },
            expected_generation: head.map_or(0, |head| head.generation),
            commands: vec![command],
            functions,
            subflows,
            origin: Surface::Sdk,
        }
    }
}

impl FlowChange {
    pub fn project(&self) -> Result<&Project, Diagnostic> {
        self.target.scope.project("Flow")
    }

    /// Whether it only brings whole documents, as a save from the SDK does.
    pub fn is_whole(&self) -> bool {
        self.commands
            .iter()
            .all(|it| matches!(it, FlowCommand::CreateFlow { .. } | FlowCommand::ReplaceFlow { .. }))
    }

    /// Applies the commands to `head`, which must be the one that they were written for.
    pub fn edit<'a>(
        &self,
        head: Option<(Stage, &FlowDocument)>,
        lookup: &'a Lookup<'a>,
    ) -> Result<Editor<'a>, Faults> {
        let key = &self.target.flow_key;
        let (document, skipped) = match (head, self.commands.first()) {
            (Some((_, document)), Some(FlowCommand::CreateFlow { .. })) => (document, 0),
            (Some((stage, document)), _) => self.check_base(stage).map(|()| (document, 0))?,
            (None, Some(FlowCommand::CreateFlow { document })) => (document, 1),
            (None, _) => {
                let fault = Diagnostic::new(Code::TargetNotFound, format!("the Project has no Flow `{key}`"));
                return Err(fault.at("/commands/0").help("begin with `CreateFlow`").into());
            }
        };
        if document.authoring.mode == AuthoringMode::ReadOnly && !self.is_whole() {
            let fault = Diagnostic::new(Code::PermissionDenied, format!("the Flow `{key}` is read-only"));
            return Err(fault.at("/target").help("copy it, and change the copy").into());
        }
        let mut editor = Editor::new(document.clone(), lookup);
        for (index, command) in self.commands.iter().enumerate() {
            let applied = match command {
                FlowCommand::CreateFlow { document } | FlowCommand::ReplaceFlow { document }
                    if document.flow_key != *key =>
                {
                    let message =
                        format!("the target is `{key}`, but the document is `{}`", document.flow_key);
                    Err(Diagnostic::new(Code::SchemaInvalid, message).into())
                }
                _ if index < skipped => Ok(()),
                _ => editor.apply(command),
            };
            applied.map_err(|faults| faults.under(format!("/commands/{index}")))?;
        }
        Ok(editor)
    }

    /// `base` is the head or, for a new Flow, its first revision.
    pub fn check_base(&self, base: Stage) -> Result<(), Diagnostic> {
        let Stage { revision_ref, generation, .. } = base;
        let is_new = matches!(self.commands.first(), Some(FlowCommand::CreateFlow { .. }));
        if self.target.revision_ref.map_or(is_new, |it| it == revision_ref)
            && self.expected_generation == generation
        {
            return Ok(());
        }
        Err(Diagnostic::new(
            Code::StaleRevision,
            format!("the change must target {revision_ref} at generation {generation}"),
        )
        .param("revisionRef", revision_ref)
        .param("generation", generation)
        .at("/target")
        .help("read the head and plan again"))
    }
}
