//! What Python code runs in: an interpreter, and the distributions that it may import.

mod known;
mod lock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::known::{BuiltIn, built_ins, is_third_party};
pub use self::lock::{Distribution, Lock, Selection, SetLock, normalized};
use crate::Digest;

/// It leaves out our own release, so that an upgrade keeps it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Environment {
    pub interpreter: String,
    pub interpreter_digest: Digest,
    pub runner_interface: String,
    /// All that its imports need, by name. Their wheels are the only files that it adds to the interpreter's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub distributions: Vec<Pin>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Pin {
    pub name: String,
    pub version: String,
    /// Left out for one that is built into the interpreter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wheel: Option<Digest>,
}

impl Environment {
    pub fn wheels(&self) -> Vec<Digest> {
        self.distributions.iter().filter_map(|pin| pin.wheel).collect()
    }
}

impl Pin {
    pub fn requirement(&self) -> String {
        format!("{}=={}", self.name, self.version)
    }
}
