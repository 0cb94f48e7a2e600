//! Opens the FILE of a command: Python source, evaluated in the sandbox, a `.pxflow` or an export folder.

use std::path::PathBuf;

use pxflow_core::flow::{DetectedFormat, Draft, Flow, SaveFlow};
use pxflow_core::json::Json;
use pxflow_core::report::ReportDocument;
use pxflow_core::{Code, Diagnostic, Digest, Faults};

use super::{context, terminal};
use crate::client::{Client, moving};
use crate::files::{read, unreadable};

#[derive(clap::Args)]
pub struct Source {
    /// A .py file that declares a Flow, a .pxflow document, or an export folder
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
    /// `client` is asked only for the libraries that the source imports.
    pub fn open(&self, client: &Client) -> Opened {
        let mut opened = Opened { draft: Err(Faults::default()), byte_digest: None, read_only: None };
        if self.file.is_dir() {
            return Opened { draft: self.exported(), ..opened };
        }
        let is_python = self.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("py"));
        opened.draft = read(&self.file).map_err(Faults::from).and_then(|bytes| {
            if is_python {
                return self.declare(client);
            }
            if bytes.starts_with(b"PK\x03\x04") {
                let fault = unreadable(&self.file, "it is an archive, not a Flow");
                return Err(fault.help("use `pxlab package install` or `pxlab project import`").into());
            }
            opened.byte_digest = Some(Digest::of_bytes(&bytes));
            let flow = Flow::decode(&bytes).map_err(|undecodable| {
                if Json::parse(&bytes).is_ok_and(|tree| ReportDocument::is_meant(&tree)) {
                    return unreadable(&self.file, "it is a Report, not a Flow")
                        .help("use `pxlab report`")
                        .into();
                }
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

    fn declare(&self, client: &Client) -> Result<Draft, Faults> {
        // A link is followed first, since the sandbox follows none out of the folder that it is given.
        let path = self.file.canonicalize().map_err(|error| unreadable(&self.file, error))?;
        let (Some(folder), Some(name)) = (path.parent(), path.file_name().and_then(|name| name.to_str()))
        else {
            return Err(unreadable(&self.file, "its name is not valid Unicode").into());
        };
        let show = |log: &str| terminal::show_log(name, log);
        context::authoring(async |authoring| {
            authoring.declare(folder, name, self.flow.as_deref(), &client.libraries(), &show).await
        })
    }

    fn exported(&self) -> Result<Draft, Faults> {
        let documents = moving::read_folder(&self.file)?;
        let mut chosen = documents
            .flows
            .iter()
            .filter(|flow| self.flow.as_ref().is_none_or(|key| key == flow.flow_key.as_str()));
        let fault = match (chosen.next(), chosen.next()) {
            (Some(document), None) => {
                let mut draft = Draft::from(Flow::new(document.clone(), &|_| Ok(None))?);
                SaveFlow { functions: draft.functions, subflows: draft.subflows, .. } =
                    documents.with_all_it_pins(document);
                return Ok(draft);
            }
            (None, _) => Diagnostic::new(Code::TargetNotFound, "the folder has no such Flow"),
            _ => {
                Diagnostic::new(Code::AmbiguousTarget, "the folder has several Flows; name one with `--flow`")
            }
        };
        Err(fault
            .suggest(
                self.flow.as_deref().unwrap_or_default(),
                documents.flows.iter().map(|flow| flow.flow_key.as_str()),
            )
            .into())
    }
}
