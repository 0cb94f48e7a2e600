//! Notices a last row that adds up the others, which would otherwise run as one more case.

use pxflow_core::{Code, Diagnostic};

use super::layout::Layout;
use super::number::{DecimalMark, Written};
use crate::sheet::{Kind, Row, Sheet};
use crate::words::folded;

const LABELS: [&str; 6] = ["total", "totals", "grand_total", "sum", "summe", "σ"];

/// Both the label and a sum are needed, since a case may well be called `Total`.
pub fn check(sheet: &Sheet, layout: &Layout<'_>, mark: &DecimalMark) -> Result<(), Diagnostic> {
    let rows = sheet.rows(layout.start);
    let Some(above) = rows.len().checked_sub(1).filter(|above| *above > 1) else { return Ok(()) };
    let Some(last) = sheet.rows(layout.start + above).next() else { return Ok(()) };
    let label = last.cells().find(|(_, cell)| LABELS.contains(&folded(cell.text).trim_end_matches(':')));
    let number = |row: Row<'_>, column: usize| {
        let cell = row.get(column)?;
        let number = Written::of(cell.text)?;
        let plain = if cell.kind == Kind::Number { number.plain('.') } else { mark.plain(&number, "").ok() };
        plain?.parse::<f64>().ok()
    };
    let adds_up = |column: usize| {
        let sum: f64 = rows.clone().take(above).filter_map(|row| number(row, column)).sum();
        // The cells may have been rounded for show.
        number(last, column).is_some_and(|total| total != 0.0 && (total - sum).abs() <= total.abs() * 1e-3)
    };
    match label {
        Some((index, cell)) if layout.columns.iter().any(|column| adds_up(column.index)) => {
            let message = format!("the row `{}` is the sum of the rows above it", cell.text);
            let fault =
                Diagnostic::new(Code::SchemaInvalid, message).help("delete it, or rename it if it is a case");
            Err(sheet.locate(fault, Some(last.number()), Some(index)))
        }
        _ => Ok(()),
    }
}
