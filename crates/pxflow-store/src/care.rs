//! Checks, backs up and restores a whole home. A supervisor may be using it meanwhile.
//!
//! A backup is itself a home: the ledger at one instant, the objects that it names, trust and secrets.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use pxflow_core::Digest;

use crate::folder::{Folder, sync_folders};
use crate::migrate::{MIGRATIONS, migrate, version};
use crate::sql::{Sql, cells};
use crate::sqlite::Sqlite;
use crate::store::{LEDGER, OBJECTS};
use crate::{Error, Result, private};

const FILES: &str = "SELECT digest FROM objects WHERE bytes IS NULL
                     UNION SELECT digest FROM artifacts UNION SELECT file_digest FROM releases";
const SMALL_OBJECTS: &str = "SELECT project, digest, bytes FROM objects
                             WHERE (project, digest) > ($1, $2) AND bytes IS NOT NULL
                             ORDER BY project, digest LIMIT 500";
const DANGLING: &str = "SELECT digest FROM (
        SELECT project, revision_ref AS digest FROM flow_revisions
        UNION ALL SELECT project, version_ref FROM function_versions
        UNION ALL SELECT project, contents_digest FROM releases
        UNION ALL SELECT project, input_digest FROM runs
        UNION ALL SELECT project, tasks_digest FROM runs
        UNION ALL SELECT project, snapshot_digest FROM runs
    ) AS named WHERE digest IS NOT NULL AND NOT EXISTS
        (SELECT 1 FROM objects WHERE objects.project = named.project AND objects.digest = named.digest)";

/// The same, for the tables that version 2 added.
const DANGLING_2: &str = "SELECT digest FROM (
        SELECT project, revision_ref AS digest FROM pinned_flows UNION ALL SELECT project, outcome_digest FROM attempts
    ) AS named WHERE digest IS NOT NULL AND NOT EXISTS
        (SELECT 1 FROM objects WHERE objects.project = named.project AND objects.digest = named.digest)";

#[derive(Default)]
pub struct Checked {
    pub objects: usize,
    pub damage: Vec<Error>,
}

/// Reads every object against its digest, and finds all the damage, not only the first.
pub fn check(home: &Path) -> Result<Checked> {
    check_with(&open(home)?, home)
}

/// `target` must not exist, or be empty. It appears whole, and only if all that it holds is sound.
pub fn back_up(home: &Path, target: &Path) -> Result<Checked> {
    copy(home, target, |_| Ok(()))
}

/// An unfinished Run may have had its effects after the backup was made. One that was still waiting is
/// therefore cancelled, and one that was running is not trusted to know what it did.
pub fn restore(backup: &Path, home: &Path) -> Result<Checked> {
    copy(backup, home, |ledger| {
        migrate(ledger, MIGRATIONS, |_| Ok(()))?;
        ledger.script(
            "UPDATE runs SET is_unwanted = 1, awaits_approval = 0 WHERE state IN ('created', 'validating', 'queued');
             UPDATE runs SET is_doubtful = 1 WHERE state IN ('created', 'validating', 'queued', 'running')",
        )
    })
}

fn open(home: &Path) -> Result<Sqlite> {
    if !home.join(LEDGER).is_file() {
        return Err(Error::unavailable(format!("{} has no {LEDGER}", home.display())));
    }
    let ledger = Sqlite::open_read_only(&home.join(LEDGER))?;
    version(&ledger, MIGRATIONS).map(|_| ledger)
}

fn check_with(ledger: &Sqlite, home: &Path) -> Result<Checked> {
    let (folder, mut checked) = (Folder::at(home.join(OBJECTS)), Checked::default());
    checked.damage.extend(ledger.flaws()?);
    let (mut project, mut digest) = (String::new(), String::new());
    loop {
        let page = ledger.query(SMALL_OBJECTS, cells![project.as_str(), digest.as_str()])?;
        if page.is_empty() {
            break;
        }
        checked.objects += page.len();
        for mut row in page {
            (project, digest) = (row.text()?, row.text()?);
            if Digest::of_bytes(row.bytes()?).to_string() != digest {
                checked.damage.push(Error::damaged(format!("the object {digest} does not match its digest")));
            }
        }
    }
    for mut row in ledger.query(FILES, &[])? {
        checked.objects += 1;
        checked.damage.extend(folder.checked(row.parsed()?).err());
    }
    for query in [DANGLING, DANGLING_2].into_iter().take(version(ledger, MIGRATIONS)? as usize) {
        for mut row in ledger.query(query, &[])? {
            checked
                .damage
                .push(Error::damaged(format!("the object {} is missing from the ledger", row.text()?)));
        }
    }
    Ok(checked)
}

fn copy(source: &Path, target: &Path, adjust: impl FnOnce(&Sqlite) -> Result<()>) -> Result<Checked> {
    let failed = |error: io::Error| Error::unavailable(format!("cannot write {}: {error}", target.display()));
    let (original, target) = (open(source)?, &std::path::absolute(target).map_err(failed)?);
    if target.exists() && !fs::read_dir(target).is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(failed(io::Error::other("it is not empty, and nothing is ever written over")));
    }
    let (parent, mut staging) = (target.parent().unwrap_or(target), tempfile::Builder::new());
    #[cfg(unix)]
    staging.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let staging = fs::create_dir_all(parent).and_then(|()| staging.tempdir_in(parent)).map_err(failed)?;
    let new = staging.path();

    // An object is on disk before any row names it, and a revocation list before its number is noted.
    original.copy_to(&new.join(LEDGER))?;
    let ledger = Sqlite::open(&new.join(LEDGER))?;
    adjust(&ledger)?;
    let (from, to) = (Folder::at(source.join(OBJECTS)), Folder::at(new.join(OBJECTS)));
    for mut row in ledger.query(FILES, &[])? {
        let digest = row.parsed()?;
        // The check below names one that is missing.
        if from.path(digest).exists() {
            copy_file(&from.path(digest), &to.path(digest)).map_err(failed)?;
        }
    }
    for name in private::FOLDERS.into_iter().filter(|name| source.join(name).is_dir()) {
        for entry in fs::read_dir(source.join(name)).map_err(failed)? {
            let file = entry.map_err(failed)?;
            copy_file(&file.path(), &new.join(name).join(file.file_name())).map_err(failed)?;
        }
    }
    let checked = check_with(&ledger, new)?;
    ledger.close_as_one_file()?;
    if checked.damage.is_empty() {
        let keep = || {
            File::options().write(true).open(new.join(LEDGER))?.sync_all()?;
            sync_folders(&new.join(LEDGER), 1)?;
            fs::rename(new, target)?;
            sync_folders(target, 1)
        };
        keep().map_err(failed)?;
    }
    Ok(checked)
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.with_file_name(""))?;
    fs::copy(from, to)?;
    File::options().write(true).open(to)?.sync_all()?;
    sync_folders(to, 2)
}
