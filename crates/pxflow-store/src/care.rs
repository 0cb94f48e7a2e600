//! Checks, backs up and restores all the data. It may be in use meanwhile.
//!
//! A backup is itself a home: the ledger at one instant, the objects that it names, trust and secrets.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use pxflow_core::Digest;

use crate::bucket::Bucket;
use crate::folder::{Folder, sync_folders};
use crate::migrate::{MIGRATIONS, migrate, version};
use crate::postgres::{Address, Postgres};
use crate::sql::{Sql, cells};
use crate::sqlite::Sqlite;
use crate::store::{LEDGER, OBJECTS};
use crate::{Error, Place, Result, Shared, private, transfer};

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

const DANGLING_3: &str = "SELECT revision_ref FROM report_revisions AS named WHERE NOT EXISTS
        (SELECT 1 FROM objects WHERE objects.project = named.project AND objects.digest = named.revision_ref)";

#[derive(Default)]
pub struct Checked {
    pub objects: usize,
    pub damage: Vec<Error>,
}

/// Reads every object against its digest, and finds all the damage, not only the first.
pub fn check(place: &Place) -> Result<Checked> {
    match Source::open(place)? {
        Source::Own(ledger, home) => check_home(&ledger, home),
        Source::Shared(ledger, copies, _kept) => {
            check_with(&*ledger, |digest| copies.checked(digest).map(|copy| drop(fs::remove_file(copy))))
        }
    }
}

/// `target` must not exist, or be empty. It appears whole, and only if all that it holds is sound.
pub fn back_up(place: &Place, target: &Path) -> Result<Checked> {
    copy(&Source::open(place)?, target, |_| Ok(()))
}

pub fn restore(backup: &Path, Place { home, shared }: &Place) -> Result<Checked> {
    let Some(Shared { database, objects }) = shared else { return restore_home(backup, home) };
    let (shared, bucket) = (Postgres::open(&Address::parse(database)?)?, Bucket::open(objects)?);
    migrate(&shared, MIGRATIONS, |_| Ok(())).and_then(|()| transfer::check_empty(&shared))?;
    let staging = temporary_in(home)?;
    let home = staging.path().join("home");
    let checked = restore_home(backup, &home)?;
    if checked.damage.is_empty() {
        let (ledger, folder) = (open(&home)?, Folder::at(home.join(OBJECTS)));
        for mut row in ledger.query(FILES, &[])? {
            let digest = row.parsed()?;
            bucket.put(digest, &folder.path(digest))?;
        }
        transfer::to_shared(&ledger, &home, &shared)?;
    }
    Ok(checked)
}

/// An unfinished Run may have had its effects after the backup was made. One that was still waiting is
/// therefore cancelled, and one that was running is not trusted to know what it did.
fn restore_home(backup: &Path, home: &Path) -> Result<Checked> {
    copy(&Source::Own(open(backup)?, backup), home, |ledger| {
        migrate(ledger, MIGRATIONS, |_| Ok(()))?;
        crate::leases::release_all(ledger)?;
        ledger.script(
            "UPDATE runs SET is_unwanted = 1, awaits_approval = 0 WHERE state IN ('created', 'validating', 'queued');
             UPDATE runs SET is_doubtful = 1 WHERE state IN ('created', 'validating', 'queued', 'running')",
        )
    })
}

enum Source<'a> {
    Own(Sqlite, &'a Path),
    /// With a new folder for copies, so that it is the bucket that is read.
    Shared(Box<Postgres>, Arc<Folder>, tempfile::TempDir),
}

impl<'a> Source<'a> {
    fn open(Place { home, shared }: &'a Place) -> Result<Self> {
        let Some(Shared { database, objects }) = shared else { return Ok(Self::Own(open(home)?, home)) };
        let (ledger, copies) = (Postgres::open(&Address::parse(database)?)?, temporary_in(home)?);
        if version(&ledger, MIGRATIONS)? < MIGRATIONS.len() as i64 {
            return Err(Error::Invalid("the database is of an older release; use that one's `pxlab`".into()));
        }
        ledger.script("RESET enable_seqscan")?;
        Ok(Self::Shared(
            Box::new(ledger),
            Folder::open(copies.path().into(), Some(Bucket::open(objects)?))?,
            copies,
        ))
    }
}

/// For its owner alone.
fn temporary_in(parent: &Path) -> Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let made = fs::create_dir_all(parent).and_then(|()| builder.tempdir_in(parent));
    made.map_err(|error| Error::unavailable(format!("cannot write in {}: {error}", parent.display())))
}

fn open(home: &Path) -> Result<Sqlite> {
    if !home.join(LEDGER).is_file() {
        return Err(Error::unavailable(format!("{} has no {LEDGER}", home.display())));
    }
    let ledger = Sqlite::open_read_only(&home.join(LEDGER))?;
    version(&ledger, MIGRATIONS).map(|_| ledger)
}

fn check_home(ledger: &Sqlite, home: &Path) -> Result<Checked> {
    let (flaws, folder) = (ledger.flaws()?, Folder::at(home.join(OBJECTS)));
    let Checked { objects, damage } = check_with(ledger, |digest| folder.checked(digest).map(drop))?;
    Ok(Checked { objects, damage: [flaws, damage].concat() })
}

fn check_with(ledger: &dyn Sql, check_file: impl Fn(Digest) -> Result<()>) -> Result<Checked> {
    let mut checked = Checked::default();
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
        checked.damage.extend(check_file(row.parsed()?).err());
    }
    for query in [DANGLING, DANGLING_2, DANGLING_3].into_iter().take(version(ledger, MIGRATIONS)? as usize) {
        for mut row in ledger.query(query, &[])? {
            checked
                .damage
                .push(Error::damaged(format!("the object {} is missing from the ledger", row.text()?)));
        }
    }
    Ok(checked)
}

fn copy(source: &Source<'_>, target: &Path, adjust: impl FnOnce(&Sqlite) -> Result<()>) -> Result<Checked> {
    let failed = |error: io::Error| Error::unavailable(format!("cannot write {}: {error}", target.display()));
    let target = &std::path::absolute(target).map_err(failed)?;
    if target.exists() && !fs::read_dir(target).is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(failed(io::Error::other("it is not empty, and nothing is ever written over")));
    }
    let staging = temporary_in(target.parent().unwrap_or(target))?;
    let new = staging.path();

    // An object is on disk before any row names it, and a revocation list before its number is noted.
    if let Source::Own(original, _) = source {
        original.copy_to(&new.join(LEDGER))?;
    }
    let ledger = Sqlite::open(&new.join(LEDGER))?;
    match source {
        Source::Own(_, home) => copy_private(home, new).map_err(failed)?,
        Source::Shared(shared, ..) => migrate(&ledger, MIGRATIONS, |_| Ok(()))
            .and_then(|()| transfer::from_shared(&**shared, &ledger, new))?,
    }
    adjust(&ledger)?;
    let to = Folder::at(new.join(OBJECTS));
    for mut row in ledger.query(FILES, &[])? {
        let digest = row.parsed()?;
        let from = match source {
            Source::Own(_, home) => Folder::at(home.join(OBJECTS)).path(digest),
            Source::Shared(_, copies, _) => copies.checked(digest)?,
        };
        // The check below names one that is missing.
        if from.exists() {
            copy_file(&from, &to.path(digest)).map_err(failed)?;
        }
    }
    let checked = check_home(&ledger, new)?;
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

fn copy_private(from: &Path, to: &Path) -> io::Result<()> {
    for name in private::FOLDERS.into_iter().filter(|name| from.join(name).is_dir()) {
        for file in fs::read_dir(from.join(name))? {
            let file = file?;
            copy_file(&file.path(), &to.join(name).join(file.file_name()))?;
        }
    }
    Ok(())
}
