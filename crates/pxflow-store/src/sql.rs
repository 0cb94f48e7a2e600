//! The little that the queries need of a database. Parameters are `$1`, `$2` and so on.

use std::borrow::Cow;
use std::str::FromStr;

use serde::de::DeserializeOwned;

use crate::{Error, Result};

pub trait Sql {
    /// Returns how many rows changed.
    fn execute(&self, statement: &'static str, parameters: &[Cell<'_>]) -> Result<usize>;

    /// A statement whose count is not wanted. It may go with a later one, which then reports its failure.
    fn perform(&self, statement: &'static str, parameters: &[Cell<'_>]) -> Result<()> {
        self.execute(statement, parameters).map(drop)
    }

    /// Tells other machines, on commit, that there is work to look for. They also look unasked.
    fn hint(&self) -> Result<()> {
        Ok(())
    }

    fn query(&self, statement: &'static str, parameters: &[Cell<'_>]) -> Result<Vec<Row>>;

    /// Several statements, with no parameters.
    fn script(&self, statements: &str) -> Result<()>;

    /// Microseconds since the Unix epoch, by the one clock that all holders of leases share.
    fn now(&self) -> i64;

    fn first(&self, statement: &'static str, parameters: &[Cell<'_>]) -> Result<Option<Row>> {
        Ok(self.query(statement, parameters)?.into_iter().next())
    }
}

pub trait Connection: Sql + Send {
    /// Starts a transaction, in which nobody else writes under `turn`.
    fn begin(&self, turn: &str) -> Result<()>;

    fn commit(&self) -> Result<()>;

    /// Does nothing outside a transaction.
    fn roll_back(&self);

    /// A database ends a transaction by itself on some errors, such as a full disk.
    fn is_in_transaction(&self) -> bool;
}

#[derive(Debug)]
pub enum Cell<'a> {
    Null,
    Integer(i64),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
}

impl Cell<'_> {
    pub fn owned(&self) -> Cell<'static> {
        match self {
            Self::Null => Cell::Null,
            Self::Integer(number) => Cell::Integer(*number),
            Self::Text(text) => Cell::Text(text.to_string().into()),
            Self::Bytes(bytes) => Cell::Bytes(bytes.to_vec().into()),
        }
    }
}

/// Builds a list of parameters.
macro_rules! cells {
    ($($value:expr),* $(,)?) => { &[$($crate::sql::Cell::from($value)),*] };
}
pub(crate) use cells;

macro_rules! into_cell {
    ($($from:ty => |$value:ident| $cell:expr,)*) => {$(
        impl<'a> From<$from> for Cell<'a> {
            fn from($value: $from) -> Self {
                $cell
            }
        }
    )*};
}

into_cell! {
    i64 => |number| Cell::Integer(number),
    bool => |flag| Cell::Integer(flag.into()),
    u32 => |number| Cell::Integer(number.into()),
    &'a str => |text| Cell::Text(text.into()),
    String => |text| Cell::Text(text.into()),
    &'a [u8] => |bytes| Cell::Bytes(bytes.into()),
    pxflow_core::Digest => |digest| Cell::Text(digest.to_string().into()),
    &'a pxflow_core::access::Authorized => |access| Cell::Text(access.project().to_string().into()),
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Cell::Null, Into::into)
    }
}

/// One row, read from left to right. A cell of the wrong form means a damaged ledger.
pub struct Row(std::vec::IntoIter<Cell<'static>>);

impl From<Vec<Cell<'static>>> for Row {
    fn from(cells: Vec<Cell<'static>>) -> Self {
        Self(cells.into_iter())
    }
}

fn damaged(expected: &str) -> Error {
    Error::damaged(format!("the ledger holds a cell that is not {expected}"))
}

impl Row {
    /// Those that have not been read.
    pub fn rest(&self) -> &[Cell<'static>] {
        self.0.as_slice()
    }

    pub fn integer<T: TryFrom<i64>>(&mut self) -> Result<T> {
        match self.0.next() {
            Some(Cell::Integer(number)) => number.try_into().map_err(|_| damaged("in range")),
            _ => Err(damaged("an integer")),
        }
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.integer::<i64>()? != 0)
    }

    /// A variant of an enum, by its name in JSON.
    pub fn word<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_value(self.text()?.into()).map_err(|_| damaged(std::any::type_name::<T>()))
    }

    pub fn text(&mut self) -> Result<String> {
        match self.0.next() {
            Some(Cell::Text(text)) => Ok(text.into_owned()),
            _ => Err(damaged("text")),
        }
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        match self.0.next() {
            Some(Cell::Bytes(bytes)) => Ok(bytes.into_owned()),
            _ => Err(damaged("bytes")),
        }
    }

    pub fn parsed<T: FromStr>(&mut self) -> Result<T> {
        self.text()?.parse().map_err(|_| damaged(std::any::type_name::<T>()))
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_str(&self.text()?).map_err(|_| damaged(std::any::type_name::<T>()))
    }

    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        match self.0.as_slice().first() {
            Some(Cell::Null) => Ok(self.0.next().and(None)),
            _ => read(self).map(Some),
        }
    }
}
