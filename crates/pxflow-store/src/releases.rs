//! The package releases that a Project has installed. What is inside one is for the runtime to know.

use std::path::PathBuf;

use pxflow_core::flow::Release;
use pxflow_core::{Digest, json};

use crate::sql::cells;
use crate::{Object, Reader, Result, Store, Writer};

#[derive(Clone, Debug)]
pub struct StoredRelease {
    pub release: Release,
    /// One that is not is in quarantine.
    pub is_active: bool,
    pub file_digest: Digest,
    /// The JSON of its signature's claim. `None` where it is unsigned.
    pub claim: Option<String>,
    /// Names an object that lists what it offers.
    pub contents_digest: Digest,
}

impl Reader<'_> {
    /// Of one package, or of all. The oldest installation comes first.
    pub fn releases(&self, package_key: Option<&str>) -> Result<Vec<StoredRelease>> {
        let query = "SELECT release, is_active, file_digest, claim, contents_digest FROM releases
                     WHERE project = $1 AND ($2 = '' OR package_key = $2) ORDER BY package_key, installed_at";
        let rows = self.sql.query(query, cells![self.access, package_key.unwrap_or("")])?.into_iter();
        rows.map(|mut row| {
            Ok(StoredRelease {
                release: row.json()?,
                is_active: row.integer::<i64>()? != 0,
                file_digest: row.parsed()?,
                claim: row.optional(|row| row.text())?,
                contents_digest: row.parsed()?,
            })
        })
        .collect()
    }

    /// The package's file, checked against its digest.
    pub fn release_file(&self, release: &StoredRelease) -> Result<PathBuf> {
        self.folder.checked(release.file_digest)
    }

    pub fn release_contents<T: serde::de::DeserializeOwned>(&self, release: &StoredRelease) -> Result<T> {
        self.json_object(release.contents_digest)
    }
}

impl Writer<'_> {
    /// A new release is in quarantine. Installing one again keeps its state, and takes its signature if
    /// it has one.
    pub fn add_release(
        &self,
        release: &Release,
        file: &Object,
        claim: Option<&str>,
        contents: &Object,
        now: i64,
    ) -> Result<()> {
        self.sql.execute(
            "INSERT INTO releases (project, package_key, byte_digest, release, is_active, file_digest, claim,
                                   contents_digest, installed_by, installed_at)
             VALUES ($1, $2, $3, $4, 0, $5, $6, $7, $8, $9)
             ON CONFLICT (project, package_key, byte_digest) DO UPDATE
             SET file_digest = excluded.file_digest, claim = excluded.claim WHERE excluded.claim IS NOT NULL",
            cells![
                self.access,
                release.package.package_key.as_str(),
                release.release_byte_digest,
                json::compact(release),
                file.digest,
                claim,
                self.keep(contents)?,
                self.access.principal().as_str(),
                now,
            ],
        )?;
        self.audit("package.install", release)
    }

    pub fn set_active(&self, release: &Release, is_active: bool) -> Result<()> {
        let statement =
            "UPDATE releases SET is_active = $4 WHERE project = $1 AND package_key = $2 AND byte_digest = $3";
        let key = release.package.package_key.as_str();
        self.sql.execute(
            statement,
            cells![self.access, key, release.release_byte_digest, i64::from(is_active)],
        )?;
        self.audit(if is_active { "package.activate" } else { "package.deactivate" }, release)
    }

    /// `operation` and `receipt` are JSON.
    pub fn add_derivation(&self, reference: &str, operation: &str, receipt: &str) -> Result<()> {
        let statement =
            "INSERT INTO derivations (project, derivation_ref, operation, receipt) VALUES ($1, $2, $3, $4)";
        self.sql.execute(statement, cells![self.access, reference, operation, receipt]).map(drop)
    }
}

impl Store {
    /// 0 where no list has been seen.
    pub fn revocation_sequence(&self) -> Result<u64> {
        let query = "SELECT sequence FROM revocation_sequences ORDER BY sequence DESC LIMIT 1";
        self.with_connection(|sql| sql.first(query, &[]))?.map_or(Ok(0), |mut row| row.integer())
    }

    pub fn note_revocation_sequence(&self, sequence: u64) -> impl Future<Output = Result<()>> + use<> {
        let statement = "INSERT INTO revocation_sequences (sequence) VALUES ($1) ON CONFLICT DO NOTHING";
        self.committer.submit(crate::store::INSTALLATION.into(), move |sql| {
            sql.execute(statement, cells![sequence as i64]).map(drop)
        })
    }
}
