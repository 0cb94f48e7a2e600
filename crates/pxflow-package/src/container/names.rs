//! Which paths an entry may have, alone and beside the others, on every file system that we unpack to.

use std::collections::HashMap;

use pxflow_core::Diagnostic;

use super::Limit;
use crate::Refusal;

const MAX_PATH_BYTES: usize = 1024;
const MAX_SEGMENT_BYTES: usize = 255;

const CACHES: &[&str] = &[
    ".bzr",
    ".git",
    ".hg",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".svn",
    ".tox",
    ".venv",
    "__pycache__",
    "node_modules",
];
const PREFERENCES: &[&str] = &[
    ".ds_store",
    ".idea",
    ".vscode",
    "__macosx",
    "cookies.sqlite",
    "desktop.ini",
    "indexeddb",
    "local storage",
    "localstorage",
    "localstorage.json",
    "recent-files.json",
    "recently-used.xbel",
    "session storage",
    "sessionstorage",
    "thumbs.db",
    "ui-preferences.json",
];

/// Checks one entry's path, and returns it with `/` between segments and no empty or `.` segment.
pub fn check_path(path: &str) -> Result<String, Diagnostic> {
    // These messages leave the path out, as it may tell of somebody's machine.
    if path.contains('\0') {
        return Err(Refusal::NulByteInPath.because("an entry's path has a NUL byte"));
    }
    if path.starts_with(['/', '\\']) || starts_with_drive(path) {
        return Err(Refusal::AbsolutePath.because("an entry's path is absolute"));
    }
    let segments: Vec<_> = path.split(['/', '\\']).filter(|segment| !matches!(*segment, "" | ".")).collect();
    if segments.contains(&"..") {
        return Err(Refusal::PathTraversal.because("an entry's path climbs out of its folder with `..`"));
    }
    if segments.iter().any(|segment| is_host_root(segment)) {
        return Err(Refusal::HostAbsolutePath.because("an entry's path has a host's absolute path in it"));
    }
    if is_in_a_home(&segments) {
        return Err(Refusal::OtherUserWorkspacePath.because("an entry's path has a user's home folder in it"));
    }

    let normal = segments.join("/");
    Limit::PathDepth.check_entry(&normal, segments.len() as u64)?;
    let folded: Vec<_> = segments.iter().map(|segment| fold(segment)).collect();
    let has_any = |names: &[&str]| folded.iter().any(|segment| names.contains(&segment.as_str()));
    if has_any(CACHES) || is_build_output(&folded) {
        let fault = Refusal::VersionControlOrCache.of(&normal, "belongs to version control or to a cache");
        return Err(fault.help("leave it out of the package"));
    }
    if has_any(PREFERENCES) {
        let fault = Refusal::BrowserStorageOrPreference.of(&normal, "holds a browser's or a desktop's state");
        return Err(fault.help("leave it out of the package"));
    }
    if normal.len() > MAX_PATH_BYTES || !segments.iter().all(|segment| is_portable(segment)) {
        let fault =
            Refusal::EncryptedOrUnsupportedEntry.of(&normal, "has a name that some systems cannot hold");
        return Err(fault.help("rename it, with letters, digits, `-`, `_` and `.`"));
    }
    Ok(normal)
}

fn starts_with_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

fn is_host_root(segment: &str) -> bool {
    (segment.len() == 2 && starts_with_drive(segment))
        || segment == "~"
        || segment.eq_ignore_ascii_case("file:")
}

/// `home` and `users` are ordinary words further down, as in `content/data/users/a/b.csv`.
fn is_in_a_home(segments: &[&str]) -> bool {
    let inner = segments.strip_prefix(&["content"]).unwrap_or(segments);
    let is_homes = |name: &str| ["home", "users", "documents and settings"].contains(&fold(name).as_str());
    matches!(inner, [first, _, _, ..] if is_homes(first))
        || inner.windows(3).any(|three| three[0] == "Users")
        || inner.windows(2).any(|two| two[0].starts_with('~'))
}

fn is_build_output(folded: &[String]) -> bool {
    let is_profile = |name: &str| matches!(name, "debug" | "release") || name.starts_with("wasm32-");
    folded.last().is_some_and(|name| name.ends_with(".pyc"))
        || folded.windows(2).any(|two| two[0] == "target" && is_profile(&two[1]))
}

fn is_portable(segment: &str) -> bool {
    let stem = segment.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let port = stem.strip_prefix("com").or(stem.strip_prefix("lpt"));
    let is_device = matches!(stem.as_str(), "con" | "prn" | "aux" | "nul" | "conin$" | "conout$")
        || port.is_some_and(|port| port.chars().count() == 1 && port.chars().all(char::is_numeric));
    // Windows may have given `LONGNA~1` to another file as its second name.
    let is_short_alias =
        stem.len() <= 8 && stem.rsplit_once('~').is_some_and(|(_, n)| n.parse::<u32>().is_ok());
    segment.len() <= MAX_SEGMENT_BYTES
        && !(is_device || is_short_alias || segment.ends_with(['.', ' ']))
        && !segment.chars().any(|c| c.is_control() || "<>:\"|?*".contains(c) || has_second_spelling(c))
}

/// Combining accents, Hangul jamo, kana voicing marks and compatibility ideographs, which macOS takes for
/// their composed forms; and the invisible characters that it ignores.
fn has_second_spelling(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{1100}'..='\u{11ff}' | '\u{3099}' | '\u{309a}' | '\u{f900}'..='\u{faff}'
        | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}')
}

/// Both ways, since `ς` and `σ` meet only in upper case, and the kelvin sign and `k` only in lower.
fn fold(text: &str) -> String {
    text.to_lowercase().to_uppercase().to_lowercase()
}

/// The files of one package, and the folders that they imply, by folded path.
#[derive(Default)]
pub struct Names(HashMap<String, Taken>);

struct Taken {
    spelling: String,
    is_file: bool,
}

impl Names {
    /// `path` is what [`check_path`] returned.
    pub fn add_file(&mut self, path: &str) -> Result<(), Diagnostic> {
        let folders = path.match_indices('/').map(|(end, _)| (&path[..end], false));
        for (name, is_file) in folders.chain([(path, true)]) {
            if let Some(earlier) = self.0.insert(fold(name), Taken { spelling: name.to_owned(), is_file })
                && (is_file || earlier.is_file || earlier.spelling != name)
            {
                return Err(collision(path));
            }
        }
        Ok(())
    }

    /// Whether one of the files lies in this folder.
    pub fn implies_folder(&self, path: &str) -> Result<bool, Diagnostic> {
        match self.0.get(&fold(path)) {
            Some(taken) if taken.is_file => Err(collision(path)),
            taken => Ok(taken.is_some() || path.is_empty()),
        }
    }
}

fn collision(path: &str) -> Diagnostic {
    Refusal::DuplicateNormalizedPath
        .of(path, "would take the place of another")
        .help("names must differ by more than case, and no file may have a folder's name")
}
