//! The commands by which any person or program changes a Flow.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Binding, ExternalSubflow, FlowDocument, Group, KeyKind, Node, NodeTarget, Position, Viewer};
use crate::json::TypedValue;
use crate::port::InputPort;
use crate::types::RecordDefinition;
use crate::{GroupKey, NodeKey, PortKey, SubflowKey, ViewerKey};

/// They are applied in order, and only what the last one leaves must be valid.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all_fields = "camelCase")]
pub enum FlowCommand {
    /// Makes generation 0 of a new Flow. Other commands may follow it.
    CreateFlow {
        document: FlowDocument,
    },
    /// Puts a whole document in the head's place, such as an earlier revision.
    ReplaceFlow {
        document: FlowDocument,
    },
    /// Each of its required inputs must be bound, here or by `ConnectInput`.
    AddNode {
        node: Node,
    },
    /// Its position, its place in Groups and the bindings that read it go too. A public result does not.
    RemoveNode {
        node_key: NodeKey,
    },
    AddGroup {
        group: Group,
    },
    /// Its Nodes stay.
    RemoveGroup {
        group_key: GroupKey,
    },
    SetGroupMembers {
        group_key: GroupKey,
        members: Vec<NodeKey>,
    },
    SetGroupLabel {
        group_key: GroupKey,
        label: String,
    },
    /// Places an exact revision of another Flow.
    AddExternalSubflow {
        subflow: ExternalSubflow,
    },
    RemoveExternalSubflow {
        subflow_key: SubflowKey,
    },
    /// `precondition` is the target that the Node has now. Settings are dropped unless the Component is the same.
    ReplaceNodeTarget {
        node_key: NodeKey,
        target: NodeTarget,
        precondition: NodeTarget,
    },
    /// Of a Component's Node. A number may be given in another unit, as `"24000 mm"`.
    SetNodeSetting {
        node_key: NodeKey,
        setting_key: PortKey,
        #[schemars(with = "TypedValue")]
        value: Value,
    },
    ClearNodeSetting {
        node_key: NodeKey,
        setting_key: PortKey,
    },
    AddFlowInput {
        #[serde(flatten)]
        declared: NewInput,
    },
    /// Replaces the whole declaration of the input with that `portKey`.
    UpdateFlowInput {
        #[serde(flatten)]
        declared: NewInput,
    },
    /// The bindings that read it go too.
    RemoveFlowInput {
        port_key: PortKey,
    },
    /// Its type is its source's. So are its unit and description, unless they are given.
    AddFlowResult {
        #[serde(flatten)]
        declared: NewResult,
    },
    UpdateFlowResult {
        #[serde(flatten)]
        declared: NewResult,
    },
    /// A viewer that shows it must be changed or removed by the same commands.
    RemoveFlowResult {
        port_key: PortKey,
    },
    /// Feeds an input of a Node or a Subflow, in place of whatever fed it. Units convert.
    ConnectInput {
        node_key: NodeKey,
        port_key: PortKey,
        binding: Feed,
    },
    DisconnectInput {
        node_key: NodeKey,
        port_key: PortKey,
    },
    /// Every reference follows: bindings, Groups, viewers, and the Flows and Reports that use this one.
    RenameSemanticKey {
        target_kind: KeyKind,
        current_key: NodeKey,
        new_key: NodeKey,
    },
    /// What is left out stays as it is.
    SetFlowMetadata {
        #[serde(skip_serializing_if = "Option::is_none")]
        label: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        description: Option<String>,
    },
    /// Moves a Node or a Subflow on the canvas.
    SetPresentation {
        target_key: NodeKey,
        position: Position,
    },
    /// Adds or replaces a view of public results on the canvas.
    SetResultViewer {
        viewer_key: ViewerKey,
        viewer: Viewer,
    },
    RemoveResultViewer {
        viewer_key: ViewerKey,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NewInput {
    pub input: InputPort,
    /// Only those of its type's records that none of the Flow's Nodes defines.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<RecordDefinition>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewResult {
    pub port_key: PortKey,
    pub source: Binding,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

/// A binding, or a fixed value.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Feed {
    FlowInput {
        port_key: PortKey,
    },
    NodeResult {
        node_key: NodeKey,
        port_key: PortKey,
    },
    SubflowResult {
        subflow_key: SubflowKey,
        port_key: PortKey,
    },
    /// It becomes a constant Node. A number may be given in another unit, as `"24000 mm"`.
    Literal {
        #[schemars(with = "TypedValue")]
        value: Value,
    },
}

impl Feed {
    /// The error is a literal's value.
    pub(super) fn binding(&self) -> Result<Binding, Value> {
        match self.clone() {
            Self::FlowInput { port_key } => Ok(Binding::FlowInput { port_key }),
            Self::NodeResult { node_key, port_key } => Ok(Binding::NodeResult { node_key, port_key }),
            Self::SubflowResult { subflow_key, port_key } => {
                Ok(Binding::SubflowResult { subflow_key, port_key })
            }
            Self::Literal { value } => Err(value),
        }
    }
}
