//! Takes content out of a package. The source may have changed since it was opened, so all is checked again.

use std::fs::{self, File};
use std::io::{Cursor, Read, Seek, Write};
use std::path::Path;

use pxflow_core::{Code, Diagnostic, Faults};

use crate::container::Archive;
use crate::package::{copy_binary, read_document};
use crate::refusal::{shown, unwritable};
use crate::{Embedded, Entry, Package, Refusal, layout};

impl Package {
    /// One content entry, such as `content/main.wasm`. JSON outside `content/data/` comes in canonical form.
    pub fn read(&self, source: impl Read + Seek, path: &str) -> Result<Vec<u8>, Faults> {
        let entry = self.manifest().entry(path).ok_or_else(|| {
            Diagnostic::new(Code::TargetNotFound, format!("the package has no entry `{}`", shown(path)))
                .suggest(path, self.manifest().entries.iter().map(|entry| entry.path.as_str()))
        })?;
        let mut bytes = Vec::new();
        copy(&mut Archive::open(source)?, entry, &mut bytes).map(|()| bytes)
    }

    /// Makes `folder`, which must not exist, and writes each entry at `folder.join(path)`. On a fault it
    /// removes the folder again. Nothing is synced.
    pub fn unpack(&self, source: impl Read + Seek, folder: &Path) -> Result<(), Faults> {
        self.require_supported()?;
        let mut archive = Archive::open(source)?;
        fs::create_dir(folder).map_err(unwritable)?;
        let unpacked = self.manifest().entries.iter().try_for_each(|entry| {
            let path = folder.join(&entry.path);
            fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(unwritable)?;
            // Should this file system take two names for one after all, neither replaces the other.
            copy(&mut archive, entry, &mut File::create_new(path).map_err(unwritable)?)
        });
        unpacked.inspect_err(|_| drop(fs::remove_dir_all(folder)))
    }

    /// Opens a package that a Project embeds, and returns it with its file's bytes.
    pub fn open_embedded(
        &self,
        source: impl Read + Seek,
        embedded: &Embedded,
    ) -> Result<(Self, Vec<u8>), Faults> {
        let bytes = self.read(source, &embedded.path)?;
        let package = Self::open(Cursor::new(&bytes))?;
        if *package.release() != embedded.release {
            return Err(Refusal::InvalidContent
                .of(&embedded.path, "is not the release that it is listed as")
                .into());
        }
        Ok((package, bytes))
    }
}

fn copy(archive: &mut Archive<impl Read + Seek>, entry: &Entry, sink: &mut dyn Write) -> Result<(), Faults> {
    match layout::is_document(&entry.path) {
        true => Ok(sink.write_all(&read_document(archive, entry)?).map_err(unwritable)?),
        false => Ok(copy_binary(archive, entry, sink)?),
    }
}
