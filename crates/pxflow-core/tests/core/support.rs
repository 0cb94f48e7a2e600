//! What the tests share.

use proptest::test_runner::{Config, RngSeed};
use pxflow_core::flow::Flow;
use pxflow_core::{Code, Faults};
use serde_json::{Value, json};

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// A valid document with no ports or Nodes, and `members` laid over it.
pub fn document(members: Value) -> Value {
    let mut document = json!({
        "schemaVersion": 1, "flowKey": "flow", "label": "", "description": "", "inputs": [], "results": [],
        "nodes": [], "groups": [], "externalSubflows": [], "presentation": {"nodes": {}}, "dependencies": [],
        "authoring": {"mode": "pxflowNative"},
    });
    document.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    document
}

pub fn flow(members: Value) -> Result<Flow, Faults> {
    Flow::decode(document(members).to_string().as_bytes()).map_err(|undecodable| undecodable.faults)
}

pub fn port(key: &str, mut declaration: Value) -> Value {
    declaration["portKey"] = key.into();
    declaration
}

pub fn of_kind(kind: &str, unit: &str) -> Value {
    match unit {
        "" => json!({"type": {"kind": kind}}),
        unit => json!({"type": {"kind": kind}, "unit": unit}),
    }
}

pub fn codes_and_paths(faults: &Faults) -> Vec<(Code, &str)> {
    faults.iter().map(|fault| (fault.code, fault.path.as_str())).collect()
}
