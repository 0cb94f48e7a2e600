//! The exact distributions that a Project or a package has, and which of them some imports need.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Pin, built_ins, is_third_party};
use crate::{Code, Diagnostic, Digest, Faults, Project};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Lock {
    #[schemars(range(min = 1, max = 1))]
    pub schema_version: u32,
    /// What people asked for, as they wrote it, by the distribution's name.
    pub requested: BTreeMap<String, String>,
    /// Requirements that they chose to leave out.
    pub without: BTreeSet<String>,
    /// The whole closure, by name.
    pub distributions: BTreeMap<String, Distribution>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Distribution {
    pub version: String,
    /// Its file's name and digest. Only the science interpreter has one without.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wheel: Option<Digest>,
    /// Its top-level modules.
    pub modules: BTreeSet<String>,
    pub requires: BTreeSet<String>,
}

/// The command that replaces a Project's lock.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SetLock {
    /// The digest of the lock that this one was made from.
    pub expected: Digest,
    pub lock: Lock,
}

/// An environment, but for its interpreter's identity.
#[derive(Default)]
pub struct Selection {
    pub needs_science: bool,
    pub pins: Vec<Pin>,
}

impl Default for Lock {
    fn default() -> Self {
        let (requested, without, distributions) = Default::default();
        Self { schema_version: 1, requested, without, distributions }
    }
}

/// As PEP 503 has it.
pub fn normalized(name: &str) -> String {
    let words: Vec<_> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase()
}

impl Lock {
    pub fn digest(&self) -> Digest {
        Digest::of_json(self)
    }

    /// Each with its file's name.
    pub fn wheels(&self) -> impl Iterator<Item = (&str, Digest)> {
        self.distributions.values().filter_map(|it| it.file.as_deref().zip(it.wheel))
    }

    pub fn needs_science(&self) -> bool {
        self.distributions.values().any(|distribution| distribution.wheel.is_none())
    }

    pub fn check(&self) -> Result<(), Faults> {
        let mut faults = Faults::default();
        let is_plain = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_alphanumeric())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+!".contains(c))
        };
        for (name, it) in &self.distributions {
            let built_in = built_ins().iter().find(|built_in| built_in.name == name);
            let why = match (&it.file, it.wheel, built_in) {
                _ if !is_plain(name) || normalized(name) != *name || !is_plain(&it.version) => {
                    "has no valid name and version"
                }
                _ if !it.requires.iter().all(|other| self.distributions.contains_key(other)) => {
                    "requires what the lock lacks"
                }
                (_, _, Some(built_in)) if built_in.version != it.version => "is built in at another version",
                (Some(file), Some(_), _) if is_plain(file) && file.ends_with(".whl") => continue,
                (None, None, Some(_)) => continue,
                _ => "has no wheel",
            };
            let fault = Diagnostic::new(Code::SchemaInvalid, format!("the distribution `{name}` {why}"));
            faults.push(fault.at(crate::Path::Root("/distributions").key(name)));
        }
        faults.or(())
    }

    fn closure<'a>(
        &'a self,
        names: impl IntoIterator<Item = &'a String>,
    ) -> BTreeMap<&'a String, &'a Distribution> {
        let (mut pending, mut found): (Vec<_>, _) = (names.into_iter().collect(), BTreeMap::new());
        while let Some(name) = pending.pop() {
            if let Some(distribution) = self.distributions.get(name)
                && found.insert(name, distribution).is_none()
            {
                pending.extend(&distribution.requires);
            }
        }
        found
    }

    /// Takes out what was asked for under these names, and whatever only that needed.
    pub fn remove(&mut self, names: &[String]) -> Result<(), Diagnostic> {
        for name in names.iter().map(|name| normalized(name)) {
            if self.requested.remove(&name).is_some() {
                continue;
            }
            let fault = Diagnostic::new(Code::TargetNotFound, format!("`{name}` is not one that was added"));
            return Err(match self.distributions.iter().find(|(_, it)| it.requires.contains(&name)) {
                Some((user, _)) => fault.help(format!("it is there because `{user}` requires it")),
                None => fault.suggest(&name, self.requested.keys().map(String::as_str)),
            });
        }
        let kept = self.closure(self.requested.keys()).into_iter();
        self.distributions = kept.map(|(name, distribution)| (name.clone(), distribution.clone())).collect();
        Ok(())
    }

    /// What these distributions need.
    pub fn select_named<'a>(&'a self, names: impl IntoIterator<Item = &'a String>) -> Selection {
        self.selection(names, Vec::new())
    }

    pub fn select_all(&self) -> Selection {
        self.select_named(self.distributions.keys())
    }

    /// What the imports of these modules need. Those that nothing provides are left out.
    pub fn select(&self, imports: &[String]) -> Selection {
        let (mut names, mut built_in) = (Vec::new(), Vec::new());
        for module in third_party(imports) {
            let count = names.len();
            names.extend(self.providers(module));
            if names.len() == count && self.needs_science() {
                built_in.extend(built_ins().iter().filter(|it| it.modules.contains(&module)).map(|it| Pin {
                    name: it.name.into(),
                    version: it.version.into(),
                    wheel: None,
                }));
            }
        }
        self.selection(names, built_in)
    }

    fn providers<'a>(&'a self, module: &str) -> impl Iterator<Item = &'a String> {
        self.distributions.iter().filter(move |(_, it)| it.modules.contains(module)).map(|(name, _)| name)
    }

    fn selection<'a>(&'a self, names: impl IntoIterator<Item = &'a String>, mut pins: Vec<Pin>) -> Selection {
        let closure = self.closure(names).into_iter();
        pins.extend(closure.map(|(name, it)| Pin {
            name: name.clone(),
            version: it.version.clone(),
            wheel: it.wheel,
        }));
        let needs_science = pins.iter().any(|pin| pin.wheel.is_none());
        for pin in
            pins.iter_mut().filter(|pin| needs_science && built_ins().iter().any(|it| it.name == pin.name))
        {
            pin.wheel = None;
        }
        pins.sort();
        pins.dedup();
        Selection { needs_science, pins }
    }

    /// Refuses each of these imports that nothing provides. `subject` is such as "the Function `f`".
    pub fn require(&self, imports: &[String], subject: &str, project: &Project) -> Result<(), Faults> {
        let mut faults = Faults::default();
        for module in
            third_party(imports).into_iter().filter(|module| self.select(&[(*module).into()]).pins.is_empty())
        {
            let known = built_ins().iter().find(|it| it.modules.contains(&module)).map(|it| it.name);
            let command = format!("pxlab dependency add {}{}", known.unwrap_or("NAME"), project.option());
            let help = match known {
                Some(_) => format!("to add it: {command}"),
                None => format!(
                    "to add it: {command}, with the name that you would give pip, which is often `{module}`"
                ),
            };
            let message = format!("{subject} imports `{module}`, which {project} has not added");
            faults.push(
                Diagnostic::new(Code::DependencyResolutionFailed, message).param("module", module).help(help),
            );
        }
        faults.or(())
    }
}

fn third_party(imports: &[String]) -> BTreeSet<&str> {
    imports.iter().filter_map(|name| name.split('.').next()).filter(|module| is_third_party(module)).collect()
}
