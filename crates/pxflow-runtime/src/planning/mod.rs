//! Plans a change to Functions and Flows, with all that must move together with them. Nothing here writes.

mod flows;
mod reports;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pxflow_core::change::{Actor, Affected, FunctionCommand, Impact, Kind, Stage, Surface};
use pxflow_core::flow::{FlowChange, Renames};
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowKey, json};
use tokio::task::block_in_place;

pub use self::reports::Repinned;
pub use self::source::no_source;
use crate::functions::NewFunction;
use crate::linked::{Evaluator, Link};
use crate::meaning::Replaced;
use crate::outline::Outline;
use crate::resolving::{Resolved, Unsaved};
use crate::saving::{Brought, Planned};
use crate::source_files::FileEdits;
use crate::target::Origin;

#[derive(Clone)]
pub struct Head {
    pub stage: Stage,
    pub resolved: Arc<Resolved>,
}

/// A Flow that has commands, or pins something that changes.
struct Involved<'a> {
    key: FlowKey,
    head: Option<Head>,
    link: Option<Link>,
    /// With where it is in the request.
    change: Option<(&'a FlowChange, String)>,
    /// Its Nodes that move to a new version.
    moving: Vec<String>,
}

/// A Flow's next revision.
pub struct Revised {
    pub planned: Planned,
    pub renames: Renames,
    /// Whether it is what edited source gave.
    pub is_from_source: bool,
    head: Option<Head>,
    /// Its Nodes and Subflows that now pin something else.
    through: Vec<String>,
    /// Whether what holds it should follow it.
    is_followed: bool,
}

/// All that a change would write.
pub struct Proposal {
    pub plan_digest: Digest,
    pub change_digest: Digest,
    pub impact: Impact,
    pub functions: Vec<NewFunction>,
    pub brought: Brought,
    pub flows: Vec<Revised>,
    pub reports: Vec<Repinned>,
    pub edits: FileEdits,
}

pub struct Planner<'a> {
    evaluator: Evaluator<'a>,
    /// Whether it only saves whole documents, as the SDK does. Then it edits no source and re-pins nothing.
    is_save: bool,
    functions: Vec<NewFunction>,
    replaced: Replaced,
    unsaved: Unsaved,
    revised: Vec<Revised>,
    /// What keeps its pins, and why.
    left: Vec<Affected>,
    edits: FileEdits,
    has_new_code: bool,
    /// Otherwise new code is not evaluated inside the user's file, all of which it could read and tell.
    is_trusted: bool,
}

impl<'a> Planner<'a> {
    pub fn into_unsaved(self) -> Unsaved {
        self.unsaved
    }

    pub fn new(evaluator: Evaluator<'a>, is_save: bool) -> Self {
        let (functions, replaced, unsaved, revised, left, edits, has_new_code) = Default::default();
        Self {
            evaluator,
            is_save,
            functions,
            replaced,
            unsaved,
            revised,
            left,
            edits,
            has_new_code,
            is_trusted: false,
        }
    }

    /// With no `commands`, there is one of `changes`, and the plan's diff is of that.
    pub async fn propose(
        evaluator: Evaluator<'a>,
        actor: Actor<'_>,
        commands: &[FunctionCommand],
        changes: &[FlowChange],
        is_approved: bool,
    ) -> Result<Proposal, Faults> {
        let is_save = commands.is_empty()
            && actor.assistant.is_none()
            && changes.iter().all(|it| it.origin == Surface::Api && it.is_whole());
        let (mut planner, mut faults) = (Self::new(evaluator, is_save), Faults::default());
        let Evaluator { service, access } = evaluator;
        planner.is_trusted = actor.assistant.is_none() || is_approved;
        planner.functions = evaluator.make_all(commands, &mut faults).await;
        planner.replaced = planner
            .functions
            .iter()
            .filter_map(|it| Some((it.replaces.clone()?, it.target.clone())))
            .collect();
        let (brought, involved) = block_in_place(|| {
            let functions = Vec::from_iter(planner.functions.iter().map(|it| it.function.clone()));
            let (mut brought, present) =
                service.bring(access, &functions, &[], &mut planner.unsaved, &mut faults)?;
            faults.or(())?;
            service.make_current(access, &mut brought, present)?;
            Ok::<_, Faults>((brought, planner.involved(changes, !commands.is_empty())?))
        })?;
        planner.revise_all(&involved).await?;
        block_in_place(|| {
            let reports = planner.repin_reports()?;
            let own = changes.first().filter(|_| commands.is_empty()).map(|it| &it.target.flow_key);
            let impact = planner.impact(actor, own, &reports)?;
            let change_digest = Digest::of_bytes(json::compact(&(
                commands,
                Vec::from_iter(changes.iter().map(|it| &it.commands)),
            )));
            let plan_digest = Digest::of_bytes(json::compact(&(
                (access.project(), change_digest),
                Vec::from_iter(planner.functions.iter().map(|it| (it.current, &it.target))),
                // What edited source gives is settled by its text, and may not be known until it is approved.
                Vec::from_iter(
                    planner
                        .revised
                        .iter()
                        .map(|it| (it.planned.base, (!planner.has_new_code).then_some(it.planned.result))),
                ),
                // A projection that comes between planning and applying does not spoil the plan.
                Vec::from_iter(reports.iter().map(|it| it.head.authored_digest)),
                &impact.source_edits,
            )));
            let Self { functions, revised: flows, edits, .. } = planner;
            Ok(Proposal { plan_digest, change_digest, impact, functions, brought, flows, reports, edits })
        })
    }

    fn holders<K: std::str::FromStr>(&self, holder: Kind, flow: &FlowKey) -> Result<Vec<K>, Diagnostic> {
        let Evaluator { service, access } = self.evaluator;
        Ok(service.store.read(access, |reader| reader.holders(holder, Kind::Flow, flow.as_str()))?)
    }

    /// Each comes after the Flows that it holds.
    fn involved<'c>(
        &mut self,
        changes: &'c [FlowChange],
        are_nested: bool,
    ) -> Result<Vec<Involved<'c>>, Faults> {
        let (mut seeds, project) =
            (BTreeMap::<FlowKey, (_, Vec<String>)>::new(), self.evaluator.access.project());
        for (index, change) in changes.iter().enumerate() {
            let (key, path) = (
                &change.target.flow_key,
                if are_nested { format!("/flowChanges/{index}") } else { String::new() },
            );
            if change.project()? != project
                || seeds.insert(key.clone(), (Some((change, path.clone())), Vec::new())).is_some()
            {
                let message = format!("`{key}` must be a Flow of {project}, and have one list of commands");
                return Err(Diagnostic::new(Code::SchemaInvalid, message).at(path).into());
            }
        }
        for new in self.functions.iter().filter(|new| new.replaces.is_some()) {
            for usage in self.evaluator.usages(&new.edit.function_key)? {
                let nodes = usage.node_keys.iter().map(ToString::to_string);
                if Some(usage.version_ref) == new.edit.base_version_ref {
                    seeds.entry(usage.flow_key).or_default().1.extend(nodes);
                } else if usage.version_ref != new.edit.version_ref {
                    let why = format!(
                        "it pins another version of `{}`; `ReplaceNodeTarget` moves it",
                        new.edit.function_key
                    );
                    self.left
                        .push(Affected::new(Kind::Flow, usage.flow_key.as_str(), nodes.collect()).left(why));
                }
            }
        }
        let (mut heads, mut pending) = (BTreeMap::new(), Vec::from_iter(seeds.keys().cloned()));
        while let Some(key) = pending.pop() {
            if !heads.contains_key(&key) {
                pending.extend(self.holders(Kind::Flow, &key)?);
                heads.insert(key.clone(), self.evaluator.service.resolved_head(self.evaluator.access, &key)?);
            }
        }
        let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
        heads.keys().for_each(|key| below_first(key, &heads, &mut seen, &mut order));
        let involved = order.into_iter().map(|key| {
            let (head, (change, moving)) = (heads[&key].clone(), seeds.remove(&key).unwrap_or_default());
            Ok(Involved { link: self.evaluator.link(&key)?, key, head, change, moving })
        });
        involved.collect()
    }

    fn impact(
        &mut self,
        actor: Actor<'_>,
        own: Option<&FlowKey>,
        reports: &[Repinned],
    ) -> Result<Impact, Faults> {
        let mut impact = Impact { source_edits: self.edits.shown(), ..Impact::default() };
        impact.functions.extend(self.functions.iter().map(|it| it.edit.clone()));
        for Revised { planned, renames, head, through, .. } in &self.revised {
            let flow = &planned.resolved.flow;
            let diff = planned.resolved.diff_from(head.as_ref().map(|it| &*it.resolved), renames);
            impact.diagnostics.extend(
                self.obstacles(&planned.resolved).into_iter().map(|it| it.param("flowKey", &flow.flow_key)),
            );
            if own == Some(&flow.flow_key) {
                impact.diff = diff;
            } else if planned.is_new() {
                let Stage { revision_ref, generation, .. } = planned.result;
                let affected = Affected::new(Kind::Flow, flow.flow_key.as_str(), through.clone());
                impact.affected.push(Affected {
                    new_revision_ref: Some(revision_ref),
                    new_generation: Some(generation),
                    diff,
                    ..affected
                });
            }
        }
        impact.affected.extend(reports.iter().map(|it| it.affected.clone()).chain(self.left.drain(..)));
        impact.affected.sort_by_key(|it| it.kind);
        if actor.assistant.is_some() {
            impact.needs_approval = self.reason_for_approval(&impact);
        }
        Ok(impact)
    }

    /// What would stop a Run of it now.
    fn obstacles(&self, resolved: &Arc<Resolved>) -> Faults {
        fn may_have_any(resolved: &Resolved) -> bool {
            let asks = |it: &Arc<crate::target::Target>| {
                matches!(it.origin, Origin::Package { .. })
                    || !it.export.capabilities().is_empty()
                    || it.export.policy().limits.is_some()
            };
            !resolved.is_whole
                || resolved.package.is_some()
                || resolved.targets.iter().flatten().any(asks)
                || resolved.subflows.iter().flatten().any(|it| may_have_any(it))
        }
        let admitted = || {
            let outline =
                Outline::new(resolved.clone(), &resolved.flow.wiring().interface.results.requested(&[])?)?;
            self.evaluator.service.admit(self.evaluator.access, &outline)
        };
        may_have_any(resolved).then(admitted).and_then(Result::err).unwrap_or_default()
    }

    /// A grant is to a key, and reaches every version of it, even one that was written before.
    fn reason_for_approval(&self, impact: &Impact) -> Option<String> {
        let asking = self
            .functions
            .iter()
            .find_map(|it| Some((&it.edit.function_key, it.function.descriptor.capabilities.first()?)));
        let files = || Vec::from_iter(impact.source_edits.iter().map(|it| &*it.file)).join(", ");
        (asking.map(|(key, capability)| format!("its code for `{key}` asks for `{capability}`"))).or_else(
            || {
                self.has_new_code.then(|| {
                    format!("it writes code into {}, which a person runs outside the sandbox", files())
                })
            },
        )
    }
}

fn below_first(
    key: &FlowKey,
    heads: &BTreeMap<FlowKey, Option<Head>>,
    seen: &mut BTreeSet<FlowKey>,
    order: &mut Vec<FlowKey>,
) {
    if let Some(head) = heads.get(key).filter(|_| seen.insert(key.clone())) {
        let subflows = head.iter().flat_map(|head| &head.resolved.flow.external_subflows);
        subflows.for_each(|it| below_first(&it.target.flow().flow_key, heads, seen, order));
        order.push(key.clone());
    }
}

/// For `notUpdated`.
fn broken_by_it(faults: &Faults) -> String {
    format!("it would no longer be valid: {}", faults.first().map(ToString::to_string).unwrap_or_default())
}
