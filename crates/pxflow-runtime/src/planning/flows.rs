//! The next revision of each Flow in a plan: its pins move, and then its own commands apply.

use std::collections::BTreeMap;

use pxflow_core::change::{Affected, Kind};
use pxflow_core::flow::{AuthoringMode, Edited, Editor, FlowChange, FlowDocument, Placed, SubflowTarget};
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowKey, FlowTarget, Scope};
use tokio::task::block_in_place;

use super::{Head, Involved, Planner, Revised, broken_by_it};
use crate::linked::Evaluator;
use crate::meaning::Replaced;
use crate::resolving::{Resolved, Resolving};

/// Every file is edited before any is evaluated, since one file may declare several of the Flows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    Edit,
    Evaluate,
}

impl Revised {
    pub(super) fn key(&self) -> &FlowKey {
        &self.planned.resolved.flow.flow_key
    }

    /// For something that pins the Flow at `pinned`: `None` if that is no concern of this change, or why it stays.
    pub(super) fn verdict(
        &self,
        pinned: &FlowTarget,
        resolved: Option<&Resolved>,
    ) -> Option<Result<(), &'static str>> {
        let head = self
            .head
            .as_ref()
            .filter(|head| !head.resolved.flow.is_rearranged(&self.planned.resolved.flow))?;
        let is_alike =
            |pinned: &Resolved| pinned.meaning(&Replaced::new()) == head.resolved.meaning(&Replaced::new());
        match pinned.revision_ref {
            _ if pinned.flow_key != *self.key() || !matches!(pinned.scope, Scope::Project { .. }) => None,
            same if same == self.planned.result.revision_ref => None,
            _ if !self.is_followed => Some(Err("saving a whole document re-pins nothing else")),
            same if same == head.stage.revision_ref || resolved.is_some_and(is_alike) => Some(Ok(())),
            _ => Some(Err("it pins an earlier revision than the head")),
        }
    }
}

impl Planner<'_> {
    pub(super) async fn revise_all(&mut self, involved: &[Involved<'_>]) -> Result<(), Faults> {
        let passes = if involved.iter().any(|it| it.link.is_some()) {
            &[Pass::Edit, Pass::Evaluate][..]
        } else {
            &[Pass::Evaluate]
        };
        let (known_left, mut given_up) = (self.left.len(), BTreeMap::<FlowKey, Affected>::new());
        'again: loop {
            (self.edits, self.has_new_code) = Default::default();
            let mut surveys = BTreeMap::new();
            for &pass in passes {
                self.revised.clear();
                self.left.truncate(known_left);
                for flow in involved {
                    if let Some(affected) = given_up.get(&flow.key) {
                        self.left.push(affected.clone());
                        continue;
                    }
                    let mut through = flow.moving.clone();
                    let revised = match block_in_place(|| self.revise(flow, &mut through)) {
                        Ok(Some(revised)) => {
                            self.through_source(flow, revised, pass, &mut surveys).await.map(Some)
                        }
                        other => other,
                    };
                    match revised {
                        Ok(revised) => self.revised.extend(revised),
                        Err(faults)
                            if flow.change.is_some()
                                || !flow.moving.is_empty()
                                || faults.iter().any(|it| it.retryable) =>
                        {
                            return Err(blame(flow, faults));
                        }
                        Err(faults) => {
                            let is_about_source = faults
                                .iter()
                                .any(|it| matches!(it.code, Code::SourceNotEditable | Code::StaleRevision));
                            let why = if is_about_source {
                                faults[0].message.clone()
                            } else {
                                broken_by_it(&faults)
                            };
                            given_up.insert(
                                flow.key.clone(),
                                Affected::new(Kind::Flow, flow.key.as_str(), through).left(why),
                            );
                            // Its files may hold some of its edits.
                            if flow.link.is_some() {
                                continue 'again;
                            }
                            self.left.push(given_up[&flow.key].clone());
                        }
                    }
                }
            }
            return Ok(());
        }
    }

    /// `None` if nothing in it changes.
    fn revise(&mut self, flow: &Involved<'_>, through: &mut Vec<String>) -> Result<Option<Revised>, Faults> {
        let moved = flow.head.as_ref().and_then(|head| self.with_pins_moved(head, through));
        let change = flow.change.as_ref().map(|(change, _)| *change);
        let Edited { document, constants, renames } = match (change, moved) {
            (None, None) => return Ok(None),
            (None, Some(document)) => Edited { document, constants: Vec::new(), renames: Default::default() },
            (Some(change), moved) => self.candidate(change, flow.head.as_ref(), moved.as_ref())?,
        };
        let Evaluator { service, access } = self.evaluator;
        let (functions, subflows) = change.map_or((&[][..], &[][..]), |it| (&it.functions, &it.subflows));
        let base = flow.head.as_ref().map(|head| head.stage);
        let planned = service.plan_revision(
            access,
            document,
            base,
            (&[functions, &constants].concat(), subflows),
            &mut self.unsaved,
        )?;
        change.filter(|_| base.is_none()).map_or(Ok(()), |change| change.check_base(planned.result))?;
        Ok(Some(Revised {
            planned,
            renames,
            is_from_source: false,
            head: flow.head.clone(),
            through: through.clone(),
            is_followed: !self.is_save,
        }))
    }

    /// What the commands make of `head`, or of `moved` where its pins have moved. It has yet to be validated.
    pub fn candidate(
        &mut self,
        change: &FlowChange,
        head: Option<&Head>,
        moved: Option<&FlowDocument>,
    ) -> Result<Edited, Faults> {
        let Evaluator { service, access } = self.evaluator;
        if !change.is_whole() {
            // Their faults are reported with the candidate's.
            service.bring(
                access,
                &change.functions,
                &change.subflows,
                &mut self.unsaved,
                &mut Faults::default(),
            )?;
        }
        let resolving = Resolving::new(&service.catalog, &service.store, access, &self.unsaved);
        let (lookup, before) = (
            |placed: Placed<'_>| resolving.known(placed),
            head.map(|it| (it.stage, moved.unwrap_or(&it.resolved.flow))),
        );
        let mut edited = change.edit(before, &lookup)?.finish();
        if !self.is_save {
            let mode = head.map_or(AuthoringMode::PxflowNative, |head| head.resolved.flow.authoring.mode);
            edited.document.authoring.mode = mode;
        }
        Ok(edited)
    }

    fn with_pins_moved(&mut self, head: &Head, through: &mut Vec<String>) -> Option<FlowDocument> {
        let (Evaluator { service, access }, flow) = (self.evaluator, &head.resolved.flow);
        let mut moves = Vec::new();
        for (subflow, resolved) in flow.external_subflows.iter().zip(&head.resolved.subflows) {
            let (key, pinned) = (&subflow.subflow_key, subflow.target.flow());
            let Some(child) = self.revised.iter().find(|it| *it.key() == pinned.flow_key) else { continue };
            match child.verdict(pinned, resolved.as_deref()) {
                Some(Ok(())) => moves.push((key, child)),
                Some(Err(why)) => self
                    .left
                    .push(Affected::new(Kind::Flow, flow.flow_key.as_str(), vec![key.to_string()]).left(why)),
                None => {}
            }
        }
        through.extend(moves.iter().map(|(key, _)| key.to_string()));
        if through.is_empty() {
            return None;
        }
        let mut targets = BTreeMap::<Digest, SubflowTarget>::new();
        for (_, child) in &moves {
            let (next, revision_ref) = (&child.planned.resolved.flow, child.planned.result.revision_ref);
            targets.entry(revision_ref).or_insert_with(|| {
                self.unsaved.flows.insert(revision_ref, next.document().clone());
                let flow =
                    FlowTarget::in_project(access.project().clone(), next.flow_key.clone(), revision_ref);
                SubflowTarget::Flow { flow, semantic_digest: next.semantic_digest() }
            });
        }
        let resolving = Resolving::new(&service.catalog, &service.store, access, &self.unsaved);
        let lookup = |placed: Placed<'_>| resolving.known(placed);
        let mut editor = Editor::new(flow.document().clone(), &lookup);
        self.replaced.iter().for_each(|(old, new)| editor.move_nodes(old, new));
        moves.iter().for_each(|(key, child)| {
            editor.move_subflow(key, &targets[&child.planned.result.revision_ref], &child.renames)
        });
        Some(editor.finish().document)
    }
}

/// Says which Flow, where the request was not about that one alone.
fn blame(flow: &Involved<'_>, faults: Faults) -> Faults {
    let path = flow.change.as_ref().map(|(_, path)| path.as_str());
    let tell = |mut fault: Diagnostic| {
        fault.message = format!("in the Flow `{}`, {}", flow.key, fault.message);
        if path.is_none()
            && fault.location.is_none()
            && !matches!(fault.code, Code::SourceNotEditable | Code::StaleRevision)
        {
            fault = fault.help(
                "mend that Flow in the same change, with `flowChanges`, or branch the Function instead",
            );
        }
        fault.param("flowKey", &flow.key)
    };
    match path {
        Some("") => faults,
        _ => faults.map(tell).under(path.unwrap_or_default()),
    }
}
