//! Saving a Flow: every change is planned against a generation, then applied in one transaction.

use std::collections::HashMap;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::flow::{ApplyFlowChange, Flow, FlowChange, FlowHead, FlowPlan, NodeTarget, SaveFlow};
use pxflow_core::function::{FunctionDescriptor, ProjectFunction};
use pxflow_core::{
    Code, CommandId, Diagnostic, Digest, Faults, FlowKey, FunctionKey, PrincipalRef, Project, json,
};
use pxflow_store::{Error, Object, Receipt, Writer};
use tokio::task::block_in_place;

use crate::Service;
use crate::resolving::{Resolving, Unsaved};
use crate::service::now;
use crate::target::Target;

/// A save loses only to another save that succeeds, so this many in a row means a storm of them.
pub(crate) const MAX_SAVE_TRIES: usize = 100;

/// A valid change, and what applying it must write.
pub(crate) struct Planned<Bytes = Vec<u8>, Function = ProjectFunction> {
    pub plan: FlowPlan,
    flow_key: FlowKey,
    /// The canonical bytes, unless the head already has them.
    document: Option<Bytes>,
    /// Versions that the Project lacks, or whose origins have moved.
    functions: Vec<Function>,
    moved: Vec<NodeTarget>,
    /// The revisions that it pins and the Project lacks.
    subflows: Vec<(FlowKey, Bytes)>,
}

/// The same, with its bytes ready for the write.
pub(crate) type Staged = Planned<Object, (Object, ProjectFunction)>;

impl Staged {
    pub fn is_empty(&self) -> bool {
        self.document.is_none() && self.functions.is_empty() && self.subflows.is_empty()
    }

    pub fn write(&self, writer: &Writer<'_>) -> Result<(), Error> {
        self.functions
            .iter()
            .try_for_each(|(version, function)| writer.save_function(function, version, now()))?;
        self.subflows.iter().try_for_each(|(key, document)| writer.add_pinned_flow(key, document))?;
        self.document.iter().try_for_each(|document| {
            writer.add_flow_revision(&self.flow_key, self.plan.new_generation, document, now())
        })
    }
}

impl Service {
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
            Ok(self
                .plan(
                    &access,
                    change,
                    self.head(&access, &change.target.flow_key)?.as_ref(),
                    Unsaved::default(),
                )?
                .plan)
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
                self.plan(
                    &access,
                    change,
                    self.head(&access, &change.target.flow_key)?.as_ref(),
                    Unsaved::default(),
                )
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
    /// already there writes nothing, and so is open to whoever may run it.
    pub async fn save_flow(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        mut save: SaveFlow,
    ) -> Result<FlowPlan, Faults> {
        let (access, denied) = match self.authorizer.authorize(principal, project, Permission::WriteFlow) {
            Ok(access) => (access, None),
            Err(denied) => {
                let access = self.authorizer.authorize(principal, project, Permission::Execute);
                (access.map_err(|_| denied.clone())?, Some(denied))
            }
        };
        block_in_place(|| self.settle(&access, &mut save))?;
        for _ in 0..MAX_SAVE_TRIES {
            let planned = block_in_place(|| {
                let head = self.head(&access, &save.document.flow_key)?;
                let change = save.clone().change(project.clone(), head.as_ref());
                self.plan(&access, &change, head.as_ref(), Unsaved::default())
            })?;
            if let Some(denied) = denied {
                return planned.document.map_or(Ok(planned.plan), |_| Err(denied.into()));
            }
            match self.apply(&access, planned, None).await {
                Err(Error::Conflict) => {}
                applied => return Ok(applied?),
            }
        }
        Err(Error::Conflict.into())
    }

    pub(crate) fn head(&self, access: &Authorized, key: &FlowKey) -> Result<Option<FlowHead>, Error> {
        self.store.read(access, |reader| reader.flow_head(key))
    }

    pub(crate) fn existing_head(&self, access: &Authorized, key: &FlowKey) -> Result<FlowHead, Diagnostic> {
        let missing =
            || Diagnostic::new(Code::TargetNotFound, format!("{} has no Flow `{key}`", access.project()));
        self.head(access, key)?.ok_or_else(missing)
    }

    /// `unsaved` holds what will be saved by the same write.
    pub(crate) fn plan(
        &self,
        access: &Authorized,
        change: &FlowChange,
        head: Option<&FlowHead>,
        mut unsaved: Unsaved,
    ) -> Result<Planned, Faults> {
        let candidate = change.candidate(head)?;
        let (mut faults, mut functions, mut moved) = (Faults::default(), Vec::new(), Vec::new());
        let mut named = HashMap::new();
        for (index, function) in change.functions.iter().enumerate() {
            let under = |faults: Faults| faults.under(format!("/functions/{index}"));
            let Some(target) = faults.note(Target::of_source(function.clone(), None).map_err(under)) else {
                continue;
            };
            let function = target.project_function().expect("it was made from one");
            let version_ref = function.version_ref();
            let pinned = NodeTarget::ProjectFunction {
                function_key: function.descriptor.function_key.clone(),
                version_ref,
            };
            faults.note(
                self.check_version(access, &function.descriptor, version_ref, &mut named).map_err(under),
            );
            let origins = self.store.read(access, |reader| reader.function_origins(version_ref))?;
            if origins.as_ref() != Some(&function.origins) {
                functions.push(function.clone());
                moved.extend(origins.map(|_| pinned.clone()));
            }
            unsaved.targets.insert(pinned, target);
        }
        let mut subflows = Vec::new();
        for (index, document) in change.subflows.iter().enumerate() {
            let checked = Flow::new(document.clone(), &|_| Ok(None));
            let Some(flow) =
                faults.note(checked.map_err(|faults| faults.under(format!("/subflows/{index}"))))
            else {
                continue;
            };
            let bytes = flow.encode();
            let revision_ref = Digest::of_bytes(&bytes);
            if unsaved.flows.insert(revision_ref, flow.document().clone()).is_none()
                && !self
                    .store
                    .read(access, |reader| reader.has_flow_revision(&flow.flow_key, revision_ref))?
            {
                subflows.push((flow.flow_key.clone(), bytes));
            }
        }
        let resolved =
            faults.note(Resolving::new(&self.catalog, &self.store, access, &unsaved).root(candidate));
        let bytes = faults.or(resolved.map(|resolved| resolved.flow.encode()).unwrap_or_default())?;
        let plan = change.plan(head, Digest::of_bytes(&bytes))?;
        let is_new = head.is_none_or(|head| head.revision_ref != plan.new_revision_ref);
        Ok(Planned {
            plan,
            flow_key: change.target.flow_key.clone(),
            document: is_new.then_some(bytes),
            functions,
            moved,
            subflows,
        })
    }

    /// `named` holds the explicit versions that the same change has already brought.
    fn check_version(
        &self,
        access: &Authorized,
        descriptor: &FunctionDescriptor,
        version_ref: Digest,
        named: &mut HashMap<(FunctionKey, String), Digest>,
    ) -> Result<(), Faults> {
        let (key, Some(version)) = (&descriptor.function_key, &descriptor.version) else { return Ok(()) };
        let brought = named.insert((key.clone(), version.clone()), version_ref);
        match self.store.read(access, |reader| reader.named_version(key, version))?.or(brought) {
            Some(saved) if saved != version_ref => {
                let message = format!(
                    "version {version} of the Function `{key}` is already saved with other source or libraries"
                );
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

    /// For a revision that is to be kept without becoming the head.
    pub(crate) fn only_pinned(&self, access: &Authorized, mut planned: Planned) -> Result<Planned, Error> {
        let (key, revision_ref) = (planned.flow_key.clone(), planned.plan.new_revision_ref);
        let is_kept = self.store.read(access, |reader| reader.has_flow_revision(&key, revision_ref))?;
        planned.subflows.extend(planned.document.take().filter(|_| !is_kept).map(|bytes| (key, bytes)));
        Ok(planned)
    }

    pub(crate) fn stage(&self, planned: Planned) -> Result<Staged, Error> {
        let Planned { plan, flow_key, document, functions, moved, subflows } = planned;
        let subflows = subflows.into_iter().map(|(key, bytes)| Ok((key, self.store.stage(bytes)?)));
        let stage = |function: ProjectFunction| Ok((self.store.stage(function.version_bytes())?, function));
        let functions = functions.into_iter().map(stage).collect::<Result<_, Error>>()?;
        Ok(Staged {
            plan,
            flow_key,
            document: document.map(|bytes| self.store.stage(bytes)).transpose()?,
            functions,
            moved,
            subflows: subflows.collect::<Result<_, Error>>()?,
        })
    }

    pub(crate) fn forget_moved(&self, project: &Project, written: Staged) {
        written.moved.into_iter().for_each(|target| self.catalog.forget(project, target));
    }

    async fn apply(
        &self,
        access: &Authorized,
        planned: Planned,
        command: Option<(CommandId, Digest)>,
    ) -> Result<FlowPlan, Error> {
        let (plan, staged) = (planned.plan.clone(), block_in_place(|| self.stage(planned))?);
        if !staged.is_empty() || command.is_some() {
            let written = self.write(access, move |writer| {
                staged.write(writer)?;
                if let Some((command_id, command_digest)) = command {
                    writer
                        .add_receipt(&command_id, &Receipt { command_digest, plan: staged.plan.clone() })?;
                }
                Ok(staged)
            });
            self.forget_moved(access.project(), written.await?);
        }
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
