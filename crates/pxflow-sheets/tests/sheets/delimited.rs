use pxflow_core::Code;
use pxflow_core::run::MAX_CASES;
use pxflow_sheets::Reading;
use pxflow_sheets::limits::{MAX_COLUMNS, MAX_FILE_BYTES};

use crate::support::{check, check_files, csv, flow, reading, told};

const BEAM: &str = "span: float64 m, note?: string";
const CLEAN: &str = r#"A: note="a, b" span=1.5 | B: span=2400"#;

#[test]
fn every_dialect_gives_the_cases_of_a_clean_file() {
    let files = [
        "case,span,note\nA,1.5,\"a, b\"\nB,2400,\n",
        "\u{feff}case,span,note\r\nA,1.5,\"a, b\"\r\nB,2400",
        "case,span,note\rA,1.5,\"a, b\"\rB,2400,\r",
        "case;span;note\nA;1,5;a, b\nB;2.400;\n",
        "sep=;\r\ncase;span;note\r\nA;1,5;a, b\r\nB;2\u{a0}400,0;\r\n",
        "case\tspan\tnote\nA\t1.5\ta, b\nB\t2,400\t\n",
        "case|span|note\nA|1.5|a, b\nB|2'400|\n",
        "case, span, note\nA, 1.5, \"a, b\"\nB, \"2,400.0\", \n",
        "Girders; all of them,,\n\n# by \"Ann\"\n,Case Key\u{a0}, SPAN ,,Note,\n,A,1.5,,\"a, b\",\n\n,,,\n,B,2.4E+03,,,\n,,,\n",
        ",case,span,note\n0,A,1.5,\"a, b\"\n7,B,2400,\n",
        "case,span,note\n,mm,\nA,1500,\"a, b\"\nB,2400000,\n",
        "case,span,note\nUnit,[km],[-]\nA,0.0015,\"a, b\"\nB,2.4,\n",
    ];
    check_files(BEAM, &files.map(|text| (text, CLEAN)));
}

#[test]
fn text_is_utf_8_unless_a_byte_order_mark_says_otherwise() {
    let (flow, text) = (flow(BEAM), "\u{feff}span\tnote\r\n1\tTräger");
    let read = |name, bytes: Vec<u8>| told(reading(&flow).file(name, &bytes));
    check(
        &read("a.TXT", text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        "1: note=\"Träger\" span=1",
    );
    check(
        &read("a.Tsv", text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        "1: note=\"Träger\" span=1",
    );
    for bytes in [&b"span,note\n1,Tr\xe4ger"[..], b"s\0p\0a\0n\0"] {
        check(&read("a.csv", bytes.into()), "PX_FILE_UNREADABLE at a.csv: …save it as UTF-8…");
    }
    check(&read("a.xls", vec![]), "PX_FILE_UNREADABLE at a.xls: …save it as .xlsx or .csv");
}

#[test]
fn a_number_with_two_readings_is_settled_by_the_file_or_refused() {
    let doubt = "PX_TYPE_INCOMPATIBLE at cases.csv, row 2, column A: …could be 1.234 or 1234; …--decimal…";
    check_files(
        "a: float64, b: float64",
        &[
            ("a,b\n1.234,1", "1: a=1.234 b=1"),
            ("a,b\n\"1,234\",1", doubt),
            ("a,b\n\"1,234\",0.125", "1: a=1234 b=0.125"),
            ("a,b\n1.234,\"2,5\"", doubt),
            ("a;b\n1,234;1", doubt),
            ("a;b\n1.234;1", doubt),
            ("a\tb\n1.234\t1", doubt),
            ("a;b\n1,234;2,5", "1: a=1.234 b=2.5"),
            ("a;b\n1.234;2,5", "1: a=1234 b=2.5"),
            ("a;b\n1.234;2.5", "1: a=1.234 b=2.5"),
            ("a;b\n1,234;2.5", doubt),
            ("a;b\n1,234;2,000.5", "1: a=1234 b=2000.5"),
            ("a;b\n1,234;2.5\n1;2,5", doubt),
            ("a;b\n1,23,4;1", "PX_TYPE_INCOMPATIBLE …`1,23,4` is not a number…"),
        ],
    );
    check(&csv("a: float64", "a\n1,5\n2"), "1: a=1.5 | 2: a=2");
}

#[test]
fn a_stated_decimal_mark_is_the_only_one() {
    let flow = flow("a: float64");
    let read = |decimal, text: &str| {
        told(Reading { decimal: Some(decimal), ..reading(&flow) }.file("a.csv", text.as_bytes()))
    };
    check(&read(',', "a\n1,234\n1.234"), "1: a=1.234 | 2: a=1234");
    check(&read('.', "a\n1,234\n1.234"), "1: a=1234 | 2: a=1.234");
    check(&read(',', "a\n1.5"), "PX_TYPE_INCOMPATIBLE …with `,` as its decimal mark…");
    check(&read(';', "a\n1"), "PX_SCHEMA_INVALID …not a decimal mark…");
}

#[test]
fn faults_name_the_row_that_a_spreadsheet_shows() {
    check_files(
        BEAM,
        &[
            (
                "Title\n\nspan,note\n1,\"a\nb\"\n\n\nx,",
                "PX_TYPE_INCOMPATIBLE at cases.csv, row 7, column A: …",
            ),
            ("sep=,\r\n\r\nnote,span\r\n\r\na,x\r\nb,y", "…row 4, column B: … | …row 5, column B: …"),
            ("case,span\nA,1\nA,2", "PX_KEY_CONFLICT at cases.csv, row 3, column A: row 2 already has…"),
            ("case,span\n,x", "PX_KEY_INVALID …row 2, column A… | PX_TYPE_INCOMPATIBLE …row 2, column B…"),
            ("note,span\na,", "PX_REQUIRED_INPUT_UNBOUND at cases.csv, row 2, column B: …"),
        ],
    );
}

#[test]
fn rows_that_would_be_misread_are_refused() {
    check_files(
        BEAM,
        &[
            (
                "span,note\n1,\"open\n2,b\n",
                "PX_SCHEMA_INVALID at cases.csv, row 2, column B: …opens a quote…",
            ),
            (
                "span,note\n1,\"open\n2,\"b\"\n",
                "PX_SCHEMA_INVALID at cases.csv, row 2, column B: …opens a quote…",
            ),
            ("span,note\n1,12\" pipe\n2,b", r#"1: note="12\" pipe" span=1 | 2: note="b" span=2"#),
            (
                "span,note\n1,5,a",
                "PX_SCHEMA_INVALID at cases.csv, row 2, column C: `a` is in a column that has no…",
            ),
            ("span,note\n2,\n1,234,", "PX_SCHEMA_INVALID at cases.csv, row 3: this row has 3 cells…"),
            ("case,span\nA,1\nB,2\nTotal,3", "PX_SCHEMA_INVALID at cases.csv, row 4, column A: …is the sum…"),
            ("case,span\nA,1\nB,2\nTotal,7", "A: span=1 | B: span=2 | Total: span=7"),
            ("span,note\n", "PX_SCHEMA_INVALID at cases.csv: there are no cases…"),
            ("", "PX_SCHEMA_INVALID at cases.csv: there are no cases…"),
        ],
    );
}

#[test]
fn a_file_that_is_wrong_in_every_row_stops_at_the_limit_of_faults() {
    let text = format!("span\n{}", "x\n".repeat(5000));
    assert!(reading(&flow(BEAM)).file("a.csv", text.as_bytes()).err().unwrap().is_full());
}

#[test]
fn files_past_a_limit_are_refused() {
    let files = [
        vec![0; MAX_FILE_BYTES + 1],
        format!("span\n{}", "1\n".repeat(MAX_CASES + 1)).into(),
        format!("span,note\n{}1", ",".repeat(MAX_COLUMNS)).into(),
    ];
    for bytes in files {
        assert_eq!(reading(&flow(BEAM)).file("a.csv", &bytes).err().unwrap()[0].code, Code::ResourceLimit);
    }
}
