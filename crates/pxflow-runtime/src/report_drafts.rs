//! What an editor shows of a Report that is being written. Nothing here changes anything.

use std::collections::BTreeMap;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::report::{
    Choices, Connection, Drafted, ReportCommand, ReportDocument, Source, Standing, Target,
};
use pxflow_core::{ConnectionKey, Digest, Faults, PrincipalRef, Project, json};
use pxflow_report::Typeset;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use crate::Service;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReportDraft {
    /// The revision that it is a draft of. Left out for an Engineering Paper's document.
    #[serde(skip_serializing_if = "Option::is_none")]
    revision_ref: Option<Digest>,
    /// Its values are as a person writes them. Its results and sign-offs are not read.
    document: ReportDocument,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReportDraftView {
    /// Whether the caller has no permission to save it.
    read_only: bool,
    /// What keeps it from being saved.
    diagnostics: Faults,
    /// The edits that make it of its revision, if it can be saved.
    commands: Vec<ReportCommand>,
    /// In canonical form, if it is a valid draft of no revision.
    #[serde(skip_serializing_if = "Option::is_none")]
    document: Option<ReportDocument>,
    /// What a sign-off would vouch for.
    content_digest: Digest,
    /// Of each place for results, by its JSON Pointer.
    standings: BTreeMap<String, Standing>,
    /// Those whose Flows can be read.
    connections: BTreeMap<ConnectionKey, ConnectionView>,
    #[serde(flatten)]
    typeset: Typeset,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ConnectionView {
    /// The Flow's.
    label: String,
    /// The Flow's head, if that is not the revision that is pinned.
    #[serde(skip_serializing_if = "Option::is_none")]
    newer_revision_ref: Option<Digest>,
    inputs: Vec<Choices<Source>>,
    results: Vec<Choices<Target>>,
}

impl Service {
    pub fn view_report_draft(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        draft: ReportDraft,
    ) -> Result<ReportDraftView, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadReport)?;
        block_in_place(|| self.view_draft(&access, draft))
    }

    fn view_draft(&self, access: &Authorized, draft: ReportDraft) -> Result<ReportDraftView, Faults> {
        let (key, revision_ref) = (draft.document.key(), draft.revision_ref);
        let base = match revision_ref {
            Some(_) => self.stored_report(access, key, revision_ref)?.1,
            None => ReportDocument::new(key.clone(), String::new()),
        };
        let read_only =
            self.authorizer.authorize(access.principal(), access.project(), Permission::WriteReport).is_err();
        // Working out the commands costs as much as saving, which a reader may not ask for.
        let Drafted { document, mut commands, mut faults } =
            base.drafted(draft.document, revision_ref.is_some() && !read_only);
        let (is_whole, mut connections) = (faults.is_empty(), BTreeMap::new());
        for connection in &document.flow_connections {
            let viewed = faults.note(self.view_connection(access, &document, connection));
            if let Some((view, fit)) = viewed {
                // A value that cannot be read would be blamed a second time, for its mapping.
                faults.note(if is_whole { fit } else { Ok(()) });
                connections.insert(connection.connection_key.clone(), view);
            }
        }
        commands.retain(|_| faults.is_empty());
        let standings = document.standings();
        Ok(ReportDraftView {
            typeset: Typeset::new(&document, Digest::of_bytes(json::readable(&document)), &standings)?,
            content_digest: document.content_digest(),
            standings: standings.into_iter().map(|(item, standing)| (item.pointer(), standing)).collect(),
            document: (revision_ref.is_none() && faults.is_empty()).then_some(document),
            read_only,
            diagnostics: faults,
            commands,
            connections,
        })
    }

    /// With whether its mappings fit its Flow.
    fn view_connection(
        &self,
        access: &Authorized,
        document: &ReportDocument,
        connection: &Connection,
    ) -> Result<(ConnectionView, Result<(), Faults>), Faults> {
        let (resolved, pinned) = (self.connected_flow(access, connection)?, &connection.flow_target);
        let (interface, definitions) =
            (&resolved.flow.wiring().interface, resolved.flow.type_definitions.as_ref());
        let head = self.store.read(access, |reader| reader.flow_head(&pinned.flow_key))?;
        let view = ConnectionView {
            label: resolved.flow.label.clone(),
            newer_revision_ref: head.map(|it| it.revision_ref).filter(|it| *it != pinned.revision_ref),
            inputs: document.source_choices(interface, definitions),
            results: document.target_choices(interface, definitions),
        };
        Ok((view, document.check_against(connection, interface)))
    }
}
