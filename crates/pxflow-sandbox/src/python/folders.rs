//! Folders in the cache that are made once, by one process, and removed after long disuse.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tokio::task::block_in_place;
use wasmtime::error::Context;
use wasmtime::{Result, bail};
use zip::ZipArchive;

use crate::compiled;

const KEEP_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);
const MAX_UNZIPPED_BYTES: u64 = 1 << 30;
const MAX_UNZIPPED_FILES: usize = 50_000;

#[derive(Clone)]
pub struct Made {
    pub folder: PathBuf,
    /// Written last.
    ready: PathBuf,
}

impl Made {
    pub fn at(folder: PathBuf) -> Self {
        Self { ready: folder.join("ready"), folder }
    }

    pub fn is_ready(&self) -> bool {
        self.ready.exists()
    }

    /// Returns whether it is ready, and if so keeps it from being removed.
    pub fn mark_used(&self) -> bool {
        File::options()
            .append(true)
            .open(&self.ready)
            .and_then(|ready| ready.set_modified(SystemTime::now()))
            .is_ok()
    }

    /// Has `fill` make it anew, unless it is ready and `is_sound`. Other processes wait, and are told so.
    pub async fn ensure(
        &self,
        is_sound: impl Fn() -> bool,
        waiting: impl Fn(),
        fill: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        if self.mark_used() && is_sound() {
            return Ok(());
        }
        let (parent, mut name) = (self.folder.with_file_name(""), self.folder.clone().into_os_string());
        name.push(".lock");
        compiled::create_folder(&parent)?;
        let lock = File::create(name).with_context(|| format!("cannot write in {parent:?}"))?;
        if lock.try_lock().is_err() {
            waiting();
            block_in_place(|| lock.lock())?;
        }
        if self.mark_used() && is_sound() {
            return Ok(());
        }
        remove_unused(&parent);
        fs::remove_dir_all(&self.folder).ok();
        compiled::create_folder(&self.folder)?;
        fill.await?;
        compiled::save(&self.ready, b"")
    }
}

fn remove_unused(parent: &Path) {
    for folder in fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let used = fs::metadata(folder.join("ready")).and_then(|ready| ready.modified());
        if used.is_ok_and(|used| used.elapsed().is_ok_and(|unused| unused > KEEP_UNUSED)) {
            fs::remove_dir_all(folder).ok();
        }
    }
}

/// Writes each entry that `place` gives a path for. It makes only plain files, and none outside `folder`.
pub fn unzip(
    archive: impl Read + Seek,
    folder: &Path,
    place: impl Fn(&Path) -> Option<PathBuf>,
) -> Result<()> {
    let (mut archive, mut bytes_left) = (ZipArchive::new(archive)?, MAX_UNZIPPED_BYTES);
    if archive.len() > MAX_UNZIPPED_FILES {
        bail!("it holds more than {MAX_UNZIPPED_FILES} files");
    }
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let Some(name) = entry.enclosed_name() else { bail!("it holds a path that leads outside it") };
        if let Some(path) = place(&name).filter(|_| !entry.is_dir()).map(|path| folder.join(path)) {
            fs::create_dir_all(path.with_file_name(""))?;
            bytes_left -= io::copy(&mut entry.take(bytes_left), &mut File::create(path)?)?;
            if bytes_left == 0 {
                bail!("it holds more than {} MiB", MAX_UNZIPPED_BYTES >> 20);
            }
        }
    }
    Ok(())
}

/// Gives `to` the files of `from` without copying them. Where it has one already, that one stays.
pub fn link_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let to = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            link_tree(&entry.path(), &to)?;
        } else if !to.exists() {
            fs::hard_link(entry.path(), to)?;
        }
    }
    Ok(())
}
