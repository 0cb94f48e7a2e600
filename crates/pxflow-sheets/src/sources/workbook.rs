//! Finds the sheet of an xlsx workbook that holds the cases, and reads its cells.

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use pxflow_core::{Code, Diagnostic};

use super::Score;
use super::archive::{self, Survey, unreadable};
use super::stored::{self, Look};
use crate::limits::HEAD_ROWS;
use crate::sheet::{Cell, Kind, Merge, Sheet, Source};
use crate::words::{folded, shown};

/// A row and a column, both from 0.
type Position = (u32, u32);

struct Workbook<'a> {
    name: &'a str,
    xlsx: Xlsx<Cursor<&'a [u8]>>,
    survey: Survey,
}

pub fn read(name: &str, bytes: &[u8], wanted: Option<&str>, score: &Score<'_>) -> Result<Sheet, Diagnostic> {
    let survey = archive::survey(bytes)?;
    let mut workbook = Workbook { name, xlsx: Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?, survey };
    let title = match wanted {
        Some(wanted) => workbook.named(wanted)?,
        None => workbook.likeliest(score)?,
    };
    let mut sheet = workbook.cells(&title, usize::MAX)?;
    if workbook.survey.has_merges {
        let merges = workbook.xlsx.merge_cells_by_sheet_name(&title).map_err(unreadable)?;
        sheet.merges.extend(merges.iter().map(|range| Merge {
            top: range.start.0.saturating_add(1),
            bottom: range.end.0.saturating_add(1),
            left: range.start.1 as usize,
            right: range.end.1 as usize,
        }));
        sheet.merges.sort_by_key(|merge| merge.top);
    }
    Ok(sheet)
}

impl Workbook<'_> {
    fn named(&self, wanted: &str) -> Result<String, Diagnostic> {
        let titles = self.xlsx.sheet_names();
        let alike = || titles.iter().find(|title| folded(title) == folded(wanted));
        titles.iter().find(|title| *title == wanted).or_else(alike).cloned().ok_or_else(|| {
            Diagnostic::new(Code::TargetNotFound, format!("the workbook has no sheet `{}`", shown(wanted)))
                .suggest(wanted, titles.iter().map(String::as_str))
        })
    }

    fn likeliest(&mut self, score: &Score<'_>) -> Result<String, Diagnostic> {
        let titles: Vec<_> = (self.xlsx.sheets_metadata().iter())
            .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
            .map(|sheet| sheet.name.clone())
            .collect();
        let mut scored = Vec::new();
        for title in &titles {
            let head = self.cells(title, HEAD_ROWS)?;
            if head.rows(0).len() > 0 {
                scored.push((score(&head), title));
            }
        }
        // A sheet of notes may mention an input. One that comes close may be the one meant, with a typo.
        let best = scored.iter().map(|(score, _)| *score).max().unwrap_or(0);
        scored.retain(|(score, _)| *score == best || score * 2 > best);
        match scored.as_slice() {
            [] => titles.first().cloned().ok_or_else(|| unreadable("it has no visible sheet")),
            [(_, title)] => Ok((*title).clone()),
            several => {
                let titles: Vec<_> = several.iter().map(|(_, title)| format!("`{title}`")).collect();
                let message = match best {
                    0 => format!("no header names an input of the Flow in the sheets {}", titles.join(", ")),
                    _ => format!("the cases could be in any of the sheets {}", titles.join(", ")),
                };
                Err(Diagnostic::new(Code::AmbiguousTarget, message)
                    .help("choose one with `--sheet` (`sheet=` in Python)"))
            }
        }
    }

    /// Cell by cell, so the range that a sheet declares costs nothing, however large.
    fn cells(&mut self, title: &str, rows: usize) -> Result<Sheet, Diagnostic> {
        let looks = if rows > HEAD_ROWS { self.looks(title)? } else { Vec::new() };
        let mut sheet = Sheet::new(self.name, Source::Workbook { sheet: title.into() });
        let mut reader = self.xlsx.worksheet_cells_reader(title).map_err(unreadable)?;
        let mut looks = looks.into_iter().peekable();
        while sheet.rows(0).len() <= rows
            && let Some(cell) = reader.next_cell_with_formula_metadata().map_err(unreadable)?
        {
            let look = looks.next_if(|(position, _)| *position == cell.pos).unwrap_or_default().1;
            let is_stand_in = self.survey.awaits_calculation && cell.value == DataRef::Float(0.0);
            let stored = match cell.formula.is_some() && (cell.value == DataRef::Empty || is_stand_in) {
                true => Some((Kind::Uncalculated, "=…".into())),
                false => stored::cell(&cell.value, look),
            };
            if let Some((kind, text)) = stored {
                sheet.push(
                    cell.pos.0.saturating_add(1),
                    cell.pos.1 as usize,
                    0,
                    Cell { kind, text: &text },
                )?;
            }
        }
        Ok(sheet)
    }

    /// The numbers whose format matters. calamine gives a cell's format or its formula, but not both.
    fn looks(&mut self, title: &str) -> Result<Vec<(Position, Look)>, Diagnostic> {
        let mut reader = self.xlsx.worksheet_cells_reader(title).map_err(unreadable)?;
        let (by_style, mut looks): (Vec<_>, _) = (reader.styles().iter().map(Look::of).collect(), Vec::new());
        if by_style.iter().any(|look| *look != Look::Plain) {
            while let Some((row, column, style)) = reader.next_style_id().map_err(unreadable)? {
                let look = by_style.get(style).filter(|look| **look != Look::Plain);
                looks.extend(look.map(|look| ((row, column), *look)));
            }
        }
        Ok(looks)
    }
}
