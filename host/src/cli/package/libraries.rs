//! The Python libraries that a package carries, locked in `pxpackage.lock` so that a later build has the same.

use std::path::{Path, PathBuf};

use pxflow_core::environment::Lock;
use pxflow_core::{Code, Diagnostic, Digest, Faults, json};
use pxflow_runtime::Libraries;

use crate::cli::{context, prepare};
use crate::files;
use crate::pip::Pip;

#[derive(Default)]
pub struct Carried {
    pub lock: Lock,
    /// With their files' names and their digests.
    pub wheels: Vec<(String, Digest, PathBuf)>,
    _pip: Option<Pip>,
}

impl Carried {
    /// A requirement that is a wheel is found from `folder`.
    pub fn resolve(folder: &Path, requirements: &[String], without: &[String]) -> Result<Self, Faults> {
        if requirements.is_empty() {
            return Ok(Self::default());
        }
        let (path, pip) = (folder.join("pxpackage.lock"), Pip::new(&context::python()?)?);
        let before: Lock = if path.exists() { files::decode(&path, json::decode)? } else { Lock::default() };
        let pins = Lock { distributions: before.distributions, ..Lock::default() };
        let placed = |it: &String| {
            if it.ends_with(".whl") { folder.join(it).to_string_lossy().into() } else { it.clone() }
        };
        let lock = pip.resolve(&pins, &requirements.iter().map(placed).collect::<Vec<_>>(), without)?;
        let wheels = lock.wheels().map(|(file, wheel)| Ok((file.into(), wheel, pip.wheel(file, wheel)?)));
        let wheels = wheels.collect::<Result<_, Diagnostic>>()?;
        if lock.needs_science() {
            prepare::obtain_science(None)?;
        }
        files::replace_with(&path, &json::readable(&lock))?;
        Ok(Self { lock, wheels, _pip: Some(pip) })
    }
}

impl Libraries for Carried {
    fn owner(&self) -> String {
        String::new()
    }

    fn lock(&self) -> Result<Lock, Faults> {
        Ok(self.lock.clone())
    }

    fn fetch(&self, wheel: Digest) -> Result<PathBuf, Diagnostic> {
        let found = self.wheels.iter().find(|(_, digest, _)| *digest == wheel).map(|(.., path)| path.clone());
        found.ok_or_else(|| Diagnostic::new(Code::TargetNotFound, format!("the lock has no wheel {wheel}")))
    }
}
