//! Resolving and downloading, by the user's own pip, so that all their index settings hold.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use pxflow_core::environment::{Lock, built_ins, normalized};
use pxflow_core::{Code, Diagnostic, Digest, Faults, json};
use serde::Deserialize;
use tempfile::TempDir;

use crate::client::parse;
use crate::files;
use crate::protocol::broken;

pub const PYTHON_VARIABLE: &str = "PXLAB_PYTHON";

/// A folder for pip to work in.
pub struct Pip {
    python: PathBuf,
    folder: TempDir,
}

/// The one that is named, or that of the environment which `program` is installed in, or the one on the path.
pub fn python_for(program: &Path) -> PathBuf {
    let (beside, on_path) = if cfg!(windows) { ("python.exe", "python") } else { ("python", "python3") };
    let beside = Some(program.with_file_name(beside)).filter(|python| python.is_file());
    std::env::var_os(PYTHON_VARIABLE).map(PathBuf::from).or(beside).unwrap_or(on_path.into())
}

fn failed(message: String) -> Diagnostic {
    Diagnostic::new(Code::DependencyResolutionFailed, message)
}

impl Pip {
    pub fn new(python: &Path) -> Result<Self, Diagnostic> {
        let make = || {
            let folder = TempDir::with_prefix("pxlab-pip-")?;
            std::fs::write(folder.path().join("resolve.py"), include_str!("resolve.py"))?;
            std::fs::write(folder.path().join("speedups.py"), include_str!("speedups.py"))?;
            ["offered", "wheels"]
                .into_iter()
                .try_for_each(|name| std::fs::create_dir(folder.path().join(name)))
                .map(|()| folder)
        };
        let folder = make().map_err(|error: std::io::Error| broken("make a temporary folder", error))?;
        Ok(Self { python: python.into(), folder })
    }

    /// Where to put a wheel that no index need have.
    pub fn offered(&self, file: &str) -> PathBuf {
        self.folder.path().join("offered").join(file)
    }

    fn run(&self, request: &serde_json::Value, arguments: &[&OsStr]) -> Result<(), Diagnostic> {
        let (script, path) = (self.folder.path().join("resolve.py"), self.folder.path().join("request.json"));
        std::fs::write(&path, request.to_string()).map_err(|error| files::unwritable(&path, error))?;
        let done =
            Command::new(&self.python).arg(script).arg(path).args(arguments).stdin(Stdio::null()).output();
        let needs_python =
            format!("this needs Python 3.10 or later with pip; {PYTHON_VARIABLE} can name one");
        match done.map_err(|error| {
            failed(format!("cannot run {}: {error}", self.python.display())).help(&needs_python)
        })? {
            done if done.status.success() => Ok(()),
            done => Err(failed(format!("pip failed\n{}", String::from_utf8_lossy(&done.stderr).trim()))),
        }
    }

    /// `lock` with these requirements too. No pin moves, but that of one which is named at another version.
    pub fn resolve(&self, lock: &Lock, add: &[String], without: &[String]) -> Result<Lock, Faults> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Answer {
            Resolved { lock: Lock },
            Refused { message: String, help: String },
        }
        // Adding by name what was left out brings it back.
        let is_added = |name: &String| {
            add.iter().any(|it| normalized(it.split(['=', '<', '>', '[', '~']).next().unwrap_or(it)) == *name)
        };
        let kept = lock.without.iter().filter(|name| !is_added(name)).cloned();
        let without: Vec<_> = kept.chain(without.iter().map(|name| normalized(name))).collect();
        self.run(&serde_json::json!({"lock": lock, "add": add, "without": without, "builtIns": json::to_value(&built_ins())}), &[])?;
        match parse(&files::read(&self.folder.path().join("answer.json"))?)? {
            Answer::Resolved { lock } => lock.check().map(|()| lock),
            Answer::Refused { message, help } => Err(failed(message).help(help).into()),
        }
    }

    /// A wheel of the lock that was last resolved.
    pub fn wheel(&self, file: &str, digest: Digest) -> Result<PathBuf, Diagnostic> {
        let mut copies = [self.offered(file), self.folder.path().join("wheels").join(file)].into_iter();
        let found =
            copies.find(|path| files::read(path).is_ok_and(|bytes| Digest::of_bytes(bytes) == digest));
        found.ok_or_else(|| {
            failed(format!("the index now has other bytes for {file} than the {digest} that is locked"))
        })
    }

    /// The one file of an exact requirement, which the caller must check.
    pub fn download(&self, requirement: &str) -> Result<PathBuf, Diagnostic> {
        let folder = self.folder.path().join("wheels");
        let options = [
            "download",
            "--quiet",
            "--no-input",
            "--no-deps",
            "--only-binary=:all:",
            "--python-version=3.14",
        ];
        let arguments = options.into_iter().chain([requirement, "--dest"]).map(OsStr::new);
        let arguments: Vec<_> = arguments.chain([folder.as_os_str()]).collect();
        self.run(&serde_json::json!({"without": []}), &arguments)?;
        let file = std::fs::read_dir(&folder).ok().and_then(|mut files| files.next()?.ok());
        file.map(|file| file.path()).ok_or_else(|| failed(format!("pip saved no file for {requirement}")))
    }
}
