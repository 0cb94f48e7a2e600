//! Changing a Project's Python distributions, and fetching them for a sandbox in this process.

use std::path::{Path, PathBuf};

use pxflow_core::environment::{Lock, SetLock};
use pxflow_core::{Diagnostic, Digest, Faults, json};
use pxflow_runtime::Libraries;
use tempfile::TempDir;

use super::{Client, Endpoint, Method, Payload, local};
use crate::pip::Pip;
use crate::protocol::broken;

const ROUTE: &str = "/dependencies";

impl Client {
    pub fn dependencies(&self) -> Result<Lock, Faults> {
        self.ask(Method::GET, ROUTE, Payload::Nothing)
    }

    /// Returns the lock before and after. Nothing changes unless all of it can be had.
    pub fn add_dependencies(
        &self,
        python: &Path,
        add: &[String],
        without: &[String],
    ) -> Result<[Lock; 2], Faults> {
        let (before, pip) = (self.dependencies()?, Pip::new(python)?);
        // One that is missing or damaged here may be on the index, and is then mended.
        let is_held =
            |(file, wheel): (&str, Digest)| self.download(wheel, &pip.offered(file)).is_ok().then_some(wheel);
        let held: Vec<_> = before.wheels().filter_map(is_held).collect();
        let lock = pip.resolve(&before, add, without)?;
        if let (true, Endpoint::Local { folders, program }) = (lock.needs_science(), &self.endpoint) {
            local::prepare_science(folders, program, python)?;
        }
        for (file, wheel) in lock.wheels().filter(|(_, wheel)| !held.contains(wheel)) {
            self.upload(Payload::File(&pip.wheel(file, wheel)?))?;
        }
        self.set_dependencies(before, lock)
    }

    pub fn remove_dependencies(&self, names: &[String]) -> Result<[Lock; 2], Faults> {
        let before = self.dependencies()?;
        let mut lock = before.clone();
        lock.remove(names)?;
        self.set_dependencies(before, lock)
    }

    fn set_dependencies(&self, before: Lock, lock: Lock) -> Result<[Lock; 2], Faults> {
        let set = json::compact(&SetLock { expected: before.digest(), lock });
        Ok([before, self.ask(Method::PUT, ROUTE, Payload::Json(&set))?])
    }

    pub fn libraries(&self) -> impl Libraries {
        OfProject(self, Default::default())
    }
}

struct OfProject<'a>(&'a Client, std::sync::OnceLock<std::io::Result<TempDir>>);

impl Libraries for OfProject<'_> {
    fn owner(&self) -> String {
        self.0.project.to_string()
    }

    fn lock(&self) -> Result<Lock, Faults> {
        self.0.dependencies()
    }

    fn fetch(&self, wheel: Digest) -> Result<PathBuf, Diagnostic> {
        let folder = self
            .1
            .get_or_init(TempDir::new)
            .as_ref()
            .map_err(|error| broken("make a temporary folder", error))?;
        let path = folder.path().join(wheel.hex());
        self.0.download(wheel, &path).map(|()| path).map_err(|faults| faults[0].clone())
    }
}
