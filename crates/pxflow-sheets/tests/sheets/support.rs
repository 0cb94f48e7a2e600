//! What the tests share: Flows in a few words, and cases and faults as text.

use proptest::test_runner::{Config, RngSeed};
use pxflow_core::flow::Flow;
use pxflow_core::run::Case;
use pxflow_core::{Code, Diagnostic, Digest, Faults};
use pxflow_sheets::Reading;
use serde_json::{Value, json};

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Ports such as `span: float64 m, note?: string`. A `?` makes an input optional and a `~` nullable.
/// `section` and `plate` are records, and a name with capitals is a symbol.
pub fn flow(ports: &str) -> Flow {
    let inputs: Vec<_> = ports.split(", ").map(port).collect();
    let field = |key: &str, ty: Value, required: bool| json!({"fieldKey": key, "type": ty, "required": required, "nullable": false});
    let length = |key: &str| {
        let mut field = field(key, ty("float64"), true);
        field["unit"] = "mm".into();
        field
    };
    let document = json!({
        "schemaVersion": 1, "flowKey": "flow", "label": "", "description": "", "inputs": inputs, "results": [],
        "nodes": [], "groups": [], "externalSubflows": [], "presentation": {"nodes": {}}, "dependencies": [],
        "authoring": {"mode": "pxflowNative"},
        "typeDefinitions": {"records": [
            {"recordKey": "plate", "fields": [length("t"), field("grade", ty("string"), false)]},
            {"recordKey": "section", "fields": [length("h"), length("b"), field("web", ty("plate"), false)]},
        ]},
    });
    Flow::decode(document.to_string().as_bytes()).unwrap_or_else(|error| panic!("{}", error.faults))
}

fn port(words: &str) -> Value {
    let (marked, declaration) = words.split_once(": ").unwrap();
    let name = marked.trim_end_matches(['?', '~']);
    let (kind, unit) =
        declaration.split_once(' ').map_or((declaration, None), |(kind, unit)| (kind, Some(unit)));
    let mut port = json!({
        "portKey": name.to_lowercase(), "symbol": name, "type": ty(kind),
        "required": !marked.contains('?'), "nullable": marked.contains('~'),
    });
    unit.into_iter().for_each(|unit| port["unit"] = unit.into());
    port
}

fn ty(kind: &str) -> Value {
    match kind {
        "section" | "plate" => json!({"kind": "record", "recordKey": kind}),
        "plates" => json!({"kind": "table", "recordKey": "plate"}),
        "floats" => json!({"kind": "list", "item": {"kind": "float64"}}),
        "grade" => json!({"kind": "enum", "values": ["S235", "S355", "none", "1"]}),
        kind => json!({"kind": kind}),
    }
}

fn upload(path: &str) -> Result<Digest, Faults> {
    match path {
        "lost.dxf" => Err(Diagnostic::new(Code::FileUnreadable, "cannot read `lost.dxf`").into()),
        path => Ok(Digest::of_bytes(path)),
    }
}

pub fn reading(flow: &Flow) -> Reading<'_> {
    Reading {
        ports: &flow.wiring().interface.inputs,
        definitions: flow.document().type_definitions.as_ref(),
        upload: &upload,
        sheet: None,
        decimal: None,
        ignore: &[],
        shared: &[],
    }
}

/// Cases as `key: input=value …`, or faults as `CODE at place: message; help`, with ` | ` between them.
pub fn told(read: Result<Vec<Case>, Faults>) -> String {
    let case = |case: &Case| {
        let payload = pxflow_core::json::Json::parse(case.inputs.payload().as_bytes()).unwrap();
        let inputs = (payload.members().iter())
            .map(|(key, wire)| format!(" {key}={}", pxflow_core::json::canonical(&wire.get("value"))));
        format!("{}:{}", case.key, String::from_iter(inputs))
    };
    let fault = |fault: &Diagnostic| {
        format!("{} at {}: {fault}", fault.code, fault.location.as_deref().unwrap_or("-"))
    };
    match read {
        Ok(cases) => Vec::from_iter(cases.iter().map(case)).join(" | "),
        Err(faults) => Vec::from_iter(faults.iter().map(fault)).join(" | "),
    }
}

pub fn csv(ports: &str, text: &str) -> String {
    told(reading(&flow(ports)).file("cases.csv", text.as_bytes()))
}

/// `expected` is the whole of `found`, where each `…` stands for any text within one case or fault.
#[track_caller]
pub fn check(found: &str, expected: &str) {
    let fits = |(found, expected): (&str, &str)| {
        let mut parts = expected.split('…');
        let start = found.strip_prefix(parts.next().unwrap());
        let rest = start.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)));
        rest.is_some_and(|rest| rest.is_empty() || expected.ends_with('…'))
    };
    let (all_found, all_expected) = (found.split(" | "), expected.split(" | "));
    let is_match =
        all_found.clone().count() == all_expected.clone().count() && all_found.zip(all_expected).all(fits);
    assert!(is_match, "\n   found: {found}\nexpected: {expected}");
}

/// Each row is a CSV file and what reading it tells.
#[track_caller]
pub fn check_files(ports: &str, rows: &[(&str, &str)]) {
    for (text, expected) in rows {
        println!("{text:?}");
        check(&csv(ports, text), expected);
    }
}
