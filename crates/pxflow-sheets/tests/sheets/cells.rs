use std::cell::Cell;

use pxflow_core::Digest;
use pxflow_sheets::Reading;

use crate::support::{check, check_files, csv, flow, reading};

/// Reads one cell for a port `x`, under the header `x` followed by `unit`.
fn cell(port: &str, unit: &str, text: &str) -> String {
    csv(&format!("x: {port}"), &format!("case,x{unit}\nA,\"{}\"", text.replace('"', "\"\"")))
}

#[test]
fn a_cell_is_read_as_the_type_of_its_port() {
    let rows = [
        ("float64 m", "", "1100 mm", "1.1"),
        ("float64 mm", " [m]", "1.1", "1100"),
        ("float64 mm", " [m]", "1.1 metres", "1100"),
        ("float64 ft", " [m]", "0.3048", "1"),
        ("float64 1/s", "", "5 1/s", "5"),
        ("float64", "", "−2.5e−1", "-0.25"),
        ("float64", "", "+.5", "0.5"),
        ("float64", "", "12.", "12"),
        ("float64", "", "－１２．５", "-12.5"),
        ("float64", "", "7%", "0.07"),
        ("float64 1", "", "7 %", "0.07"),
        ("float64 %", " [%]", "7%", "7"),
        ("float64 %", " [-]", "0.07", "7"),
        ("decimal", "", "7%", r#""0.07""#),
        ("decimal", "", "1,234,567.12345678901234567890", r#""1234567.1234567890123456789""#),
        ("int64", "", "3.0", r#""3""#),
        ("int64", "", "9007199254740993", r#""9007199254740993""#),
        ("int64 mm", " [m]", "1.5", r#""1500""#),
        ("string", "", " 007 ", r#""007""#),
        ("string", "", "None", r#""None""#),
        ("string", "", "'=1+1", r#""=1+1""#),
        ("string", "", "'tis", r#""'tis""#),
        ("boolean", "", "TRUE", "true"),
        ("boolean", "", "no", "false"),
        ("boolean", "", "FALSCH", "false"),
        ("boolean", "", "1", "true"),
        ("grade", "", "s355", r#""S355""#),
        ("grade", "", "none", r#""none""#),
        ("floats mm", " [m]", "[1.1, 2]", "[1100,2000]"),
        ("plates", "", r#"[{"t": "1 cm"}]"#, r#"[{"t":10}]"#),
        ("date", "", "2026-08-02 00:00:00", r#""2026-08-02""#),
        ("date", "", "02.08.2026", r#""2026-08-02""#),
        ("date", "", "2026/8/2", r#""2026-08-02""#),
        ("date", "", "2 Aug 2026", r#""2026-08-02""#),
        ("date", "", "8/31/2026", r#""2026-08-31""#),
        ("time", "", "9:30", r#""09:30:00""#),
        ("time", "", "9:30:00 PM", r#""21:30:00""#),
        ("datetime", "", "2026-08-02 09:30:00+09:00", r#""2026-08-02T09:30:00+09:00""#),
        ("duration", "", "36:00:30", r#""PT129630S""#),
    ];
    for (port, unit, text, value) in rows {
        check(&cell(port, unit, text), &format!("A: x={value}"));
    }
}

#[test]
fn a_bad_cell_is_refused_with_its_cause() {
    let rows = [
        ("float64 m", " [mm]", "1 m", "this is in m, but the column's header says mm"),
        ("float64 m", " [mm]", "about 3", "expected float64, found the text \"about 3\""),
        ("float64 m", "", "5%", "in %, but m is expected"),
        ("float64", "", "NaN", "not a finite number"),
        ("float64", "", "1e999", "not a finite number"),
        ("float64", "", "(5)", "minus sign in front"),
        ("float64", "", "5-", "minus sign in front"),
        ("float64", "", "1 5", "unit"),
        ("int64", "", "3.5", "not a whole number"),
        ("string", "", "#N/A", "holds the error #N/A"),
        ("floats", "", "1, 2", "cannot read this as JSON"),
        ("date", "", "01/02/2026", "could be 2026-02-01 or 2026-01-02"),
        ("date", "", "31.01.26", "not a date"),
        ("date", "", "2026-08-02 09:30", "not a date"),
        ("datetime", "", "2026-08-02 09:30", "UTC offset"),
        ("duration", "", "1:30", "not a duration"),
        ("artifact", "", "lost.dxf", "cannot read `lost.dxf`"),
    ];
    for (port, unit, text, cause) in rows {
        check(&cell(port, unit, text), &format!("PX_… at cases.csv, row 2, column B: …{cause}…"));
    }
}

#[test]
fn one_date_settles_the_order_of_its_column() {
    check_files(
        "d: date",
        &[
            ("d\n01/02/2026\n31/01/2026", r#"1: d="2026-02-01" | 2: d="2026-01-31""#),
            ("d\n1/2/2026\n1/31/2026", r#"1: d="2026-01-02" | 2: d="2026-01-31""#),
        ],
    );
}

#[test]
fn an_empty_cell_is_left_out_if_it_may_be_and_else_null() {
    check(
        &csv("a?: float64, b~: float64, c?~: float64", "case,a,b,c\nA,,,\nB,1,2,null"),
        "A: b=null | B: a=1 b=2 c=null",
    );
}

#[test]
fn each_path_is_uploaded_once_and_a_digest_not_at_all() {
    let (flow, uploads, digest) = (flow("drawing: artifact"), Cell::new(0), Digest::of_bytes("a.dxf"));
    let upload = |path: &str| {
        uploads.set(uploads.get() + 1);
        Ok(Digest::of_bytes(path))
    };
    let text = format!("drawing\na.dxf\na.dxf\n{digest}");
    let cases = Reading { upload: &upload, ..reading(&flow) }.file("a.csv", text.as_bytes()).unwrap();
    assert!(cases.iter().all(|case| case.inputs.payload().contains(&digest.to_string())));
    assert_eq!((cases.len(), uploads.get()), (3, 1));
}
