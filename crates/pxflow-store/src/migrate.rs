//! Brings a ledger up to this release's version. A migration that has been released never changes.

use crate::sql::{Connection, Sql, cells};
use crate::{Error, Result};

/// The ledger's version is the number of these that it has had.
pub const MIGRATIONS: &[&str] = &[
    include_str!("migrations/0001.sql"),
    include_str!("migrations/0002.sql"),
    include_str!("migrations/0003.sql"),
    include_str!("migrations/0004.sql"),
];

/// Refuses a ledger that has had more than these `migrations`.
pub fn version(sql: &dyn Sql, migrations: &[&str]) -> Result<i64> {
    let last = sql.first("SELECT version FROM migrations ORDER BY version DESC LIMIT 1", &[])?;
    let (found, known) = (last.map_or(Ok(0), |mut row| row.integer())?, migrations.len() as i64);
    if found > known { Err(Error::FromTheFuture { found, known }) } else { Ok(found) }
}

/// `back_up` gets the old version, before a ledger that holds anything is changed.
pub fn migrate(
    sql: &dyn Connection,
    migrations: &[&str],
    back_up: impl FnOnce(i64) -> Result<()>,
) -> Result<()> {
    let alone = |work: &dyn Fn() -> Result<()>| {
        sql.begin("migration")
            .and_then(|()| work())
            .and_then(|()| sql.commit())
            .inspect_err(|_| sql.roll_back())
    };
    alone(&|| sql.script("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)"))?;
    let (found, known) = (version(sql, migrations)?, migrations.len() as i64);
    if found > 0 && found < known {
        back_up(found)?;
    }
    for (next, migration) in (1i64..).zip(migrations).filter(|(next, _)| *next > found) {
        // Another machine may have got there first.
        alone(&|| match sql
            .execute("INSERT INTO migrations VALUES ($1) ON CONFLICT DO NOTHING", cells![next])?
        {
            0 => Ok(()),
            _ => sql.script(migration),
        })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sqlite::Sqlite;

    const STEPS: [&str; 2] =
        ["CREATE TABLE a (x BIGINT); INSERT INTO a VALUES (7)", "UPDATE a SET x = x + 1"];

    fn x(ledger: &Sqlite) -> i64 {
        ledger.first("SELECT x FROM a", &[]).unwrap().unwrap().integer().unwrap()
    }

    #[test]
    fn an_older_ledger_is_backed_up_then_migrated_once() {
        let folder = tempfile::tempdir().unwrap();
        let (ledger, backup) = (Sqlite::open(&folder.path().join("l")).unwrap(), folder.path().join("b"));
        migrate(&ledger, &STEPS[..1], |_| panic!("a new ledger needs no backup")).unwrap();
        migrate(&ledger, &STEPS, |_| ledger.copy_to(&backup)).unwrap();
        migrate(&ledger, &STEPS, |_| panic!("nothing is left to migrate")).unwrap();
        assert_eq!((x(&Sqlite::open(&backup).unwrap()), x(&ledger)), (7, 8));
    }

    #[test]
    fn a_newer_ledger_is_refused_untouched() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Sqlite::open(&folder.path().join("l")).unwrap();
        migrate(&ledger, &STEPS, |_| Ok(())).unwrap();
        let refused = migrate(&ledger, &STEPS[..1], |_| Ok(()));
        assert!(matches!(refused, Err(Error::FromTheFuture { found: 2, known: 1 })));
        assert_eq!(x(&ledger), 8);
    }
}
