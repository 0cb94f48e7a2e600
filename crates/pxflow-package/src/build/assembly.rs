//! Gathers a package's entries, puts them through the reader's own checks, and only then writes them.

use std::collections::BTreeMap;
use std::io::{Seek, Write};

use pxflow_core::capability::Capability;
use pxflow_core::flow::{Flow, FlowDocument};
use pxflow_core::function::ProjectFunction;
use pxflow_core::{Code, Diagnostic, Digest, Faults, json};
use serde::Serialize;
use serde_json::Value;

use super::{Header, Source};
use crate::container::{Names, Tally, Writer, check_path};
use crate::contents::Contents;
use crate::document::{self, Documents};
use crate::manifest::SCHEMA_VERSION;
use crate::{Digests, Entry, Kind, Manifest, layout, package};

pub struct Assembly<'a> {
    pub manifest: Manifest,
    documents: Documents,
    /// Read once to be hashed and once to be written, so that only one is in memory at a time.
    files: BTreeMap<String, &'a Source>,
    names: Names,
    tally: Tally,
}

impl<'a> Assembly<'a> {
    pub fn new(header: &Header, kind: Kind, contract_version: u32, python_dependencies: &[String]) -> Self {
        let manifest = Manifest {
            schema_version: SCHEMA_VERSION.into(),
            package_kind: kind,
            publisher: header.publisher.clone(),
            package_key: header.key.clone(),
            package_version: header.version.clone(),
            required_features: Vec::new(),
            required_contract_version: contract_version,
            capabilities: Vec::new(),
            python_dependencies: python_dependencies.to_vec(),
            project_snapshot: None,
            entries: Vec::new(),
        };
        Self {
            manifest,
            documents: Documents::new(),
            files: BTreeMap::new(),
            names: Names::default(),
            tally: Tally::default(),
        }
    }

    pub fn ask_for(&mut self, capabilities: &[Capability]) {
        self.manifest.capabilities.extend_from_slice(capabilities);
    }

    pub fn add_document(&mut self, path: &str, value: &impl Serialize) -> Result<Digest, Faults> {
        self.add_json(path, json::compact(value).as_bytes())
    }

    fn add_json(&mut self, path: &str, bytes: &[u8]) -> Result<Digest, Faults> {
        let canonical = document::canonicalize(path, bytes)?;
        let digest = self.list(path, &canonical)?;
        self.documents.insert(path.to_owned(), canonical);
        Ok(digest)
    }

    pub fn add_file(&mut self, path: &str, source: &'a Source) -> Result<Digest, Faults> {
        let path = check_path(path)?;
        let bytes = source.load(&path)?;
        if layout::is_document(&path) {
            return self.add_json(&path, &bytes);
        }
        let digest = self.list(&path, &bytes)?;
        self.files.insert(path, source);
        Ok(digest)
    }

    /// Returns each version's path and digest. Several Flows may pin one version.
    pub fn add_functions(
        &mut self,
        functions: &[ProjectFunction],
    ) -> Result<BTreeMap<String, Digest>, Faults> {
        let mut added = BTreeMap::new();
        for mut function in functions.iter().cloned() {
            function.normalize()?;
            function.needs.clear();
            function.origins = without_folders(function.origins);
            let path = layout::PROJECT_FUNCTIONS.path(&function.version_ref().hex());
            if !self.documents.contains_key(&path) {
                self.ask_for(&function.descriptor.capabilities);
                let digest = self.add_document(&path, &function)?;
                added.insert(path, digest);
            }
        }
        Ok(added)
    }

    /// Adds each of `subflows` once, unless it is among `flows`. Returns their paths and digests.
    pub fn add_subflows(
        &mut self,
        subflows: &[FlowDocument],
        flows: &[Flow],
    ) -> Result<BTreeMap<String, Digest>, Faults> {
        let mut added = BTreeMap::new();
        for document in subflows.iter().filter(|it| !flows.iter().any(|flow| flow.document() == *it)) {
            let path = layout::SUBFLOWS.path(&Digest::of_bytes(json::readable(document)).hex());
            if !added.contains_key(&path) {
                added.insert(path.clone(), self.add_document(&path, document)?);
            }
        }
        Ok(added)
    }

    fn list(&mut self, path: &str, bytes: &[u8]) -> Result<Digest, Diagnostic> {
        let entry =
            Entry { path: check_path(path)?, bytes: bytes.len() as u64, digest: Digest::of_bytes(bytes) };
        self.names.add_file(&entry.path)?;
        self.tally.add(&entry.path, entry.bytes)?;
        let digest = entry.digest;
        self.manifest.entries.push(entry);
        Ok(digest)
    }

    /// What the reader will find.
    pub fn check(&mut self) -> Result<Contents, Faults> {
        self.manifest = Manifest::decode(json::compact(&self.manifest).as_bytes())?;
        let release = package::release(&self.manifest, &Digests::of(&self.manifest));
        Contents::read(&self.manifest, &release, &self.documents)
    }

    /// Comes after [`Assembly::check`], which sorts the entries.
    pub fn write(&self, output: impl Write + Seek) -> Result<(), Diagnostic> {
        let mut writer = Writer::new(output);
        writer.add(layout::MIMETYPE, self.manifest.package_kind.mimetype().as_bytes())?;
        writer.add(layout::MANIFEST, &json::readable(&self.manifest))?;
        for Entry { path, digest, .. } in &self.manifest.entries {
            let bytes = match self.documents.get(path) {
                Some(bytes) => bytes.into(),
                None => self.files[path].load(path)?,
            };
            if Digest::of_bytes(&bytes) != *digest {
                let message = format!("the file for `{path}` changed while the package was being built");
                return Err(Diagnostic::new(Code::FileUnreadable, message).help("build it again"));
            }
            writer.add(path, &bytes)?;
        }
        writer.finish_unsigned()
    }
}

/// Origins name files on the author's machine. Their folders are private, and would differ between builds.
fn without_folders(origins: Value) -> Value {
    let shorten = |text: String| match text.as_bytes() {
        [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..] => {
            text.rsplit(['/', '\\']).next().unwrap_or_default().into()
        }
        _ => text,
    };
    match origins {
        Value::String(text) => shorten(text).into(),
        Value::Array(items) => items.into_iter().map(without_folders).collect(),
        Value::Object(members) => {
            members.into_iter().map(|(key, it)| (shorten(key), without_folders(it))).collect()
        }
        other => other,
    }
}
