use std::io::{Cursor, Read};

use calamine::{Data, Reader, Xlsx};
use pxflow_core::run::CaseOutcome;
use pxflow_core::{Code, Diagnostic, Faults};
use pxflow_sheets::{Format, ResultsTable};
use serde_json::{Value, json};

use crate::support::{check, flow, reading, told};

pub fn succeeded(key: &str, results: Value) -> CaseOutcome {
    let outcome = json!({"caseKey": key, "runRef": "run_1", "state": "succeeded", "results": results, "diagnostics": []});
    serde_json::from_str(&pxflow_core::json::canonical(&outcome)).unwrap()
}

fn failed(key: &str, message: &str) -> CaseOutcome {
    let diagnostics = Diagnostic::new(Code::FunctionFailed, message).into();
    CaseOutcome { state: pxflow_core::run::RunState::Failed, diagnostics, ..succeeded(key, json!({})) }
}

/// Ports are the same whichever way they face, so a Flow's inputs serve as results.
pub fn written(ports: &str, format: Format, outcomes: &[CaseOutcome]) -> Result<Vec<u8>, Faults> {
    let flow = flow(ports);
    let reading = reading(&flow);
    let mut table =
        ResultsTable::new(reading.ports, reading.definitions, &reading.ports.requested(&[])?, format);
    outcomes.iter().for_each(|outcome| table.push(outcome));
    table.finish()
}

pub fn read_back(ports: &str, format: Format, bytes: &[u8]) -> Result<Vec<pxflow_core::run::Case>, Faults> {
    match format {
        Format::Csv => reading(&flow(ports)).file("a.csv", bytes),
        Format::Xlsx => reading(&flow(ports)).file("a.xlsx", bytes),
        Format::Json => reading(&flow(ports)).frame(str::from_utf8(bytes).unwrap()),
    }
}

pub const FORMATS: [Format; 3] = [Format::Csv, Format::Xlsx, Format::Json];
const PORTS: &str =
    "M_Ed: float64 kN*m, n: int64, cost: decimal, ok: boolean, note: string, s: plate, all: floats m";

fn outcomes() -> [CaseOutcome; 3] {
    let results = |m_ed: f64, n: &str, cost: &str, note: &str| json!({"m_ed": m_ed, "n": n, "cost": cost, "ok": true, "note": note, "s": {"t": 8}, "all": [1, 2.5]});
    [
        succeeded("A", results(-0.1 - 0.2, "-3", "1.5", "Träger")),
        succeeded("=B", results(2.0, "9007199254740993", "0.12345678901234567891", "@SUM(A1)")),
        failed("-C", "it broke"),
    ]
}

#[test]
fn the_extension_chooses_the_format() {
    assert_eq!(["a.csv", "a.b.XLSX", "a.Json"].map(|name| Format::of(name).unwrap()), FORMATS);
    assert!(["a.xls", "csv", ""].iter().all(|name| Format::of(name).is_err()));
}

#[test]
fn csv_has_every_case_with_all_its_digits_and_no_formula() {
    let expected = "\u{feff}case_key,M_Ed [kN*m],n,cost,ok,note,s.t [mm],s.grade,all [m],state,error\r\n\
        A,-0.30000000000000004,-3,1.5,TRUE,Träger,8,,\"[1,2.5]\",succeeded,\r\n\
        '=B,2,9007199254740993,0.12345678901234567891,TRUE,'@SUM(A1),8,,\"[1,2.5]\",succeeded,\r\n\
        '-C,,,,,,,,,failed,PX_FUNCTION_FAILED: it broke\r\n";
    assert_eq!(String::from_utf8(written(PORTS, Format::Csv, &outcomes()).unwrap()).unwrap(), expected);
}

#[test]
fn json_keeps_floats_integers_and_decimals_apart() {
    let frame: Value = serde_json::from_slice(&written(PORTS, Format::Json, &outcomes()).unwrap()).unwrap();
    let row = json!([
        "=B",
        2.0,
        9007199254740993i64,
        "0.12345678901234567891",
        true,
        "@SUM(A1)",
        8.0,
        null,
        "[1,2.5]",
        "succeeded",
        null
    ]);
    assert_eq!((&frame["columns"][1], &frame["rows"][1]), (&json!("M_Ed [kN*m]"), &row));
}

#[test]
fn xlsx_has_numbers_where_excel_keeps_them_and_text_elsewhere() {
    let bytes = written(PORTS, Format::Xlsx, &outcomes()).unwrap();
    let range = Xlsx::new(Cursor::new(&bytes)).unwrap().worksheet_range("Results").unwrap();
    let (rows, text) = (Vec::from_iter(range.rows()), |text: &str| Data::String(text.into()));
    assert_eq!(
        rows[1][1..5],
        [Data::Float(-0.1 - 0.2), Data::Float(-3.0), Data::Float(1.5), Data::Bool(true)]
    );
    assert_eq!(
        rows[2][..4],
        [text("=B"), Data::Float(2.0), text("9007199254740993"), text("0.12345678901234567891")]
    );
    assert_eq!(rows[3][9..], [text("failed"), text("PX_FUNCTION_FAILED: it broke")]);
    let (mut archive, mut xml) = (zip::ZipArchive::new(Cursor::new(&bytes)).unwrap(), String::new());
    archive.by_name("xl/worksheets/sheet1.xml").unwrap().read_to_string(&mut xml).unwrap();
    assert!(xml.contains("state=\"frozen\"") && xml.contains("customWidth") && !xml.contains("<f>"));
}

#[test]
fn a_value_too_long_for_excel_is_refused_but_a_long_error_is_cut() {
    let long = "é".repeat(32_768);
    let faults = written("note: string", Format::Xlsx, &[succeeded("A", json!({"note": long}))]).unwrap_err();
    check(
        &told(Err(faults)),
        "PX_RESOURCE_LIMIT at case `A`: `note` does not fit…write the results to a .csv…",
    );
    assert!(written("note: string", Format::Xlsx, &[failed("A", &long)]).is_ok());
}

#[test]
fn results_read_back_as_the_cases_of_another_flow() {
    let day = |key, day| succeeded(key, json!({"m": 1.234, "day": day}));
    for format in FORMATS {
        let bytes = written(
            "m: float64 kN*m, day: date",
            format,
            &[day("007", "2026-08-02"), day("+", "1850-01-01")],
        );
        let read = read_back("m: float64 N*m, day: date, state?: string", format, &bytes.unwrap());
        check(&told(read), r#"007: day="2026-08-02" m=1234 | +: day="1850-01-01" m=1234"#);
    }
}

#[test]
fn a_failed_case_does_not_read_back_as_one_with_no_inputs() {
    for format in FORMATS {
        let bytes =
            written("m: float64", format, &[succeeded("A", json!({"m": 1})), failed("B", "no")]).unwrap();
        check(
            &told(read_back("m?: float64", format, &bytes)),
            "PX_REQUIRED_INPUT_UNBOUND …its state is `failed`…",
        );
    }
}

#[test]
fn a_result_keeps_a_name_that_the_table_also_uses() {
    let ports = "case_key: string, state: string, error: float64";
    let outcome = succeeded("A", json!({"case_key": "k", "state": "failed", "error": 0.5}));
    let bytes = written(ports, Format::Csv, &[outcome]).unwrap();
    assert!(bytes.starts_with("\u{feff}_case_key,case_key,state,error,_state,_error\r\n".as_bytes()));
    check(&told(read_back(ports, Format::Csv, &bytes)), r#"A: case_key="k" error=0.5 state="failed""#);
}
