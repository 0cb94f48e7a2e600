//! Saving one Flow: its next revision is checked against a generation, then written in one transaction.

use std::collections::HashMap;
use std::sync::Arc;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::change::{Actor, AuthoringProvenance, Impact, Kind, Listing, Plan, Stage, Surface};
use pxflow_core::flow::{Flow, FlowChange, FlowDocument, FlowHead, NodeTarget, SaveFlow};
use pxflow_core::function::{FunctionDescriptor, Language, ProjectFunction};
use pxflow_core::{Code, CommandId, Diagnostic, Digest, Faults, FlowKey, FunctionKey, PrincipalRef, Project};
use pxflow_store::{Error, Object, Writer};
use serde::de::DeserializeOwned;
use tokio::task::block_in_place;

use crate::Service;
use crate::resolving::{Resolved, Resolving, Unsaved};
use crate::target::Target;

/// A save loses only to another save that succeeds, so this many in a row means a storm of them.
pub(crate) const MAX_SAVE_TRIES: usize = 100;

/// What a change brings that its Project lacks.
pub(crate) struct Brought<Bytes = Vec<u8>, Function = ProjectFunction> {
    /// Versions that are new, that become current again, or whose origins have moved.
    functions: Vec<Function>,
    moved: Vec<NodeTarget>,
    subflows: Vec<(FlowKey, Bytes)>,
}

/// The versions among a change's that its Project already has.
type Present = Vec<(Digest, Arc<Target>)>;

pub(crate) type StagedBrought = Brought<Object, (Object, ProjectFunction)>;

/// A Flow's next revision, which is valid, and what saving it must write.
pub(crate) struct Planned<Bytes = Vec<u8>, Function = ProjectFunction> {
    pub resolved: Arc<Resolved>,
    pub base: Option<Stage>,
    pub result: Stage,
    /// The canonical bytes, unless the head already has them.
    document: Option<Bytes>,
    brought: Brought<Bytes, Function>,
}

/// The same, with its bytes ready for the write.
pub(crate) type Staged = Planned<Object, (Object, ProjectFunction)>;

impl<Bytes, Function> Planned<Bytes, Function> {
    pub fn is_new(&self) -> bool {
        self.document.is_some()
    }

    /// As the SDK and an import see it, which show no diff.
    pub fn summary(&self) -> Plan {
        Plan {
            plan_digest: Digest::of_json(&(self.base, self.result)),
            new_revision_ref: self.result.revision_ref,
            new_generation: self.result.generation,
            impact: Impact::default(),
        }
    }
}

impl StagedBrought {
    pub fn write(&self, writer: &Writer<'_>, provenance: &AuthoringProvenance) -> Result<(), Error> {
        self.functions
            .iter()
            .try_for_each(|(version, function)| writer.save_function(function, version, provenance))?;
        self.subflows.iter().try_for_each(|(key, document)| writer.add_pinned_flow(key, document))
    }
}

impl Staged {
    pub fn is_empty(&self) -> bool {
        self.document.is_none() && self.brought.functions.is_empty() && self.brought.subflows.is_empty()
    }

    pub fn write(&self, writer: &Writer<'_>, provenance: &AuthoringProvenance) -> Result<(), Error> {
        self.brought.write(writer, provenance)?;
        self.document.iter().try_for_each(|document| {
            let listing = Listing::of_flow(&self.resolved.flow, document.digest);
            writer.add_flow_revision(
                &listing,
                self.result.generation,
                document,
                &provenance.of(self.base, self.result),
            )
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

    /// Makes the document the head, planning again if another save gets in first. Saving what is
    /// already there writes nothing, and so is open to whoever may run it.
    pub async fn save_flow(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        mut save: SaveFlow,
    ) -> Result<Plan, Faults> {
        let (access, denied) = match self.authorizer.authorize(principal, project, Permission::WriteFlow) {
            Ok(access) => (access, None),
            Err(denied) => {
                let access = self.authorizer.authorize(principal, project, Permission::Execute);
                (access.map_err(|_| denied.clone())?, Some(denied))
            }
        };
        block_in_place(|| self.settle(&access, &mut save))?;
        // Anyone else's path is of another machine, and must never be opened on this one.
        let (key, source) = (
            save.document.flow_key.clone(),
            save.source_file
                .take()
                .filter(|_| self.authorizer.is_owner(principal) && !self.store.is_shared()),
        );
        for _ in 0..MAX_SAVE_TRIES {
            let planned = block_in_place(|| {
                self.plan_save(&access, save.clone(), self.head(&access, &key)?.as_ref(), Unsaved::default())
            })?;
            let plan = planned.summary();
            if let Some(denied) = denied {
                return if planned.is_new() { Err(denied.into()) } else { Ok(plan) };
            }
            let known = self.store.read(&access, |reader| reader.source_file(&key))?;
            let has_moved = known != source && (source.is_some() || planned.is_new());
            let staged = block_in_place(|| self.stage(planned))?;
            if staged.is_empty() && !has_moved {
                return Ok(plan);
            }
            let provenance =
                Actor::from(principal).provenance(Surface::Sdk, plan.plan_digest, plan.new_revision_ref);
            let (key, source) = (key.clone(), source.clone());
            let written = self.write(&access, move |writer| {
                staged.write(writer, &provenance)?;
                if has_moved {
                    writer.set_source_file(&key, source.as_ref())?;
                }
                Ok(staged)
            });
            match written.await {
                Err(Error::Conflict) => {}
                written => {
                    return Ok(written.map(|staged| self.note_saved(project, staged)).map(|()| plan)?);
                }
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
    pub(crate) fn plan_save(
        &self,
        access: &Authorized,
        save: SaveFlow,
        head: Option<&FlowHead>,
        mut unsaved: Unsaved,
    ) -> Result<Planned, Faults> {
        let head = head.map(|head| (Stage::new(head.revision_ref, head.generation), &head.document));
        let base = head.map(|(stage, _)| stage);
        let change = save.change(access.project().clone(), base);
        let candidate = change.edit(head, &|_| Ok(None))?.finish().document;
        let FlowChange { functions, subflows, .. } = &change;
        self.plan_revision(access, candidate, base, (functions, subflows), &mut unsaved)
    }

    /// Checks a `candidate` for the generation after `base`, and adds all that it brings to `unsaved`.
    pub(crate) fn plan_revision(
        &self,
        access: &Authorized,
        candidate: FlowDocument,
        base: Option<Stage>,
        (functions, subflows): (&[ProjectFunction], &[FlowDocument]),
        unsaved: &mut Unsaved,
    ) -> Result<Planned, Faults> {
        let mut faults = Faults::default();
        let (mut brought, present) = self.bring(access, functions, subflows, unsaved, &mut faults)?;
        let resolved =
            faults.note(Resolving::new(&self.catalog, &self.store, access, unsaved).root(candidate));
        let resolved = Arc::new(faults.or(resolved)?.expect("it has no faults"));
        let bytes = resolved.flow.encode();
        let revision_ref = Digest::of_bytes(&bytes);
        let is_new = base.is_none_or(|base| base.revision_ref != revision_ref);
        if is_new {
            self.make_current(access, &mut brought, present)?;
        }
        let result = Stage::new(revision_ref, base.map_or(0, |base| base.generation + u64::from(is_new)));
        Ok(Planned { resolved, base, result, document: is_new.then_some(bytes), brought })
    }

    pub(crate) fn bring(
        &self,
        access: &Authorized,
        functions: &[ProjectFunction],
        subflows: &[FlowDocument],
        unsaved: &mut Unsaved,
        faults: &mut Faults,
    ) -> Result<(Brought, Present), Error> {
        let (mut brought, mut present, mut named) = (
            Brought { functions: Vec::new(), moved: Vec::new(), subflows: Vec::new() },
            Vec::new(),
            HashMap::new(),
        );
        for (index, function) in functions.iter().enumerate() {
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
                brought.functions.push(function.clone());
                brought.moved.extend(origins.map(|_| pinned.clone()));
            } else if function.source.language == Language::Python {
                present.push((version_ref, target.clone()));
            }
            unsaved.targets.insert(pinned, target);
        }
        for (index, document) in subflows.iter().enumerate() {
            let checked = Flow::new(document.clone(), &|_| Ok(None));
            let Some(flow) =
                faults.note(checked.map_err(|faults| faults.under(format!("/subflows/{index}"))))
            else {
                continue;
            };
            let (key, bytes) = (flow.flow_key.clone(), flow.encode());
            let revision_ref = Digest::of_bytes(&bytes);
            if !self.store.read(access, |reader| reader.has_flow_revision(&key, revision_ref))? {
                brought.subflows.push((key, bytes));
            }
            unsaved.flows.insert(revision_ref, flow.into_document());
        }
        Ok((brought, present))
    }

    /// Someone has gone back to an earlier version.
    pub(crate) fn make_current(
        &self,
        access: &Authorized,
        brought: &mut Brought,
        present: Present,
    ) -> Result<(), Error> {
        for (version_ref, target) in present {
            let current =
                self.store.read(access, |reader| reader.listing(Kind::Function, target.export.key()))?;
            brought.functions.extend(
                target
                    .project_function()
                    .filter(|_| current.is_none_or(|it| it.reference != version_ref))
                    .cloned(),
            );
        }
        Ok(())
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
        let (key, revision_ref) = (planned.resolved.flow.flow_key.clone(), planned.result.revision_ref);
        let is_kept = self.store.read(access, |reader| reader.has_flow_revision(&key, revision_ref))?;
        planned
            .brought
            .subflows
            .extend(planned.document.take().filter(|_| !is_kept).map(|bytes| (key, bytes)));
        Ok(planned)
    }

    pub(crate) fn stage(&self, planned: Planned) -> Result<Staged, Error> {
        let Planned { resolved, base, result, document, brought } = planned;
        let document = document.map(|bytes| self.store.stage(bytes)).transpose()?;
        Ok(Staged { resolved, base, result, document, brought: self.stage_brought(brought)? })
    }

    pub(crate) fn stage_brought(
        &self,
        Brought { functions, moved, subflows }: Brought,
    ) -> Result<StagedBrought, Error> {
        let subflows = subflows.into_iter().map(|(key, bytes)| Ok((key, self.store.stage(bytes)?)));
        let functions = functions.into_iter().map(|it| Ok((self.store.stage(it.version_bytes())?, it)));
        Ok(Brought {
            functions: functions.collect::<Result<_, Error>>()?,
            moved,
            subflows: subflows.collect::<Result<_, Error>>()?,
        })
    }

    pub(crate) fn forget_moved(&self, project: &Project, written: StagedBrought) {
        written.moved.into_iter().for_each(|target| self.catalog.forget(project, target));
    }

    pub(crate) fn note_saved(&self, project: &Project, written: Staged) {
        self.forget_moved(project, written.brought);
    }

    /// What a command answered, if it has been applied before.
    pub(crate) fn first_answer<T: DeserializeOwned>(
        &self,
        access: &Authorized,
        command_id: &CommandId,
        command_digest: Digest,
    ) -> Result<Option<T>, Diagnostic> {
        let receipt = self.store.read(access, |reader| reader.receipt(command_id, command_digest))?;
        receipt.map(|answer| answer.ok_or_else(|| command_conflict(command_id))).transpose()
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
