//! The safe reader, and the one type that it makes.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek};

use pxflow_core::capability::Capability;
use pxflow_core::flow::Release;
use pxflow_core::function::ProjectFunction;
use pxflow_core::{Diagnostic, Digest, Faults, PackageKey, PackagePin, PublisherKey};

use crate::container::Archive;
use crate::contents::Contents;
use crate::document::{self, Documents};
use crate::refusal::shown;
use crate::{
    Digests, Entry, Kind, Limit, Manifest, PackagedExport, PackagedFlow, ProjectContents, Refusal, layout,
};

/// A package whose every entry has been checked. That says nothing of who made it: see [`crate::Trust`].
/// It keeps no file open, so whatever needs the bytes again takes them again, and checks them again.
#[derive(Clone, Debug)]
pub struct Package {
    manifest: Manifest,
    digests: Digests,
    release: Release,
    contents: Contents,
    /// `signature.json`, which only the verifier reads.
    pub(crate) signature: Option<Vec<u8>>,
}

impl Package {
    /// Inflates and hashes each entry once, and holds only the JSON entries in memory.
    pub fn open(source: impl Read + Seek) -> Result<Self, Faults> {
        Self::from_archive(&mut Archive::open(source)?)
    }

    pub(crate) fn from_archive(archive: &mut Archive<impl Read + Seek>) -> Result<Self, Faults> {
        if let Some(absent) = [layout::MIMETYPE, layout::MANIFEST].into_iter().find(|path| !archive.has(path))
        {
            return Err(Refusal::MalformedContainer
                .because(format!("this is not a package: it has no `{absent}`"))
                .into());
        }
        let mut manifest = Manifest::decode(&archive.read(layout::MANIFEST)?)?;
        if archive.read(layout::MIMETYPE)?.trim_ascii_end() != manifest.package_kind.mimetype().as_bytes() {
            return Err(Refusal::MalformedContainer
                .of(layout::MIMETYPE, "disagrees with `packageKind`")
                .into());
        }
        check_closure(archive, &manifest)?;
        let documents = check_entries(archive, &mut manifest.entries)?;
        let signature =
            archive.has(layout::SIGNATURE).then(|| archive.read(layout::SIGNATURE)).transpose()?;

        let digests = Digests::of(&manifest);
        let release = release(&manifest, &digests);
        let contents = match Contents::read(&manifest, &release, &documents) {
            // The unknown feature may be the very thing that gives the content its meaning.
            Err(_) if !manifest.required_features.is_empty() => Contents::default(),
            contents => contents?,
        };
        Ok(Self { manifest, digests, release, contents, signature })
    }

    /// With its sets and entries sorted, and each JSON entry at its canonical size.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn kind(&self) -> Kind {
        self.manifest.package_kind
    }

    pub fn publisher(&self) -> &PublisherKey {
        &self.manifest.publisher
    }

    pub fn key(&self) -> &PackageKey {
        &self.manifest.package_key
    }

    pub fn version(&self) -> &str {
        &self.manifest.package_version
    }

    pub fn digests(&self) -> Digests {
        self.digests
    }

    pub fn release(&self) -> &Release {
        &self.release
    }

    /// All that its exports and its Project Functions ask for.
    pub fn capabilities(&self) -> &[Capability] {
        &self.manifest.capabilities
    }

    /// In the order of their keys.
    pub fn exports(&self) -> &[PackagedExport] {
        &self.contents.exports
    }

    pub fn export(&self, key: &str) -> Option<&PackagedExport> {
        self.exports().iter().find(|packaged| packaged.export.key() == key)
    }

    /// A release's Flows, or a Project's.
    pub fn flows(&self) -> &[PackagedFlow] {
        &self.contents.flows
    }

    /// Those Flows, and then the other revisions that they pin as Subflows.
    pub fn revisions(&self) -> impl Iterator<Item = &PackagedFlow> {
        self.contents.revisions()
    }

    /// The Function versions that the Flows pin, by `versionRef`.
    pub fn project_functions(&self) -> &BTreeMap<Digest, ProjectFunction> {
        &self.contents.functions
    }

    /// `None` unless this is a `.pxproject`.
    /// Of the wheels that it carries.
    pub fn python_lock(&self) -> Option<&pxflow_core::environment::Lock> {
        self.contents.python_lock.as_ref()
    }

    pub fn project(&self) -> Option<&ProjectContents> {
        self.contents.project.as_ref()
    }

    /// Whether it carries a signature, good or bad.
    pub fn is_signed(&self) -> bool {
        self.signature.is_some()
    }

    /// Whether it requires a feature that this release lacks, as it lacks every one so far.
    pub fn is_read_only(&self) -> bool {
        !self.manifest.required_features.is_empty()
    }

    /// Refuses a read-only package. Unpacking, signing and verifying all begin with this.
    pub fn require_supported(&self) -> Result<(), Diagnostic> {
        let Some(feature) = self.manifest.required_features.first().map(|it| shown(it)) else {
            return Ok(());
        };
        Err(Refusal::UnsupportedRequiredFeature
            .because(format!("the package requires the feature `{feature}`, and so opens read-only"))
            .param("feature", feature)
            .help("use it with a newer PipelineXLab"))
    }
}

pub fn release(manifest: &Manifest, digests: &Digests) -> Release {
    let package = PackagePin {
        package_key: manifest.package_key.clone(),
        package_version: manifest.package_version.clone(),
        package_digest: digests.semantic_digest,
    };
    Release { publisher: manifest.publisher.clone(), package, release_byte_digest: digests.byte_digest }
}

fn check_closure(archive: &Archive<impl Read + Seek>, manifest: &Manifest) -> Result<(), Diagnostic> {
    let is_listed = |path: &&str| layout::RESERVED.contains(path) || manifest.entry(path).is_some();
    if let Some(path) = archive.paths().find(|path| !is_listed(path)) {
        return Err(Refusal::UnmanifestedContentEntry.of(path, "is not in the manifest"));
    }
    match manifest.entries.iter().find(|entry| !archive.has(&entry.path)) {
        Some(entry) => {
            Err(Refusal::MissingManifestedEntry.of(&entry.path, "is in the manifest, but missing"))
        }
        None => Ok(()),
    }
}

/// Gives each JSON entry its canonical size, so that indentation is no part of identity.
fn check_entries(
    archive: &mut Archive<impl Read + Seek>,
    entries: &mut [Entry],
) -> Result<Documents, Faults> {
    let (mut documents, mut total) = (Documents::new(), 0);
    for entry in entries {
        if layout::is_document(&entry.path) {
            let bytes = read_document(archive, entry)?;
            entry.bytes = bytes.len() as u64;
            // `1e20` is five times as long in canonical form.
            total += entry.bytes;
            Limit::DocumentTotal.check_entry(&entry.path, total)?;
            documents.insert(entry.path.clone(), bytes);
        } else {
            copy_binary(archive, entry, &mut io::sink())?;
        }
    }
    Ok(documents)
}

/// The canonical bytes. The manifest may give their size, or that of the entry as it is written.
pub fn read_document(archive: &mut Archive<impl Read + Seek>, entry: &Entry) -> Result<Vec<u8>, Faults> {
    let written = archive.read(&entry.path)?;
    let canonical = document::canonicalize(&entry.path, &written)?;
    let has_size = [&written, &canonical].iter().any(|bytes| bytes.len() as u64 == entry.bytes);
    if has_size && Digest::of_bytes(&canonical) == entry.digest {
        Ok(canonical)
    } else {
        Err(mismatch(entry).into())
    }
}

pub fn copy_binary(
    archive: &mut Archive<impl Read + Seek>,
    entry: &Entry,
    sink: &mut dyn io::Write,
) -> Result<(), Diagnostic> {
    if archive.inflate(&entry.path, sink)? == (entry.bytes, entry.digest) {
        Ok(())
    } else {
        Err(mismatch(entry))
    }
}

fn mismatch(entry: &Entry) -> Diagnostic {
    Refusal::EntryDigestMismatch
        .of(&entry.path, "is not what the manifest says")
        .help("the package was changed after it was built; download or build it again")
}
