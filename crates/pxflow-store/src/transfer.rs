//! Copies all that a ledger holds between SQLite and PostgreSQL. Both must be at this release's version.

use std::fs;
use std::path::Path;

use crate::private::{self, OnDisk};
use crate::sql::{Connection, Row, Sql, cells};
use crate::sqlite::Sqlite;
use crate::{Error, Result};

/// Each comes after those that it refers to.
fn tables(ledger: &Sqlite) -> Result<Vec<String>> {
    let query = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('migrations', 'private_files') ORDER BY rowid";
    ledger.query(query, &[])?.iter_mut().map(Row::text).collect()
}

/// Statements are kept by their text for good. A transfer makes a few dozen, and then its process ends.
fn lasting(statement: String) -> &'static str {
    statement.leak()
}

fn fill(to: &dyn Sql, table: &str, mut next_page: impl FnMut() -> Result<Vec<Row>>) -> Result<()> {
    let (mut page, mut insert) = (next_page()?, None);
    while !page.is_empty() {
        for row in page {
            let places =
                || (1..=row.rest().len()).map(|place| format!("${place}")).collect::<Vec<_>>().join(", ");
            to.perform(
                insert.get_or_insert_with(|| lasting(format!("INSERT INTO {table} VALUES ({})", places()))),
                row.rest(),
            )?;
        }
        page = next_page()?;
    }
    Ok(())
}

/// As it is at one instant, into an empty `ledger` and the `home` that holds that.
pub fn from_shared(shared: &dyn Connection, ledger: &Sqlite, home: &Path) -> Result<()> {
    shared.script(
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0",
    )?;
    ledger.begin("")?;
    for table in tables(ledger)? {
        shared.script(&format!("DECLARE all_{table} CURSOR FOR SELECT * FROM {table}"))?;
        let fetch = lasting(format!("FETCH 500 FROM all_{table}"));
        fill(ledger, &table, || shared.query(fetch, &[]))?;
    }
    for mut row in shared.query("SELECT name, bytes FROM private_files", &[])? {
        OnDisk(home.join(row.text()?)).write(&row.bytes()?)?;
    }
    shared.script("COMMIT").and_then(|()| ledger.commit())
}

pub fn check_empty(shared: &dyn Sql) -> Result<()> {
    let query = "SELECT 1 FROM projects UNION ALL SELECT 1 FROM accounts UNION ALL SELECT 1 FROM private_files LIMIT 1";
    let refusal = || Error::Invalid("the database is not empty, and nothing is ever written over".into());
    shared.first(query, &[])?.map_or(Ok(()), |_| Err(refusal()))
}

/// All of it, or none.
pub fn to_shared(ledger: &Sqlite, home: &Path, shared: &dyn Connection) -> Result<()> {
    shared.begin("restore").and_then(|()| check_empty(shared))?;
    for table in tables(ledger)? {
        let (query, mut last) = (
            lasting(format!("SELECT rowid, * FROM {table} WHERE rowid > $1 ORDER BY rowid LIMIT 500")),
            0i64,
        );
        fill(shared, &table, || {
            let mut page = ledger.query(query, cells![last])?;
            page.iter_mut().try_for_each(|row| row.integer().map(|id| last = id)).map(|()| page)
        })?;
    }
    for folder in private::FOLDERS.into_iter().filter(|name| home.join(name).is_dir()) {
        for entry in fs::read_dir(home.join(folder)).map_err(Error::unavailable)? {
            let name = format!("{folder}/{}", entry.map_err(Error::unavailable)?.file_name().display());
            let bytes = OnDisk(home.join(&name)).read()?;
            shared.perform(private::PUT, cells![name, bytes.as_deref()])?;
        }
    }
    shared.script("ANALYZE").and_then(|()| shared.commit())
}
