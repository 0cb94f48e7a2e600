//! Declarations and calls, through the same path that the host takes.

#![allow(mixed_script_confusables)]

use std::fmt::Display;

use pxflow_guest::testing::{self, execute, execute_with_data, json};
use pxflow_guest::{Check, Enum, Evidence, Record, Results, Table, Trace, check, component, function};

#[derive(Enum)]
enum Case {
    Ultimate,
    #[value("SLS")]
    Service,
}

#[derive(Results)]
struct Verdict {
    bending: Check,
    case: Case,
    trace: Trace,
    evidence: Evidence,
}

/// Checks bending.
///
/// Not for display.
#[component(key = "bending", limits(seconds = 0.5, memory_mb = 64))]
fn bending(
    /// Design moment.
    #[input(unit = "kN*m")]
    M_Ed: f64,
    #[input(default = 100.0, allowed = [0.0, 100.0])] capacity: f64,
    #[setting(default = Case::Service)] case: Case,
) -> Result<Verdict, impl Display> {
    let mut trace = Trace::new();
    trace.step("a", "M", &[], ("M", M_Ed, ""));
    check(M_Ed, capacity, "6.2.5").map(|bending| Verdict {
        bending,
        case,
        trace,
        evidence: Evidence::new("EN"),
    })
}

#[function(key = "divide", version = "1.0.0", result(key = "ratio", unit = "1"))]
fn divide(a: f64, γ_M: Option<f64>) -> f64 {
    a / γ_M.unwrap_or(0.0)
}

#[derive(Record)]
struct Load {
    #[field(row_key)]
    id: i64,
    force: f64,
    note: Option<String>,
}

#[component(key = "echo")]
fn echo(rows: Table<Load>) -> Table<Load> {
    rows
}

#[test]
fn ports_carry_symbols_units_and_doc_comments() {
    let bending = &testing::describe()["components"][0];
    assert_eq!(bending["description"], "Checks bending.");
    assert_eq!(
        bending["inputs"][0],
        json!({"portKey": "m_ed", "symbol": "M_Ed", "unit": "kN*m", "description": "Design moment.", "type": {"kind": "float64"}})
    );
    assert_eq!(bending["inputs"][1]["required"], false);
    assert_eq!(bending["settings"][0]["default"], "SLS");
    assert_eq!(bending["executionPolicy"]["limits"], json!({"seconds": 0.5, "memoryMb": 64}));
}

#[test]
fn defaults_fill_in_and_built_in_types_leave_out_what_is_absent() {
    let results = execute("bending", json!({"m_ed": -100}), json!({})).unwrap();
    assert_eq!(
        results["bending"],
        json!({"demand": -100.0, "capacity": 100.0, "utilization": 1.0, "passed": true, "clause": "6.2.5", "unit": null})
    );
    assert_eq!(results["evidence"], json!({"source": "EN"}));
    assert_eq!(results["trace"]["steps"][0]["result"], json!({"symbol": "M", "value": -100.0}));
}

#[test]
fn errors_say_what_was_wrong() {
    let fault = |inputs| execute("bending", inputs, json!({})).unwrap_err();
    assert_eq!(fault(json!({})), "the input `m_ed` is missing");
    assert_eq!(fault(json!({"m_ed": "x"})), "the input `m_ed`: expected a number");
    assert!(fault(json!({"m_ed": 1, "capacity": 0})).contains("above zero"));
}

#[test]
fn numbers_that_json_cannot_hold_are_text() {
    for (a, text) in [(0, "NaN"), (1, "Infinity"), (-1, "-Infinity")] {
        assert_eq!(execute("divide", json!({"a": a}), json!({})), Ok(json!({"ratio": text})));
    }
    assert_eq!(execute("divide", json!({"a": 1, "gamma_m": 2}), json!({})), Ok(json!({"ratio": 0.5})));
}

#[test]
fn a_large_table_goes_by_column_both_ways() {
    let rows: Vec<_> = (0..100).map(|n| json!({"id": (i64::MAX - n).to_string(), "force": 0.1})).collect();
    let (out, data) = execute_with_data("echo", json!({"rows": rows}), &[], json!({})).unwrap();
    assert_eq!(out["result"]["columns"]["force"], json!({"f64": 800}));
    assert_eq!(data[..8], i64::MAX.to_le_bytes());
    let again = |data: &[u8]| execute_with_data("echo", json!({"rows": out["result"]}), data, json!({}));
    assert!(again(&data[1..]).unwrap_err().contains("column `force`: expected 100 values"));
    assert_eq!(again(&data), Ok((out.clone(), data.clone())));
}

#[test]
fn the_host_has_a_native_stand_in() {
    assert!(pxflow_guest::secret("token").is_err());
    testing::set_secret("token", "x");
    assert_eq!(pxflow_guest::secret("token").unwrap(), "x");
    testing::on_fetch(|_, _, headers, _| {
        Ok(pxflow_guest::Response { headers: headers.into(), ..Default::default() })
    });
    assert_eq!(pxflow_guest::fetch("GET", "/", &[("A", "b")], &[]).unwrap().header("a"), Some("b"));
    assert!(pxflow_guest::fetch("GET", "/", &[("A", "b\nC: d")], &[]).is_err());
}
