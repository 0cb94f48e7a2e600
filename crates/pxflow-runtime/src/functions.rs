//! A Project's Functions as people read and write them: as the text of a Python module.

use pxflow_core::access::Permission;
use pxflow_core::change::{FunctionChange, FunctionCommand, FunctionEdit, FunctionVersion, Kind};
use pxflow_core::flow::{CONSTANT, NodeTarget};
use pxflow_core::function::{FunctionDescriptor, ProjectFunction};
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowKey, FunctionKey, NodeKey, PrincipalRef, Project};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::task::block_in_place;

use crate::Service;
use crate::linked::{Evaluator, Link};
use crate::source_files::unified_diff;

const MAX_VERSIONS: u32 = 50;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DescribedFunction {
    #[serde(flatten)]
    pub declared: DeclaredFunction,
    pub source: String,
    /// Otherwise `source` has only the definitions that were captured, and a new version needs a whole module.
    pub is_whole: bool,
    /// The file of the SDK-linked Flow that `source` was taken from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_file: Option<String>,
    /// The newest, first.
    pub versions: Vec<FunctionVersion>,
    pub usages: Vec<FunctionUsage>,
}

#[derive(Serialize, JsonSchema)]
pub struct DeclaredFunction {
    /// What a Node pins.
    pub target: NodeTarget,
    pub descriptor: FunctionDescriptor,
}

/// The Nodes of one Flow's head that pin one version.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionUsage {
    pub flow_key: FlowKey,
    pub node_keys: Vec<NodeKey>,
    pub version_ref: Digest,
}

#[derive(Serialize, JsonSchema)]
pub struct ValidatedFunctions {
    /// Those that have no faults.
    pub functions: Vec<DeclaredFunction>,
    pub diagnostics: Faults,
}

/// A version's text.
pub(crate) struct Module {
    pub text: String,
    pub is_whole: bool,
    /// The Flow whose file it is in, and the files that that reads.
    neighbours: Option<(Link, Vec<String>)>,
}

/// What one command has made.
pub(crate) struct NewFunction {
    pub function: ProjectFunction,
    pub target: NodeTarget,
    pub module: String,
    pub replaces: Option<NodeTarget>,
    /// The version that was current when this was planned.
    pub current: Option<Digest>,
    pub edit: FunctionEdit,
}

impl Evaluator<'_> {
    fn version(&self, key: &FunctionKey, version_ref: Digest) -> Result<ProjectFunction, Diagnostic> {
        let found = self.service.store.read(self.access, |reader| reader.function(version_ref))?;
        found.filter(|it| it.descriptor.function_key == *key).ok_or_else(|| {
            let message =
                format!("{} has no version {version_ref} of a Function `{key}`", self.access.project());
            Diagnostic::new(Code::FunctionNotFound, message).help("describe the Function to see its versions")
        })
    }

    fn current(&self, key: &FunctionKey) -> Result<Option<Digest>, Diagnostic> {
        Ok(self
            .service
            .store
            .read(self.access, |reader| reader.listing(Kind::Function, key.as_str()))?
            .map(|it| it.reference))
    }

    pub fn usages(&self, key: &FunctionKey) -> Result<Vec<FunctionUsage>, Faults> {
        let mut usages: Vec<FunctionUsage> = Vec::new();
        for flow_key in self
            .service
            .store
            .read(self.access, |reader| reader.holders::<FlowKey>(Kind::Flow, Kind::Function, key.as_str()))?
        {
            let (head, first) = (self.service.resolved_head(self.access, &flow_key)?, usages.len());
            for node in head.iter().flat_map(|head| &head.resolved.flow.nodes) {
                let Some(version_ref) =
                    node.target.version_ref().filter(|_| node.target.project_function_key() == Some(key))
                else {
                    continue;
                };
                match usages[first..].iter_mut().find(|usage| usage.version_ref == version_ref) {
                    Some(usage) => usage.node_keys.push(node.node_key.clone()),
                    None => usages.push(FunctionUsage {
                        flow_key: flow_key.clone(),
                        node_keys: vec![node.node_key.clone()],
                        version_ref,
                    }),
                }
            }
        }
        Ok(usages)
    }

    /// From the file of a Flow that uses it, or as a command brought it, or else as it was captured.
    pub async fn module(&self, key: &FunctionKey, version_ref: Digest) -> Result<Module, Faults> {
        for usage in
            block_in_place(|| self.usages(key))?.iter().filter(|usage| usage.version_ref == version_ref)
        {
            if let Some(link) = self.link(&usage.flow_key)?
                && let Ok(survey) = self.survey(&link, Some(key)).await
                && self
                    .surveyed(&survey)
                    .is_ok_and(|save| save.functions.iter().any(|it| it.version_ref() == version_ref))
                && let Some(text) = survey.excerpt
            {
                return Ok(Module { text, is_whole: true, neighbours: Some((link, survey.read)) });
            }
        }
        let function = self.version(key, version_ref)?;
        let brought = self.service.store.read(self.access, |reader| reader.function_module(version_ref))?;
        let definitions = function.source.code["definitions"].as_array().into_iter().flatten();
        let captured =
            || Vec::from_iter(definitions.filter_map(|it| it["text"].as_str())).join("\n\n\n") + "\n";
        Ok(Module { is_whole: brought.is_some(), text: brought.unwrap_or_else(captured), neighbours: None })
    }

    /// Evaluates a command's draft, and saves nothing.
    pub async fn make(&self, command: &FunctionCommand) -> Result<NewFunction, Faults> {
        let (draft, key) = (command.draft(), &command.draft().function_key);
        let current = self.current(key)?;
        command.check_key(current.is_some() || key.as_str() == CONSTANT)?;
        let base = match command.base() {
            Some(base) => Some(
                self.module(&base.function_key, base.version_ref)
                    .await
                    .map_err(|faults| faults.under("/base"))?,
            ),
            None => None,
        };
        if let Some(base) = command.replaces().filter(|base| Some(base.version_ref) != current)
            && block_in_place(|| self.usages(key))?.iter().all(|usage| usage.version_ref != base.version_ref)
        {
            let fault = Diagnostic::new(
                Code::StaleRevision,
                format!("the Function `{key}` has a newer version than this base"),
            );
            return Err(fault
                .param("versionRef", current)
                .at("/base/versionRef")
                .help("describe it again, and edit that version")
                .into());
        }
        let neighbours =
            base.as_ref().and_then(|base| base.neighbours.as_ref()).map(|(link, read)| (link, &read[..]));
        let function = self
            .function(draft, neighbours)
            .await
            .map_err(|faults| faults.map(|fault| fault.at("/draft/source")))?;
        let edit = FunctionEdit {
            function_key: key.clone(),
            base_version_ref: command.base().map(|base| base.version_ref),
            version_ref: function.version_ref(),
            descriptor: function.descriptor.clone(),
            diff: unified_diff(
                &format!("{key}.py"),
                base.as_ref().map_or("", |base| &base.text),
                &draft.source,
            ),
        };
        let replaces = command.replaces().map(|base| NodeTarget::ProjectFunction {
            function_key: key.clone(),
            version_ref: base.version_ref,
        });
        Ok(NewFunction {
            target: function.target(),
            function,
            module: draft.source.clone(),
            replaces,
            current,
            edit,
        })
    }

    /// Those without faults.
    pub async fn make_all(&self, commands: &[FunctionCommand], faults: &mut Faults) -> Vec<NewFunction> {
        let mut made = Vec::new();
        for (index, command) in commands.iter().enumerate() {
            let key = &command.draft().function_key;
            let new = match commands[..index].iter().any(|earlier| earlier.draft().function_key == *key) {
                true => Err(Diagnostic::new(
                    Code::KeyConflict,
                    format!("two commands write the Function `{key}`"),
                )
                .into()),
                false => self.make(command).await,
            };
            made.extend(faults.note(new.map_err(|faults| faults.under(format!("/commands/{index}")))));
        }
        made
    }
}

impl Service {
    /// Its current version, unless one is named.
    pub async fn describe_function(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        key: &FunctionKey,
        version_ref: Option<Digest>,
    ) -> Result<DescribedFunction, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        let evaluator = Evaluator { service: self, access: &access };
        let version_ref = version_ref
            .or(evaluator.current(key)?)
            .ok_or_else(|| self.not_listed(&access, Kind::Function, key.as_str()))?;
        let (function, module) =
            (evaluator.version(key, version_ref)?, evaluator.module(key, version_ref).await?);
        Ok(DescribedFunction {
            declared: DeclaredFunction { target: function.target(), descriptor: function.descriptor },
            source: module.text,
            is_whole: module.is_whole,
            source_file: module.neighbours.map(|(link, _)| link.path()),
            versions: self.store.read(&access, |reader| reader.function_versions(key, MAX_VERSIONS))?,
            usages: block_in_place(|| evaluator.usages(key))?,
        })
    }

    /// Evaluates the drafts in the sandbox, and looks at no Flow.
    pub async fn validate_function_change(
        &self,
        principal: &PrincipalRef,
        change: &FunctionChange,
    ) -> Result<ValidatedFunctions, Faults> {
        let access =
            self.authorizer.authorize(principal, change.scope.project("Function")?, Permission::WriteFlow)?;
        let mut diagnostics = Faults::default();
        let made =
            Evaluator { service: self, access: &access }.make_all(&change.commands, &mut diagnostics).await;
        let functions = made
            .into_iter()
            .map(|it| DeclaredFunction { target: it.target, descriptor: it.function.descriptor });
        Ok(ValidatedFunctions { functions: functions.collect(), diagnostics })
    }
}
