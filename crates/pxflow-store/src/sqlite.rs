//! The SQLite driver.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use rusqlite::types::{Assign, Value};
use rusqlite::{CachedStatement, Connection, ErrorCode, OpenFlags, params_from_iter};

use crate::sql::{self, Cell, Row, Sql};
use crate::{Clock, Error, Result};

pub struct Sqlite {
    connection: Connection,
    /// SQLite numbers `$n` by first appearance, and `?n` by its digit.
    translated: RefCell<HashMap<&'static str, String>>,
    pub clock: Clock,
}

impl Sqlite {
    /// `FULL` makes every commit an fsync, and `fullfsync` makes that a real one on macOS.
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.set_prepared_statement_cache_capacity(128);
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
             PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8000;",
        )?;
        Ok(Self::over(connection))
    }

    pub fn open_read_only(path: &Path) -> Result<Self> {
        Ok(Self::over(Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?))
    }

    fn over(connection: Connection) -> Self {
        Self { connection, translated: RefCell::default(), clock: system_clock() }
    }

    /// Leaves a file that can be read where nothing can be written beside it.
    pub fn close_as_one_file(self) -> Result<()> {
        self.script("PRAGMA journal_mode = DELETE")
    }

    /// What is wrong with its pages and indexes.
    pub fn flaws(&self) -> Result<Vec<Error>> {
        let lines = self.query("PRAGMA integrity_check", &[])?.into_iter().map(|mut row| row.text());
        let lines = lines.collect::<Result<Vec<_>>>()?.into_iter().filter(|line| line != "ok");
        Ok(lines.map(damaged).collect())
    }

    pub fn copy_to(&self, path: &Path) -> Result<()> {
        Ok(self.connection.execute("VACUUM INTO ?1", [path.to_string_lossy()]).map(drop)?)
    }

    fn prepare(&self, statement: &'static str) -> Result<CachedStatement<'_>> {
        let mut translated = self.translated.borrow_mut();
        let text = translated.entry(statement).or_insert_with(|| statement.replace('$', "?"));
        Ok(self.connection.prepare_cached(text)?)
    }
}

impl Sql for Sqlite {
    fn execute(&self, statement: &'static str, parameters: &[Cell<'_>]) -> Result<usize> {
        Ok(self.prepare(statement)?.execute(params_from_iter(parameters))?)
    }

    fn query(&self, statement: &'static str, parameters: &[Cell<'_>]) -> Result<Vec<Row>> {
        let mut statement = self.prepare(statement)?;
        let columns = statement.column_count();
        let rows = statement.query_map(params_from_iter(parameters), |row| {
            (0..columns).map(|column| row.get(column).map(cell)).collect::<Result<Vec<_>, _>>().map(Row::from)
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn script(&self, statements: &str) -> Result<()> {
        Ok(self.connection.execute_batch(statements)?)
    }

    fn now(&self) -> i64 {
        (self.clock)()
    }
}

/// It has one writer, whatever the turn.
impl sql::Connection for Sqlite {
    fn begin(&self, _: &str) -> Result<()> {
        self.perform("BEGIN IMMEDIATE", &[])
    }

    fn commit(&self) -> Result<()> {
        self.perform("COMMIT", &[])
    }

    fn roll_back(&self) {
        if self.is_in_transaction() {
            self.perform("ROLLBACK", &[]).ok();
        }
    }

    fn is_in_transaction(&self) -> bool {
        !self.connection.is_autocommit()
    }
}

fn system_clock() -> Clock {
    Arc::new(|| UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as i64))
}

fn damaged(how: impl std::fmt::Display) -> Error {
    Error::damaged(format!("the ledger, ledger.sqlite, is damaged: {how}"))
}

fn cell(value: Value) -> Cell<'static> {
    match value {
        Value::Integer(number) => Cell::Integer(number),
        Value::Text(text) => Cell::Text(text.into()),
        Value::Blob(bytes) => Cell::Bytes(bytes.into()),
        Value::Null | Value::Real(_) => Cell::Null,
    }
}

impl rusqlite::ToSql for Cell<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match self {
            Cell::Null => parameter.assign_null(),
            Cell::Integer(number) => parameter.assign_int(*number),
            Cell::Text(text) => parameter.assign_transient_text(text),
            Cell::Bytes(bytes) => parameter.assign_transient_blob(bytes),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => damaged(error),
            _ => Self::unavailable(format!("the ledger cannot be used: {error}")),
        }
    }
}
