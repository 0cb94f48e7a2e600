//! Saving a Flow: every change is planned against a generation, then applied in one transaction.

use std::collections::HashMap;
use std::sync::Arc;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::flow::{ApplyFlowChange, Flow, FlowChange, FlowHead, FlowPlan, SaveFlow};
use pxflow_core::{Code, CommandId, Diagnostic, Digest, Faults, FlowKey, PrincipalRef, Project, json};
use pxflow_store::{Error, Receipt};
use tokio::task::block_in_place;

use crate::Service;
use crate::catalog::Function;
use crate::service::now;

/// A save loses only to another save that succeeds, so this many in a row means a storm of them.
const MAX_SAVE_TRIES: usize = 100;

/// A valid change, and what applying it must write.
struct Planned {
    plan: FlowPlan,
    flow_key: FlowKey,
    /// The canonical bytes, unless the head already has them.
    document: Option<Vec<u8>>,
    /// Versions that the Project lacks, or whose origins have moved.
    functions: Vec<Arc<Function>>,
    moved: Vec<Digest>,
}

impl Service {
    pub fn flow_head(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        key: &FlowKey,
    ) -> Result<FlowHead, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        let missing = || Diagnostic::new(Code::TargetNotFound, format!("{project} has no Flow `{key}`"));
        Ok(self.head(&access, key)?.ok_or_else(missing)?)
    }

    /// The revision's canonical bytes.
    pub fn flow_revision(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        key: &FlowKey,
        revision_ref: Digest,
    ) -> Result<Vec<u8>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        Ok(self.catalog.flow(&self.store, &access, key, revision_ref)?.flow.encode())
    }

    /// Changes nothing.
    pub fn plan_flow_change(
        &self,
        principal: &PrincipalRef,
        change: &FlowChange,
    ) -> Result<FlowPlan, Faults> {
        let access = self.authorizer.authorize(principal, change.target.project()?, Permission::WriteFlow)?;
        block_in_place(|| {
            Ok(self.plan(&access, change, self.head(&access, &change.target.flow_key)?.as_ref())?.plan)
        })
    }

    pub async fn apply_flow_change(
        &self,
        principal: &PrincipalRef,
        apply: &ApplyFlowChange,
    ) -> Result<FlowPlan, Faults> {
        let ApplyFlowChange { command_id, plan_digest, change } = apply;
        let access = self.authorizer.authorize(principal, change.target.project()?, Permission::WriteFlow)?;
        let command_digest = Digest::of_bytes(json::compact(apply));
        let applied = async {
            let planned = block_in_place(|| {
                self.plan(&access, change, self.head(&access, &change.target.flow_key)?.as_ref())
            })?;
            if planned.plan.plan_digest != *plan_digest {
                let fault = Diagnostic::new(Code::StaleRevision, "this is not the change that was planned");
                return Err(fault.at("/planDigest").help("plan it again").into());
            }
            Ok(self.apply(&access, planned, Some((command_id.clone(), command_digest))).await?)
        };
        // A command that was applied before now fails as stale, or on its receipt, and gets its first answer.
        match applied.await {
            Ok(plan) => Ok(plan),
            Err(faults) => match self.store.read(&access, |reader| reader.receipt(command_id))? {
                Some(receipt) if receipt.command_digest == command_digest => Ok(receipt.plan),
                Some(_) => Err(command_conflict(command_id).into()),
                None => Err(faults),
            },
        }
    }

    /// Makes the document the head, planning again if another save gets in first. Saving what is
    /// already there writes nothing.
    pub async fn save_flow(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        save: &SaveFlow,
    ) -> Result<FlowPlan, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::WriteFlow)?;
        for _ in 0..MAX_SAVE_TRIES {
            let planned = block_in_place(|| {
                let head = self.head(&access, &save.document.flow_key)?;
                // A faulty document has no digest, and planning reports its faults in full.
                let own = || {
                    Flow::new(save.document.clone(), &|_| Ok(None))
                        .map(|flow| flow.encode())
                        .unwrap_or_default()
                };
                let change = save.clone().change(project.clone(), || Digest::of_bytes(own()), head.as_ref());
                self.plan(&access, &change, head.as_ref())
            })?;
            match self.apply(&access, planned, None).await {
                Err(Error::Conflict) => {}
                applied => return Ok(applied?),
            }
        }
        Err(Error::Conflict.into())
    }

    fn head(&self, access: &Authorized, key: &FlowKey) -> Result<Option<FlowHead>, Error> {
        self.store.read(access, |reader| reader.flow_head(key))
    }

    fn plan(
        &self,
        access: &Authorized,
        change: &FlowChange,
        head: Option<&FlowHead>,
    ) -> Result<Planned, Faults> {
        let candidate = change.candidate(head)?;
        let (mut faults, mut unsaved, mut functions, mut moved) =
            (Faults::default(), HashMap::new(), Vec::new(), Vec::new());
        for (index, function) in change.functions.iter().enumerate() {
            let under = |faults: Faults| faults.under(format!("/functions/{index}"));
            let Some(function) = faults.note(Function::new(function.clone()).map_err(under)) else {
                continue;
            };
            let version_ref = function.saved.version_ref();
            faults.note(self.check_version(access, &function, version_ref).map_err(under));
            let origins = self.store.read(access, |reader| reader.function_origins(version_ref))?;
            if origins.as_ref() != Some(&function.saved.origins) {
                functions.push(function.clone());
                moved.extend(origins.map(|_| version_ref));
            }
            unsaved.insert(version_ref, function);
        }
        let resolved = faults.note(self.catalog.resolve(&self.store, access, candidate, unsaved));
        let bytes = faults.or(resolved.map(|resolved| resolved.flow.encode()).unwrap_or_default())?;
        let plan = change.plan(head, Digest::of_bytes(&bytes))?;
        let is_new = head.is_none_or(|head| head.revision_ref != plan.new_revision_ref);
        Ok(Planned {
            plan,
            flow_key: change.target.flow_key.clone(),
            document: is_new.then_some(bytes),
            functions,
            moved,
        })
    }

    fn check_version(
        &self,
        access: &Authorized,
        function: &Function,
        version_ref: Digest,
    ) -> Result<(), Faults> {
        let descriptor = &function.saved.descriptor;
        let (key, Some(version)) = (&descriptor.function_key, &descriptor.version) else { return Ok(()) };
        match self.store.read(access, |reader| reader.named_version(key, version))? {
            Some(saved) if saved != version_ref => {
                let message =
                    format!("version {version} of the Function `{key}` is already saved with other source");
                let fault = Diagnostic::new(Code::FunctionVersionMismatch, message)
                    .param("functionKey", key)
                    .param("version", version);
                Err(fault
                    .at("/descriptor/version")
                    .help("give this edit a new `version=`, or leave `version=` out")
                    .into())
            }
            _ => Ok(()),
        }
    }

    async fn apply(
        &self,
        access: &Authorized,
        planned: Planned,
        command: Option<(CommandId, Digest)>,
    ) -> Result<FlowPlan, Error> {
        let Planned { plan, flow_key, document, functions, moved } = planned;
        if document.is_none() && functions.is_empty() && command.is_none() {
            return Ok(plan);
        }
        let (document, functions) = block_in_place(|| {
            let stage =
                |function: Arc<Function>| Ok((self.store.stage(function.saved.version_bytes())?, function));
            let functions = functions.into_iter().map(stage).collect::<Result<Vec<_>, Error>>()?;
            Ok::<_, Error>((document.map(|bytes| self.store.stage(bytes)).transpose()?, functions))
        })?;
        let may_create = self
            .authorizer
            .authorize(access.principal(), access.project(), Permission::CreateProject)
            .is_ok();
        let written = self.store.write(access, move |writer| {
            if may_create {
                writer.create_project(now())?;
            }
            functions
                .iter()
                .try_for_each(|(version, function)| writer.save_function(&function.saved, version, now()))?;
            document.iter().try_for_each(|document| {
                writer.add_flow_revision(&flow_key, plan.new_generation, document, now())
            })?;
            if let Some((command_id, command_digest)) = command {
                writer.add_receipt(&command_id, &Receipt { command_digest, plan: plan.clone() })?;
            }
            Ok(plan)
        });
        let plan = written.await?;
        moved.into_iter().for_each(|version_ref| self.catalog.forget_origins(access.project(), version_ref));
        Ok(plan)
    }
}

pub(crate) fn command_conflict(command_id: &CommandId) -> Diagnostic {
    Diagnostic::new(
        Code::CommandConflict,
        format!("the commandId `{command_id}` was already used for another command"),
    )
    .at("/commandId")
    .help("send a new commandId for each new command, and the same one only to retry")
}
