//! The command that starts a Run.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Inputs;
use crate::json::{self, Json};
use crate::types::Type;
use crate::{CommandId, Digest, Faults, FlowTarget, PortKey};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunCommand {
    pub command_id: CommandId,
    pub target: FlowTarget,
    /// Inputs can be large, so they are read and written apart from the rest.
    #[serde(skip_serializing, rename = "inputs")]
    #[schemars(with = "BTreeMap<PortKey, WireValue>")]
    _inputs: IgnoredAny,
    /// A set. Only the Nodes that these need are run.
    pub requested_results: Vec<PortKey>,
    pub reason: Reason,
    /// Compute every Node, whatever the Node cache holds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refresh: bool,
}

/// A value with its port's exact type and unit.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct WireValue<V = serde_json::Value> {
    #[serde(rename = "type")]
    pub ty: Type,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[schemars(with = "json::TypedValue")]
    pub value: V,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    User,
}

impl RunCommand {
    pub fn new(command_id: CommandId, target: FlowTarget, requested_results: Vec<PortKey>) -> Self {
        Self {
            command_id,
            target,
            _inputs: IgnoredAny,
            requested_results,
            reason: Reason::User,
            refresh: false,
        }
    }

    /// The command, and its inputs for [`Inputs::from_wire`].
    pub fn decode(bytes: &[u8]) -> Result<(Self, Json<'_>), Faults> {
        let (mut command, inputs) = json::decode_apart::<Self>(bytes, "inputs")?;
        command.requested_results.sort();
        command.requested_results.dedup();
        Ok((command, inputs))
    }

    pub fn encode(&self, inputs: &Inputs) -> String {
        json::compact_with(self, "inputs", inputs.payload())
    }

    /// Tells a retry of this command from another that reuses its `commandId`.
    pub fn digest(&self, input_digest: Digest) -> Digest {
        Digest::of_bytes(json::compact(&(self, input_digest)))
    }
}
