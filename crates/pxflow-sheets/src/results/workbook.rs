//! Results as an xlsx workbook of one sheet.

use pxflow_core::{Code, Diagnostic};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

use super::{Entry, Sink, unwritable};
use crate::guard;

/// Excel shows no more, and drops the rest once a cell is edited.
const EXCEL_DIGITS: usize = 15;
/// In characters. A number in the General format shows at most eleven, and a sign.
const NUMBER_WIDTH: usize = 12;
const MAX_WIDTH: usize = 60;

struct Table {
    sheet: Worksheet,
    headers: Vec<String>,
    widths: Vec<usize>,
    rows: u32,
    date: Format,
    /// Stays text even after someone edits the cell.
    quoted: Format,
    /// The General format would show a long integer as 1.23457E+11.
    whole: Format,
}

pub fn start(headers: &[String]) -> Result<Box<dyn Sink>, Diagnostic> {
    let (mut sheet, bold) = (Worksheet::new(), Format::new().set_bold());
    sheet.set_name("Results").and_then(|sheet| sheet.set_freeze_panes(1, 1)).map_err(unwritable)?;
    sheet.write_row_with_format(0, 0, headers, &bold).map_err(|error| refusal(error, "the header"))?;
    Ok(Box::new(Table {
        sheet,
        headers: headers.to_vec(),
        widths: headers.iter().map(|header| header.chars().count()).collect(),
        rows: 1,
        date: Format::new().set_num_format("yyyy-mm-dd"),
        quoted: Format::new().set_quote_prefix(),
        whole: Format::new().set_num_format("0"),
    }))
}

impl Table {
    /// Returns how wide the entry is.
    fn write(&mut self, column: u16, entry: &Entry<'_>) -> Result<usize, XlsxError> {
        let (sheet, row) = (&mut self.sheet, self.rows);
        match entry {
            Entry::Empty => Ok(0),
            Entry::Boolean(value) => sheet.write_boolean(row, column, *value).map(|_| "FALSE".len()),
            Entry::Float(text) if let Ok(number) = text.parse::<f64>() => {
                sheet.write_number(row, column, number).map(|_| text.len().min(NUMBER_WIDTH))
            }
            Entry::Integer(text) if let Some(number) = faithful(text) => {
                sheet.write_number_with_format(row, column, number, &self.whole).map(|_| text.len())
            }
            Entry::Decimal(text) if let Some(number) = faithful(text) => {
                sheet.write_number(row, column, number).map(|_| text.len().min(NUMBER_WIDTH))
            }
            // Excel has no earlier dates, and counts a 29 February 1900 that other programs do not.
            Entry::Date(text)
                if *text >= "1900-03-01"
                    && let Ok(date) = ExcelDateTime::parse_from_str(text) =>
            {
                sheet.write_datetime_with_format(row, column, date, &self.date).map(|_| text.len())
            }
            Entry::Float(text) | Entry::Integer(text) | Entry::Decimal(text) | Entry::Date(text) => {
                self.write_text(column, text)
            }
            Entry::Text(text) => self.write_text(column, text),
        }
    }

    fn write_text(&mut self, column: u16, text: &str) -> Result<usize, XlsxError> {
        match guard::is_needed(text) {
            true => self.sheet.write_string_with_format(self.rows, column, text, &self.quoted)?,
            false => self.sheet.write_string(self.rows, column, text)?,
        };
        Ok(text.chars().take(MAX_WIDTH).count())
    }
}

/// The double for an exact number, if Excel would show all of its digits.
fn faithful(text: &str) -> Option<f64> {
    let digits = text.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
    text.parse().ok().filter(|number: &f64| digits <= EXCEL_DIGITS && (digits == 0 || number.is_normal()))
}

impl Sink for Table {
    fn row(&mut self, entries: &[Entry<'_>]) -> Result<(), Diagnostic> {
        for (column, entry) in entries.iter().enumerate() {
            let width = self.write(column as u16, entry);
            let width = width.map_err(|error| refusal(error, &format!("`{}`", self.headers[column])))?;
            self.widths[column] = self.widths[column].max(width);
        }
        self.rows += 1;
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<u8>, Diagnostic> {
        for (column, width) in (0..).zip(&self.widths) {
            self.sheet
                .set_column_width(column, (*width).clamp(8, MAX_WIDTH) as f64 + 2.0)
                .map_err(unwritable)?;
        }
        let mut workbook = Workbook::new();
        workbook.push_worksheet(self.sheet);
        workbook.save_to_buffer().map_err(unwritable)
    }
}

fn refusal(error: XlsxError, what: &str) -> Diagnostic {
    let message = match error {
        XlsxError::RowColumnLimitError => {
            "the results do not fit in Excel's 1,048,576 rows and 16,384 columns".into()
        }
        XlsxError::MaxStringLengthExceeded => {
            format!("{what} does not fit in Excel's 32,767 characters to a cell")
        }
        other => return unwritable(other),
    };
    Diagnostic::new(Code::ResourceLimit, message).help("write the results to a .csv or .json file")
}
