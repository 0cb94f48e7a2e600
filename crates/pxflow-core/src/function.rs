//! Functions: what one declares, and the immutable versions that a Project keeps.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::capability::Capability;
use crate::environment::Environment;
use crate::flow::NodeTarget;
use crate::json::{self, Json};
use crate::limits::Limits;
use crate::port::{InputPort, Interface, Port, Ports};
use crate::types::{Closure, TypeDefinitions};
use crate::value::Author;
use crate::{Code, Diagnostic, Digest, Faults, FunctionKey, Path};

const MAX_CAPABILITIES: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionDescriptor {
    #[schemars(range(min = 1, max = 1))]
    pub schema_version: u32,
    pub function_key: FunctionKey,
    /// Where there is none, each edit is simply a new version.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 128))]
    pub version: Option<String>,
    pub label: String,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub type_definitions: Option<TypeDefinitions>,
    pub inputs: Vec<FunctionInput>,
    pub results: Vec<FunctionResult>,
    pub execution_policy: ExecutionPolicy,
    /// A set.
    pub capabilities: Vec<Capability>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionInput {
    #[serde(flatten)]
    pub input: InputPort,
    /// For display. An input that is left out takes the default in the Function's own source.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<json::TypedValue>")]
    pub default: Option<serde_json::Value>,
    pub connection: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionResult {
    #[serde(flatten)]
    pub port: Port,
    pub connection: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExecutionPolicy {
    pub deterministic: bool,
    pub side_effect: SideEffect,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<Limits>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum SideEffect {
    None,
    /// It acts on the world, and acting twice is the same as acting once.
    Idempotent,
    /// It acts on the world, and must never be repeated without a person's say.
    External,
}

impl Default for ExecutionPolicy {
    fn default() -> Self {
        Self { deterministic: true, side_effect: SideEffect::None, limits: None }
    }
}

impl ExecutionPolicy {
    /// Whether doing the target twice could do harm. One that can write or send is taken to, unless it
    /// declares itself idempotent.
    pub fn has_effects(&self, capabilities: &[Capability]) -> bool {
        match self.side_effect {
            SideEffect::None => capabilities.iter().any(Capability::has_effects),
            other => other == SideEffect::External,
        }
    }

    pub(crate) fn check(&self, capabilities: &[Capability]) -> Result<(), Faults> {
        let mut faults = Faults::default();
        faults.note(
            self.limits.unwrap_or_default().check().map_err(|faults| faults.under("/executionPolicy/limits")),
        );
        if capabilities.len() > MAX_CAPABILITIES {
            let message = format!("a target may declare {MAX_CAPABILITIES} capabilities");
            faults.push(Diagnostic::new(Code::ResourceLimit, message).at("/capabilities"));
            return Err(faults);
        }
        for capability in capabilities {
            if let Capability::Read(name) = capability
                && capabilities.contains(&Capability::Write(name.clone()))
            {
                let fault =
                    Diagnostic::new(Code::DeclarationInvalid, format!("two folders would be at /mnt/{name}"));
                faults.push(
                    fault.at("/capabilities").help(format!("`fs.write:{name}` alone also lets it read")),
                );
            }
        }
        faults.or(())
    }
}

/// What a Function runs. Only the guest looks inside Python's `code`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionSource {
    #[schemars(range(min = 1, max = 1))]
    pub schema_version: u32,
    pub language: Language,
    /// The library modules that the code imports.
    pub imports: Vec<String>,
    pub code: serde_json::Value,
    /// What its third-party imports meant when it was saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<Environment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Language {
    Python,
    /// The code is the results themselves, by port key.
    Constant,
}

/// One version of a Function that a Project owns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProjectFunction {
    pub descriptor: FunctionDescriptor,
    pub source: FunctionSource,
    /// The files and lines that the source came from. Moving code changes these and not the version.
    pub origins: serde_json::Value,
    /// The imports that it cannot do without, for saving to check. They are not kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
}

impl ProjectFunction {
    /// The bytes that the `versionRef` is the digest of.
    pub fn version_bytes(&self) -> String {
        #[derive(Serialize)]
        struct Version<'a> {
            descriptor: &'a FunctionDescriptor,
            source: &'a FunctionSource,
        }
        json::canonical(&Version { descriptor: &self.descriptor, source: &self.source })
    }

    pub fn version_ref(&self) -> Digest {
        Digest::of_bytes(self.version_bytes())
    }

    /// What a Node pins to run this version.
    pub fn target(&self) -> NodeTarget {
        NodeTarget::ProjectFunction {
            function_key: self.descriptor.function_key.clone(),
            version_ref: self.version_ref(),
        }
    }

    /// Checks the Function and puts its sets and defaults in canonical form.
    pub fn normalize(&mut self) -> Result<Interface, Faults> {
        self.descriptor.normalize().map_err(|faults| faults.under("/descriptor"))
    }
}

impl FunctionDescriptor {
    pub fn interface(&self) -> Result<Interface, Faults> {
        let mut faults = Faults::default();
        let mut closure = Closure::new(self.type_definitions.as_ref(), &mut faults);
        let inputs =
            Ports::inputs(self.inputs.iter().map(|input| &input.input), "/inputs", &mut closure, &mut faults);
        let results =
            Ports::results(self.results.iter().map(|result| &result.port), &mut closure, &mut faults);
        faults.note(self.execution_policy.check(&self.capabilities));
        faults.or(Interface { inputs, results, settings: None })
    }

    fn normalize(&mut self) -> Result<Interface, Faults> {
        let interface = self.interface()?;
        for (declared, contract) in self.inputs.iter_mut().zip(interface.inputs.iter()) {
            contract.canonicalize(&mut declared.input);
            // A default that no value can express, such as infinity, still applies but is not shown.
            let default = declared.default.take().filter(|default| !default.is_null());
            let value = default.and_then(|default| {
                contract.read(&Json::of(&default), Author::Program, &Path::Root("")).ok()
            });
            declared.default = value.as_ref().map(json::to_value);
        }
        self.capabilities.sort();
        self.capabilities.dedup();
        Ok(interface)
    }
}
