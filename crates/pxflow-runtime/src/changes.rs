//! Plans and applies changes to Flows and Functions. Applying plans again, and saves every target or none.

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::change::{
    Actor, Apply, ApprovalRequest, AuthoringProvenance, ChangeApproval, FunctionChange, FunctionCommand,
    FunctionPlan, Kind, Plan, Surface, check_planned,
};
use pxflow_core::flow::FlowChange;
use pxflow_core::{Code, CommandId, Diagnostic, Digest, Faults, PrincipalRef, Project, json};
use pxflow_store::{Error, Receipt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::task::block_in_place;

use crate::Service;
use crate::linked::Evaluator;
use crate::planning::{Planner, Proposal};
use crate::runs::mint;
use crate::saving::MAX_SAVE_TRIES;
use crate::service::now;

type Parts<'a> = (&'a Project, Surface, &'a [FunctionCommand], &'a [FlowChange]);

/// A change to a Flow, or to Functions.
pub trait Change: Serialize + Sync {
    type Plan: Clone + Serialize + DeserializeOwned + Send + 'static;

    fn parts(&self) -> Result<Parts<'_>, Diagnostic>;

    /// `next` gives the revision and the generation that a Flow would have.
    fn plan(&self, plan: FunctionPlan, next: &dyn Fn(&FlowChange) -> (Digest, u64)) -> Self::Plan;
}

impl Change for FlowChange {
    type Plan = Plan;

    fn parts(&self) -> Result<Parts<'_>, Diagnostic> {
        Ok((self.project()?, self.origin, &[], std::slice::from_ref(self)))
    }

    fn plan(
        &self,
        FunctionPlan { plan_digest, impact }: FunctionPlan,
        next: &dyn Fn(&FlowChange) -> (Digest, u64),
    ) -> Plan {
        let (new_revision_ref, new_generation) = next(self);
        Plan { plan_digest, new_revision_ref, new_generation, impact }
    }
}

impl Change for FunctionChange {
    type Plan = FunctionPlan;

    fn parts(&self) -> Result<Parts<'_>, Diagnostic> {
        Ok((self.scope.project("Function")?, self.origin, &self.commands, &self.flow_changes))
    }

    fn plan(&self, plan: FunctionPlan, _: &dyn Fn(&FlowChange) -> (Digest, u64)) -> FunctionPlan {
        plan
    }
}

impl Proposal {
    fn shown(&self) -> FunctionPlan {
        FunctionPlan { plan_digest: self.plan_digest, impact: self.impact.clone() }
    }

    fn plan_of<C: Change>(&self, change: &C) -> C::Plan {
        change.plan(self.shown(), &|change| {
            let revised =
                self.flows.iter().find(|it| it.planned.resolved.flow.flow_key == change.target.flow_key);
            revised
                .map(|it| (it.planned.result.revision_ref, it.planned.result.generation))
                .expect("a Flow with commands is revised")
        })
    }
}

impl Service {
    async fn propose(
        &self,
        access: &Authorized,
        actor: Actor<'_>,
        change: &impl Change,
        is_approved: bool,
    ) -> Result<Proposal, Faults> {
        let (_, _, commands, flows) = change.parts()?;
        if actor.assistant.is_some() && flows.iter().any(|it| !it.functions.is_empty()) {
            return Err(Diagnostic::new(
                Code::PermissionDenied,
                "an assistant writes Functions only with the Function commands",
            )
            .into());
        }
        Box::pin(Planner::propose(Evaluator { service: self, access }, actor, commands, flows, is_approved))
            .await
    }

    /// Changes nothing.
    pub async fn plan_change<C: Change>(&self, actor: Actor<'_>, change: &C) -> Result<C::Plan, Faults> {
        let access = self.authorizer.authorize(actor.principal, change.parts()?.0, Permission::WriteFlow)?;
        Ok(self.propose(&access, actor, change, false).await?.plan_of(change))
    }

    pub async fn apply_change<C: Change>(
        &self,
        actor: Actor<'_>,
        apply: &Apply<C>,
    ) -> Result<C::Plan, Faults> {
        let (Apply { command_id, plan_digest, change }, (project, surface, ..)) =
            (apply, apply.change.parts()?);
        let access = self.authorizer.authorize(actor.principal, project, Permission::WriteFlow)?;
        let command_digest = Digest::of_bytes(json::compact(apply));
        for _ in 0..MAX_SAVE_TRIES {
            let applied = async {
                let approval = actor
                    .assistant
                    .map(|_| self.store.read(&access, |reader| reader.change_approval(*plan_digest)))
                    .transpose()?
                    .flatten();
                let proposal = self.propose(&access, actor, change, approval.is_some()).await?;
                check_planned(*plan_digest, proposal.plan_digest)?;
                let mut provenance = actor.provenance(surface, proposal.plan_digest, proposal.change_digest);
                if let Some(reason) = &proposal.impact.needs_approval {
                    let Some(approval) = approval else {
                        return Err(self.ask_for_approval(&access, actor, reason, &proposal).await);
                    };
                    provenance = provenance.approved(approval);
                }
                let receipt = Receipt { command_digest, plan: proposal.plan_of(change) };
                self.commit(&access, proposal, provenance, (command_id.clone(), receipt)).await
            };
            // A command that was applied before fails as stale, or on its receipt, and gets its first answer.
            match applied.await {
                Ok(Some(plan)) => return Ok(plan),
                failed => match self.first_answer(&access, command_id, command_digest)? {
                    Some(plan) => return Ok(plan),
                    None => drop(failed?),
                },
            }
        }
        Err(Error::Conflict.into())
    }

    /// `None` if another write got there first.
    async fn commit<P: Serialize + Send + 'static>(
        &self,
        access: &Authorized,
        proposal: Proposal,
        provenance: AuthoringProvenance,
        (command_id, receipt): (CommandId, Receipt<P>),
    ) -> Result<Option<P>, Faults> {
        let Proposal { plan_digest, impact, functions, brought, flows, reports, edits, .. } = proposal;
        let provenance = AuthoringProvenance { command_id: Some(command_id.clone()), ..provenance };
        let source = impact.source_edits.first().map(|it| (it.base_digest, it.new_digest));
        let (brought, flows, reports) = block_in_place(|| {
            let flows = flows.into_iter().map(|revised| {
                let mut staged = self.stage(revised.planned)?;
                if let Some((before, after)) = source.filter(|_| revised.is_from_source) {
                    staged.base.iter_mut().for_each(|base| base.source_digest = Some(before));
                    staged.result.source_digest = Some(after);
                }
                Ok((staged, revised.renames))
            });
            let reports = reports.into_iter().map(|it| {
                Ok((
                    self.next_revision(
                        &it.document,
                        Some(it.head),
                        &it.bytes,
                        it.document.authored_digest(),
                    )?,
                    it.marks,
                ))
            });
            Ok::<_, Error>((
                self.stage_brought(brought)?,
                flows.collect::<Result<Vec<_>, Error>>()?,
                reports.collect::<Result<Vec<_>, Error>>()?,
            ))
        })?;
        // The files go first. After a crash they are then ahead of the ledger, as after any edit, and their next run saves them.
        let _turn = if edits.is_empty() { None } else { Some(self.writing_source.lock().await) };
        if !edits.is_empty() {
            block_in_place(|| edits.write())?;
        }
        let written = self.write(access, move |writer| {
            writer.add_receipt(&command_id, &receipt)?;
            if provenance.approval_ref.is_some() && !writer.drop_request(plan_digest)? {
                return Err(Error::Conflict);
            }
            for new in &functions {
                if writer.listing(Kind::Function, new.edit.function_key.as_str())?.map(|it| it.reference)
                    != new.current
                {
                    return Err(Error::Conflict);
                }
            }
            brought.write(writer, &provenance)?;
            for (staged, renames) in &flows {
                staged.write(writer, &provenance)?;
                if !renames.is_empty() {
                    writer.rename_in_drafts(&staged.resolved.flow.flow_key, renames)?;
                }
            }
            for new in &functions {
                writer.set_function_module(
                    &new.edit.function_key,
                    new.edit.version_ref,
                    &new.module,
                    &provenance,
                )?;
            }
            for (next, marks) in &reports {
                next.save(writer, &provenance).and_then(|()| writer.set_report_marks(&next.key, marks))?;
            }
            Ok((receipt.plan, brought, flows))
        });
        let (plan, brought, flows) = match written.await.inspect_err(|_| edits.undo()) {
            Err(Error::Conflict) => return Ok(None),
            written => written?,
        };
        for (staged, _) in flows {
            self.catalog.keep(access.project(), staged.result.revision_ref, staged.resolved.clone());
            self.note_saved(access.project(), staged);
        }
        self.forget_moved(access.project(), brought);
        Ok(Some(plan))
    }

    /// Returns the refusal.
    async fn ask_for_approval(
        &self,
        access: &Authorized,
        actor: Actor<'_>,
        reason: &str,
        proposal: &Proposal,
    ) -> Faults {
        let plan_digest = proposal.plan_digest;
        let functions =
            proposal.functions.iter().map(|it| format!("the Function `{}`", it.edit.function_key));
        let flows =
            proposal.flows.iter().map(|it| format!("the Flow `{}`", it.planned.resolved.flow.flow_key));
        let (changed, client) = (
            Vec::from_iter(functions.chain(flows)).join(", "),
            actor.assistant.map_or("", |it| &it.provider_key),
        );
        let request = ApprovalRequest {
            subject: format!("{changed}, by {client}"),
            plan_digest,
            requested_by: access.principal().clone(),
            requested_at_micros: now(),
            reason: reason.into(),
            plan: proposal.shown(),
        };
        if let Err(error) = self.write(access, move |writer| writer.request_approval(&request)).await {
            return error.into();
        }
        let help = format!(
            "ask a person to review it in Studio or with `pxlab changes{option}`, and to run `pxlab changes approve {}{option}`; then apply it again",
            plan_digest.short(),
            option = access.project().option()
        );
        Diagnostic::new(Code::ApprovalRequired, format!("a person must approve this change, since {reason}"))
            .help(help)
            .into()
    }

    pub fn approval_requests(
        &self,
        principal: &PrincipalRef,
        project: &Project,
    ) -> Result<Vec<ApprovalRequest>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        Ok(self.store.read(&access, |reader| reader.approval_requests())?)
    }

    /// Approving lets code use what has been granted, and so needs what granting needs.
    pub async fn decide_change(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        plan_digest: Digest,
        is_approved: bool,
    ) -> Result<(), Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::Administer)?;
        let approval = ChangeApproval {
            approval_ref: mint("approval"),
            by: principal.clone(),
            at: format!("{:.0}", jiff::Timestamp::now()),
        };
        match self
            .store
            .write(&access, move |writer| writer.decide_change(plan_digest, is_approved.then_some(&approval)))
            .await?
        {
            true => Ok(()),
            false => Err(Diagnostic::new(
                Code::TargetNotFound,
                format!("no change with the plan {plan_digest} waits in {project}"),
            )
            .into()),
        }
    }
}
