use pxflow_core::json::Json;
use pxflow_sheets::Reading;

use crate::support::{check, flow, reading, told};

#[test]
fn a_frame_is_read_as_a_sheet_whose_cells_have_types() {
    let flow = flow("span?: float64 m, n?: int64, note?: string, loads?: floats kN, ok?: boolean");
    let rows = [
        (
            r#"["case", "span [mm]"]"#,
            r#"[[7.0, 1.234], ["B", "1.234"]]"#,
            "7: span=0.001234 | B: span=0.001234",
        ),
        (r#"["n"]"#, "[[3.0], [9007199254740993], [null]]", r#"1: n="3" | 2: n="9007199254740993" | 3:"#),
        (
            r#"["note"]"#,
            r##"[[" '=a "], [""], [7.0], ["#N/A"]]"##,
            r##"1: note=" '=a " | 2: note="" | 3: note="7" | 4: note="#N/A""##,
        ),
        (
            r#"["loads [N]", "ok"]"#,
            r#"[[[500], true], ["[250]", 0]]"#,
            "1: loads=[0.5] ok=true | 2: loads=[0.25] ok=false",
        ),
        (r#"["span"]"#, r#"[[{"value": 5, "unit": "mm"}], [" "]]"#, "1: span=0.005 | 2:"),
        (
            r#"["n"]"#,
            "[[1], [9007199254740994.0]]",
            "PX_TYPE_INCOMPATIBLE at the DataFrame, row 2, column `n`: …rounded…",
        ),
        (r#"["spam"]"#, "[[1]]", "PX_PORT_NOT_FOUND at the DataFrame, column `spam`: …"),
        (r#"["span"]"#, "[[NaN]]", "PX_SCHEMA_INVALID at the DataFrame: …null for an empty cell"),
    ];
    for (columns, cells, expected) in rows {
        check(
            &told(reading(&flow).frame(&format!(r#"{{"columns": {columns}, "rows": {cells}}}"#))),
            expected,
        );
    }
}

#[test]
fn a_mapping_gives_each_case_the_inputs_of_one_run() {
    let (flow, ignore) = (flow("span: float64 m, load: float64"), ["remark".to_owned()]);
    let reading = Reading { shared: &[("load", &Json::Int(2))], ignore: &ignore, ..reading(&flow) };
    let rows = [
        (
            r#"[["A", {"span": "5 mm", "remark": 1}], [2, {"Span": 1}]]"#,
            "A: load=2 span=0.005 | 2: load=2 span=1",
        ),
        (r#"[["A", {"span": 1}], ["A", {"span": 2}]]"#, "PX_KEY_CONFLICT at case `A`: case 1 already has…"),
        (
            r#"[["A", {}], ["B", 3]]"#,
            "PX_REQUIRED_INPUT_UNBOUND at case `A`: … | PX_SCHEMA_INVALID at case `B`: …",
        ),
        (r#"[["A", {"span": 1, "load": 1}]]"#, "PX_CARDINALITY_AMBIGUOUS at case `A`: …"),
        (r#"[[null, {"span": 1}]]"#, "PX_KEY_INVALID at case 1: …"),
        ("[]", "PX_SCHEMA_INVALID at -: there are no cases…"),
    ];
    for (json, expected) in rows {
        check(&told(reading.mapping(json)), expected);
    }
}
