//! Lays out tables, so that no column is ever cut off.

use pxflow_core::types::{FieldDefinition, Type};
use serde_json::Value;

use crate::notation::{self, Aligned};
use crate::sheet::{Column, Rich, Style, Table};
use crate::values::{Pen, named};

/// In characters: what a line holds, at the usual size and at the dense one.
const LINE: usize = 100;
const DENSE_LINE: usize = 125;
const GUTTER: usize = 3;
/// Longer text wraps.
const WIDEST: usize = 40;
/// In lines.
const SHORT: usize = 16;

/// A column, before it is known what it will stand beside.
pub struct Filled {
    column: Column,
    /// The least that it can be.
    narrowest: usize,
    cells: Vec<Rich>,
}

impl Filled {
    pub fn new(header: Rich, is_numeric: bool, cells: Vec<Rich>) -> Self {
        let extents = cells.iter().map(Rich::extent).chain([(header.extent().1, header.extent().1)]);
        let (width, word) = extents.fold((0, 0), |(a, b), (c, d)| (a.max(c), b.max(d)));
        let (width, narrowest) = (width.min(WIDEST) + GUTTER, word.min(WIDEST) + GUTTER);
        Self { column: Column { header, is_numeric, width }, narrowest, cells }
    }

    pub fn of_field(pen: Pen<'_>, field: &FieldDefinition, rows: &[&Value]) -> Self {
        let key = field.field_key.as_str();
        let is_numeric = matches!(field.ty, Type::Float64 | Type::Int64 | Type::Decimal);
        let aligned = Aligned::new(rows.iter().filter_map(|row| row[key].as_f64()), pen.figures);
        let cell = |row: &&Value| {
            row[key]
                .as_f64()
                .map_or_else(|| pen.inline(&row[key], &field.ty, None, key), |it| aligned.write(it).into())
        };
        let unit =
            Rich::from(field.unit.as_deref().map(notation::unit).unwrap_or_default()).with(Style::Muted);
        Self::new(named(field.name()).and("\n", unit), is_numeric, rows.iter().map(cell).collect())
    }
}

/// Columns that do not fit beside the others go in a further table, which begins with the first column again.
pub fn lay_out(caption: &Rich, columns: &[Filled], is_stale: bool) -> Vec<Table> {
    let Some((first, rest)) = columns.split_first() else { return Vec::new() };
    let mut groups = vec![vec![first]];
    for column in rest {
        match groups.last_mut().filter(|group| {
            group.iter().map(|it| it.narrowest).sum::<usize>() + column.narrowest <= DENSE_LINE
        }) {
            Some(group) => group.push(column),
            None => groups.push(vec![first, column]),
        }
    }
    let table = |(index, group): (usize, Vec<&Filled>)| {
        let [least, wanted] = [|it: &&Filled| it.narrowest, |it: &&Filled| it.column.width]
            .map(|width| group.iter().map(width).sum::<usize>());
        let line = if least > LINE { DENSE_LINE } else { LINE };
        // Where there is not room for all, each gives up the same share of what it can.
        let width = |it: &Filled| match wanted > line {
            true => {
                it.narrowest
                    + (it.column.width.saturating_sub(it.narrowest)) * (line - least) / (wanted - least)
            }
            false => it.column.width,
        };
        Table {
            caption: caption.clone().and(" ", if index == 0 { "" } else { "(more columns)" }),
            columns: group.iter().map(|it| Column { width: width(it), ..it.column.clone() }).collect(),
            is_dense: least > LINE,
            is_short: first.cells.len() <= SHORT
                && group
                    .iter()
                    .all(|it| it.cells.iter().map(|cell| cell.lines(width(it))).sum::<usize>() <= SHORT),
            is_stale,
            cells: (0..first.cells.len())
                .flat_map(|row| group.iter().map(move |it| it.cells[row].clone()))
                .collect(),
        }
    };
    groups.into_iter().enumerate().map(table).collect()
}
