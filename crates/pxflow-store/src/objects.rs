//! Objects by their digest: large ones in a folder, small ones in the ledger. Every read checks the digest.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pxflow_core::Digest;

use crate::sql::cells;
use crate::{Error, Reader, Result, Writer};

/// A file costs two more fsyncs than a row. Above this size, a row costs more.
const MAX_INLINE_BYTES: usize = 64 << 10;

/// Bytes that are ready for a write to refer to.
#[derive(Clone)]
pub struct Object {
    pub digest: Digest,
    size: usize,
    inline: Option<Arc<[u8]>>,
}

pub(crate) struct Folder(PathBuf);

impl Folder {
    pub fn open(path: PathBuf) -> Result<Self> {
        let folder = Self(path);
        // Whatever is still incoming was left by a crash, and nothing refers to it.
        fs::remove_dir_all(folder.incoming()).ok();
        fs::create_dir_all(folder.incoming()).map_err(|error| folder.failed(&error))?;
        Ok(folder)
    }

    fn incoming(&self) -> PathBuf {
        self.0.join("incoming")
    }

    fn path(&self, digest: Digest) -> PathBuf {
        let hex = digest.hex();
        self.0.join(&hex[..2]).join(&hex[2..])
    }

    fn failed(&self, error: &io::Error) -> Error {
        Error::unavailable(format!("the object folder {} cannot be used: {error}", self.0.display()))
    }

    pub fn stage(&self, bytes: &[u8]) -> Result<Object> {
        let (digest, size) = (Digest::of_bytes(bytes), bytes.len());
        if size > MAX_INLINE_BYTES {
            self.write(&self.path(digest), bytes).map_err(|error| self.failed(&error))?;
        }
        Ok(Object { digest, size, inline: (size <= MAX_INLINE_BYTES).then(|| bytes.into()) })
    }

    /// Synced, then renamed into place. Writing over an existing copy also mends a damaged one.
    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.incoming())?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        fs::create_dir_all(path.with_file_name(""))?;
        file.persist(path)?;
        // Windows cannot open a folder to sync it, and journals its renames.
        if cfg!(unix) {
            path.ancestors().skip(1).take(2).try_for_each(|folder| File::open(folder)?.sync_all())?;
        }
        Ok(())
    }
}

impl Reader<'_> {
    /// An object that a row of this Project refers to.
    pub fn object(&self, digest: Digest) -> Result<Vec<u8>> {
        let damaged = |how: &str| Error::damaged(format!("the object {digest} {how}"));
        let row = self.sql.first(
            "SELECT bytes FROM objects WHERE project = $1 AND digest = $2",
            cells![self.access, digest],
        )?;
        let bytes =
            match row.ok_or_else(|| damaged("is missing from the ledger"))?.optional(|row| row.bytes())? {
                Some(bytes) => bytes,
                None => fs::read(self.folder.path(digest))
                    .map_err(|error| damaged(&format!("cannot be read: {error}")))?,
            };
        (Digest::of_bytes(&bytes) == digest)
            .then_some(bytes)
            .ok_or_else(|| damaged("does not match its digest"))
    }

    pub(crate) fn json_object<T: serde::de::DeserializeOwned>(&self, digest: Digest) -> Result<T> {
        serde_json::from_slice(&self.object(digest)?)
            .map_err(|error| Error::damaged(format!("the object {digest} is not what its row says: {error}")))
    }
}

impl Writer<'_> {
    pub(crate) fn keep(&self, object: &Object) -> Result<Digest> {
        self.sql.execute(
            "INSERT INTO objects (project, digest, size, bytes) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
            cells![self.access, object.digest, object.size as i64, object.inline.as_deref()],
        )?;
        Ok(object.digest)
    }
}
