//! Artifacts: files that come into a Project, pass between its Nodes and go out again, never held whole.

use std::collections::HashMap;
use std::path::PathBuf;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::json::Json;
use pxflow_core::port::Ports;
use pxflow_core::run::Inputs;
use pxflow_core::{Code, Diagnostic, Digest, Faults, PrincipalRef, Project};
use pxflow_sandbox::Scratch;
use pxflow_store::{Incoming, Store, each_piece};
use tokio::task::block_in_place;

use crate::Service;
use crate::secrets::Secrets;

pub const MAX_ARTIFACT_BYTES: u64 = 16 << 30;
/// From one Node. Each is an open file until the Node's results have been checked.
const MAX_MADE: usize = 1000;

/// A file that a client is sending.
pub struct Upload {
    pub(crate) access: Authorized,
    pub(crate) file: Incoming,
    most_bytes: u64,
}

impl Upload {
    pub(crate) fn new(store: &Store, access: Authorized, most_bytes: u64) -> Result<Self, Faults> {
        Ok(Self { access, file: store.incoming()?, most_bytes })
    }

    /// Refuses at once a file that is going to be too large.
    pub fn expect(&self, more_bytes: u64) -> Result<(), Faults> {
        let message = || format!("this file may be {} MiB, and it is larger", self.most_bytes >> 20);
        let fits = self.file.size().saturating_add(more_bytes) <= self.most_bytes;
        Ok(fits.then_some(()).ok_or_else(|| {
            Diagnostic::new(Code::ResourceLimit, message()).param("amount", self.most_bytes)
        })?)
    }

    pub fn write(&mut self, piece: &[u8]) -> Result<(), Faults> {
        self.expect(piece.len() as u64)?;
        Ok(self.file.write(piece)?)
    }

    pub fn copy(mut self, path: &std::path::Path) -> Result<Self, Faults> {
        let copied = std::fs::File::open(path).and_then(|file| each_piece(file, |piece| self.write(piece)));
        copied.map_err(|error| {
            Diagnostic::new(Code::FileUnreadable, format!("cannot read {}: {error}", path.display()))
        })??;
        Ok(self)
    }
}

impl Service {
    pub fn begin_artifact(&self, principal: &PrincipalRef, project: &Project) -> Result<Upload, Faults> {
        Upload::new(
            &self.store,
            self.authorizer.authorize(principal, project, Permission::Execute)?,
            MAX_ARTIFACT_BYTES,
        )
    }

    pub async fn keep_artifact(&self, upload: Upload) -> Result<Digest, Faults> {
        let file = block_in_place(|| upload.file.finish())?;
        Ok(self.write(&upload.access, move |writer| writer.add_artifact(&file).map(|()| file.digest)).await?)
    }

    /// Its file, checked against its digest. Knowing a digest gives nothing of another Project's.
    pub fn artifact(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        digest: Digest,
    ) -> Result<PathBuf, Faults> {
        Ok(self.artifact_file(
            &self.authorizer.authorize(principal, project, Permission::ReadArtifact)?,
            digest,
        )?)
    }

    pub(crate) fn artifact_file(&self, access: &Authorized, digest: Digest) -> Result<PathBuf, Diagnostic> {
        block_in_place(|| self.store.read(access, |reader| reader.artifact(digest)))?
            .ok_or_else(|| unknown(access, digest))
    }

    pub(crate) fn check_artifacts(
        &self,
        access: &Authorized,
        ports: &Ports,
        inputs: &Inputs,
    ) -> Result<(), Faults> {
        let mut faults = Faults::default();
        for (position, contract) in ports.iter().enumerate() {
            for digest in inputs.value(position).map(|value| contract.artifacts(value)).unwrap_or_default() {
                if !self.store.read(access, |reader| reader.has_artifact(digest))? {
                    faults.push(unknown(access, digest).at(format!("/inputs/{}", contract.key())));
                }
            }
        }
        faults.or(())
    }
}

fn unknown(access: &Authorized, digest: Digest) -> Diagnostic {
    Diagnostic::new(Code::TargetNotFound, format!("{} has no artifact {digest}", access.project()))
        .help("upload the file first")
}

/// A file that a Node returned. It is kept only if all of the Node's results are sound.
pub struct Made {
    pub file: Incoming,
    pub result: usize,
    pub media_type: Option<String>,
    pub extension: Option<String>,
}

/// Takes in the files that one call returns.
pub struct Collector<'a> {
    pub store: &'a Store,
    pub scratch: Option<&'a Scratch>,
    pub given: &'a [Digest],
    pub secrets: &'a Secrets,
    /// One file can go by many paths, so copying has the same quota as writing had.
    pub bytes_left: u64,
    pub by_path: HashMap<String, Digest>,
    pub made: Vec<Made>,
}

impl Collector<'_> {
    /// Replaces `place`, which should name a file or an artifact that the Node was given, with its digest.
    pub fn take(&mut self, place: &mut Json<'_>, result: usize) -> Result<(), Diagnostic> {
        let wrong = |why: String| Diagnostic::new(Code::TypeIncompatible, why);
        let text = |name: &str| place.get(name).and_then(Json::as_str);
        let digest = match (place.as_str().map(str::parse), text("path")) {
            (Some(Ok(digest)), _) if self.given.contains(&digest) => digest,
            (Some(Ok(digest)), _) => {
                return Err(wrong(format!("{digest} is not one of the artifacts that the Node was given")));
            }
            (_, Some(path)) if self.by_path.contains_key(path) => self.by_path[path],
            (_, Some(path)) => {
                let file = self.copy(path)?;
                let is_plain = |text: &&str, most: usize, marks: &str| {
                    (1..=most).contains(&text.len())
                        && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
                };
                let is_safe = |text: &&str| self.secrets.found_in(text.as_bytes()).is_none();
                let media_type = text("mediaType")
                    .filter(|text| is_plain(text, 200, "/+-._;= "))
                    .filter(is_safe)
                    .map(String::from);
                let extension = path
                    .rsplit_once('.')
                    .map(|(_, extension)| extension)
                    .filter(|text| is_plain(text, 8, ""));
                let digest = *self.by_path.entry(path.into()).or_insert(file.digest());
                self.made.push(Made {
                    file,
                    result,
                    media_type,
                    extension: extension.filter(is_safe).map(String::from),
                });
                digest
            }
            _ => return Err(wrong(format!("expected an artifact, found {}", place.described()))),
        };
        *place = Json::Text(digest.to_string().into());
        Ok(())
    }

    fn copy(&mut self, path: &str) -> Result<Incoming, Diagnostic> {
        let too_much = |what: &str| Diagnostic::new(Code::ResourceLimit, format!("a Node may return {what}"));
        if self.made.len() == MAX_MADE {
            return Err(too_much(&format!("{MAX_MADE} artifacts")));
        }
        let unreadable = |error: std::io::Error| {
            let shown = &path[..path.floor_char_boundary(200)];
            Diagnostic::new(Code::TypeIncompatible, format!("the artifact {shown:?} cannot be read: {error}"))
                .help("write it under /tmp")
        };
        let source = self
            .scratch
            .map_or(Err(std::io::ErrorKind::NotFound.into()), |scratch| scratch.open(path))
            .map_err(unreadable)?;
        let (mut file, overlap, mut recent) = (self.store.incoming()?, self.secrets.overlap(), Vec::new());
        let copied = each_piece(source, |piece| {
            self.bytes_left = self
                .bytes_left
                .checked_sub(piece.len() as u64)
                .ok_or_else(|| too_much("no more than it may write"))?;
            if overlap > 0 {
                recent.drain(..recent.len().saturating_sub(overlap));
                recent.extend_from_slice(piece);
                self.secrets.found_in(&recent).map_or(Ok(()), |name| Err(crate::failure::leaks(name)))?;
            }
            Ok::<_, Diagnostic>(file.write(piece)?)
        });
        copied.map_err(unreadable)?.map(|()| file)
    }
}
