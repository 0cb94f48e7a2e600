//! The three commands that write a Project's Functions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Surface;
use crate::flow::FlowChange;
use crate::{Code, Diagnostic, Digest, FunctionKey, Scope};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionChange {
    pub scope: Scope,
    #[schemars(length(min = 1, max = 100))]
    pub commands: Vec<FunctionCommand>,
    /// Changes to Flows that must be saved together with these, such as connecting a new input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flow_changes: Vec<FlowChange>,
    #[serde(default)]
    pub origin: Surface,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all_fields = "camelCase")]
pub enum FunctionCommand {
    /// Makes the first version of a new key.
    CreateProjectFunction { draft: FunctionDraft },
    /// Makes the next version, and moves every Node that pins `base` to it.
    CreateFunctionVersion { base: FunctionRef, draft: FunctionDraft, reference_policy: ReferencePolicy },
    /// Makes a Function with a new key, and leaves `base` and its Nodes as they are.
    BranchProjectFunction { base: FunctionRef, draft: FunctionDraft },
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionDraft {
    pub function_key: FunctionKey,
    /// A whole Python module, never a patch, with a `@px.function` of that key. Its ports come from its annotations.
    #[schemars(length(min = 1, max = 1_000_000))]
    pub source: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionRef {
    /// So that a Node's `target` can be given as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<ProjectFunctionKind>,
    pub function_key: FunctionKey,
    pub version_ref: Digest,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
enum ProjectFunctionKind {
    ProjectFunction,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum ReferencePolicy {
    AllCurrentUsages,
}

impl FunctionCommand {
    pub fn draft(&self) -> &FunctionDraft {
        let (Self::CreateProjectFunction { draft }
        | Self::CreateFunctionVersion { draft, .. }
        | Self::BranchProjectFunction { draft, .. }) = self;
        draft
    }

    pub fn base(&self) -> Option<&FunctionRef> {
        match self {
            Self::CreateProjectFunction { .. } => None,
            Self::CreateFunctionVersion { base, .. } | Self::BranchProjectFunction { base, .. } => Some(base),
        }
    }

    /// The version whose Nodes move to the new one.
    pub fn replaces(&self) -> Option<&FunctionRef> {
        self.base().filter(|_| matches!(self, Self::CreateFunctionVersion { .. }))
    }

    /// `is_taken` is whether the Project has a Function with the draft's key.
    pub fn check_key(&self, is_taken: bool) -> Result<(), Diagnostic> {
        let key = &self.draft().function_key;
        let fault = match self.replaces() {
            Some(base) if base.function_key != *key => {
                let message = format!("a new version of `{}` cannot have the key `{key}`", base.function_key);
                Diagnostic::new(Code::SchemaInvalid, message)
                    .help("`BranchProjectFunction` makes one with a new key")
            }
            None if is_taken => {
                Diagnostic::new(Code::KeyConflict, format!("the Project already has a Function `{key}`"))
                    .help("choose another key, or change that Function with `CreateFunctionVersion`")
            }
            _ => return Ok(()),
        };
        Err(fault.at("/draft/functionKey"))
    }
}
