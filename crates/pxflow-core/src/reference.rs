//! Scopes, exact targets and opaque handles.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Diagnostic, Digest, FlowKey, PackageKey, ProjectKey, WorkspaceKey};

/// One Project, written `workspace/project`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    pub workspace_key: WorkspaceKey,
    pub project_key: ProjectKey,
}

impl Project {
    pub const DEFAULT: &str = "local/default";

    pub fn reach(&self) -> crate::access::Reach<'_> {
        (&self.workspace_key, Some(&self.project_key))
    }

    /// What a command needs, after a space, to name this Project.
    pub fn option(&self) -> String {
        Some(self.to_string())
            .filter(|name| name != Self::DEFAULT)
            .map(|name| format!(" --project {name}"))
            .unwrap_or_default()
    }
}

impl FromStr for Project {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let (workspace, project) = text.split_once('/').ok_or_else(|| {
            Diagnostic::new(Code::KeyInvalid, format!("`{text}` is not of the form WORKSPACE/PROJECT"))
        })?;
        Ok(Self { workspace_key: workspace.parse()?, project_key: project.parse()? })
    }
}

impl fmt::Display for Project {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.workspace_key, self.project_key)
    }
}

/// An exact release of a package.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PackagePin {
    pub package_key: PackageKey,
    #[schemars(length(min = 1))]
    pub package_version: String,
    pub package_digest: Digest,
}

/// What owns a Flow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Scope {
    Project {
        #[serde(flatten)]
        project: Project,
    },
    Dependency {
        #[serde(flatten)]
        package: PackagePin,
    },
}

/// One exact revision of a Flow. Nothing ever runs "the latest".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlowTarget {
    pub scope: Scope,
    pub flow_key: FlowKey,
    pub revision_ref: Digest,
}

impl FlowTarget {
    pub fn in_project(project: Project, flow_key: FlowKey, revision_ref: Digest) -> Self {
        Self { scope: Scope::Project { project }, flow_key, revision_ref }
    }

    pub fn project(&self) -> Result<&Project, Diagnostic> {
        self.scope.project("Flow")
    }
}

impl Scope {
    pub fn project(&self, owned: &str) -> Result<&Project, Diagnostic> {
        match self {
            Self::Project { project } => Ok(project),
            Self::Dependency { .. } => Err(Diagnostic::new(
                Code::TargetNotFound,
                format!("this command needs a {owned} that a Project owns"),
            )
            .at("/target/scope")),
        }
    }
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        pub struct $name(#[schemars(length(min = 1, max = 200))] String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(&self.0)
            }
        }
    )*};
}

handles!(
    /// Names a Run. Clients copy it and never parse it.
    RunRef,
    /// Names a ResultSnapshot. Clients copy it and never parse it.
    SnapshotRef,
    /// Names one Attempt at a Task.
    AttemptRef,
    /// Names the record of an effect.
    EffectRef,
    /// Chosen by the client, so that sending a command twice does it once.
    CommandId,
    /// Names whoever acts.
    PrincipalRef
);
