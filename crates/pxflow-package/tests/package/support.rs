//! What the tests share.

use std::io::Cursor;

use proptest::test_runner::{Config, RngSeed};
use pxflow_core::Faults;
use pxflow_core::component::Description;
use pxflow_core::flow::Flow;
use pxflow_core::function::ProjectFunction;
use pxflow_package::{Builder, Header, Package, PrivateKey, Source, sign};
use serde_json::{Value, json};

pub fn seeded() -> Config {
    Config { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

pub fn header() -> Header {
    Header { publisher: "example".parse().unwrap(), key: "beams".parse().unwrap(), version: "1.2.0".into() }
}

pub fn file(path: &str, content: impl Into<Vec<u8>>) -> (String, Source) {
    (path.into(), Source::Bytes(content.into()))
}

pub fn descriptor(key: &str, capabilities: &[&str]) -> Value {
    json!({
        "schemaVersion": 1, "functionKey": key, "label": "L", "description": "D", "inputs": [], "results": [],
        "executionPolicy": {"deterministic": true, "sideEffect": "none"}, "capabilities": capabilities,
    })
}

pub fn project_function() -> ProjectFunction {
    let source = json!({"schemaVersion": 1, "language": "python", "imports": [], "code": ["pass"]});
    let origins = json!([["/home/someone/work/flow.py", 3]]);
    serde_json::from_value(
        json!({"descriptor": descriptor("own", &[]), "source": source, "origins": origins}),
    )
    .unwrap()
}

/// A Flow of one Node.
pub fn flow(target: Value) -> Flow {
    let document = json!({
        "schemaVersion": 1, "flowKey": "review", "label": "", "description": "", "inputs": [], "results": [],
        "nodes": [{"nodeKey": "node", "target": target, "inputBindings": {}}], "groups": [],
        "externalSubflows": [], "presentation": {"nodes": {"node": {"x": 1.5, "y": 2.0}}}, "dependencies": [],
        "authoring": {"mode": "pxflowNative"},
    });
    Flow::decode(document.to_string().as_bytes()).unwrap()
}

pub fn own_flow() -> Flow {
    flow(
        json!({"kind": "projectFunction", "functionKey": "own", "versionRef": project_function().version_ref()}),
    )
}

/// One Python Component.
pub fn component() -> Builder {
    let description = json!({"components": [{
        "componentKey": "deflection", "componentContractVersion": 1, "label": "Deflection",
        "description": "Of a beam.", "classification": "flow-node",
        "inputs": [{"portKey": "span", "type": {"kind": "float64"}, "unit": "m"}],
        "results": [{"portKey": "sag", "type": {"kind": "float64"}, "unit": "mm"}],
    }]});
    let description = Description::decode(description.to_string().as_bytes()).unwrap();
    Builder {
        files: vec![file("content/main.py", "def execute(inputs, settings): ...\n")],
        ..Builder::new(header(), description, "content/main.py")
    }
}

/// A Component, a Function, a Flow and a data file.
pub fn release() -> Builder {
    let mut builder = component();
    let function = descriptor("shear", &["secret:token", "fs.read:sections"]);
    builder.description.functions.push(serde_json::from_value(function).unwrap());
    builder.files.push(file("content/data/table.json", "{ \"big\": 9007199254740993 }"));
    Builder { flows: vec![own_flow()], project_functions: vec![project_function()], ..builder }
}

pub fn build(builder: &Builder) -> Result<Vec<u8>, Faults> {
    let mut output = Cursor::new(Vec::new());
    builder.write(&mut output).map(|()| output.into_inner())
}

pub fn built(builder: &Builder) -> Vec<u8> {
    build(builder).unwrap()
}

pub fn open(bytes: &[u8]) -> Result<Package, Faults> {
    Package::open(Cursor::new(bytes))
}

pub fn key(publisher: &str, seed: u8) -> PrivateKey {
    PrivateKey::from_seed(publisher.parse().unwrap(), [seed; 32])
}

pub fn signed(bytes: &[u8], key: &PrivateKey) -> Vec<u8> {
    let mut output = Cursor::new(Vec::new());
    sign(Cursor::new(bytes), key, &mut output).unwrap();
    output.into_inner()
}

/// The first fault's code, reason and limit, as far as it has them.
#[track_caller]
pub fn why<T>(result: Result<T, impl Into<Faults>>) -> String {
    let faults: Faults = result.err().expect("a refusal").into();
    let params = ["reason", "limit"].into_iter().filter_map(|name| faults[0].params.get(name)?.as_str());
    [faults[0].code.as_str()].into_iter().chain(params).collect::<Vec<_>>().join(" ")
}
