//! Builds packages. The same inputs give the same bytes, and the reader opens whatever is built.

mod assembly;
mod project;
mod release;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use pxflow_core::{Code, Diagnostic, PackageKey, PublisherKey};

pub use self::project::ProjectBuilder;
pub use self::release::Builder;
use crate::Limit;

/// Whose package it is, and which.
#[derive(Clone, Debug)]
pub struct Header {
    pub publisher: PublisherKey,
    pub key: PackageKey,
    /// A semantic version.
    pub version: String,
}

/// Where a file's bytes come from.
#[derive(Clone, Debug)]
pub enum Source {
    File(PathBuf),
    Bytes(Vec<u8>),
}

impl Source {
    /// `name` stands for the source in messages.
    fn load(&self, name: &str) -> Result<Cow<'_, [u8]>, Diagnostic> {
        let unreadable = |error| {
            Diagnostic::new(Code::FileUnreadable, format!("cannot read the file for `{name}`: {error}"))
        };
        let bytes = match self {
            Self::Bytes(bytes) => Cow::from(bytes),
            Self::File(path) => {
                let (file, mut bytes) = (File::open(path).map_err(unreadable)?, Vec::new());
                Limit::SingleEntry.check_entry(name, file.metadata().map_err(unreadable)?.len())?;
                file.take(Limit::SingleEntry.most() + 1).read_to_end(&mut bytes).map_err(unreadable)?;
                bytes.into()
            }
        };
        Limit::SingleEntry.check_entry(name, bytes.len() as u64).map(|()| bytes)
    }
}
