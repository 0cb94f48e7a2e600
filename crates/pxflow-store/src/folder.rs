//! The folder of large objects, each a file that is named for its digest. With a bucket, it is a cache.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use pxflow_core::{Digest, Hasher};
use tempfile::NamedTempFile;

use crate::bucket::Bucket;
use crate::{Error, Object, Result};

const PIECE_BYTES: usize = 256 << 10;

/// Longer than any call may go on using a file.
const KEEP_UNUSED: Duration = Duration::from_secs(8 * 24 * 3600);

pub(crate) struct Folder(PathBuf, Option<Bucket>);

/// An object that is being written, piece by piece. Dropping it leaves nothing.
pub struct Incoming {
    folder: Arc<Folder>,
    file: NamedTempFile,
    hasher: Hasher,
    size: u64,
}

impl Folder {
    /// For reading only.
    pub fn at(path: PathBuf) -> Self {
        Self(path, None)
    }

    pub fn open(path: PathBuf, bucket: Option<Bucket>) -> Result<Arc<Self>> {
        let folder = Self(path, bucket);
        // Whatever is still incoming was left by a crash, and nothing refers to it.
        fs::remove_dir_all(folder.0.join("incoming")).ok();
        fs::create_dir_all(folder.0.join("incoming")).map_err(|error| folder.failed(&error))?;
        Ok(Arc::new(folder))
    }

    pub fn path(&self, digest: Digest) -> PathBuf {
        let hex = digest.hex();
        self.0.join(&hex[..2]).join(&hex[2..])
    }

    fn failed(&self, error: &io::Error) -> Error {
        Error::unavailable(format!("the object folder {} cannot be used: {error}", self.0.display()))
    }

    pub fn incoming(self: &Arc<Self>) -> Result<Incoming> {
        let file = NamedTempFile::new_in(self.0.join("incoming")).map_err(|error| self.failed(&error))?;
        Ok(Incoming { folder: self.clone(), file, hasher: Hasher::default(), size: 0 })
    }

    /// The object's file, once all of it has been read and found to match.
    pub fn checked(&self, digest: Digest) -> Result<PathBuf> {
        let Some(bucket) = &self.1 else { return self.checked_here(digest) };
        let path = self.path(digest);
        if File::open(&path).and_then(|file| file.set_modified(SystemTime::now())).is_ok()
            && self.checked_here(digest).is_ok()
        {
            return Ok(path);
        }
        let mut source = bucket.get(digest)?;
        let mut fetch = || {
            let mut file = NamedTempFile::new_in(self.0.join("incoming"))?;
            io::copy(&mut source, &mut file)?;
            fs::create_dir_all(path.with_file_name(""))?;
            Ok(file.persist(&path)?)
        };
        fetch().map_err(|error| self.failed(&error))?;
        self.checked_here(digest)
    }

    /// Its bytes, which the caller must check.
    pub fn read(&self, digest: Digest) -> Result<Vec<u8>> {
        let path = if self.1.is_some() { self.checked(digest)? } else { self.path(digest) };
        fs::read(path).map_err(|error| Error::damaged(format!("the object {digest} cannot be read: {error}")))
    }

    /// Of a cache, removes the copies that have long gone unused.
    pub fn prune(&self) {
        let entries =
            |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        for file in self.1.iter().flat_map(|_| entries(&self.0)).flat_map(|folder| entries(&folder)) {
            let used = file.metadata().and_then(|file| file.modified());
            if used.is_ok_and(|used| used.elapsed().is_ok_and(|unused| unused > KEEP_UNUSED)) {
                fs::remove_file(file).ok();
            }
        }
    }

    fn checked_here(&self, digest: Digest) -> Result<PathBuf> {
        let (path, mut hasher) = (self.path(digest), Hasher::default());
        let hash = |piece: &[u8]| {
            hasher.update(piece);
            Ok::<_, io::Error>(())
        };
        let read = File::open(&path).and_then(|file| each_piece(file, hash).flatten());
        read.map_err(|error| Error::damaged(format!("the object {digest} cannot be read: {error}")))?;
        let changed = || Error::damaged(format!("the object {digest} does not match its digest"));
        (hasher.finish() == digest).then_some(path).ok_or_else(changed)
    }
}

/// Hands `take` all that `source` holds, never much at once.
pub fn each_piece<E>(
    mut source: impl Read,
    mut take: impl FnMut(&[u8]) -> Result<(), E>,
) -> io::Result<Result<(), E>> {
    let mut piece = vec![0; PIECE_BYTES];
    loop {
        let taken = match source.read(&mut piece) {
            Ok(0) => return Ok(Ok(())),
            Ok(count) => take(&piece[..count]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(()),
            Err(error) => return Err(error),
        };
        if taken.is_err() {
            return Ok(taken);
        }
    }
}

impl Incoming {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.hasher.update(bytes);
        self.size += bytes.len() as u64;
        self.file.write_all(bytes).map_err(|error| self.folder.failed(&error))
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Of what has been written so far.
    pub fn digest(&self) -> Digest {
        self.hasher.clone().finish()
    }

    /// So that it can be checked before it is kept.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Synced, then renamed into place. Writing over an existing copy also mends a damaged one.
    pub fn finish(self) -> Result<Object> {
        let Self { folder, file, hasher, size } = self;
        let digest = hasher.finish();
        let path = folder.path(digest);
        let keep = || {
            file.as_file().sync_all()?;
            fs::create_dir_all(path.with_file_name(""))?;
            file.persist(&path)?;
            sync_folders(&path, 2)
        };
        keep().map_err(|error| folder.failed(&error))?;
        folder.1.iter().try_for_each(|bucket| bucket.put(digest, &path))?;
        Ok(Object { digest, size, inline: None })
    }
}

/// Makes a rename into `path` last. Windows cannot open a folder to sync it, and journals its renames.
pub(crate) fn sync_folders(path: &Path, levels: usize) -> io::Result<()> {
    let mut folders = path.ancestors().skip(1).take(if cfg!(unix) { levels } else { 0 });
    folders.try_for_each(|folder| File::open(folder)?.sync_all())
}
