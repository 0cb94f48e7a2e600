//! Opens the FILE of a command: Python source, evaluated in the sandbox, or a `.pxflow` document.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use pxflow_core::flow::{DetectedFormat, Draft, Flow};
use pxflow_core::value::MAX_PAYLOAD_BYTES;
use pxflow_core::{Code, Diagnostic, Digest, Faults};
use pxflow_runtime::authoring;

use super::progress::Spinner;
use super::{block_on, terminal};
use crate::home;

#[derive(clap::Args)]
pub struct Source {
    /// A .py file that declares a Flow, or a .pxflow document
    pub file: PathBuf,
    /// Which Flow, where the file declares several
    #[arg(long, value_name = "KEY")]
    flow: Option<String>,
}

pub struct Opened {
    pub draft: Result<Draft, Faults>,
    /// Of a document's bytes, exactly as they are in the file.
    pub byte_digest: Option<Digest>,
    /// For a document of a future or legacy format, which can only be kept.
    pub read_only: Option<Option<DetectedFormat>>,
}

impl Source {
    pub fn open(&self) -> Opened {
        let mut opened = Opened { draft: Err(Faults::default()), byte_digest: None, read_only: None };
        let is_python = self.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("py"));
        opened.draft = read(&self.file).map_err(Faults::from).and_then(|bytes| {
            if is_python {
                return self.declare();
            }
            opened.byte_digest = Some(Digest::of_bytes(&bytes));
            let flow = Flow::decode(&bytes).map_err(|undecodable| {
                opened.read_only = undecodable.recovery.map(|recovery| recovery.detected_format);
                undecodable.faults.map(|fault| fault.located(&self.file.to_string_lossy()))
            })?;
            match self.flow.as_ref().filter(|key| *key != flow.flow_key.as_str()) {
                Some(key) => Err(Diagnostic::new(
                    Code::TargetNotFound,
                    format!("the document is `{}`, not `{key}`", flow.flow_key),
                )
                .into()),
                None => Ok(flow.into()),
            }
        });
        opened
    }

    fn declare(&self) -> Result<Draft, Faults> {
        // A link is followed first, since the sandbox follows none out of the folder that it is given.
        let path = self.file.canonicalize().map_err(|error| unreadable(&self.file, error))?;
        let (Some(folder), Some(name)) = (path.parent(), path.file_name().and_then(|name| name.to_str()))
        else {
            return Err(unreadable(&self.file, "its name is not valid Unicode").into());
        };
        let (cache, spinner) = (home::folders()?.cache, Spinner::default());
        let (draft, log) =
            block_on(authoring::declare(&cache, folder, name, self.flow.as_deref(), &|step| {
                spinner.show(step)
            }))?;
        spinner.finish();
        terminal::show_log(name, &log);
        draft
    }
}

/// Stops at the size limit, so that naming a huge file or an endless device by mistake is harmless.
pub fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    let limit = MAX_PAYLOAD_BYTES as u64;
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, error))?;
    if bytes.len() > MAX_PAYLOAD_BYTES {
        return Err(Diagnostic::new(
            Code::ResourceLimit,
            format!("{} is larger than {} MiB", path.display(), limit >> 20),
        ));
    }
    Ok(bytes)
}

pub fn unreadable(path: &Path, reason: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::FileUnreadable, format!("cannot read {}: {reason}", path.display()))
}
