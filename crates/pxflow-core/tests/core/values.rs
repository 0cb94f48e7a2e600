use proptest::prelude::*;
use pxflow_core::json::{self, Json};
use pxflow_core::value::Author::{self, Person, Program};
use pxflow_core::{Code, Faults, Path};
use serde_json::{Value, json};

use crate::support::{codes_and_paths, flow, of_kind, port, seeded};

fn read(declaration: Value, text: &str, author: Author) -> Result<String, Faults> {
    let records = json!({"records": [{"recordKey": "case", "rowKeyField": "name", "fields": [
        {"fieldKey": "name", "type": {"kind": "string"}, "required": true, "nullable": false},
        {"fieldKey": "m_ed", "symbol": "M_Ed", "type": {"kind": "float64"}, "unit": "kN*m", "required": false, "nullable": true},
    ]}]});
    let flow = flow(json!({"typeDefinitions": records, "inputs": [port("x", declaration)]})).unwrap();
    let value =
        flow.wiring().interface.inputs[0].read(&Json::parse(text.as_bytes())?, author, &Path::Root("/x"))?;
    Ok(value.to_string())
}

fn table() -> Value {
    json!({"type": {"kind": "table", "recordKey": "case"}})
}

#[test]
fn all_sixteen_kinds_have_one_canonical_form() {
    let digest = format!("\"sha256:{}\"", "a".repeat(64));
    let step = r#"{"formula":"a","result":{"symbol":"M","unit":"kN","value":2},"step_key":"s","values":[]}"#;
    let trace = format!(r#"{{"steps":[{step}]}}"#);
    let cases = [
        (of_kind("boolean", ""), "true", "true"),
        (of_kind("int64", ""), "9007199254740993", r#""9007199254740993""#),
        (of_kind("int64", ""), r#""-007""#, r#""-7""#),
        (of_kind("float64", ""), "24.0", "24"),
        (of_kind("float64", ""), "-0.0", "0"),
        (of_kind("float64", ""), "1E21", "1e+21"),
        (of_kind("decimal", ""), r#""1.50E+2""#, r#""150""#),
        (of_kind("decimal", ""), r#""-0.00""#, r#""0""#),
        (of_kind("decimal", ""), r#""1e-7""#, r#""0.0000001""#),
        (of_kind("string", ""), r#""\u00e9\n\u001f\/""#, "\"é\\n\\u001f/\""),
        (of_kind("date", ""), r#""2026-08-02""#, r#""2026-08-02""#),
        (of_kind("time", ""), r#""09:30:00.500000""#, r#""09:30:00.5""#),
        (of_kind("datetime", ""), r#""2026-08-02 09:30+00:00""#, r#""2026-08-02T09:30:00Z""#),
        (of_kind("datetime", ""), r#""2026-08-02T09:30:00-03:30""#, r#""2026-08-02T09:30:00-03:30""#),
        (of_kind("duration", ""), r#""P1DT1H30M""#, r#""PT91800S""#),
        (of_kind("duration", ""), r#""-PT0.50S""#, r#""-PT0.5S""#),
        (json!({"type": {"kind": "enum", "values": ["a", "b"]}}), r#""b""#, r#""b""#),
        (
            json!({"type": {"kind": "record", "recordKey": "case"}}),
            r#"{"name": "a", "M_Ed": 1.0}"#,
            r#"{"m_ed":1,"name":"a"}"#,
        ),
        (
            json!({"type": {"kind": "list", "item": {"kind": "int64"}, "itemNullable": true}}),
            "[2, null, 1]",
            r#"["2",null,"1"]"#,
        ),
        (
            table(),
            r#"[{"name": "b"}, {"name": "a", "m_ed": null}]"#,
            r#"[{"name":"b"},{"m_ed":null,"name":"a"}]"#,
        ),
        (of_kind("artifact", ""), &digest, &digest),
        (
            of_kind("evidence", ""),
            r#"{"source": "EN 1993", "locator": "6.2.5"}"#,
            r#"{"locator":"6.2.5","source":"EN 1993"}"#,
        ),
        (of_kind("trace", ""), &trace, &trace),
    ];
    for (declaration, given, canonical) in cases {
        assert_eq!(read(declaration.clone(), given, Program).as_deref(), Ok(canonical), "{given}");
        assert_eq!(read(declaration, canonical, Program).as_deref(), Ok(canonical), "{given}");
    }
}

#[test]
fn nothing_is_rounded_or_guessed_into_a_type() {
    let cases = [
        ("boolean", "1"),
        ("int64", "1.5"),
        ("int64", "2.0"),
        ("int64", "9223372036854775808"),
        ("int64", "true"),
        ("float64", r#""1.5""#),
        ("float64", r#""NaN""#),
        ("float64", "null"),
        ("decimal", "0.1"),
        ("decimal", r#""1_0""#),
        ("string", "1"),
        ("date", r#""2026-08-02T10:00:00""#),
        ("date", r#""01/02/2026""#),
        ("date", r#""2026-02-30""#),
        ("time", r#""09:30:00+09:00""#),
        ("time", r#""23:59:60""#),
        ("time", r#""09:30:00.0000001""#),
        ("datetime", r#""2026-08-02T09:30:00""#),
        ("duration", r#""P1M""#),
        ("duration", r#""1m""#),
        ("artifact", r#""a.pdf""#),
    ];
    for (kind, given) in cases {
        let faults = read(of_kind(kind, ""), given, Program).expect_err(given);
        assert_eq!(codes_and_paths(&faults), [(Code::TypeIncompatible, "/x")], "{given}");
    }
}

#[test]
fn what_people_type_converts_without_rounding_on_the_way() {
    let cases = [
        ("float64", "m", r#""24000 mm""#, "24"),
        ("float64", "mm", r#""1.1m""#, "1100"),
        ("float64", "m", r#"" 2.4e1 ""#, "24"),
        ("float64", "m", r#"{"value": 12, "unit": "in"}"#, "0.3048"),
        ("float64", "Hz", r#""2 1/s""#, "2"),
        ("int64", "mm", r#""1.5 m""#, r#""1500""#),
        ("int64", "", "3.0", r#""3""#),
        ("decimal", "m", r#""1 ft""#, r#""0.3048""#),
        ("decimal", "", "0.1", r#""0.1""#),
        ("float64", "1", r#""5 %""#, "0.05"),
    ];
    for (kind, unit, given, canonical) in cases {
        assert_eq!(read(of_kind(kind, unit), given, Person).as_deref(), Ok(canonical), "{given}");
    }
}

#[test]
fn what_people_type_is_refused_where_it_is_inexact_or_ambiguous() {
    let cases = [
        ("int64", "m", r#""1500 mm""#, Code::UnitIncompatible),
        ("decimal", "ft", r#""1 m""#, Code::UnitIncompatible),
        ("float64", "m", r#""24 kN""#, Code::UnitIncompatible),
        ("float64", "", r#""24 m""#, Code::UnitIncompatible),
        ("float64", "m", r#""24,5""#, Code::TypeIncompatible),
        ("float64", "m", r#""24 000 mm""#, Code::TypeIncompatible),
        ("float64", "m", r#""1e999""#, Code::TypeIncompatible),
        ("float64", "m", r#""1e999999999""#, Code::ResourceLimit),
        ("int64", "", "9007199254740993.0", Code::TypeIncompatible),
        ("float64", "in", r#""3 1/2 in""#, Code::UnitIncompatible),
    ];
    for (kind, unit, given, code) in cases {
        assert_eq!(
            codes_and_paths(&read(of_kind(kind, unit), given, Person).expect_err(given)),
            [(code, "/x")],
            "{given}"
        );
    }
}

#[test]
fn a_person_may_use_any_letter_case_where_it_leaves_no_doubt() {
    assert_eq!(
        read(table(), r#"[{"Name": "a", "M_ED": 1}]"#, Person).as_deref(),
        Ok(r#"[{"m_ed":1,"name":"a"}]"#)
    );
    assert!(read(table(), r#"[{"Name": "a"}]"#, Program).is_err());
    let choice = json!({"type": {"kind": "enum", "values": ["S355", "mN", "MN"]}});
    assert_eq!(read(choice.clone(), r#""s355""#, Person).as_deref(), Ok(r#""S355""#));
    assert!(read(choice, r#""mn""#, Person).is_err());
}

#[test]
fn every_fault_of_a_table_is_reported_at_its_cell() {
    let rows = r#"[{"name": "a", "m_ed": "x"}, {"m_ed": 1, "M_Ed": 2}, {"name": "a", "nme": 1}]"#;
    let expected = [
        (Code::TypeIncompatible, "/x/0/m_ed"),
        (Code::TypeIncompatible, "/x/1/name"),
        (Code::CardinalityAmbiguous, "/x/1/M_Ed"),
        (Code::TypeIncompatible, "/x/2/nme"),
        (Code::KeyConflict, "/x/2"),
    ];
    assert_eq!(codes_and_paths(&read(table(), rows, Program).unwrap_err()), expected);
}

#[test]
fn a_table_that_is_wrong_in_every_row_gives_a_bounded_report() {
    let rows = format!("[{}1]", "1,".repeat(50_000));
    assert_eq!(read(table(), &rows, Program).unwrap_err().len(), 201);
}

#[test]
fn allowed_values_are_compared_in_canonical_form() {
    let mut declaration = of_kind("float64", "m");
    declaration["constraints"] = json!({"version": 1, "allowedValues": [24.0, 30]});
    assert_eq!(read(declaration.clone(), r#""24000 mm""#, Person).as_deref(), Ok("24"));
    assert_eq!(read(declaration, "25", Program).unwrap_err()[0].code, Code::RunInputConstraintViolation);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn values_are_written_as_the_rfc_8785_library_writes_them(name in any::<String>(), bits in any::<u64>()) {
        prop_assume!(f64::from_bits(bits).is_finite());
        let rows = json!([{"name": name, "m_ed": f64::from_bits(bits)}]);
        prop_assert_eq!(read(table(), &rows.to_string(), Program), Ok(json::canonical(&rows)));
    }

    #[test]
    fn a_typed_number_reads_as_the_nearest_double(text in "-?[0-9]{1,25}(\\.[0-9]{1,25})?(e-?[0-9]{1,2})?") {
        let read = read(of_kind("float64", "m"), &format!("\"{text} m\""), Person).unwrap();
        prop_assert_eq!(read.parse::<f64>(), text.parse::<f64>());
    }

    #[test]
    fn whatever_is_accepted_is_accepted_again_unchanged(
        kind in "int64|float64|decimal|date|time|datetime|duration",
        text in "([0-9]{1,4}|[-+:.eTZ ]|2026-08-02|09:30|PT?|[DHMS]| mm){1,7}",
    ) {
        let declaration = of_kind(&kind, if ["int64", "float64", "decimal"].contains(&&*kind) { "m" } else { "" });
        if let Ok(canonical) = read(declaration.clone(), &json!(text).to_string(), Person) {
            prop_assert_eq!(read(declaration, &canonical, Program), Ok(canonical));
        }
    }
}
