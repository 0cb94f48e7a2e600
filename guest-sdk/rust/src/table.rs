//! Tables, which cross the boundary by row or, when large, by column.

use std::ops::{Deref, DerefMut};
use std::{marker::PhantomData, slice, vec};

use serde_json::{Value as Json, json};

use crate::value::{Members, Read, expected};
use crate::{Value, describe::Records, writer::Writer};

/// Smaller tables go by row, which is easier to read in a test and costs no more.
const BY_COLUMN_FROM: usize = 64;

/// A record, which can be the row of a table.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the row of a table",
    note = "derive `Record`, and put `#[field(row_key)]` on the field that tells rows apart"
)]
pub trait Row: Value {
    #[doc(hidden)]
    const KEY: &'static str;
    #[doc(hidden)]
    fn read_columns(table: Columns) -> Read<Vec<Self>>;
    #[doc(hidden)]
    fn write_columns(rows: &[Self], out: &mut Writer);
}

/// Rows, whose row keys differ if the record has one. Use it as a `Vec`.
#[derive(Clone, Debug, PartialEq)]
pub struct Table<R>(pub Vec<R>);

impl<R: Row> Value for Table<R> {
    fn describe(records: &mut Records) -> Json {
        R::describe(records);
        json!({"kind": "table", "recordKey": R::KEY})
    }

    fn read(json: Json, data: &[u8]) -> Read<Self> {
        let Json::Object(mut table) = json else { return Vec::read(json, data).map(Self) };
        let rows = table.get("rows").and_then(Json::as_u64).and_then(|rows| rows.try_into().ok());
        let rows = rows.ok_or_else(|| expected("a count of rows"))?;
        let columns = Members::new(table.remove("columns").unwrap_or_default())?;
        R::read_columns(Columns { rows, columns, data }).map(Self)
    }

    fn write(&self, out: &mut Writer) {
        self.0.write(out);
    }

    fn write_port(&self, out: &mut Writer) {
        if self.len() < BY_COLUMN_FROM {
            return self.write(out);
        }
        out.object(|out| {
            out.key("rows");
            out.count(self.len());
            out.key("columns");
            out.object(|out| R::write_columns(self, out));
        });
    }
}

pub struct Columns<'a> {
    pub rows: usize,
    columns: Members,
    data: &'a [u8],
}

enum Cells<'a> {
    Floats(slice::Iter<'a, [u8; 8]>),
    Integers(slice::Iter<'a, [u8; 8]>),
    Json(vec::IntoIter<Json>),
    Absent,
}

pub struct Column<'a, T> {
    key: &'static str,
    cells: Cells<'a>,
    of: PhantomData<T>,
}

impl<'a> Columns<'a> {
    pub fn take<T: Value>(&mut self, key: &'static str) -> Read<Column<'a, T>> {
        let (data, rows) = (self.data, self.rows);
        let numbers = |offset: &Json| {
            let from = data.get(usize::try_from(offset.as_u64()?).ok()?..)?;
            Some(from.as_chunks().0.get(..rows)?.iter())
        };
        let cells = match self.columns.0.remove(key) {
            None => T::absent().map(|_| Cells::Absent),
            Some(Json::Array(cells)) => (cells.len() == rows).then(|| Cells::Json(cells.into_iter())),
            Some(column) => match column.get("f64") {
                Some(offset) => numbers(offset).map(Cells::Floats),
                None => numbers(&column["i64"]).map(Cells::Integers),
            },
        };
        let cells = cells.ok_or_else(|| format!("column `{key}`: expected {rows} values"))?;
        Ok(Column { key, cells, of: PhantomData })
    }
}

impl<T: Value> Column<'_, T> {
    #[inline]
    pub fn read_next(&mut self) -> Read<T> {
        let cell = match &mut self.cells {
            Cells::Floats(cells) => cells.next().and_then(|cell| T::from_f64(f64::from_le_bytes(*cell))),
            Cells::Integers(cells) => cells.next().and_then(|cell| T::from_i64(i64::from_le_bytes(*cell))),
            Cells::Absent => T::absent(),
            Cells::Json(cells) => {
                let cell = T::read(cells.next().unwrap_or_default(), &[]);
                return cell.map_err(|fault| format!("column `{}`: {fault}", self.key));
            }
        };
        cell.ok_or_else(|| format!("column `{}` has a number that its field cannot hold", self.key))
    }
}

impl<R> Default for Table<R> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<R> Deref for Table<R> {
    type Target = Vec<R>;

    fn deref(&self) -> &Vec<R> {
        &self.0
    }
}

impl<R> DerefMut for Table<R> {
    fn deref_mut(&mut self) -> &mut Vec<R> {
        &mut self.0
    }
}

impl<R> FromIterator<R> for Table<R> {
    fn from_iter<I: IntoIterator<Item = R>>(rows: I) -> Self {
        Self(rows.into_iter().collect())
    }
}

impl<R> IntoIterator for Table<R> {
    type Item = R;
    type IntoIter = vec::IntoIter<R>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, R> IntoIterator for &'a Table<R> {
    type Item = &'a R;
    type IntoIter = slice::Iter<'a, R>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
