//! Reading the files that a user names, and writing theirs whole or not at all.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use pxflow_core::value::MAX_PAYLOAD_BYTES;
use pxflow_core::{Code, Diagnostic, Faults};

use crate::protocol::broken;

pub fn unreadable(path: &Path, reason: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::FileUnreadable, format!("cannot read {}: {reason}", path.display()))
}

pub fn unwritable(path: &Path, reason: impl std::fmt::Display) -> Diagnostic {
    broken(format!("write {}", path.display()), reason)
}

pub fn open_file(path: &Path) -> Result<File, Diagnostic> {
    match path.is_dir() {
        true => Err(unreadable(path, "it is a folder")),
        false => File::open(path).map_err(|error| unreadable(path, error)),
    }
}

/// Stops at the size limit, so that naming a huge file or an endless device by mistake is harmless.
pub fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let (mut bytes, limit) = (Vec::new(), MAX_PAYLOAD_BYTES as u64);
    open_file(path)?.take(limit + 1).read_to_end(&mut bytes).map_err(|error| unreadable(path, error))?;
    if bytes.len() > MAX_PAYLOAD_BYTES {
        return Err(Diagnostic::new(
            Code::ResourceLimit,
            format!("{} is larger than {} MiB", path.display(), limit >> 20),
        ));
    }
    Ok(bytes)
}

/// UTF-8, or the UTF-16 that a byte order mark announces, as PowerShell writes.
pub fn read_text(path: &Path) -> Result<String, Diagnostic> {
    match encoding_rs::UTF_8.decode(&read(path)?) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(unreadable(path, "it is not UTF-8").help("save the file as UTF-8")),
    }
}

/// Reads a text file with `decode`, and says which file its faults are in.
pub fn decode<T>(path: &Path, decode: impl FnOnce(&[u8]) -> Result<T, Faults>) -> Result<T, Faults> {
    decode(read_text(path)?.as_bytes())
        .map_err(|faults| faults.map(|fault| fault.located(&path.to_string_lossy())))
}

/// The folder that holds `path`.
pub fn beside(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whatever was at `path` stays there unless `write` succeeds.
pub fn replace<T>(path: &Path, write: impl FnOnce(&mut File) -> Result<T, Faults>) -> Result<T, Faults> {
    let mut builder = tempfile::Builder::new();
    // As any new file would be, where a temporary one is its owner's alone.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(beside(path)).map_err(|error| unwritable(path, error.kind()))?;
    let written = write(file.as_file_mut())?;
    file.as_file()
        .sync_all()
        .and_then(|()| Ok(file.persist(path)?))
        .map_err(|error| unwritable(path, error))?;
    Ok(written)
}

pub fn replace_with(path: &Path, bytes: &[u8]) -> Result<(), Faults> {
    replace(path, |file| Ok(file.write_all(bytes).map_err(|error| unwritable(path, error))?))
}

/// Makes the folder `path`, which must be new or empty, from what `fill` puts in a temporary one.
pub fn create_folder(path: &Path, fill: impl FnOnce(&Path) -> std::io::Result<()>) -> Result<(), Diagnostic> {
    if std::fs::read_dir(path).map_or(path.exists(), |mut entries| entries.next().is_some()) {
        return Err(Diagnostic::new(Code::KeyConflict, format!("{} already exists", path.display()))
            .help("choose a new folder"));
    }
    let create = || {
        std::fs::create_dir_all(beside(path))?;
        let staging = tempfile::tempdir_in(beside(path))?;
        let new = staging.path().join("new");
        std::fs::create_dir(&new).and_then(|()| fill(&new))?;
        std::fs::remove_dir(path).ok();
        std::fs::rename(new, path)
    };
    create().map_err(|error| unwritable(path, error))
}

/// Writes a file, and the folders above it.
pub fn write_under(path: &Path, bytes: impl AsRef<[u8]>) -> std::io::Result<()> {
    std::fs::create_dir_all(beside(path)).and_then(|()| std::fs::write(path, bytes))
}
