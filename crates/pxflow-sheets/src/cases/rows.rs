//! Reads each row of a sheet as a case, and says in which cell each fault lies.

use pxflow_core::json::Json;
use pxflow_core::run::{Case, Inputs, MAX_CASES};
use pxflow_core::{CaseKey, Code, Diagnostic, Faults};

use super::collector::{self, Collector};
use super::layout::Layout;
use super::number::DecimalMark;
use super::{column, totals};
use crate::sheet::{Cell, Kind, Merge, Row, Sheet, Source};
use crate::words::{shown, trimmed};
use crate::{Reading, limits};

pub fn read(reading: &Reading<'_>, sheet: &Sheet) -> Result<Vec<Case>, Faults> {
    let whole = |fault| sheet.locate(fault, None, None);
    let shared = collector::shared(reading)?;
    let mut layout = Layout::new(reading, sheet, &Vec::from_iter(shared.iter().map(|(key, _)| *key)))?;
    let rows = sheet.rows(layout.start);
    if rows.len() > MAX_CASES {
        return Err(whole(limits::too_many_cases()).into());
    }
    let mut mark = DecimalMark::new(reading.decimal, &sheet.source);
    for row in rows.clone() {
        for column in &mut layout.columns {
            row.get(column.index).into_iter().for_each(|cell| column.observe(cell, &mut mark));
        }
    }
    let mut faults = Faults::default();
    if sheet.source != Source::Frame && layout.state.is_none() {
        totals::check(sheet, &layout, &mark)?;
    }
    let used: Vec<_> = layout.columns.iter().map(|column| column.index).chain(layout.key).collect();
    let mut reader = Rows {
        sheet,
        merges: used.iter().map(|column| merges_in(sheet, *column, layout.header.number())).collect(),
        usual_width: rows.clone().map(Row::width).min().unwrap_or(0).max(layout.header.width()),
        collector: Collector::new(reading, &shared),
        layout,
        mark,
    };
    // A row with only a remark in an ignored column is as empty as any other.
    let is_case = |row: &Row<'_>| {
        sheet.source == Source::Frame
            || used.is_empty()
            || used.iter().any(|column| row.get(*column).is_some())
    };
    for (position, row) in rows.filter(is_case).enumerate() {
        match reader.case(row, position) {
            Ok((key, inputs)) => reader.collector.add(key, inputs).map_err(whole)?,
            Err(found) => faults.extend(found.under(format!("/cases/{position}"))),
        }
        if faults.is_full() {
            break;
        }
    }
    Ok(faults.or(reader.collector)?.finish().map_err(whole)?)
}

fn merges_in(sheet: &Sheet, column: usize, header: u32) -> Vec<&Merge> {
    let covers = |merge: &&Merge| merge.top > header && (merge.left..=merge.right).contains(&column);
    sheet.merges.iter().filter(covers).collect()
}

struct Rows<'a> {
    sheet: &'a Sheet,
    layout: Layout<'a>,
    /// For each of the layout's columns, and then for the key's.
    merges: Vec<Vec<&'a Merge>>,
    usual_width: u32,
    mark: DecimalMark,
    collector: Collector<'a>,
}

impl<'a> Rows<'a> {
    /// A merged range shows its value across all of its cells, so each of them has it.
    fn cell(&self, row: Row<'a>, column: usize, position: usize) -> Option<Cell<'a>> {
        let merges = &self.merges[position];
        let begun = &merges[..merges.partition_point(|merge| merge.top <= row.number())];
        match begun.last().filter(|merge| row.number() <= merge.bottom) {
            Some(merge) => self.sheet.get(merge.top, merge.left),
            None => row.get(column),
        }
    }

    fn case(&mut self, row: Row<'a>, position: usize) -> Result<(CaseKey, Inputs), Faults> {
        let sheet = self.sheet;
        let at = |fault, column| sheet.locate(fault, Some(row.number()), column);
        self.check_row(row).map_err(|(fault, column)| at(fault, column))?;
        let mut faults = Faults::default();
        let key = faults.note(self.key(row, position).map_err(|fault| at(fault, self.layout.key)));

        let (mut values, mut unread) = (Vec::with_capacity(self.layout.columns.len()), Vec::new());
        for position in 0..self.layout.columns.len() {
            let cell = self.cell(row, self.layout.columns[position].index, position);
            let column = &mut self.layout.columns[position];
            let value = cell.map_or(Ok(None), |cell| column.read(cell, &self.mark));
            values.push(value.unwrap_or_else(|found| {
                faults.extend(found.map(|fault| at(fault.at(column.target.path()), Some(column.index))));
                unread.push(column.index);
                // It stands in, so that the other cells of the row are checked too.
                Some(Json::Null)
            }));
        }
        match self.collector.inputs(&mut self.layout.members.gather(&mut values)) {
            Ok(inputs) => {
                if let Some(key) = key.filter(|_| faults.is_empty()) {
                    return Ok((key, inputs));
                }
            }
            Err(found) => {
                let placed = found.into_iter().map(|fault| (self.column_of(&fault), fault));
                let new = placed.filter(|(column, _)| column.is_none_or(|column| !unread.contains(&column)));
                faults.extend(new.map(|(column, fault)| at(fault, column)));
            }
        }
        Err(faults)
    }

    /// Faults that make the row's cells not worth reading.
    fn check_row(&self, row: Row<'_>) -> Result<(), (Diagnostic, Option<usize>)> {
        // An unquoted `1,234` pushes the cells after it along, unseen if the last of them is empty.
        if self.sheet.source == (Source::Delimited { separator: b',' }) && row.width() > self.usual_width {
            let last = row.width() as usize - 1;
            if row.get(last).is_none() {
                let message =
                    format!("this row has {} cells, where others have {}", row.width(), self.usual_width);
                let help = "put quotes around a cell that holds a comma, or remove the comma at the end";
                return Err((Diagnostic::new(Code::SchemaInvalid, message).help(help), None));
            }
        }
        match self.layout.state.and_then(|column| row.get(column)) {
            Some(state) if state.text != "succeeded" => {
                let message =
                    format!("this case has no results to read, as its state is `{}`", shown(state.text));
                let fault = Diagnostic::new(Code::RequiredInputUnbound, message);
                Err((fault.help("run it again, or delete its row"), self.layout.state))
            }
            _ => Ok(()),
        }
    }

    fn key(&mut self, row: Row<'a>, position: usize) -> Result<CaseKey, Diagnostic> {
        let Some(column) = self.layout.key else { return (position + 1).to_string().parse() };
        match self.cell(row, column, self.layout.columns.len()) {
            Some(cell) if cell.kind != Kind::Json && !trimmed(cell.text).is_empty() => {
                column::check(cell)?;
                self.collector.key(trimmed(cell.text), "row", row.number())
            }
            _ => Err(Diagnostic::new(Code::KeyInvalid, "this case has no key")
                .help("give every case a key, or remove the column to have them numbered")),
        }
    }

    /// The column that a fault of core's is in, or else the first column of the record that it is about.
    fn column_of(&self, fault: &Diagnostic) -> Option<usize> {
        let is_within = |inner: &str, outer: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let column = self.layout.columns.iter().find(|column| {
            let path = column.target.path();
            is_within(&fault.path, &path) || is_within(&path, &fault.path)
        });
        column.map(|column| column.index)
    }
}
