//! The cells of one sheet, whatever they came from. Only cells that hold something take room.

use pxflow_core::run::MAX_CASES;
use pxflow_core::{Code, Diagnostic};

use crate::limits::{self, HEAD_ROWS, MAX_CELLS, MAX_COLUMNS};

/// What a cell's text stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// As a person wrote it.
    Text,
    /// A double, with a decimal point and no thousands. It ends in `%` if it was shown so.
    Number,
    /// A date, a time of day or a duration, in ISO 8601.
    Temporal,
    /// A frame's list or object.
    Json,
    /// Such as `#DIV/0!`.
    Error,
    /// A formula that was saved without its value.
    Uncalculated,
    /// Keeps the place of a frame's empty row. It is never handed out.
    Blank,
}

#[derive(Clone, Copy, Debug)]
pub struct Cell<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Delimited {
        separator: u8,
    },
    Workbook {
        sheet: String,
    },
    /// Its header is row 0, so that its rows count from 1.
    Frame,
}

/// Inclusive, with rows as they are numbered and columns from 0.
pub struct Merge {
    pub top: u32,
    pub bottom: u32,
    pub left: usize,
    pub right: usize,
}

pub struct Sheet {
    pub name: String,
    pub source: Source,
    /// From the top down.
    pub merges: Vec<Merge>,
    rows: Vec<RowStart>,
    cells: Vec<CellStart>,
    text: String,
}

struct RowStart {
    number: u32,
    cell: u32,
    width: u32,
}

struct CellStart {
    text: u32,
    column: u16,
    kind: Kind,
}

impl Sheet {
    pub fn new(name: &str, source: Source) -> Self {
        Self { name: name.into(), source, merges: vec![], rows: vec![], cells: vec![], text: String::new() }
    }

    /// Cells come in reading order. `width` counts the empty ones of the row too, where that is known.
    pub fn push(&mut self, row: u32, column: usize, width: usize, cell: Cell<'_>) -> Result<(), Diagnostic> {
        let last = self.rows.last().zip(self.cells.last());
        if last.is_some_and(|(above, left)| (above.number, left.column.into()) >= (row, column)) {
            let fault = Diagnostic::new(Code::FileUnreadable, "the sheet's cells are stored out of order");
            return Err(fault.help("open the file in a spreadsheet program and save it again"));
        }
        if column >= MAX_COLUMNS || self.cells.len() >= MAX_CELLS {
            let message = format!("a sheet may have {MAX_COLUMNS} columns and {MAX_CELLS} cells");
            return Err(limits::exceeded(message));
        }
        limits::check_size(self.text.len() + cell.text.len())?;
        if self.rows.last().is_none_or(|above| above.number != row) {
            if self.rows.len() > MAX_CASES + HEAD_ROWS {
                return Err(limits::too_many_cases());
            }
            self.rows.push(RowStart { number: row, cell: self.cells.len() as u32, width: width as u32 });
        }
        self.cells.push(CellStart { text: self.text.len() as u32, column: column as u16, kind: cell.kind });
        self.text.push_str(cell.text);
        Ok(())
    }

    /// Those that hold something, without the first `skipped` of them.
    pub fn rows(&self, skipped: usize) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        (skipped..self.rows.len()).map(|index| Row { sheet: self, index })
    }

    pub fn get(&self, row: u32, column: usize) -> Option<Cell<'_>> {
        let index = self.rows.binary_search_by_key(&row, |start| start.number).ok()?;
        Row { sheet: self, index }.get(column)
    }

    fn cell(&self, index: usize) -> Option<Cell<'_>> {
        let CellStart { text: start, kind, .. } = self.cells[index];
        let end = self.cells.get(index + 1).map_or(self.text.len(), |next| next.text as usize);
        (kind != Kind::Blank).then(|| Cell { kind, text: &self.text[start as usize..end] })
    }

    /// Says where `fault` is, as the person who opens the file sees it.
    pub fn locate(&self, mut fault: Diagnostic, row: Option<u32>, column: Option<usize>) -> Diagnostic {
        let mut place = self.name.clone();
        if let Source::Workbook { sheet } = &self.source {
            place += &format!(", sheet `{sheet}`");
            fault = fault.param("sheet", sheet);
        }
        if let Some(row) = row.filter(|row| *row > 0) {
            place += &format!(", row {row}");
            fault = fault.param("row", row);
        }
        if let Some(column) = column.map(|column| self.column_name(column)) {
            place += &format!(", column {column}");
            fault = fault.param("column", column);
        }
        fault.located(&place)
    }

    /// Its letters. A frame shows none, so there it is the header.
    pub fn column_name(&self, column: usize) -> String {
        match (&self.source, self.get(0, column)) {
            (Source::Frame, Some(header)) => format!("`{}`", crate::words::shown(header.text)),
            (Source::Frame, None) => (column + 1).to_string(),
            _ => rust_xlsxwriter::column_number_to_name(column.min(MAX_COLUMNS - 1) as u16),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    sheet: &'a Sheet,
    /// Among the rows that hold something.
    pub index: usize,
}

impl<'a> Row<'a> {
    pub fn number(self) -> u32 {
        self.sheet.rows[self.index].number
    }

    pub fn width(self) -> u32 {
        self.sheet.rows[self.index].width
    }

    fn range(self) -> std::ops::Range<usize> {
        let end = self.sheet.rows.get(self.index + 1).map_or(self.sheet.cells.len(), |row| row.cell as usize);
        self.sheet.rows[self.index].cell as usize..end
    }

    /// Each with its column.
    pub fn cells(self) -> impl Iterator<Item = (usize, Cell<'a>)> {
        self.range().filter_map(move |at| Some((self.sheet.cells[at].column.into(), self.sheet.cell(at)?)))
    }

    pub fn get(self, column: usize) -> Option<Cell<'a>> {
        let found = self.sheet.cells[self.range()].binary_search_by_key(&column, |cell| cell.column.into());
        found.ok().and_then(|offset| self.sheet.cell(self.range().start + offset))
    }
}
