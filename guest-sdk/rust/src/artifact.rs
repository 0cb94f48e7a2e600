//! Artifacts: files that pass between Nodes without being held in memory.

use std::sync::atomic::{AtomicU32, Ordering};
use std::{fs::File, io, io::Write, path::PathBuf};

use serde_json::{Value as Json, json};

use crate::{Value, describe::Records, value::Read, writer::Writer};

/// A file that arrived as an input, or one to return.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Artifact(Source);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Source {
    Digest(String),
    File { path: PathBuf, media_type: Option<String> },
}

impl Artifact {
    /// A new, empty artifact, and the file to write it through.
    pub fn create() -> io::Result<(Self, File)> {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let folder = if cfg!(target_family = "wasm") { "/tmp".into() } else { std::env::temp_dir() };
        loop {
            let path = folder.join(format!("pxflow-artifact-{}", NEXT.fetch_add(1, Ordering::Relaxed)));
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => return Ok((Self::from_path(path), file?)),
            }
        }
    }

    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> io::Result<Self> {
        let (artifact, mut file) = Self::create()?;
        file.write_all(bytes.as_ref())?;
        Ok(artifact)
    }

    /// A file that exists. To be returned from the sandbox, it must be under `/tmp`.
    pub fn from_path(path: impl Into<PathBuf>) -> Self {
        Self(Source::File { path: path.into(), media_type: None })
    }

    /// One that arrived, by its `sha256:HEX`.
    pub fn from_digest(digest: impl Into<String>) -> Self {
        Self(Source::Digest(digest.into()))
    }

    /// Names the type of a new file. One that arrived keeps its own.
    pub fn with_media_type(mut self, name: impl Into<String>) -> Self {
        if let Source::File { media_type, .. } = &mut self.0 {
            *media_type = Some(name.into());
        }
        self
    }

    /// A new file has none until the host stores it.
    pub fn digest(&self) -> Option<&str> {
        match &self.0 {
            Source::Digest(digest) => Some(digest),
            Source::File { .. } => None,
        }
    }

    pub fn path(&self) -> PathBuf {
        match &self.0 {
            Source::Digest(digest) => format!("/artifacts/{}", digest.trim_start_matches("sha256:")).into(),
            Source::File { path, .. } => path.clone(),
        }
    }

    pub fn open(&self) -> io::Result<File> {
        File::open(self.path())
    }
}

impl Value for Artifact {
    fn describe(_: &mut Records) -> Json {
        json!({"kind": "artifact"})
    }

    fn read(json: Json, data: &[u8]) -> Read<Self> {
        String::read(json, data).map(Self::from_digest)
    }

    fn write(&self, out: &mut Writer) {
        match &self.0 {
            Source::Digest(digest) => out.string(digest),
            Source::File { path, media_type } => out.object(|out| {
                out.key("path");
                out.string(&path.to_string_lossy());
                out.field("mediaType", media_type, true);
            }),
        }
    }
}
