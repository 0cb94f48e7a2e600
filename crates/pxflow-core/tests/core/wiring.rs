use pxflow_core::json::Json;
use pxflow_core::value::Author;
use pxflow_core::{Code, Faults, Path};
use serde_json::{Value, json};

use crate::support::{codes_and_paths, flow, of_kind, port};

fn record(key: &str, fields: &[(&str, Value)]) -> Value {
    let field = |(name, declaration): &(&str, Value)| {
        let mut field = declaration.clone();
        (field["fieldKey"], field["required"], field["nullable"]) = (json!(name), true.into(), false.into());
        field
    };
    json!({"recordKey": key, "fields": fields.iter().map(field).collect::<Vec<_>>()})
}

fn named(kind: &str, key: &str) -> Value {
    json!({"type": {"kind": kind, "recordKey": key}})
}

/// Carries a value along a binding from an input declared as `from` to a result declared as `to`.
fn carry(from: Value, to: Value, text: &str) -> Result<String, Faults> {
    let records = [
        record("metric", &[("depth", of_kind("float64", "m")), ("bolts", of_kind("int64", ""))]),
        record("drawn", &[("depth", of_kind("float64", "mm")), ("bolts", of_kind("float64", ""))]),
        record("loaded", &[("depth", of_kind("float64", "kN")), ("load", of_kind("float64", "kN"))]),
    ];
    let mut result = port("y", to);
    result["source"] = json!({"kind": "flowInput", "portKey": "x"});
    let flow = flow(
        json!({"typeDefinitions": {"records": records}, "inputs": [port("x", from)], "results": [result]}),
    )?;
    let (wiring, root) = (flow.wiring(), Path::Root(""));
    let value = wiring.interface.inputs[0].read(&Json::parse(text.as_bytes())?, Author::Program, &root)?;
    Ok(wiring.results[0].carry(&value, &wiring.interface.results[0], &root)?.to_string())
}

#[test]
fn a_binding_converts_within_a_dimension_field_by_field() {
    assert_eq!(carry(of_kind("float64", "mm"), of_kind("float64", "m"), "24000").as_deref(), Ok("24"));
    let rows = carry(named("table", "metric"), named("table", "drawn"), r#"[{"depth": 0.5, "bolts": 4}]"#);
    assert_eq!(rows.as_deref(), Ok(r#"[{"bolts":4,"depth":500}]"#));
}

#[test]
fn an_integer_converts_only_exactly() {
    let millimetres = |text| carry(of_kind("int64", "mm"), of_kind("int64", "m"), text);
    assert_eq!(millimetres("2000").as_deref(), Ok(r#""2""#));
    assert_eq!(millimetres("1500").unwrap_err()[0].code, Code::UnitIncompatible);
    let widened = carry(of_kind("int64", ""), of_kind("float64", ""), "9007199254740993");
    assert_eq!(widened.unwrap_err()[0].code, Code::TypeIncompatible);
}

#[test]
fn a_binding_that_cannot_always_work_is_refused_in_the_document() {
    let mut nullable = of_kind("float64", "");
    nullable["nullable"] = true.into();
    let cases = [
        (of_kind("float64", "kN*m"), of_kind("float64", "kN"), vec![Code::UnitIncompatible]),
        (of_kind("float64", "1"), of_kind("float64", ""), vec![Code::UnitIncompatible]),
        (of_kind("float64", "degC"), of_kind("float64", "degF"), vec![Code::UnitIncompatible]),
        (of_kind("float64", ""), of_kind("int64", ""), vec![Code::TypeIncompatible]),
        (of_kind("evidence", ""), of_kind("trace", ""), vec![Code::TypeIncompatible]),
        (nullable, of_kind("float64", ""), vec![Code::TypeIncompatible]),
        (
            named("record", "metric"),
            named("record", "loaded"),
            vec![Code::TypeIncompatible, Code::UnitIncompatible, Code::TypeIncompatible],
        ),
    ];
    for (from, to, codes) in cases {
        let expected: Vec<_> = codes.into_iter().map(|code| (code, "/results/0/source")).collect();
        assert_eq!(codes_and_paths(&carry(from, to, "null").unwrap_err()), expected);
    }
}

#[test]
fn records_that_double_at_every_level_are_refused_without_being_written_out() {
    let level = |n: u32| {
        record(&format!("r{n}"), &["a", "b"].map(|field| (field, named("record", &format!("r{}", n + 1)))))
    };
    let records: Vec<_> = (0..30).map(level).chain([record("r30", &[])]).collect();
    assert_eq!(
        flow(json!({"typeDefinitions": {"records": records}})).unwrap_err()[0].code,
        Code::ResourceLimit
    );
}

#[test]
fn a_record_may_not_contain_itself() {
    let faults = flow(
        json!({"typeDefinitions": {"records": [record("tree", &[("children", named("table", "tree"))])]}}),
    );
    assert_eq!(
        codes_and_paths(&faults.unwrap_err()),
        [(Code::SchemaInvalid, "/typeDefinitions/records/0/fields/0/type/recordKey")]
    );
}

#[test]
fn a_circle_of_twenty_thousand_nodes_is_one_fault() {
    let target = json!({"kind": "projectFunction", "functionKey": "f", "versionRef": format!("sha256:{}", "0".repeat(64))});
    let node = |n: u32| {
        let source =
            json!({"kind": "nodeResult", "nodeKey": format!("n{}", (n + 1) % 20_000), "portKey": "y"});
        json!({"nodeKey": format!("n{n}"), "target": target, "inputBindings": {"x": source}})
    };
    let faults = flow(json!({"nodes": (0..20_000).map(node).collect::<Vec<_>>()})).unwrap_err();
    assert_eq!(codes_and_paths(&faults), [(Code::FlowCycle, "/nodes/0")]);
}
