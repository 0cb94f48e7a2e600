//! Objects by their digest: large ones in a folder, small ones in the ledger. Every read checks the digest.

use std::sync::Arc;

use pxflow_core::Digest;

use crate::sql::{Row, cells};
use crate::{Error, Incoming, Reader, Result, Store, Writer};

/// A file costs two more fsyncs than a row. Above this size, a row costs more.
const MAX_INLINE_BYTES: usize = 64 << 10;

/// Bytes that are ready for a write to refer to.
#[derive(Clone)]
pub struct Object {
    pub digest: Digest,
    pub size: u64,
    pub(crate) inline: Option<Arc<[u8]>>,
}

impl Store {
    /// Readies bytes for a write to refer to. Large ones go to disk here, so that no commit waits on them.
    pub fn stage(&self, bytes: impl AsRef<[u8]>) -> Result<Object> {
        let bytes = bytes.as_ref();
        if bytes.len() <= MAX_INLINE_BYTES {
            return Ok(Object {
                digest: Digest::of_bytes(bytes),
                size: bytes.len() as u64,
                inline: Some(bytes.into()),
            });
        }
        let mut incoming = self.incoming()?;
        incoming.write(bytes)?;
        incoming.finish()
    }

    /// Starts an object that will be a file, whatever its size.
    pub fn incoming(&self) -> Result<Incoming> {
        self.folder.incoming()
    }

    /// Removes this machine's unused copies of shared objects.
    pub fn prune(&self) {
        self.folder.prune();
    }

    /// The file of an object that came from an [`Incoming`].
    pub fn path_of(&self, file: &Object) -> std::path::PathBuf {
        self.folder.path(file.digest)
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
                None => self.folder.read(digest)?,
            };
        matching(digest, bytes)
    }

    /// From a digest and the `bytes` of its row in `objects`, which spares a query.
    pub(crate) fn joined_object<T: serde::de::DeserializeOwned>(&self, row: &mut Row) -> Result<T> {
        let digest = row.parsed()?;
        parsed(
            digest,
            &row.optional(Row::bytes)?
                .map_or_else(|| self.object(digest), |bytes| matching(digest, bytes))?,
        )
    }

    pub(crate) fn json_object<T: serde::de::DeserializeOwned>(&self, digest: Digest) -> Result<T> {
        parsed(digest, &self.object(digest)?)
    }
}

fn matching(digest: Digest, bytes: Vec<u8>) -> Result<Vec<u8>> {
    let changed = || Error::damaged(format!("the object {digest} does not match its digest"));
    (Digest::of_bytes(&bytes) == digest).then_some(bytes).ok_or_else(changed)
}

fn parsed<T: serde::de::DeserializeOwned>(digest: Digest, bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes)
        .map_err(|error| Error::damaged(format!("the object {digest} is not what its row says: {error}")))
}

impl Writer<'_> {
    pub(crate) fn keep(&self, object: &Object) -> Result<Digest> {
        self.sql.perform(
            "INSERT INTO objects (project, digest, size, bytes) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
            cells![self.access, object.digest, object.size as i64, object.inline.as_deref()],
        )?;
        Ok(object.digest)
    }
}
