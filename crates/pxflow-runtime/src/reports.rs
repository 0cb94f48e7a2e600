//! Reading and saving Reports: each change is planned against the head, then applied in one transaction.

use std::sync::Arc;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::change::{Actor, AuthoringProvenance, Diff, Impact, Listing, Plan, Stage, check_planned};
use pxflow_core::report::{
    ApplyReportChange, Connection, Edited, Marks, ReportChange, ReportCommand, ReportDocument, ReportHead,
};
use pxflow_core::run::{Batch, Run};
use pxflow_core::{Code, Diagnostic, Digest, Faults, PrincipalRef, Project, ReportKey, json};
use pxflow_store::{Error, Object, Receipt, ReportRevision, Writer};
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use crate::Service;
use crate::resolving::Resolved;
use crate::runs::check_limit;
use crate::saving::MAX_SAVE_TRIES;

#[derive(Clone, Copy, Default, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Revision {
    /// By default, the head.
    pub revision_ref: Option<Digest>,
    /// Then it is the head, if only projections have come between.
    pub with_later_results: bool,
}

#[derive(Serialize, Deserialize, schemars::JsonSchema)]
pub struct ReportApplied {
    #[serde(flatten)]
    pub plan: Plan,
    /// In the order of their commands. Each is on disk.
    pub runs: Vec<Arc<Run>>,
    pub batches: Vec<Batch>,
}

/// The next generation of a Report, ready for a write.
pub(crate) struct NextRevision {
    pub key: ReportKey,
    listing: Listing,
    head: Option<ReportRevision>,
    pub revision: ReportRevision,
    /// `None` if the head already has these bytes.
    document: Option<Object>,
}

impl NextRevision {
    pub fn is_new(&self) -> bool {
        self.document.is_some()
    }

    /// For a projection's. A conflict if the head has moved.
    pub fn write(&self, writer: &Writer<'_>) -> Result<(), Error> {
        self.add(writer, None)
    }

    /// The same, for a revision that someone made.
    pub fn save(&self, writer: &Writer<'_>, provenance: &AuthoringProvenance) -> Result<(), Error> {
        let stage = |it: ReportRevision| Stage::new(it.revision_ref, it.generation);
        self.add(writer, Some(&provenance.of(self.head.map(stage), stage(self.revision))))
    }

    fn add(&self, writer: &Writer<'_>, provenance: Option<&AuthoringProvenance>) -> Result<(), Error> {
        let (ReportRevision { generation, authored_digest, .. }, authoring) =
            (self.revision, provenance.map(|it| (&self.listing, it)));
        self.document.iter().try_for_each(|document| {
            writer.add_report_revision(&self.key, generation, document, authored_digest, authoring)
        })
    }
}

struct Planned {
    plan: Plan,
    head: Option<ReportRevision>,
    document: ReportDocument,
    bytes: Vec<u8>,
    /// If they have changed.
    marks: Option<Marks>,
}

impl Service {
    pub fn reports(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        after: Option<&ReportKey>,
        limit: u32,
    ) -> Result<Vec<ReportKey>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadReport)?;
        check_limit(limit, "after")?;
        Ok(self.store.read(&access, |reader| reader.report_keys(after, limit))?)
    }

    pub fn report(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        key: &ReportKey,
        which: Revision,
    ) -> Result<ReportHead, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadReport)?;
        let mut named = which.revision_ref;
        if let Some(expected) = named.filter(|_| which.with_later_results)
            && let Some(head) = self.store.read(&access, |reader| reader.report_head(key))?
            && self.is_as_authored(&access, key, expected, &head)?
        {
            named = Some(head.revision_ref);
        }
        let (ReportRevision { revision_ref, generation, .. }, document) =
            block_in_place(|| self.stored_report(&access, key, named))?;
        Ok(ReportHead { revision_ref, generation, document })
    }

    pub(crate) fn stored_report(
        &self,
        access: &Authorized,
        key: &ReportKey,
        revision_ref: Option<Digest>,
    ) -> Result<(ReportRevision, ReportDocument), Diagnostic> {
        let found = self.store.read(access, |reader| {
            let revision = revision_ref
                .map_or_else(|| reader.report_head(key), |named| reader.report_revision(key, named))?;
            revision.map(|revision| Ok((revision, reader.report_document(&revision)?))).transpose()
        });
        found?.ok_or_else(|| {
            let which = revision_ref.map(|named| format!("revision {named} of a ")).unwrap_or_default();
            Diagnostic::new(
                Code::TargetNotFound,
                format!("{} has no {which}Report `{key}`", access.project()),
            )
        })
    }

    /// Whether only projections have come between `expected` and the head.
    pub(crate) fn is_as_authored(
        &self,
        access: &Authorized,
        key: &ReportKey,
        expected: Digest,
        head: &ReportRevision,
    ) -> Result<bool, Error> {
        let is_alike = |found: ReportRevision| found.authored_digest == head.authored_digest;
        Ok(expected == head.revision_ref
            || self.store.read(access, |reader| reader.report_revision(key, expected))?.is_some_and(is_alike))
    }

    pub(crate) fn connected_flow(
        &self,
        access: &Authorized,
        connection: &Connection,
    ) -> Result<Arc<Resolved>, Faults> {
        let (target, key) = (&connection.flow_target, &connection.connection_key);
        let found = match target.project()? {
            project if project == access.project() => {
                self.catalog.flow(&self.store, access, &target.flow_key, target.revision_ref)
            }
            other => Err(Diagnostic::new(
                Code::TargetNotFound,
                format!("the Flow `{}` belongs to {other}", target.flow_key),
            )
            .help("import it into this Project")
            .into()),
        };
        found.map_err(|faults| {
            faults.map(|mut fault| {
                if fault.code == Code::TargetNotFound {
                    fault.code = Code::ReportFlowRevisionNotFound;
                }
                fault.param("connectionKey", key).at(format!("/flowConnections/{key}/flowTarget"))
            })
        })
    }

    pub(crate) fn next_revision(
        &self,
        report: &ReportDocument,
        head: Option<ReportRevision>,
        bytes: &[u8],
        authored_digest: Digest,
    ) -> Result<NextRevision, Error> {
        let revision_ref = Digest::of_bytes(bytes);
        let document = head
            .is_none_or(|head| head.revision_ref != revision_ref)
            .then(|| self.store.stage(bytes))
            .transpose()?;
        let revision = ReportRevision {
            revision_ref,
            generation: generation_after(head, revision_ref),
            authored_digest,
        };
        Ok(NextRevision {
            key: report.key().clone(),
            listing: Listing::of_report(report, revision_ref),
            head,
            revision,
            document,
        })
    }

    /// Changes and runs nothing.
    pub fn plan_report_change(&self, actor: Actor<'_>, change: &ReportChange) -> Result<Plan, Faults> {
        let access =
            self.authorizer.authorize(actor.principal, change.target.project()?, Permission::WriteReport)?;
        check_not_signing(actor, change)?;
        block_in_place(|| self.plan_report(&access, change, true)).map(|planned| planned.plan)
    }

    fn plan_report(
        &self,
        access: &Authorized,
        change: &ReportChange,
        shows_diff: bool,
    ) -> Result<Planned, Faults> {
        let key = &change.target.report_key;
        let (head, before, marks) = self.store.read(access, |reader| {
            let head = reader.report_head(key)?;
            Ok((head, head.map(|head| reader.report_document(&head)).transpose()?, reader.report_marks(key)?))
        })?;
        if let Some((expected, head)) = change.target.revision_ref.zip(head)
            && !self.is_as_authored(access, key, expected, &head)?
        {
            return Err(stale(key, &head).into());
        }
        let Edited { document, marks: new_marks } =
            change.edit(before.as_ref(), marks.clone(), access.principal())?;
        let mut faults = Faults::default();
        for connection in &document.flow_connections {
            let flow = self.connected_flow(access, connection);
            faults.note(
                flow.and_then(|flow| document.check_against(connection, &flow.flow.wiring().interface)),
            );
        }
        let is_new = |(key, it): &(_, &_)| {
            before.as_ref().is_none_or(|before| before.attachments.get(*key) != Some(*it))
        };
        for (key, attachment) in document.attachments.iter().filter(is_new) {
            faults.note(
                self.check_file(access, &attachment.file)
                    .map_err(|fault| fault.at(format!("/attachments/{key}"))),
            );
        }
        let bytes = faults.or(()).and_then(|()| Ok(document.encode()?))?;
        let new_revision_ref = Digest::of_bytes(&bytes);
        let plan = Plan {
            // A projection that comes between planning and applying does not spoil the plan.
            plan_digest: Digest::of_bytes(json::compact(&(change, head.map(|head| head.authored_digest)))),
            new_revision_ref,
            new_generation: generation_after(head, new_revision_ref),
            impact: Impact {
                diff: if shows_diff { Diff::of_reports(before.as_ref(), &document) } else { Vec::new() },
                ..Impact::default()
            },
        };
        Ok(Planned { plan, head, document, bytes, marks: new_marks.filter(|new| *new != marks) })
    }

    pub(crate) fn check_file(
        &self,
        access: &Authorized,
        file: &pxflow_core::report::File,
    ) -> Result<(), Diagnostic> {
        let missing = || {
            let message = format!("{} has no artifact {} of {} bytes", access.project(), file.src, file.size);
            Diagnostic::new(Code::TargetNotFound, message).help("upload the file first")
        };
        (self.store.read(access, |reader| reader.artifact_size(file.src))? == Some(file.size))
            .then_some(())
            .ok_or_else(missing)
    }

    /// Saves the edits, and then starts the Runs. Sending it again gives the same revision and the same Runs.
    /// A Run that is refused leaves the edits saved, and its faults name that revision.
    pub async fn apply_report_change(
        self: &Arc<Self>,
        actor: Actor<'_>,
        apply: &ApplyReportChange,
    ) -> Result<ReportApplied, Faults> {
        check_not_signing(actor, &apply.change)?;
        let (target, (edits, starts)) = (&apply.change.target, apply.change.split()?);
        let needs = if edits.is_empty() { Permission::Execute } else { Permission::WriteReport };
        let access = self.authorizer.authorize(actor.principal, target.project()?, needs)?;
        let (plan, saved) = match edits.is_empty() {
            true => (None, None),
            false => {
                self.save_report(&access, actor, apply).await.map(|(plan, saved)| (Some(plan), saved))?
            }
        };
        let (plan, document) = match plan.clone().zip(saved) {
            Some(known) => known,
            None => {
                let pinned = plan.as_ref().map(|plan| plan.new_revision_ref).or(target.revision_ref);
                let unnamed = || {
                    Diagnostic::new(Code::SchemaInvalid, "a Run needs the Report's `revisionRef`")
                        .at("/target")
                };
                let pinned = Some(pinned.ok_or_else(unnamed)?);
                let (revision, document) =
                    block_in_place(|| self.stored_report(&access, &target.report_key, pinned))?;
                let ReportRevision { revision_ref, generation, .. } = revision;
                let as_it_is = Plan {
                    plan_digest: revision_ref,
                    new_revision_ref: revision_ref,
                    new_generation: generation,
                    impact: Impact::default(),
                };
                (plan.unwrap_or(as_it_is), document)
            }
        };
        let started = self
            .start_connections(&access, &apply.command_id, (&document, plan.new_revision_ref), starts)
            .await;
        let (runs, batches) = started
            .map_err(|faults| faults.map(|fault| fault.param("savedRevisionRef", plan.new_revision_ref)))?;
        Ok(ReportApplied { plan, runs, batches })
    }

    /// With the document, unless the command had been applied before.
    async fn save_report(
        &self,
        access: &Authorized,
        actor: Actor<'_>,
        apply: &ApplyReportChange,
    ) -> Result<(Plan, Option<ReportDocument>), Faults> {
        let (ApplyReportChange { command_id, plan_digest, change }, command_digest) =
            (apply, Digest::of_bytes(json::compact(apply)));
        for _ in 0..MAX_SAVE_TRIES {
            if let Some(plan) = self.first_answer(access, command_id, command_digest)? {
                return Ok((plan, None));
            }
            let (Planned { plan, document, marks, .. }, next) = block_in_place(|| {
                let planned = self.plan_report(access, change, plan_digest.is_some())?;
                plan_digest.map_or(Ok(()), |expected| check_planned(expected, planned.plan.plan_digest))?;
                let next = self.next_revision(
                    &planned.document,
                    planned.head,
                    &planned.bytes,
                    planned.document.authored_digest(),
                )?;
                Ok::<_, Faults>((planned, next))
            })?;
            let (command_id, receipt) = (command_id.clone(), Receipt { command_digest, plan: plan.clone() });
            let provenance = actor.provenance(change.origin, plan.plan_digest, command_digest);
            let provenance = AuthoringProvenance { command_id: Some(command_id.clone()), ..provenance };
            let written = self.write(access, move |writer| {
                next.save(writer, &provenance)?;
                marks.iter().try_for_each(|marks| writer.set_report_marks(&next.key, marks))?;
                writer.add_receipt(&command_id, &receipt)
            });
            match written.await {
                Err(Error::Conflict) => {}
                written => return Ok(written.map(|()| (plan, Some(document)))?),
            }
        }
        Err(Error::Conflict.into())
    }
}

/// A sign-off is a person's word.
fn check_not_signing(actor: Actor<'_>, change: &ReportChange) -> Result<(), Diagnostic> {
    let signs = |it: &_| matches!(it, ReportCommand::SetReportMetadata { sign_off: Some(_), .. });
    match change.commands.iter().position(signs).filter(|_| actor.assistant.is_some()) {
        None => Ok(()),
        Some(index) => Err(Diagnostic::new(Code::PermissionDenied, "an assistant cannot sign a Report off")
            .at(format!("/commands/{index}/signOff"))
            .help("ask a person to, in the Workbench or with `pxlab report sign`")),
    }
}

pub(crate) fn generation_after(head: Option<ReportRevision>, revision_ref: Digest) -> u64 {
    head.map_or(0, |head| head.generation + u64::from(head.revision_ref != revision_ref))
}

pub(crate) fn stale(key: &ReportKey, head: &ReportRevision) -> Diagnostic {
    Diagnostic::new(Code::StaleRevision, format!("the Report `{key}` has been edited since it was read"))
        .param("revisionRef", head.revision_ref)
        .param("generation", head.generation)
        .at("/target/revisionRef")
        .help("open it again")
}
