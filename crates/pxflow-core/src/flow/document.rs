//! The `.pxflow` document. The order of fields here is the order of members in its canonical bytes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::port::{InputPort, Port};
use crate::types::{RecordDefinition, Type, TypeDefinitions};
use crate::{
    ComponentKey, Digest, FlowKey, FlowTarget, FunctionKey, GroupKey, NodeKey, PackagePin, PortKey,
    PublisherKey, RecordKey, SubflowKey, ViewerKey,
};

/// The key of the Functions that stand for literals.
pub const CONSTANT: &str = "constant";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlowDocument {
    #[schemars(range(min = 1, max = 2))]
    pub schema_version: u32,
    pub flow_key: FlowKey,
    pub label: String,
    pub description: String,
    /// Where there are none, a record is any JSON object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub type_definitions: Option<TypeDefinitions>,
    pub inputs: Vec<InputPort>,
    pub results: Vec<FlowResult>,
    pub nodes: Vec<Node>,
    pub groups: Vec<Group>,
    pub external_subflows: Vec<ExternalSubflow>,
    pub presentation: Presentation,
    /// A set.
    pub dependencies: Vec<PackagePin>,
    pub authoring: Authoring,
}

impl FlowDocument {
    pub fn records(&self) -> &[RecordDefinition] {
        self.type_definitions.as_ref().map_or(&[], |definitions| &definitions.records)
    }

    /// Those that its ports reach and that `find` has.
    pub fn reached_records(
        &self,
        find: impl Fn(&RecordKey) -> Option<RecordDefinition>,
    ) -> Vec<RecordDefinition> {
        let ports = self.inputs.iter().map(|it| &it.port).chain(self.results.iter().map(|it| &it.port));
        let (mut pending, mut reached) =
            (Vec::from_iter(ports.rev().map(|port| port.ty.clone())), Vec::new());
        while let Some(ty) = pending.pop() {
            match ty {
                Type::List { item, .. } => pending.push(*item),
                Type::Record { record_key } | Type::Table { record_key }
                    if reached.iter().all(|it: &RecordDefinition| it.record_key != record_key) =>
                {
                    let record = find(&record_key);
                    pending.extend(record.iter().flat_map(|it| &it.fields).map(|field| field.ty.clone()));
                    reached.extend(record);
                }
                _ => {}
            }
        }
        reached
    }

    /// Those of each Node and each Subflow.
    pub(super) fn bindings_mut(&mut self) -> impl Iterator<Item = &mut BTreeMap<PortKey, Binding>> {
        (self.nodes.iter_mut().map(|it| &mut it.input_bindings))
            .chain(self.external_subflows.iter_mut().map(|it| &mut it.input_bindings))
    }

    /// Every binding, the public results' too.
    pub(super) fn sources_mut(&mut self) -> impl Iterator<Item = &mut Binding> {
        let Self { nodes, external_subflows, results, .. } = self;
        (nodes.iter_mut().flat_map(|it| it.input_bindings.values_mut()))
            .chain(external_subflows.iter_mut().flat_map(|it| it.input_bindings.values_mut()))
            .chain(results.iter_mut().map(|it| &mut it.source))
    }

    /// What a new Flow is compared with.
    pub(crate) fn emptied(&self) -> Self {
        let (
            label,
            description,
            type_definitions,
            inputs,
            results,
            nodes,
            groups,
            external_subflows,
            dependencies,
        ) = Default::default();
        let (flow_key, authoring) = (self.flow_key.clone(), self.authoring.clone());
        let presentation = Presentation { nodes: BTreeMap::new(), viewers: None };
        Self {
            schema_version: 1,
            flow_key,
            label,
            description,
            type_definitions,
            inputs,
            results,
            nodes,
            groups,
            external_subflows,
            presentation,
            dependencies,
            authoring,
        }
    }

    /// Source says nothing of the canvas, so saving it must not undo what someone arranged there.
    pub fn with_positions_of(mut self, other: &Self) -> Self {
        if self.authoring.mode == AuthoringMode::SdkLinked {
            let keys = (self.nodes.iter().map(|it| it.node_key.as_str()))
                .chain(self.external_subflows.iter().map(|it| it.subflow_key.as_str()));
            for (key, position) in keys.filter_map(|key| other.presentation.nodes.get_key_value(key)) {
                self.presentation.nodes.entry(key.clone()).or_insert(*position);
            }
        }
        self
    }

    /// Whether the two differ at most in where things are on the canvas.
    pub fn is_rearranged(&self, other: &Self) -> bool {
        let rest = |it: &'_ Self| (it.schema_version, it.flow_key.clone(), it.authoring.mode);
        (&self.nodes, &self.external_subflows, &self.inputs, &self.results, &self.groups)
            == (&other.nodes, &other.external_subflows, &other.inputs, &other.results, &other.groups)
            && (
                &self.label,
                &self.description,
                &self.type_definitions,
                &self.dependencies,
                &self.presentation.viewers,
            ) == (
                &other.label,
                &other.description,
                &other.type_definitions,
                &other.dependencies,
                &other.presentation.viewers,
            )
            && rest(self) == rest(other)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FlowResult {
    #[serde(flatten)]
    pub port: Port,
    pub source: Binding,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub node_key: NodeKey,
    pub target: NodeTarget,
    pub input_bindings: BTreeMap<PortKey, Binding>,
    /// Only a Component has settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<serde_json::Map<String, serde_json::Value>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum NodeTarget {
    Function {
        #[serde(flatten)]
        release: Release,
        descriptor_digest: Digest,
        function_key: FunctionKey,
        #[schemars(length(min = 1))]
        function_version: String,
    },
    ProjectFunction {
        function_key: FunctionKey,
        version_ref: Digest,
    },
    Component {
        #[serde(flatten)]
        release: Release,
        component_key: ComponentKey,
        #[schemars(range(min = 1))]
        component_contract_version: u32,
    },
}

impl NodeTarget {
    /// Of a Project's own Function.
    pub fn version_ref(&self) -> Option<Digest> {
        match self {
            Self::ProjectFunction { version_ref, .. } => Some(*version_ref),
            _ => None,
        }
    }

    pub fn project_function_key(&self) -> Option<&FunctionKey> {
        match self {
            Self::ProjectFunction { function_key, .. } => Some(function_key),
            _ => None,
        }
    }

    /// Whether it is the Function that stands for a literal.
    pub fn is_constant(&self) -> bool {
        self.project_function_key().is_some_and(|key| key.as_str() == CONSTANT)
    }

    /// `None` for a Project's own Function.
    pub fn release(&self) -> Option<&Release> {
        match self {
            Self::Function { release, .. } | Self::Component { release, .. } => Some(release),
            Self::ProjectFunction { .. } => None,
        }
    }
}

/// The exact bytes of a publisher's package.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Release {
    pub publisher: PublisherKey,
    #[serde(flatten)]
    pub package: PackagePin,
    pub release_byte_digest: Digest,
}

/// Where an input or a public result gets its value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Binding {
    FlowInput { port_key: PortKey },
    NodeResult { node_key: NodeKey, port_key: PortKey },
    SubflowResult { subflow_key: SubflowKey, port_key: PortKey },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Group {
    pub group_key: GroupKey,
    pub label: String,
    /// A set.
    pub members: Vec<NodeKey>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExternalSubflow {
    pub subflow_key: SubflowKey,
    pub target: SubflowTarget,
    pub input_bindings: BTreeMap<PortKey, Binding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum SubflowTarget {
    Flow {
        #[serde(flatten)]
        flow: FlowTarget,
        semantic_digest: Digest,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Presentation {
    pub nodes: BTreeMap<NodeKey, Position>,
    /// Required in V2 and refused in V1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub viewers: Option<BTreeMap<ViewerKey, Viewer>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Position {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Viewer {
    pub renderer: Renderer,
    /// Public results, in the order shown.
    #[schemars(length(min = 1))]
    pub results: Vec<PortKey>,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Renderer {
    pub key: RendererKey,
    #[schemars(range(min = 1, max = 1))]
    pub version: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RendererKey {
    #[serde(rename = "core.result")]
    CoreResult,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Authoring {
    pub mode: AuthoringMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum AuthoringMode {
    SdkLinked,
    PxflowNative,
    ReadOnly,
}
