//! What a Node runs, whoever wrote it: its declaration, and its code once that has been loaded.

use std::sync::Arc;

use pxflow_core::capability::Grantee;
use pxflow_core::component::{Export, Tables};
use pxflow_core::environment::Environment;
use pxflow_core::function::{Language, ProjectFunction, SideEffect};
use pxflow_core::port::Interface;
use pxflow_core::run::Reuse;
use pxflow_core::{Code, Faults, PackageKey};
use pxflow_sandbox::{Body, Program};
use pxflow_store::StoredRelease;
use tokio::sync::OnceCell;

use crate::environments::Pinned;
use crate::packages::Offer;

pub struct Target {
    pub export: Export,
    pub interface: Arc<Interface>,
    pub origin: Origin,
    /// Of Python that has libraries.
    pub environment: Option<Arc<Pinned>>,
    /// Whose grants it runs under, if not its own.
    package: Option<PackageKey>,
    /// Loaded on first use.
    pub executable: OnceCell<Executable>,
}

#[expect(clippy::large_enum_variant, reason = "a target is made once, and shared")]
pub enum Origin {
    Project(ProjectFunction),
    /// Whether the release is active and trusted is asked afresh for each Run, and never taken from here.
    Package {
        stored: StoredRelease,
        entry: String,
        tables: Tables,
    },
}

pub enum Executable {
    Python(Program),
    Wasm(Body),
}

impl Target {
    /// `package` is the one that carries it for its Flows, with that package's environment.
    pub fn of_source(
        mut function: ProjectFunction,
        package: Option<(PackageKey, Option<Environment>)>,
    ) -> Result<Arc<Self>, Faults> {
        let interface = function.normalize()?.into();
        let export = Export::Function(function.descriptor.clone());
        let (package, environment) = match package {
            Some((key, environment)) => (Some(key), environment),
            None => (None, function.source.environment.clone()),
        };
        Ok(Arc::new(Self {
            export,
            interface,
            origin: Origin::Project(function),
            environment: Pinned::of(environment),
            package,
            executable: OnceCell::new(),
        }))
    }

    pub fn of_package(
        stored: StoredRelease,
        offer: Offer,
        environment: Option<Environment>,
    ) -> Result<Arc<Self>, Faults> {
        let Offer { export, entry, tables, .. } = offer;
        let package = Some(stored.release.package.package_key.clone());
        let (interface, origin) = (export.interface()?.into(), Origin::Package { stored, entry, tables });
        Ok(Arc::new(Self {
            export,
            interface,
            origin,
            environment: Pinned::of(environment),
            package,
            executable: OnceCell::new(),
        }))
    }

    pub fn project_function(&self) -> Option<&ProjectFunction> {
        match &self.origin {
            Origin::Project(function) => Some(function),
            Origin::Package { .. } => None,
        }
    }

    /// The results of a constant, which needs no sandbox.
    pub fn constant(&self) -> Option<&serde_json::Value> {
        self.project_function()
            .map(|function| &function.source)
            .filter(|source| source.language == Language::Constant)
            .map(|source| &source.code)
    }

    pub fn tables(&self) -> Tables {
        match &self.origin {
            Origin::Package { tables, entry, .. } if !is_python(entry) => *tables,
            _ => Tables::Columns,
        }
    }

    pub fn grantee(&self) -> Grantee {
        match &self.package {
            None => Grantee::Function(self.export.key().into()),
            Some(package) => Grantee::Package(package.to_string()),
        }
    }

    /// A Project Function's explicit version.
    pub fn version(&self) -> Option<String> {
        self.project_function()?.descriptor.version.clone()
    }

    pub fn has_effects(&self) -> bool {
        self.export.policy().has_effects(self.export.capabilities())
    }

    /// Why its results are never reused, whatever a call is seen to do.
    pub fn never_reused(&self) -> Option<Reuse> {
        let policy = self.export.policy();
        let reasons = [
            (self.constant().is_some(), Reuse::Constant),
            (self.has_effects() || policy.side_effect != SideEffect::None, Reuse::Effects),
            (!policy.deterministic, Reuse::NotDeterministic),
        ];
        reasons.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
    }

    /// The code of its failures, and the name of its key in their `params`.
    pub fn blame(&self) -> (Code, &'static str) {
        match self.export {
            Export::Component(_) => (Code::ComponentFailed, "componentKey"),
            Export::Function(_) => (Code::FunctionFailed, "functionKey"),
        }
    }
}

pub fn is_python(entry: &str) -> bool {
    entry.ends_with(".py")
}
