//! A call's private folders. A guest has written there, so the host reads and removes them through cap-std.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use pxflow_core::Digest;
use tempfile::TempDir;

use crate::Mount;

const TMP: &str = "tmp";
const ARTIFACTS: &str = "artifacts";

#[derive(Debug)]
pub struct Scratch {
    folder: TempDir,
    has_artifacts: bool,
}

impl Scratch {
    pub(super) fn create(root: &Path, artifacts: &[(Digest, PathBuf)]) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let scratch =
            Self { folder: builder.prefix("pxlab-").tempdir_in(root)?, has_artifacts: !artifacts.is_empty() };
        fs::create_dir(scratch.path(TMP))?;
        if scratch.has_artifacts {
            fs::create_dir(scratch.path(ARTIFACTS))?;
        }
        for (digest, source) in artifacts {
            // A link costs nothing however large the file, but cannot cross file systems.
            let target = scratch.path(ARTIFACTS).join(digest.hex());
            if !target.exists() && fs::hard_link(source, &target).is_err() {
                fs::copy(source, &target)?;
            }
        }
        Ok(scratch)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(super) fn mounts(&self) -> Vec<Mount> {
        let artifacts = self.has_artifacts.then(|| Mount::read_only(self.path(ARTIFACTS), "/artifacts"));
        [Mount::writable(self.path(TMP), "/tmp")].into_iter().chain(artifacts).collect()
    }

    /// Opens a plain file that the guest knew as `/tmp/…`.
    pub fn open(&self, guest_path: &str) -> io::Result<File> {
        let relative =
            guest_path.strip_prefix("/tmp/").ok_or_else(|| io::Error::other("it is not under /tmp"))?;
        let file = Dir::open_ambient_dir(self.path(TMP), ambient_authority())?.open(relative)?.into_std();
        file.metadata()?.is_file().then_some(file).ok_or_else(|| io::Error::other("it is not a file"))
    }

    /// A guest can nest folders deeper than a recursive removal has stack or open files for, so each is
    /// first moved up to the top.
    fn flatten(&self) -> io::Result<()> {
        let top = Dir::open_ambient_dir(self.folder.path(), ambient_authority())?;
        let (mut waiting, mut names) = (vec![TMP.to_owned()], (0u64..).map(|number| number.to_string()));
        while let Some(name) = waiting.pop() {
            let folder = top.open_dir(name)?;
            let entries = folder.entries()?.collect::<io::Result<Vec<_>>>()?;
            for (entry, name) in
                entries.iter().filter(|entry| entry.file_type().is_ok_and(|ty| ty.is_dir())).zip(&mut names)
            {
                folder.rename(entry.file_name(), &top, &name)?;
                waiting.push(name);
            }
        }
        Ok(())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if fs::remove_dir(self.path(TMP)).is_err() {
            self.flatten()
                .unwrap_or_else(|error| tracing::warn!("cannot clear {:?}: {error}", self.folder.path()));
        }
    }
}
