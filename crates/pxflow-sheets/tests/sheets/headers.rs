use pxflow_core::json::Json;
use pxflow_sheets::Reading;

use crate::support::{check, check_files, csv, flow, reading, told};

#[test]
fn a_header_names_an_input_and_its_unit() {
    let headers =
        ["M_Ed [Nm]", "m_ed (N*m)", "M Ed[N·m]", "\"M_ED\n[ N m ]\"", "M_Ed（Nm）", "M_Ed (kg*m2/(s*s))"];
    for header in headers {
        check(&csv("M_Ed: float64 kN*m", &format!("{header}\n1100")), "1: m_ed=1.1");
    }
}

#[test]
fn a_fault_in_a_header_is_reported_once() {
    check_files(
        "span: float64 m, count?: int64, note?: string",
        &[
            (
                "case,spam\nA,1\nB,2",
                "PX_PORT_NOT_FOUND at cases.csv, row 1, column B: …did you mean `span`? …--ignore \"spam\"… | \
                 PX_REQUIRED_INPUT_UNBOUND at cases.csv, row 1: no column is for the input `span`…",
            ),
            ("span,Span [mm]\n1,1", "PX_CARDINALITY_AMBIGUOUS …column B: column A already gives `span`…"),
            ("case,case_key,span\nA,B,1", "PX_CARDINALITY_AMBIGUOUS …column A already gives the case key…"),
            (
                "span [kN]\n1\n2",
                "PX_UNIT_INCOMPATIBLE at cases.csv, row 1, column A: …in kN, but m is expected…",
            ),
            ("span,count [m]\n1,1", "PX_UNIT_INCOMPATIBLE …column B: …no unit is expected…"),
            ("span,note [m]\n1,a", "PX_UNIT_INCOMPATIBLE …column B: …has no unit…"),
            ("span [m]\nmm\n1", "PX_UNIT_INCOMPATIBLE at cases.csv, row 2, column A: …header says m…"),
            ("span,count [-]\n1,2", r#"1: count="2" span=1"#),
        ],
    );
}

#[test]
fn a_first_case_is_not_taken_for_a_row_of_units() {
    check_files(
        "a: float64, b?: float64 m",
        &[
            ("a,b\n1,mm\n2,3", "1: a=2 b=0.003"),
            ("a,b [mm]\n-,-\n2,3", "1: a=2 b=0.003"),
            ("a,b\n1,1\n2,3", "1: a=1 b=1 | 2: a=2 b=3"),
            ("a,b [m]\n1,-\n2,3", "PX_TYPE_INCOMPATIBLE at cases.csv, row 2, column B: …"),
        ],
    );
}

#[test]
fn an_input_may_be_called_case() {
    check_files("case: string", &[("case\nA", r#"1: case="A""#), ("Case key,case\nK,A", r#"K: case="A""#)]);
}

#[test]
fn columns_fill_the_fields_of_a_record() {
    check_files(
        "s?: section, n: int64",
        &[
            (
                "n,s.b [m],S.H,s.web.t\n1,0.2,400,8\n2,0.3,500,\n3,,,",
                r#"1: n="1" s={"b":200,"h":400,"web":{"t":8}} | 2: n="2" s={"b":300,"h":500} | 3: n="3""#,
            ),
            ("n;s\n1;{\"b\": 1, \"h\": \"2 m\"}", r#"1: n="1" s={"b":1,"h":2000}"#),
            (
                "n,s.b,s.h\n1,2,",
                "PX_TYPE_INCOMPATIBLE at cases.csv, row 2, column C: …required field is missing",
            ),
            (
                "n,s.b\n1,2",
                "PX_REQUIRED_INPUT_UNBOUND …row 1: no column is for `s.h`; add a column `s.h [mm]`",
            ),
            (
                "n,s.b,s.h,s.wep\n1,2,3,",
                "PX_PORT_NOT_FOUND …column D: `s` has no field `wep`; did you mean `web`?…",
            ),
            ("n,s,s.b\n1,,", "PX_CARDINALITY_AMBIGUOUS …column C: column B already gives `s.b`…"),
            ("n,s.b,s.h,s\n1,,,", "PX_CARDINALITY_AMBIGUOUS …column D: column B already gives `s`…"),
        ],
    );
}

#[test]
fn ignored_columns_are_not_read() {
    let (flow, ignore) =
        (flow("span: float64 m, s?: section"), ["remarks", "Old span", "s", "column E"].map(String::from));
    let text = "span,Remarks,old span [ft],s.b,\n1,#REF!,x,y,z\n,only a remark,,,\n2,,,,";
    let read = Reading { ignore: &ignore, ..reading(&flow) }.file("a.csv", text.as_bytes());
    check(&told(read), "1: span=1 | 2: span=2");
}

#[test]
fn shared_inputs_go_to_every_case_and_may_have_no_column() {
    let flow = flow("span: float64 m, load: float64 kN");
    let read = |load: &str, text: &str| {
        let shared = [("Load", &Json::Text(load.into()))];
        told(Reading { shared: &shared, ..reading(&flow) }.file("a.csv", text.as_bytes()))
    };
    check(&read("500 N", "span\n1\n2"), "1: load=0.5 span=1 | 2: load=0.5 span=2");
    check(
        &read("5", "span,load\n1,1"),
        "PX_CARDINALITY_AMBIGUOUS at a.csv, row 1, column B: …for every case…",
    );
    check(&read("5 m", "span\n1\n2"), "PX_UNIT_INCOMPATIBLE at -: …");
}
