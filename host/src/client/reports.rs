//! The client's requests about Reports, and a Report that is being edited through it.

use std::collections::hash_map::{Entry, HashMap};
use std::path::Path;
use std::sync::Arc;

use pxflow_core::port::Interface;
use pxflow_core::report::{
    ApplyReportChange, Connection, PdfArtifact, ReportChange, ReportCommand, ReportDocument, ReportHead,
    ReportTarget, Script,
};
use pxflow_core::{Digest, Faults, ReportKey, Scope, json};
use pxflow_runtime::{ReportApplied, Revision};

use super::{Client, Method, Payload, unique_name};

impl Client {
    pub fn report(
        &self,
        key: &ReportKey,
        Revision { revision_ref, with_later_results }: Revision,
    ) -> Result<ReportHead, Faults> {
        let query = revision_ref
            .map(|it| format!("?revisionRef={it}&withLaterResults={with_later_results}"))
            .unwrap_or_default();
        self.ask(Method::GET, &format!("/reports/{key}{query}"), Payload::Nothing)
    }

    /// `form` is `html`, `pdf` or `pages`.
    pub fn print_report(
        &self,
        key: &ReportKey,
        revision_ref: Option<Digest>,
        form: &str,
    ) -> Result<Vec<u8>, Faults> {
        self.get(&format!(
            "/reports/{key}/{form}{}",
            revision_ref.map(|it| format!("?revisionRef={it}")).unwrap_or_default()
        ))
    }

    pub fn export_paper(&self, document: Digest, path: &Path) -> Result<PdfArtifact, Faults> {
        let pdf: PdfArtifact =
            self.ask(Method::POST, &format!("/artifacts/{document}/pdf"), Payload::Nothing)?;
        self.download(pdf.artifact_ref, path).map(|()| pdf)
    }
}

/// Each edit is checked at once, by the rules that the service will apply to it when it is saved.
pub struct ReportDraft {
    pub document: ReportDocument,
    /// `None` until it is first saved.
    pub revision_ref: Option<Digest>,
    unsaved: Vec<ReportCommand>,
    script: Option<Script>,
    flows: HashMap<Digest, Arc<Interface>>,
}

impl ReportDraft {
    /// For a script, which says all of the Report each time that it runs.
    pub fn declare(key: ReportKey, title: String, script: Script) -> Self {
        let unsaved = vec![ReportCommand::CreateReport { title: title.clone() }];
        Self {
            document: ReportDocument::new(key, title),
            revision_ref: None,
            unsaved,
            script: Some(script),
            flows: HashMap::new(),
        }
    }

    pub fn open(client: &Client, key: &ReportKey, revision_ref: Option<Digest>) -> Result<Self, Faults> {
        let ReportHead { document, revision_ref, .. } =
            client.report(key, Revision { revision_ref, with_later_results: false })?;
        Ok(Self {
            document,
            revision_ref: Some(revision_ref),
            unsaved: Vec::new(),
            script: None,
            flows: HashMap::new(),
        })
    }

    pub fn is_saved(&self) -> bool {
        self.unsaved.is_empty()
    }

    /// Whether the head is another revision than the one that was last saved or taken in, results aside.
    pub fn is_superseded(&self, client: &Client) -> Result<bool, Faults> {
        let head = client.report(self.document.key(), Revision::default())?;
        Ok(Some(head.revision_ref) != self.revision_ref
            && head.document.authored_digest() != self.document.authored_digest())
    }

    pub fn interface(&mut self, client: &Client, connection: &Connection) -> Result<Arc<Interface>, Faults> {
        let target = &connection.flow_target;
        let known = match self.flows.entry(target.revision_ref) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                place.insert(client.flow(&target.flow_key, target.revision_ref)?.wiring().interface.clone())
            }
        };
        Ok(known.clone())
    }

    /// All of them, or none. With a `client`, a mapping is also checked against its Flow.
    pub fn edit(&mut self, client: Option<&Client>, commands: Vec<ReportCommand>) -> Result<(), Faults> {
        // One command is refused whole, and leaves the rest valid, so that building a Report takes linear time.
        let is_compound = commands.len() > 1 || commands.iter().any(|it| self.document.relies_on_text(it));
        let before = is_compound.then(|| self.document.clone());
        let applied = commands.iter().try_for_each(|command| {
            self.check_mapping(client, command).and_then(|()| self.document.apply(command, None))
        });
        let checked = applied.and_then(|()| if is_compound { self.document.check() } else { Ok(()) });
        checked
            .map(|()| self.unsaved.extend(commands))
            .inspect_err(|_| before.into_iter().for_each(|before| self.document = before))
    }

    fn check_mapping(&mut self, client: Option<&Client>, command: &ReportCommand) -> Result<(), Faults> {
        let (key, input_mappings, result_mappings) = match command {
            ReportCommand::SetReportFlowInputSource { connection_key, mapping } => {
                (connection_key, vec![mapping.clone()], Vec::new())
            }
            ReportCommand::SetReportFlowResultTarget { connection_key, mapping } => {
                (connection_key, Vec::new(), vec![mapping.clone()])
            }
            _ => return Ok(()),
        };
        let alone = Connection { input_mappings, result_mappings, ..self.document.connection(key)?.clone() };
        let interface = client.map(|client| self.interface(client, &alone)).transpose()?;
        interface.map_or(Ok(()), |interface| self.document.check_against(&alone, &interface))
    }

    /// Saves the edits, if there are any, and then does what `starts` say.
    pub fn commit(
        &mut self,
        client: &Client,
        starts: Vec<ReportCommand>,
    ) -> Result<Option<ReportApplied>, Faults> {
        let save = (!self.is_saved()).then_some(ReportCommand::SaveReportRevision { script: self.script });
        let commands: Vec<_> = self.unsaved.iter().cloned().chain(save).chain(starts).collect();
        if commands.is_empty() {
            return Ok(None);
        }
        let scope = Scope::Project { project: client.project.clone() };
        let target =
            ReportTarget { scope, report_key: self.document.key().clone(), revision_ref: self.revision_ref };
        let apply = ApplyReportChange {
            command_id: unique_name().into(),
            plan_digest: None,
            change: ReportChange { target, commands, origin: pxflow_core::change::Surface::Sdk },
        };
        let answer: Result<ReportApplied, _> = client.ask_installation(
            Method::POST,
            "/v1/report-changes/apply",
            Payload::Json(&json::compact(&apply)),
        );
        let saved = match &answer {
            Ok(applied) => Some(applied.plan.new_revision_ref),
            Err(faults) => {
                faults.first().and_then(|fault| fault.params.get("savedRevisionRef")?.as_str()?.parse().ok())
            }
        };
        if let Some(saved) = saved {
            self.unsaved.clear();
            // A script's first save may have met what others have added.
            if self.revision_ref.replace(saved).is_none() {
                self.refresh(client)?;
            }
        }
        answer.map(Some)
    }

    /// Takes in the results that have been applied since, and keeps the unsaved edits.
    pub fn refresh(&mut self, client: &Client) -> Result<(), Faults> {
        if self.revision_ref.is_some() {
            let mut head = client.report(
                self.document.key(),
                Revision { revision_ref: self.revision_ref, with_later_results: true },
            )?;
            self.unsaved.iter().try_for_each(|command| head.document.apply(command, None))?;
            (self.document, self.revision_ref) = (head.document, Some(head.revision_ref));
        }
        Ok(())
    }
}
