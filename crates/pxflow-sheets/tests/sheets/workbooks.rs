use std::io::{Cursor, Read, Write};

use pxflow_sheets::Reading;
use rust_xlsxwriter::{Format, Formula, Workbook, Worksheet};

use crate::support::{check, flow, reading, told};

/// Cells with `,` between them and rows with `/`. What reads as a number is stored as one.
fn sheet(name: &str, rows: &str) -> Worksheet {
    let mut sheet = Worksheet::new();
    for (row, cells) in (0..).zip(rows.split('/')) {
        for (column, text) in (0..).zip(cells.split(',')) {
            match text.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, text).unwrap(),
            };
        }
    }
    sheet.set_name(name).unwrap();
    sheet
}

fn saved(sheets: impl IntoIterator<Item = Worksheet>) -> Vec<u8> {
    let mut workbook = Workbook::new();
    sheets.into_iter().for_each(|sheet| workbook.push_worksheet(sheet));
    workbook.save_to_buffer().unwrap()
}

/// With `from` replaced in its XML, as other programs would have written it.
fn rewritten(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    let (mut old, mut new) =
        (zip::ZipArchive::new(Cursor::new(bytes)).unwrap(), zip::ZipWriter::new(Cursor::new(vec![])));
    let mut is_found = false;
    for index in 0..old.len() {
        let (mut part, mut xml) = (old.by_index(index).unwrap(), String::new());
        part.read_to_string(&mut xml).unwrap();
        is_found |= xml.contains(from);
        new.start_file(part.name().unwrap(), zip::write::SimpleFileOptions::default()).unwrap();
        new.write_all(xml.replace(from, to).as_bytes()).unwrap();
    }
    assert!(is_found, "{from}");
    new.finish().unwrap().into_inner()
}

fn read(ports: &str, bytes: &[u8]) -> String {
    told(reading(&flow(ports)).file("a.XLSX", bytes))
}

#[test]
fn a_number_is_read_as_its_format_shows_it() {
    let rows = [
        ("float64", "x", 1.234, "General", "1: x=1.234"),
        ("float64", "x", 1.23456, "0.0", "1: x=1.23456"),
        ("float64", "x", 0.07, "0%", "1: x=0.07"),
        ("float64 %", "x", 0.07, "0.0%", "1: x=7"),
        ("float64 1", "x [%]", 0.07, "0%", "1: x=0.07"),
        ("float64 1", "x [%]", 7.0, "0\"%\"", "1: x=0.07"),
        ("int64", "x", 3.0, "0.00", r#"1: x="3""#),
        ("int64", "x", 1.2345678901234568e17, "0", "PX_TYPE_INCOMPATIBLE …may already have been rounded…"),
        ("decimal", "x", 0.1, "General", r#"1: x="0.1""#),
        ("string", "x", 7.0, "General", r#"1: x="7""#),
        ("string", "x", 7.0, "000", r#"1: x="007""#),
        ("grade", "x", 1.0, "General", r#"1: x="1""#),
        ("date", "x", 46236.0, "dd/mm/yyyy", r#"1: x="2026-08-02""#),
        ("date", "x", 46236.5, "dd/mm/yyyy", "PX_TYPE_INCOMPATIBLE …not a date…"),
        ("date", "x", -1.0, "dd/mm/yyyy", "PX_TYPE_INCOMPATIBLE …holds the error…"),
        ("time", "x", 9.5 / 24.0, "h:mm", r#"1: x="09:30:00""#),
        ("duration", "x", 1.5, "[h]:mm:ss", r#"1: x="PT129600S""#),
        ("duration", "x", 0.0625, "h:mm", r#"1: x="PT5400S""#),
        (
            "float64",
            "x",
            46143.0,
            "d-mmm",
            "PX_TYPE_INCOMPATIBLE at a.XLSX, sheet `S`, row 2, column A: …date…",
        ),
    ];
    for (port, header, number, format, expected) in rows {
        let mut sheet = sheet("S", header);
        sheet.write_with_format(1, 0, number, &Format::new().set_num_format(format)).unwrap();
        check(&read(&format!("x: {port}"), &saved([sheet])), expected);
    }
}

#[test]
fn a_formula_gives_the_value_that_was_saved_with_it() {
    let with = |result: &str| {
        let mut sheet = sheet("S", "x");
        sheet.write(1, 0, Formula::new("=B9").set_result(result)).unwrap();
        saved([sheet])
    };
    let calculated = |result| rewritten(&with(result), " fullCalcOnLoad=\"1\"", "");
    let rows = [
        (with("6"), "1: x=6"),
        (calculated("0"), "1: x=0"),
        (with("0"), "PX_TYPE_INCOMPATIBLE …row 2, column A: …saved without its value…"),
        (
            rewritten(&calculated("6"), "<v>6</v>", "<v></v>"),
            "PX_TYPE_INCOMPATIBLE …saved without its value…",
        ),
        (with("#DIV/0!"), "PX_TYPE_INCOMPATIBLE …row 2, column A: …holds the error #DIV/0!…"),
    ];
    for (bytes, expected) in rows {
        check(&read("x: float64", &bytes), expected);
    }
}

#[test]
fn the_one_sheet_with_cases_is_found_and_two_need_a_choice() {
    let flow = flow("a: float64, b: float64");
    let read = |sheet, bytes: &[u8]| told(Reading { sheet, ..reading(&flow) }.file("a.xlsm", bytes));
    let mut hidden = sheet("Old", "a,b/8,9");
    hidden.set_hidden(true);
    let one = saved([sheet("Notes", "Inputs/a,the first"), sheet("ULS", "a,b/1,2"), hidden]);
    check(&read(None, &one), "1: a=1 b=2");
    check(&read(Some("old"), &one), "1: a=8 b=9");
    check(&read(Some("ULT"), &one), "PX_TARGET_NOT_FOUND at a.xlsm: …did you mean `ULS`?");
    let two = saved([sheet("ULS", "a,b/1,2"), sheet("SLS", "a,b/3,4")]);
    check(&read(None, &two), "PX_AMBIGUOUS_TARGET at a.xlsm: …`ULS`, `SLS`; choose one with `--sheet`…");
    check(&read(Some("SLS"), &two), "1: a=3 b=4");
}

#[test]
fn merged_cells_share_their_value_and_hidden_rows_are_cases() {
    let mut sheet = sheet("S", "/,Inputs/,a,note/,mm/A,1/B,2/C,3");
    for (top, left, bottom, right, text) in
        [(0, 0, 0, 2, "Girders"), (1, 0, 3, 0, "case"), (4, 2, 5, 2, "both")]
    {
        sheet.merge_range(top, left, bottom, right, text, &Format::new()).unwrap();
    }
    sheet.set_row_hidden(5).unwrap();
    let expected = r#"A: a=1 note="both" | B: a=2 note="both" | C: a=3"#;
    check(&read("a: float64 mm, note?: string", &saved([sheet])), expected);
}

#[test]
fn a_huge_declared_range_costs_nothing() {
    let small = saved([sheet("S", "x/1")]);
    check(&read("x: float64", &rewritten(&small, "ref=\"A1:A2\"", "ref=\"A1:XFD1048576\"")), "1: x=1");
    let mut far = sheet("S", "x/1");
    far.write(1_048_575, 16_383, "end").unwrap();
    check(&read("x: float64", &saved([far])), "PX_SCHEMA_INVALID …row 1048576, column XFD: …no header…");
}

#[test]
fn a_workbook_that_is_damaged_or_unzips_too_far_is_refused() {
    let mut bytes = saved([sheet("S", "x/1")]);
    for damaged in [&b"x\n1"[..], &bytes[..bytes.len() / 2]] {
        check(
            &read("x: float64", damaged),
            "PX_FILE_UNREADABLE at a.XLSX: cannot read this as an xlsx workbook…",
        );
    }
    // The size of the first part, in the archive's directory.
    let size = bytes.windows(4).position(|window| window == b"PK\x01\x02").unwrap() + 24;
    bytes[size..size + 4].copy_from_slice(&(2u32 << 30).to_le_bytes());
    check(&read("x: float64", &bytes), "PX_RESOURCE_LIMIT at a.XLSX: the workbook unzips to over 1024 MiB…");
}
