//! A Flow as an editor needs it: its document, with what each of its targets declares, and all that is wrong.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::capability::Capability;
use pxflow_core::change::{Diff, Difference, Kind};
use pxflow_core::component::{ComponentInput, Export};
use pxflow_core::flow::{AuthoringMode, Edited, FlowChange, FlowDocument, SubflowTarget};
use pxflow_core::port::Port;
use pxflow_core::types::TypeDefinitions;
use pxflow_core::{Digest, Faults, FlowKey, FlowTarget, PrincipalRef, Project, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use crate::linked::Evaluator;
use crate::planning::{Planner, no_source};
use crate::resolving::{Resolved, Resolving, Unsaved};
use crate::target::Target;
use crate::{Service, failure, pinned};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlowView {
    pub document: FlowDocument,
    pub revision_ref: Digest,
    pub semantic_digest: Digest,
    /// The head's, or 0 if it has none.
    pub generation: u64,
    pub is_head: bool,
    /// Then commands can at most move things on its canvas.
    pub read_only: bool,
    /// The Python file that commands edit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_file: Option<String>,
    pub diagnostics: Faults,
    pub offers: Vec<Offer>,
    /// For each Node and Subflow that can be resolved, its place in `offers`.
    pub steps: BTreeMap<String, usize>,
    /// Of a candidate, from the head.
    pub diff: Vec<Difference>,
}

/// What a Function, a Component or a Flow declares.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    pub label: String,
    pub description: String,
    pub inputs: Vec<ComponentInput>,
    pub results: Vec<Port>,
    pub settings: Vec<ComponentInput>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub type_definitions: Option<TypeDefinitions>,
    pub capabilities: Vec<Capability>,
    /// A constant Node's value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constant: Option<serde_json::Value>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Which {
    /// By default, the head.
    pub revision_ref: Option<Digest>,
    /// For a Flow of an installed package: `KEY` or `KEY@VERSION`.
    pub package: Option<String>,
}

impl Offer {
    fn of_target(target: &Target) -> Self {
        let (inputs, settings) = match &target.export {
            Export::Function(it) => (
                it.inputs
                    .iter()
                    .map(|it| ComponentInput { input: it.input.clone(), default: it.default.clone() })
                    .collect(),
                Vec::new(),
            ),
            Export::Component(it) => (
                it.inputs.clone(),
                it.settings
                    .iter()
                    .flatten()
                    .map(|it| ComponentInput { input: it.as_input(), default: it.default.clone() })
                    .collect(),
            ),
        };
        let (label, description) = target.export.about();
        Self {
            label: label.into(),
            description: description.into(),
            inputs,
            results: target.interface.results.iter().map(|it| it.port.clone()).collect(),
            settings,
            type_definitions: target.export.type_definitions().cloned(),
            capabilities: target.export.capabilities().into(),
            constant: target.constant().map(|results| results["value"].clone()),
        }
    }

    fn of_flow(flow: &FlowDocument) -> Self {
        Self {
            label: flow.label.clone(),
            description: flow.description.clone(),
            inputs: flow
                .inputs
                .iter()
                .map(|input| ComponentInput { input: input.clone(), default: None })
                .collect(),
            results: flow.results.iter().map(|it| it.port.clone()).collect(),
            type_definitions: flow.type_definitions.clone(),
            ..Self::default()
        }
    }
}

type Parts = (Vec<Option<Arc<Target>>>, Vec<Option<Arc<Resolved>>>);

impl FlowView {
    fn new(document: FlowDocument, (targets, subflows): Parts, diagnostics: Faults) -> Self {
        let (mut offers, mut steps, mut places) = (Vec::new(), BTreeMap::new(), HashMap::new());
        let mut place = |key: &str, shared: usize, offer: &dyn Fn() -> Offer| {
            let place = places.entry(shared).or_insert_with(|| (offers.len(), offers.push(offer())).0);
            steps.insert(key.to_owned(), *place);
        };
        for (node, target) in document.nodes.iter().zip(&targets) {
            target.iter().for_each(|it| {
                place(node.node_key.as_str(), Arc::as_ptr(it).addr(), &|| Offer::of_target(it))
            });
        }
        for (subflow, resolved) in document.external_subflows.iter().zip(&subflows) {
            resolved.iter().for_each(|it| {
                place(subflow.subflow_key.as_str(), Arc::as_ptr(it).addr(), &|| Offer::of_flow(&it.flow))
            });
        }
        let (revision_ref, semantic_digest) =
            (Digest::of_bytes(json::readable(&document)), Digest::of_json(&document));
        let (generation, is_head, source_file, diff) = Default::default();
        Self {
            document,
            revision_ref,
            semantic_digest,
            generation,
            is_head,
            read_only: true,
            source_file,
            diagnostics,
            offers,
            steps,
            diff,
        }
    }

    fn of(resolved: &Resolved) -> Self {
        Self::new(
            resolved.flow.document().clone(),
            (resolved.targets.clone(), resolved.subflows.clone()),
            Faults::default(),
        )
    }
}

impl Service {
    pub fn view_flow(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        key: &FlowKey,
        which: &Which,
    ) -> Result<FlowView, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        block_in_place(|| {
            if let Some(package) = &which.package {
                return self.view_packaged(&access, self.packaged_flow(principal, project, package, key)?);
            }
            let head = self.flow_stage(&access, key)?;
            let revision_ref = which
                .revision_ref
                .or(head.map(|it| it.revision_ref))
                .ok_or_else(|| self.not_listed(&access, Kind::Flow, key.as_str()))?;
            let mut view = match self.catalog.flow(&self.store, &access, key, revision_ref) {
                Ok(resolved) => FlowView::of(&resolved),
                Err(faults) => {
                    let document =
                        self.store.read(&access, |reader| reader.flow_revision(key, revision_ref))?;
                    self.view_faulty(&access, document.ok_or(faults.clone())?, &Unsaved::default(), faults)
                }
            };
            view.diagnostics.extend(self.check_pins(principal, project, &pinned([&view.document]))?);
            self.placed_in_project(&access, view)
        })
    }

    fn view_packaged(&self, access: &Authorized, packaged: serde_json::Value) -> Result<FlowView, Faults> {
        #[derive(Deserialize)]
        struct Packaged {
            document: FlowDocument,
            scope: pxflow_core::Scope,
        }
        let Packaged { document, scope } =
            serde_json::from_value(packaged).map_err(|error| failure::of_host(&error))?;
        let flow = FlowTarget {
            scope,
            flow_key: document.flow_key.clone(),
            revision_ref: Digest::of_bytes(json::readable(&document)),
        };
        let (target, unsaved) =
            (SubflowTarget::Flow { flow, semantic_digest: Digest::of_json(&document) }, Unsaved::default());
        let resolved = Resolving::new(&self.catalog, &self.store, access, &unsaved).placed_flow(&target)?;
        Ok(resolved.map_or_else(
            || FlowView::new(document, Parts::default(), Faults::default()),
            |it| FlowView::of(&it),
        ))
    }

    fn view_faulty(
        &self,
        access: &Authorized,
        document: FlowDocument,
        unsaved: &Unsaved,
        faults: Faults,
    ) -> FlowView {
        let resolving = Resolving::new(&self.catalog, &self.store, access, unsaved);
        let targets = document.nodes.iter().map(|it| resolving.node(&it.target).ok().flatten()).collect();
        let subflows = document
            .external_subflows
            .iter()
            .map(|it| resolving.placed_flow(&it.target).ok().flatten())
            .collect();
        FlowView::new(document, (targets, subflows), faults)
    }

    fn placed_in_project(&self, access: &Authorized, view: FlowView) -> Result<FlowView, Faults> {
        let (key, mode) = (&view.document.flow_key, view.document.authoring.mode);
        let (head, link) = (self.flow_stage(access, key)?, Evaluator { service: self, access }.link(key)?);
        let link = link.filter(|_| mode == AuthoringMode::SdkLinked);
        let may_write =
            self.authorizer.authorize(access.principal(), access.project(), Permission::WriteFlow).is_ok();
        Ok(FlowView {
            generation: head.map_or(0, |it| it.generation),
            is_head: head.is_some_and(|it| it.revision_ref == view.revision_ref),
            read_only: !may_write || mode != AuthoringMode::PxflowNative && link.is_none(),
            source_file: link.map(|link| link.path()),
            ..view
        })
    }

    /// What the commands would make, even if that is not valid yet. It evaluates no source, and looks at no Report.
    pub fn validate_flow_change(
        &self,
        principal: &PrincipalRef,
        change: &FlowChange,
    ) -> Result<FlowView, Faults> {
        let access = self.authorizer.authorize(principal, change.project()?, Permission::WriteFlow)?;
        block_in_place(|| {
            let (head, mut planner) = (
                self.resolved_head(&access, &change.target.flow_key)?,
                Planner::new(Evaluator { service: self, access: &access }, false),
            );
            let Edited { document, constants, renames } = planner.candidate(change, head.as_ref(), None)?;
            let (mut unsaved, functions) =
                (planner.into_unsaved(), [&change.functions[..], &constants].concat());
            let view = match self.plan_revision(
                &access,
                document.clone(),
                None,
                (&functions, &change.subflows),
                &mut unsaved,
            ) {
                Ok(planned) => FlowView::of(&planned.resolved),
                Err(faults) => self.view_faulty(&access, document, &unsaved, faults),
            };
            let (mut view, before) =
                (self.placed_in_project(&access, view)?, head.as_ref().map(|it| it.resolved.flow.document()));
            if view.read_only && before.is_some_and(|before| !before.is_rearranged(&view.document)) {
                view.diagnostics.push(no_source(&change.target.flow_key));
            }
            Ok(FlowView { diff: Diff::of_flows(before, &view.document, &renames), ..view })
        })
    }
}
