//! Text with separators: CSV and its relatives.

use std::borrow::Cow;

use pxflow_core::{Code, Diagnostic};

use super::Score;
use crate::limits::HEAD_ROWS;
use crate::sheet::{Cell, Kind, Sheet, Source};
use crate::{guard, words};

/// The last wins a tie, so that in a file of one column `1,5` stays one cell.
const SEPARATORS: [u8; 4] = *b",;|\t";
/// Enough of the file to hold its header.
const HEAD_BYTES: usize = 256 << 10;

pub fn read(name: &str, bytes: &[u8], score: &Score<'_>) -> Result<Sheet, Diagnostic> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed || text.contains('\0') {
        let fault = Diagnostic::new(Code::FileUnreadable, "the file is not UTF-8 text");
        return Err(fault.help("save it as UTF-8, which Excel calls \"CSV UTF-8\", or as .xlsx"));
    }
    let (separator, text) = declared_separator(&text).unwrap_or_else(|| (likeliest(&text, score), &text));
    let (text, is_cut) = with_plain_quotes(text, separator);
    let mut sheet = Sheet::new(name, Source::Delimited { separator });
    let (row, column) = fill(&mut sheet, &text, separator, usize::MAX)?;
    if is_cut {
        let fault = Diagnostic::new(Code::SchemaInvalid, "this cell opens a quote that it does not close")
            .help("close it, and write a quote within quotes twice, as in \"12\"\" pipe\"");
        return Err(sheet.locate(fault, Some(row), Some(column)));
    }
    Ok(sheet)
}

/// Excel hides a first line of `sep=;`, so it is not counted as a row.
fn declared_separator(text: &str) -> Option<(u8, &str)> {
    let (line, rest) = text.split_at(text.find(['\r', '\n'])?);
    match line.trim_matches('"').as_bytes().split_at_checked(4)? {
        (word, [separator, ..]) if word.eq_ignore_ascii_case(b"sep=") && separator.is_ascii() => {
            Some((*separator, rest.strip_prefix("\r\n").unwrap_or(&rest[1..])))
        }
        _ => None,
    }
}

/// The one that shows the most of the Flow's names. Counting marks would be misled by decimal commas.
fn likeliest(text: &str, score: &Score<'_>) -> u8 {
    let head = &text[..text.floor_char_boundary(HEAD_BYTES)];
    let merit = |&separator: &u8| {
        let mut sheet = Sheet::new("", Source::Delimited { separator });
        // A fault here is met again when the whole file is read.
        fill(&mut sheet, &with_plain_quotes(head, separator).0, separator, HEAD_ROWS).ok();
        match score(&sheet) {
            0 => (0, sheet.rows(0).next().map_or(0, |row| row.width())),
            score => (score, 0),
        }
    };
    SEPARATORS.into_iter().max_by_key(merit).unwrap_or(b',')
}

/// The csv crate takes `a, "b"` for a cell with quotes in it, and lets an open quote swallow the rows
/// after it. So spaces before a quote are dropped, and the text is cut at one that is left open.
fn with_plain_quotes(text: &str, separator: u8) -> (Cow<'_, str>, bool) {
    let ends_cell = |byte: Option<u8>| byte.is_none_or(|byte| [separator, b'\r', b'\n'].contains(&byte));
    let is_padding = |c: char| c == ' ' && separator != b' ';
    let (mut plain, mut copied, mut is_cut) = (String::new(), 0, false);
    let (mut quotes, mut end) = (memchr::memchr_iter(b'"', text.as_bytes()).peekable(), text.len());
    while let Some(open) = quotes.next() {
        let before = text[..open].trim_end_matches(is_padding);
        if !ends_cell(before.bytes().next_back()) {
            continue;
        }
        if before.len() < open {
            plain.push_str(&before[copied..]);
            copied = open;
        }
        let close = loop {
            match quotes.next() {
                Some(quote) if quotes.next_if_eq(&(quote + 1)).is_some() => {}
                close => break close,
            }
        };
        let is_closed = close.is_some_and(|close| {
            ends_cell(text[close + 1..].trim_start_matches(is_padding).bytes().next())
                || !text[open..close].contains(['\r', '\n'])
        });
        if !is_closed {
            (end, is_cut) = (open + 1, true);
            break;
        }
    }
    (if copied == 0 { text[..end].into() } else { (plain + &text[copied..end]).into() }, is_cut)
}

/// Returns the row and the column of the last cell.
fn fill(sheet: &mut Sheet, text: &str, separator: u8, rows: usize) -> Result<(u32, usize), Diagnostic> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut record, mut row, mut width) = (csv::StringRecord::new(), 0, 1);
    let unreadable = |error: csv::Error| Diagnostic::new(Code::FileUnreadable, error.to_string());
    while sheet.rows(0).len() < rows && reader.read_record(&mut record).map_err(unreadable)? {
        row += 1 + blank_lines(text.as_bytes(), record.position().map_or(0, |start| start.byte() as usize));
        width = record.len();
        for (column, text) in record.iter().map(words::trimmed).enumerate() {
            if !text.is_empty() {
                let kind = if guard::is_error(text) { Kind::Error } else { Kind::Text };
                sheet.push(row, column, width, Cell { kind, text: guard::removed(text) })?;
            }
        }
    }
    Ok((row, width - 1))
}

/// The csv crate passes over them, but a spreadsheet gives each a row.
fn blank_lines(text: &[u8], start: usize) -> u32 {
    let ends = (start..text.len()).take_while(|&at| matches!(text[at], b'\r' | b'\n'));
    ends.filter(|&at| !(text[at] == b'\n' && text[..at].ends_with(b"\r"))).count() as u32
}
