//! What every column of a sheet is for, and where its cases begin.

use pxflow_core::run::{Inputs, RunState};
use pxflow_core::units::Unit;
use pxflow_core::{Code, Diagnostic, Faults};

use super::collector;
use super::column::Column;
use super::header::{self, Meaning, Target};
use super::members::Members;
use super::number::Written;
use crate::Reading;
use crate::sheet::{Cell, Kind, Row, Sheet, Source};
use crate::words::{folded, shown, trimmed};

pub struct Layout<'a> {
    pub header: Row<'a>,
    /// How many of the sheet's rows come before the first case.
    pub start: usize,
    pub key: Option<usize>,
    /// In a table of results, the column that says whether a row has any.
    pub state: Option<usize>,
    pub columns: Vec<Column<'a>>,
    pub members: Members<'a>,
}

impl<'a> Layout<'a> {
    pub fn new(reading: &Reading<'a>, sheet: &'a Sheet, shared: &[&str]) -> Result<Self, Faults> {
        let header =
            header::find(reading, sheet).ok_or_else(|| sheet.locate(collector::no_cases(), None, None))?;
        let (titles, below) = (titles(sheet, header), sheet.rows(header.index + 1).next());
        let at = |fault, column| sheet.locate(fault, Some(header.number()), column);
        let state = state_column(&titles, below);
        let (mut key, mut targets, mut faults) = (None, Vec::new(), Faults::default());
        for &(index, title) in &titles {
            match header::meaning(reading, title) {
                _ if state.is_some_and(|state| index == state || index == state + 1) => {}
                Ok(Meaning::Ignored) => {}
                Ok(Meaning::Key) => match key {
                    Some(other) => faults.push(at(repeated(sheet, "the case key", other), Some(index))),
                    None => key = Some(index),
                },
                Ok(Meaning::Input(target, _)) if shared.contains(&target.port.key()) => {
                    faults.push(at(collector::also_shared(&target.name()), Some(index)));
                }
                Ok(Meaning::Input(target, unit)) => targets.push((index, target, unit)),
                Err(fault) => faults.push(at(fault, Some(index))),
            }
        }

        let units = below.filter(|row| is_units_row(*row, key, &targets));
        let (mut columns, mut members) = (Vec::<Column<'_>>::new(), Members::default());
        for (index, target, unit) in targets {
            if let Err(other) = members.insert(&target, columns.len()) {
                let name = format!("`{}`", target.name());
                faults.push(at(repeated(sheet, &name, columns[other].index), Some(index)));
                continue;
            }
            let mut column = Column::new(index, target, reading.definitions);
            let under = units.and_then(|row| Some((row, unit_in(row.get(index)?))));
            // Under a header that has its unit, a dash only fills the cell.
            let under = under.filter(|(_, under)| unit.is_none() || under != "1");
            for (row, unit) in unit.map(|unit| (header, unit)).into_iter().chain(under) {
                let located = |fault| sheet.locate(fault, Some(row.number()), Some(index));
                faults.note(column.set_unit(unit).map_err(|faults| faults.map(located)));
            }
            columns.push(column);
        }

        let absent =
            reading.ports.iter().filter(|port| !shared.contains(&port.key()) && !members.has(port.key()));
        for port in absent.filter(|port| port.required) {
            let mut fault = Inputs::missing(port);
            fault.message = format!("no column is for the input `{}`", port.port.name());
            faults.push(at(fault, None));
        }
        faults.extend(members.absent_fields(reading.definitions).into_iter().map(|fault| at(fault, None)));

        let start = units.unwrap_or(header).index + 1;
        faults.extend(strays(reading, sheet, &titles, start));
        faults.or(Self { header, start, key, state, columns, members })
    }
}

fn repeated(sheet: &Sheet, what: &str, other: usize) -> Diagnostic {
    let message = format!("column {} already gives {what}", sheet.column_name(other));
    Diagnostic::new(Code::CardinalityAmbiguous, message)
        .help("remove one of the two, or rename and ignore it")
}

/// With those that are merged with the cell above, as happens beside a row of group names.
fn titles<'a>(sheet: &'a Sheet, header: Row<'a>) -> Vec<(usize, &'a str)> {
    let merged = (sheet.merges.iter())
        .filter(|merge| merge.top < header.number() && header.number() <= merge.bottom)
        .filter_map(|merge| Some((merge.left, sheet.get(merge.top, merge.left)?)));
    let mut titles: Vec<_> =
        header.cells().chain(merged).map(|(at, cell)| (at, trimmed(cell.text))).collect();
    titles.sort_by_key(|(column, _)| *column);
    titles.dedup_by_key(|(column, _)| *column);
    titles
}

/// A table of results has `state` and then `error`, neither of which is meant as an input.
fn state_column(titles: &[(usize, &str)], first: Option<Row<'_>>) -> Option<usize> {
    let is = |title: &str, name: &str| title.trim_start_matches('_') == name;
    let pair = titles.windows(2).rfind(|pair| is(pair[0].1, "state") && is(pair[1].1, "error"))?;
    let state = serde_json::from_value::<RunState>(first?.get(pair[0].0)?.text.into());
    (state.is_ok() && pair[1].0 == pair[0].0 + 1).then_some(pair[0].0)
}

fn unit_in(cell: Cell<'_>) -> String {
    match header::split_unit(cell.text) {
        ("", Some(unit)) => header::unit_text(unit),
        _ if ["unit", "units"].contains(&folded(cell.text).trim_end_matches(':')) => "1".into(),
        _ => header::unit_text(trimmed(cell.text)),
    }
}

/// It has a unit where numbers belong, and nothing that a case would have.
fn is_units_row(row: Row<'_>, key: Option<usize>, targets: &[(usize, Target<'_>, Option<String>)]) -> bool {
    let columns =
        targets.iter().map(|(index, target, _)| (*index, super::column::holds_numbers(target.ty())));
    let (mut has_unit, mut has_dash, mut has_value) = (false, false, false);
    for (index, holds_numbers) in columns.chain(key.map(|index| (index, false))) {
        let Some(cell) = row.get(index) else { continue };
        let unit = unit_in(cell);
        let is_number = Written::of(&unit).is_some_and(|number| !number.unit.starts_with('/'));
        match unit.as_str() {
            "1" if cell.text.contains(['-', '–', '—', '−']) => has_dash |= holds_numbers,
            // `1`, `[1]` and `[]` are values too, beside which a dash more likely means "none".
            "1" => has_value |= !cell.text.contains(char::is_alphabetic),
            _ if !holds_numbers || is_number => return false,
            unit => has_unit |= unit.parse::<Unit>().is_ok(),
        }
    }
    has_unit || has_dash && !has_value
}

/// The first value in each column that has no header.
fn strays(reading: &Reading<'_>, sheet: &Sheet, titles: &[(usize, &str)], start: usize) -> Vec<Diagnostic> {
    let mut is_settled = vec![false; crate::limits::MAX_COLUMNS];
    titles.iter().for_each(|(column, _)| is_settled[*column] = true);
    let mut faults = Vec::new();
    for row in sheet.rows(start) {
        for (column, cell) in row.cells() {
            // pandas and R save their row numbers in a first column with no header.
            let is_row_number = || {
                let is_whole = cell.kind != Kind::Temporal && cell.text.parse::<u64>().is_ok();
                column == 0 && is_whole && sheet.source != Source::Frame
            };
            if is_settled[column] || is_row_number() {
                continue;
            }
            is_settled[column] = true;
            let name = format!("column {}", sheet.column_name(column));
            if !header::is_ignored(reading, &name) {
                let quote = match sheet.source {
                    Source::Delimited { .. } => "put quotes around a cell that holds the separator, ",
                    _ => "",
                };
                let message = format!("`{}` is in a column that has no header", shown(cell.text));
                let fault = Diagnostic::new(Code::SchemaInvalid, message).help(format!(
                    "{quote}name the column, or leave it out with `--ignore \"{name}\"` (`ignore=` in Python)"
                ));
                faults.push(sheet.locate(fault, Some(row.number()), Some(column)));
            }
        }
    }
    faults
}
