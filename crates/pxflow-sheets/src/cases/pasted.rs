//! Cells that were copied from a spreadsheet, as a table whose types and units are told from the cells themselves.

use pxflow_core::types::Type;
use pxflow_core::units::Unit;
use pxflow_core::{Code, Diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dates::DateOrder;
use super::header::{split_unit, unit_text};
use super::number::{DecimalMark, Written, narrowed};
use crate::sheet::{Row, Sheet, Source};
use crate::{limits, sources};

const NAME: &str = "the pasted cells";
const MAX_CELLS: usize = 300_000;
const MAX_BYTES: usize = 8 << 20;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Paste {
    text: String,
    /// Left out, the first row is a header if it has text over numbers or dates.
    #[serde(skip_serializing_if = "Option::is_none")]
    has_header: Option<bool>,
    /// Left out, the numbers themselves must show it.
    #[serde(skip_serializing_if = "Option::is_none")]
    has_decimal_comma: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pasted {
    has_header: bool,
    columns: Vec<PastedColumn>,
    /// Each cell as a person would type it for its column, or empty. Empty rows between others are kept.
    rows: Vec<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PastedColumn {
    /// Empty if it has no header.
    name: String,
    #[serde(rename = "type")]
    ty: Type,
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<String>,
    /// Whether it could be the row key.
    tells_rows_apart: bool,
}

fn is_unit(text: &str) -> bool {
    text.parse::<Unit>().is_ok()
}

/// A dash is how people leave a number out.
fn is_dash(text: &str) -> bool {
    matches!(text, "-" | "–" | "—" | "−")
}

/// `007` and `2A` are names, and `2 A` and `5%` quantities.
fn number(text: &str) -> Option<Written<'_>> {
    let is_padded = text.starts_with('0') && text[1..].starts_with(|c: char| c.is_ascii_digit());
    Written::of(text).filter(|number| {
        let stands_apart = text[..text.len() - number.unit.len()].ends_with(char::is_whitespace);
        !is_padded && (matches!(number.unit, "" | "%") || stands_apart && is_unit(number.unit))
    })
}

fn is_date(text: &str) -> bool {
    // It fails only for a date that has two readings.
    DateOrder::default()
        .date(text)
        .map_or(true, |date| date.len() == 10 && date.parse::<jiff::civil::Date>().is_ok())
}

fn type_of<'a>(texts: impl Iterator<Item = &'a str>) -> Type {
    let texts: Vec<_> = texts.filter(|text| !is_dash(text)).collect();
    match () {
        () if texts.is_empty() => Type::String,
        () if texts.iter().all(|text| is_date(text)) => Type::Date,
        () if texts.iter().all(|text| number(&narrowed(text)).is_some()) => Type::Float64,
        () => Type::String,
    }
}

fn texts<'a>(rows: &'a [Row<'a>], column: usize) -> impl Iterator<Item = &'a str> {
    rows.iter().filter_map(move |row| Some(row.get(column)?.text))
}

impl Paste {
    pub fn read(&self) -> Result<Pasted, Diagnostic> {
        if self.text.len() > MAX_BYTES {
            return Err(limits::exceeded(format!("{} MiB may be pasted at once", MAX_BYTES >> 20)));
        }
        let sheet = self.sheet()?;
        let all: Vec<_> = sheet.rows(0).collect();
        let used = || all.iter().flat_map(|row| row.cells()).map(|(column, _)| column);
        let (Some(width), Some(last)) = (used().max().map(|it| it + 1), all.last()) else {
            return Err(Diagnostic::new(Code::SchemaInvalid, "there are no cells in what was pasted"));
        };
        if width * last.number() as usize > MAX_CELLS {
            return Err(limits::exceeded(format!("{MAX_CELLS} cells may be pasted at once")));
        }
        let is_text = |rows: &[Row<'_>], column| type_of(texts(rows, column)) == Type::String;
        let are_units = |row: &Row<'_>| {
            let is_one = |text| type_of([text].into_iter()) == Type::String && is_unit(&unit_under(text));
            row.cells().all(|(column, cell)| {
                is_one(cell.text) && (is_dash(cell.text) || !is_text(&all[2..], column))
            })
        };
        let units = all.get(1).copied().filter(|row| self.has_header != Some(false) && are_units(row));
        let below = &all[1 + usize::from(units.is_some())..];
        let titles = |(column, _)| is_text(&all[..1], column) && !is_text(below, column);
        let has_header = self
            .has_header
            .unwrap_or_else(|| all[0].cells().filter(|(_, cell)| !is_dash(cell.text)).any(titles));
        let (body, units) = if has_header { (below, units) } else { (&all[..], None) };

        let stated = self.has_decimal_comma.map(|is_comma| if is_comma { ',' } else { '.' });
        // In what a spreadsheet copies, a point is for decimals unless some number shows otherwise.
        let mut mark = DecimalMark::new(stated, &Source::Frame);
        let types: Vec<_> = (0..width).map(|column| type_of(texts(body, column))).collect();
        let numeric = (0..width).filter(|column| types[*column] == Type::Float64);
        numeric.flat_map(|column| texts(body, column)).for_each(|text| mark.observe(&narrowed(text)));

        let first = body.first().map_or(last.number() + 1, |row| row.number());
        let mut rows = vec![vec![String::new(); width]; (last.number() + 1 - first) as usize];
        let mut columns = Vec::new();
        for (index, ty) in types.into_iter().enumerate() {
            let title = all[0].get(index).filter(|_| has_header).map_or("", |cell| cell.text);
            let under = units.and_then(|row| row.get(index)).map(|cell| unit_under(cell.text));
            let mut column = PastedColumn::new(title, ty, under, texts(body, index).next());
            let mut dates = DateOrder::default();
            texts(body, index).filter(|_| column.ty == Type::Date).for_each(|text| dates.observe(text));
            for (row, cell) in body.iter().filter_map(|row| Some((row.number(), row.get(index)?))) {
                let read = super::column::check(cell).and_then(|()| column.read(cell.text, &mark, &dates));
                rows[(row - first) as usize][index] = read.map_err(|mut fault| {
                    fault.help = fault.help.take().filter(|help| !help.contains("--decimal"));
                    sheet.locate(fault, Some(row), Some(index))
                })?;
            }
            column.consider_as_key(
                body.iter().map(|row| &*rows[(row.number() - first) as usize][index]),
                index,
            );
            columns.push(column);
        }
        Ok(Pasted { has_header, columns, rows })
    }

    /// A spreadsheet copies with tabs. Commas part cells only where the first line is no number.
    fn sheet(&self) -> Result<Sheet, Diagnostic> {
        let (text, first) = (&self.text, self.text.trim_start().lines().next().unwrap_or_default().trim());
        let separator = match () {
            () if text.contains('\t') => b'\t',
            () if first.contains(';') => b';',
            () if first.contains(',') && number(first).is_none() && !first.contains(", ") => b',',
            () => b'\t',
        };
        let score = |sheet: &Sheet| usize::from(sheet.source == Source::Delimited { separator });
        sources::delimited::read(NAME, text.as_bytes(), &score)
    }
}

fn unit_under(text: &str) -> String {
    unit_text(if let ("", Some(unit)) = split_unit(text) { unit } else { text })
}

impl PastedColumn {
    /// Its unit is in its title, or under that, or in its first cell.
    fn new(title: &str, ty: Type, under: Option<String>, first: Option<&str>) -> Self {
        let (bare, written) = split_unit(title);
        let titled = written.map(unit_text).filter(|unit| ty == Type::Float64 && is_unit(unit));
        let name =
            if titled.is_some() { bare } else { title }.split_whitespace().collect::<Vec<_>>().join(" ");
        let own = first.and_then(number).map(|it| it.unit.to_owned()).filter(|unit| !unit.is_empty());
        let unit = titled.or(under).or(own).filter(|unit| ty == Type::Float64 && unit != "1");
        Self { name, ty, unit, tells_rows_apart: false }
    }

    fn read(&self, text: &str, mark: &DecimalMark, dates: &DateOrder) -> Result<String, Diagnostic> {
        let narrow = narrowed(text);
        Ok(match (&self.ty, number(&narrow)) {
            (Type::String, _) => text.into(),
            _ if is_dash(text) => String::new(),
            (Type::Float64, Some(it)) if it.unit.is_empty() || Some(it.unit) == self.unit.as_deref() => {
                mark.plain(&it, text)?
            }
            (Type::Float64, Some(it)) => format!("{} {}", mark.plain(&it, text)?, it.unit),
            _ => dates.date(text)?.into(),
        })
    }

    /// A first column that only numbers its rows is of integers, as a row key must be.
    fn consider_as_key<'a>(&mut self, cells: impl ExactSizeIterator<Item = &'a str>, index: usize) {
        let count = cells.len();
        let distinct: std::collections::HashSet<_> = cells.filter(|text| !text.is_empty()).collect();
        let counts =
            index == 0 && self.unit.is_none() && distinct.iter().all(|text| text.parse::<u32>().is_ok());
        self.tells_rows_apart = distinct.len() == count && (self.ty == Type::String || counts);
        if self.tells_rows_apart && self.ty == Type::Float64 {
            self.ty = Type::Int64;
        }
    }
}
