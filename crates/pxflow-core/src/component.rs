//! What a Component declares: in a package, or when a built one is asked to describe itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::capability::Capability;
use crate::flow::NodeTarget;
use crate::function::{ExecutionPolicy, FunctionDescriptor};
use crate::port::{Constraints, InputPort, Interface, Port, Ports};
use crate::types::{Closure, Type, TypeDefinitions};
use crate::{Code, ComponentKey, Diagnostic, Faults, PortKey, json};

const MAX_SETTINGS: usize = 8;

/// All that one built file, or one Python entry module, offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Description {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub components: Vec<ComponentDeclaration>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<FunctionDescriptor>,
    /// How the body would like large tables.
    #[serde(default, skip_serializing_if = "Tables::is_rows")]
    pub tables: Tables,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Tables {
    #[default]
    Rows,
    Columns,
}

impl Tables {
    fn is_rows(&self) -> bool {
        *self == Self::Rows
    }
}

/// The declaration of container V2. [`ComponentV1`] converts to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ComponentDeclaration {
    pub component_key: ComponentKey,
    #[schemars(range(min = 1))]
    pub component_contract_version: u32,
    #[schemars(length(min = 1))]
    pub label: String,
    #[schemars(length(min = 1))]
    pub description: String,
    pub classification: Classification,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subcategory: Option<String>,
    /// Where there are none, a record is any JSON object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub type_definitions: Option<TypeDefinitions>,
    pub inputs: Vec<ComponentInput>,
    pub results: Vec<Port>,
    /// Where there is no list, a Node's settings are any JSON object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<Vec<Setting>>,
    #[serde(default)]
    pub execution_policy: ExecutionPolicy,
    /// A set.
    #[serde(default)]
    pub capabilities: Vec<Capability>,
    /// In a package: the `.wasm` or `.py` entry that runs it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executor_entry: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub presentation: Option<ComponentPresentation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Classification {
    FlowNode,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ComponentInput {
    #[serde(flatten)]
    pub input: InputPort,
    /// For display. The body supplies it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<json::TypedValue>")]
    pub default: Option<serde_json::Value>,
}

/// Like an input, but its value is written on the Node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Setting {
    pub setting_key: PortKey,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    #[serde(rename = "type")]
    pub ty: Type,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nullable: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub required: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constraints: Option<Constraints>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<json::TypedValue>")]
    pub default: Option<serde_json::Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ComponentPresentation {
    pub icon: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary_result_keys: Option<Vec<PortKey>>,
}

impl Setting {
    pub fn as_input(&self) -> InputPort {
        let Self { setting_key, symbol, ty, unit, nullable, description, required, constraints, .. } =
            self.clone();
        InputPort {
            port: Port { port_key: setting_key, symbol, ty, unit, nullable, description },
            required,
            constraints,
        }
    }
}

impl ComponentDeclaration {
    pub fn interface(&self) -> Result<Interface, Faults> {
        let mut faults = Faults::default();
        let declared: Option<Vec<_>> =
            self.settings.as_ref().map(|settings| settings.iter().map(Setting::as_input).collect());
        let mut closure = Closure::new(self.type_definitions.as_ref(), &mut faults);
        let inputs =
            Ports::inputs(self.inputs.iter().map(|input| &input.input), "/inputs", &mut closure, &mut faults);
        let results = Ports::results(self.results.iter(), &mut closure, &mut faults);
        let settings = declared
            .as_ref()
            .map(|declared| Ports::inputs(declared.iter(), "/settings", &mut closure, &mut faults));
        let mut refuse = |message: String, path: &str| {
            faults.push(Diagnostic::new(Code::DeclarationInvalid, message).at(path))
        };
        if settings.as_ref().is_some_and(|settings| settings.len() > MAX_SETTINGS) {
            refuse(format!("a Component may declare {MAX_SETTINGS} settings"), "/settings");
        }
        if settings.iter().flat_map(|settings| settings.iter()).any(|setting| setting.holds_artifacts()) {
            refuse("a setting cannot hold an artifact; make it an input".into(), "/settings");
        }
        let summarized = self
            .presentation
            .iter()
            .flat_map(|presentation| presentation.summary_result_keys.iter().flatten());
        for key in summarized.filter(|key| results.position(key.as_str()).is_none()) {
            faults.push(
                results
                    .not_found("the Component has no result", key.as_str())
                    .at("/presentation/summaryResultKeys"),
            );
        }
        faults.note(self.execution_policy.check(&self.capabilities));
        faults.or(Interface { inputs, results, settings })
    }
}

/// `content/component.json` of container V1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ComponentV1 {
    pub component_key: ComponentKey,
    #[schemars(range(min = 1))]
    pub component_contract_version: u32,
    #[schemars(length(min = 1))]
    pub label: String,
    #[schemars(length(min = 1))]
    pub description: String,
    pub classification: Classification,
    pub inputs: Vec<PortV1>,
    pub results: Vec<PortV1>,
    pub executor_entry: String,
    pub presentation: ComponentPresentation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PortV1 {
    pub port_key: PortKey,
    #[serde(rename = "type")]
    pub ty: Type,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    pub description: String,
}

impl TryFrom<ComponentV1> for ComponentDeclaration {
    type Error = Faults;

    /// Every member of V1 means the same in V2.
    fn try_from(v1: ComponentV1) -> Result<Self, Faults> {
        let is_input = |result: &&PortV1| v1.inputs.iter().any(|input| input.port_key == result.port_key);
        if let Some(result) = v1.results.iter().find(is_input) {
            let message = format!("in V1 an input and a result may not share the key `{}`", result.port_key);
            return Err(Diagnostic::new(Code::KeyConflict, message).at("/results").into());
        }
        json::decode(json::compact(&v1).as_bytes())
    }
}

/// One thing that a package offers for a Node to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Export {
    Component(ComponentDeclaration),
    Function(FunctionDescriptor),
}

/// An export of a release that is active in a Project, as `flow.node` takes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CatalogEntry {
    pub target: NodeTarget,
    pub export: Export,
    /// Whether its signature holds now. An unsigned release is never verified.
    #[serde(default)]
    pub verified: bool,
}

impl Export {
    pub fn key(&self) -> &str {
        match self {
            Self::Component(component) => component.component_key.as_str(),
            Self::Function(function) => function.function_key.as_str(),
        }
    }

    /// Its label and its description.
    pub fn about(&self) -> (&str, &str) {
        match self {
            Self::Component(component) => (&component.label, &component.description),
            Self::Function(function) => (&function.label, &function.description),
        }
    }

    pub fn interface(&self) -> Result<Interface, Faults> {
        match self {
            Self::Component(component) => component.interface(),
            Self::Function(function) => function.interface(),
        }
    }

    pub fn type_definitions(&self) -> Option<&TypeDefinitions> {
        match self {
            Self::Component(component) => component.type_definitions.as_ref(),
            Self::Function(function) => function.type_definitions.as_ref(),
        }
    }

    pub fn policy(&self) -> &ExecutionPolicy {
        match self {
            Self::Component(component) => &component.execution_policy,
            Self::Function(function) => &function.execution_policy,
        }
    }

    pub fn capabilities(&self) -> &[Capability] {
        match self {
            Self::Component(component) => &component.capabilities,
            Self::Function(function) => &function.capabilities,
        }
    }
}

impl Description {
    pub fn exports(&self) -> impl Iterator<Item = Export> {
        self.components
            .iter()
            .cloned()
            .map(Export::Component)
            .chain(self.functions.iter().cloned().map(Export::Function))
    }

    /// Reads what a body said of itself, and checks every declaration in it.
    pub fn decode(bytes: &[u8]) -> Result<Self, Faults> {
        let description: Self = json::decode(bytes)?;
        let (mut faults, mut keys) = (Faults::default(), std::collections::HashSet::new());
        let lists =
            [("components", description.components.len()), ("functions", description.functions.len())];
        let paths = lists
            .into_iter()
            .flat_map(|(list, count)| (0..count).map(move |index| format!("/{list}/{index}")));
        for (export, path) in description.exports().zip(paths) {
            faults.note(export.interface().map_err(|faults| faults.under(&path)));
            if !keys.insert(export.key().to_owned()) {
                faults.push(
                    Diagnostic::new(Code::KeyConflict, format!("`{}` is declared twice", export.key()))
                        .at(path),
                );
            }
        }
        faults.or(description)
    }
}
