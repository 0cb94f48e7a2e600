//! The user's Python files on this machine: pending edits to them, copies to evaluate, and writing them back.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use pxflow_core::change::SourceEdit;
use pxflow_core::{Code, Diagnostic, Digest};
use tempfile::TempDir;

use crate::failure;

/// Of the files that some source reads as it is evaluated.
const MAX_COPIED_BYTES: u64 = 256 << 20;

#[derive(Clone)]
struct Edit {
    before: String,
    after: String,
}

/// By each file's real path.
#[derive(Clone, Default)]
pub struct FileEdits(BTreeMap<PathBuf, Edit>);

pub fn unified_diff(name: &str, before: &str, after: &str) -> String {
    similar::TextDiff::from_lines(before, after).unified_diff().header(name, name).to_string()
}

fn unreadable(path: &Path, why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::FileUnreadable, format!("cannot use {}: {why}", path.display()))
        .help("if the Flow's source has moved, run it once from where it is now")
}

/// A guest names the file, so it must lie in `folder` even once links are followed.
pub fn below(folder: &Path, name: &str) -> Result<PathBuf, Diagnostic> {
    let real = |path: &Path| path.canonicalize().map_err(|error| unreadable(path, error));
    let (path, is_plain) = (
        real(&folder.join(name))?,
        Path::new(name).components().all(|it| matches!(it, Component::Normal(_))),
    );
    match is_plain && path.starts_with(real(folder)?) && path.is_file() {
        true => Ok(path),
        false => Err(unreadable(&folder.join(name), "it is not a file of that folder")),
    }
}

fn read(path: &Path) -> Result<String, Diagnostic> {
    std::fs::read_to_string(path).map_err(|error| unreadable(path, error))
}

impl FileEdits {
    pub fn is_empty(&self) -> bool {
        self.changed().next().is_none()
    }

    fn changed(&self) -> impl Iterator<Item = (&PathBuf, &Edit)> {
        self.0.iter().filter(|(_, edit)| edit.before != edit.after)
    }

    /// The texts so far, by their names below `folder`.
    pub fn texts_in(&self, folder: &Path) -> BTreeMap<String, &str> {
        let folder = folder.canonicalize().unwrap_or_default();
        let name = |path: &Path| Some(path.strip_prefix(&folder).ok()?.to_str()?.replace('\\', "/"));
        self.changed().filter_map(|(path, edit)| Some((name(path)?, &*edit.after))).collect()
    }

    /// `read` is the text that the first edit of this file began from.
    pub fn set(&mut self, folder: &Path, name: &str, read: String, after: String) -> Result<(), Diagnostic> {
        let path = below(folder, name)?;
        if path.extension().is_none_or(|extension| extension != "py") {
            return Err(unreadable(&path, "only Python files are edited"));
        }
        self.0.entry(path).or_insert(Edit { before: read, after: String::new() }).after = after;
        Ok(())
    }

    /// A new folder in `scratch` with only these files of `folder`, as edited. New code sees nothing else of the user's.
    pub fn copy(&self, folder: &Path, names: &[String], scratch: &Path) -> Result<TempDir, Diagnostic> {
        let (copy, mut bytes) = (tempfile::tempdir_in(scratch).map_err(|error| failure::of_host(&error))?, 0);
        for name in names {
            let (from, to) = (below(folder, name)?, copy.path().join(name));
            bytes += from.metadata().map_or(0, |file| file.len());
            if bytes > MAX_COPIED_BYTES {
                let message = format!(
                    "source that reads more than {} MiB of files cannot be edited by commands",
                    MAX_COPIED_BYTES >> 20
                );
                return Err(Diagnostic::new(Code::ResourceLimit, message));
            }
            let copied =
                std::fs::create_dir_all(to.parent().unwrap_or(copy.path())).and_then(|()| {
                    match self.0.get(&from) {
                        Some(edit) => std::fs::write(&to, &edit.after),
                        None => std::fs::copy(&from, &to).map(drop),
                    }
                });
            copied.map_err(|error| unreadable(&from, error))?;
        }
        Ok(copy)
    }

    pub fn shown(&self) -> Vec<SourceEdit> {
        let shown = |(path, Edit { before, after }): (&PathBuf, &Edit)| SourceEdit {
            file: path.display().to_string(),
            base_digest: Digest::of_bytes(before),
            new_digest: Digest::of_bytes(after),
            diff: unified_diff(&path.file_name().unwrap_or_default().to_string_lossy(), before, after),
        };
        self.changed().map(shown).collect()
    }

    /// All of them, or none.
    pub fn write(&self) -> Result<(), Diagnostic> {
        self.changed()
            .try_for_each(|(path, edit)| swap(path, &edit.before, &edit.after))
            .inspect_err(|_| self.undo())
    }

    /// Only of those that still hold what we wrote.
    pub fn undo(&self) {
        self.changed().for_each(|(path, edit)| drop(swap(path, &edit.after, &edit.before)));
    }
}

/// The check comes after the slow part, so that only a rename separates it from the write.
fn swap(path: &Path, expected: &str, text: &str) -> Result<(), Diagnostic> {
    let unwritable = |error: std::io::Error| {
        Diagnostic::new(Code::SourceNotEditable, format!("cannot write {}: {error}", path.display()))
    };
    let permissions = path.metadata().map_err(|error| unreadable(path, error))?.permissions();
    if permissions.readonly() {
        return Err(unwritable(std::io::ErrorKind::PermissionDenied.into()));
    }
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(unwritable)?;
    (file
        .write_all(text.as_bytes())
        .and_then(|()| file.as_file().set_permissions(permissions))
        .and_then(|()| file.as_file().sync_all()))
    .map_err(unwritable)?;
    if read(path)? != expected {
        let message = format!("{} has changed since this was planned, and is left as it is", path.display());
        return Err(Diagnostic::new(Code::StaleRevision, message).help("plan it again"));
    }
    file.persist(path).map(drop).map_err(|error| unwritable(error.error))
}
