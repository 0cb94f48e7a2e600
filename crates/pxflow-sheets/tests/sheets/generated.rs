use proptest::prelude::*;
use proptest::sample::select;
use pxflow_core::json::Json;
use pxflow_core::run::Inputs;
use pxflow_sheets::Reading;
use serde_json::json;

use crate::results::{FORMATS, read_back, succeeded, written};
use crate::support::{flow, reading, seeded, told};

const UNITS: [(&str, &str); 6] =
    [("mm", "m"), ("ft", "mm"), ("m", "ft"), ("kip", "kN"), ("deg", "rad"), ("MPa", "N/mm2")];
const TEXT: &str = "[a-c=+@'\"#-]([a-cé ,;|\t\n\"=']{0,6}[a-c\"])?";

#[derive(Clone, Debug)]
struct Dialect {
    separator: &'static str,
    decimal: char,
    thousands: &'static str,
    line_end: &'static str,
    above: &'static str,
    quotes_all: bool,
    is_utf_16: bool,
}

fn dialects() -> impl Strategy<Value = Dialect> {
    let marks = select(&[('.', ""), ('.', ","), ('.', "'"), (',', ""), (',', "."), (',', "\u{202f}")][..]);
    let (separators, line_ends) = (select(&[",", ";", "\t", ", "][..]), select(&["\n", "\r\n", "\n\n"][..]));
    (separators, marks, line_ends, select(&["", "\n", "Loads; rev. 2, final\n\n"][..]), any::<[bool; 2]>())
        .prop_map(|(separator, (decimal, thousands), line_end, above, [quotes_all, is_utf_16])| Dialect {
            separator,
            decimal,
            thousands,
            line_end,
            above,
            quotes_all,
            is_utf_16,
        })
}

/// Many are like 1.234 or 1,234, which have two readings.
fn thousandths() -> impl Strategy<Value = i64> {
    prop_oneof![-9999..9999i64, (0..9999i64).prop_map(|n| n * 1000), -9_999_999_999..9_999_999_999i64]
}

impl Dialect {
    fn number(&self, thousandths: i64) -> String {
        let whole = (thousandths.abs() / 1000).to_string();
        let groups: Vec<_> =
            whole.as_bytes().rchunks(3).rev().map(|group| str::from_utf8(group).unwrap()).collect();
        let fraction = format!("{}{:03}", self.decimal, thousandths.abs() % 1000);
        let sign = if thousandths < 0 { "-" } else { "" };
        format!("{sign}{}{}", groups.join(self.thousands), fraction.trim_end_matches(['0', self.decimal]))
    }

    fn file(&self, rows: &[[String; 3]]) -> Vec<u8> {
        let quoted = |cell: &String| match self.quotes_all
            || cell.contains(['"', '\n'])
            || cell.contains(&self.separator[..1])
        {
            true => format!("\"{}\"", cell.replace('"', "\"\"")),
            false => cell.clone(),
        };
        let lines = rows.iter().map(|row| row.each_ref().map(quoted).join(self.separator) + self.line_end);
        let text = format!("{}{}", self.above, String::from_iter(lines));
        match self.is_utf_16 {
            true => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            false => text.into(),
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn cases_in_any_dialect_are_read_as_written_or_not_at_all(
        dialect in dialects(),
        cases in prop::collection::vec((thousandths(), TEXT), 1..5),
    ) {
        prop_assume!(cases.iter().all(|(_, note)| !note.starts_with('\'')));
        let flow = flow("span: float64 m, note: string");
        let (mut rows, mut clean) = (vec![["Case", "Span (mm)", "note"].map(String::from)], vec![]);
        for (key, (thousandths, note)) in cases.iter().enumerate() {
            rows.push([format!("K{key}"), dialect.number(*thousandths), note.clone()]);
            clean.push(json!([format!("K{key}"), {"span": format!("{thousandths} µm"), "note": note}]));
        }
        let (bytes, clean) = (dialect.file(&rows), told(reading(&flow).mapping(&json!(clean).to_string())));
        let stated = Reading { decimal: Some(dialect.decimal), ..reading(&flow) };
        prop_assert_eq!(&told(stated.file("a.csv", &bytes)), &clean);
        // Commas between cells and points between thousands cannot be told from a clean file.
        if !(dialect.separator.starts_with(',') && dialect.thousands == ".") {
            let unstated = told(reading(&flow).file("a.csv", &bytes));
            prop_assert!(unstated == clean || unstated.contains("could be"), "{}", unstated);
        }
    }

    #[test]
    fn a_column_converts_to_the_very_number_that_one_run_would_get(
        number in "-?[1-9][0-9]{0,24}(\\.[0-9]{1,20})?(e-?[0-9]{1,2})?",
        (from, to) in select(&UNITS[..]),
        kind in select(&["float64", "decimal", "int64"][..]),
    ) {
        let flow = flow(&format!("x: {kind} {to}"));
        let read = reading(&flow).file("a.csv", format!("case,x [{from}]\nA,{number}").as_bytes());
        let text = Json::Text(format!("{number} {from}").into());
        let typed = Inputs::from_person(reading(&flow).ports, [("x", &text)]);
        let digest = read.ok().map(|cases| cases[0].inputs.digest());
        prop_assert_eq!(digest, typed.ok().map(|inputs| inputs.digest()));
    }

    #[test]
    fn results_read_back_unchanged(
        format in select(&FORMATS[..]),
        x in prop::num::f64::NORMAL | prop::num::f64::ZERO,
        n in prop_oneof![any::<i64>(), -999..999i64],
        d in "-?[1-9][0-9]{0,12}\\.[0-9]{0,8}[1-9]",
        note in TEXT,
    ) {
        let ports = "x: float64 m, n: int64, d: decimal, note: string, all: floats m";
        let results = json!({"x": x, "n": n.to_string(), "d": d, "note": note, "all": [x]});
        let bytes = written(ports, format, &[succeeded("A", results.clone())]).unwrap();
        let expected = reading(&flow(ports)).mapping(&json!([["A", results]]).to_string()).unwrap();
        prop_assert_eq!(told(read_back(ports, format, &bytes)), told(Ok(expected)));
    }

    #[test]
    fn no_text_makes_the_reader_panic(text in "(x|s\\.b|d|case|sep=|mm|[0-9]{1,4}|[\",;\t\r\n .'%e()\\[\\]−\u{a0}/:-]|\\PC){0,30}") {
        let flow = flow("x?: float64 m, s?: section, d?: date");
        for header in ["", "x\n", "x [mm];d\n"] {
            reading(&flow).file("a.csv", format!("{header}{text}").as_bytes()).ok();
        }
    }
}
