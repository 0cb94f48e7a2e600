//! What a Flow says, apart from what its source leaves open: positions, the order of its parts, and constants' names.
//!
//! The sandbox's editor turns one of these into another, and the edited source must then give the second.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use pxflow_core::change::{Diff, Difference};
use pxflow_core::flow::{Binding, FlowDocument, NodeTarget, Renames, Source};
use pxflow_core::port::Port;
use pxflow_core::{Digest, PortKey, json};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::resolving::Resolved;

/// Function versions that have been replaced in a file, and so in every Subflow that the file declares.
pub type Replaced = HashMap<NodeTarget, NodeTarget>;

/// Without the members that say nothing.
fn terse(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
    object
}

fn text(optional: &Option<String>) -> Option<&str> {
    optional.as_deref().filter(|text| !text.is_empty())
}

impl Resolved {
    pub fn meaning(&self, replaced: &Replaced) -> Value {
        self.meaning_as(&self.flow, replaced)
    }

    /// Each constant's target in it has its `value`, which says more than a digest.
    pub fn diff_from(&self, before: Option<&Self>, renames: &Renames) -> Vec<Difference> {
        let mut diff = Diff::of_flows(before.map(|it| it.flow.document()), &self.flow, renames);
        let values =
            LazyCell::new(|| {
                let pinned =
                    before.into_iter().chain([self]).flat_map(|it| it.flow.nodes.iter().zip(&it.targets));
                HashMap::<_, _>::from_iter(pinned.filter_map(|(node, target)| {
                    Some((&node.target, &target.as_ref()?.constant()?["value"]))
                }))
            });
        for shown in diff.iter_mut().flat_map(|it| it.before.iter_mut().chain(&mut it.after)) {
            let target = if shown.get("nodeKey").is_some() && shown.get("target").is_some() {
                &mut shown["target"]
            } else {
                shown
            };
            if let Some(value) = NodeTarget::deserialize(&*target)
                .ok()
                .filter(NodeTarget::is_constant)
                .and_then(|it| values.get(&it).copied())
            {
                target["value"] = value.clone();
            }
        }
        diff
    }

    /// `document` is this one's, but perhaps for some keys.
    pub fn meaning_as(&self, document: &FlowDocument, replaced: &Replaced) -> Value {
        self.written(document, replaced, false)
    }

    fn written(&self, document: &FlowDocument, replaced: &Replaced, is_nested: bool) -> Value {
        let constants = document.nodes.iter().zip(&self.targets).filter_map(|(node, target)| {
            let (value, result) =
                (&target.as_ref()?.constant()?["value"], &target.as_ref()?.interface.results.first()?.port);
            let kind = &json::to_value(&result.ty)["kind"];
            Some((
                &node.node_key,
                json!({"kind": "literal", "type": kind, "value": value, "unit": result.unit}),
            ))
        });
        let (constants, mut inlined): (HashMap<_, _>, _) = (constants.collect(), HashSet::new());
        let mut source = |binding: &Binding| match binding {
            Binding::NodeResult { node_key, .. } if let Some(literal) = constants.get(node_key) => {
                inlined.insert(node_key.clone());
                literal.clone()
            }
            _ => json::to_value(binding),
        };
        let mut bindings = |all: &BTreeMap<PortKey, Binding>| {
            Value::from_iter(all.iter().map(|(key, it)| (key.as_str(), source(it))))
        };
        let nodes = document.nodes.iter().map(|it| {
            let target = replaced.get(&it.target).filter(|_| is_nested).unwrap_or(&it.target);
            let settings = it.settings.as_ref().filter(|settings| !settings.is_empty());
            (
                it.node_key.as_str(),
                terse(
                    json!({"target": target, "bindings": bindings(&it.input_bindings), "settings": settings}),
                ),
            )
        });
        let mut nodes = BTreeMap::from_iter(nodes);
        let subflows = Value::from_iter(document.external_subflows.iter().zip(&self.subflows).map(|(it, child)| {
            let target = it.target.flow();
            let meaning = child.as_ref().map_or(target.revision_ref, |child| Digest::of_json(&child.written(&child.flow, replaced, true)));
            (it.subflow_key.as_str(), json!({"flowKey": target.flow_key, "meaning": meaning, "bindings": bindings(&it.input_bindings)}))
        }));
        let results = Value::from_iter(document.results.iter().enumerate().map(|(index, it)| {
            let mut result = own_members(&it.port, self.source_port(index));
            result["source"] = source(&it.source);
            (it.port.port_key.as_str(), result)
        }));
        nodes.retain(|key, _| !inlined.contains(*key));
        let inputs = document.inputs.iter().map(|it| {
            let mut input = own_members(&it.port, None);
            input["required"] = it.required.filter(|required| !required).into();
            input["allowed"] = it.constraints.as_ref().map(|it| it.allowed_values.clone()).into();
            (it.port.port_key.as_str(), terse(input))
        });
        let groups = document
            .groups
            .iter()
            .map(|it| (it.group_key.as_str(), json!({"label": it.label, "members": it.members})));
        let viewers = document.presentation.viewers.iter().flatten();
        let records = document
            .reached_records(|key| document.records().iter().find(|it| it.record_key == *key).cloned());
        json!({
            "label": document.label, "description": document.description,
            "inputs": Value::from_iter(inputs), "nodes": nodes, "subflows": subflows, "results": results,
            "groups": Value::from_iter(groups),
            "viewers": Value::from_iter(viewers.map(|(key, it)| (key.as_str(), json!({"results": it.results, "position": it.position})))),
            "records": Value::from_iter(records.iter().map(|it| (it.record_key.as_str(), json::to_value(it)))),
        })
    }

    fn source_port(&self, result: usize) -> Option<&Port> {
        let wiring = self.flow.wiring();
        let contract = match wiring.results.get(result)?.source {
            Source::Input(input) => &wiring.interface.inputs[input],
            Source::Step { step, result } => match step.checked_sub(self.targets.len()) {
                None => &self.targets[step].as_ref()?.interface.results[result],
                Some(subflow) => &self.subflows[subflow].as_ref()?.flow.wiring().interface.results[result],
            },
        };
        Some(&contract.port)
    }
}

/// What a port does not take from its `source`.
fn own_members(port: &Port, source: Option<&Port>) -> Value {
    let is_nullable = |port: &Port| port.nullable == Some(true);
    let description = text(&port.description);
    terse(json!({
        "symbol": port.symbol,
        "type": (source.map(|it| &it.ty) != Some(&port.ty)).then_some(&port.ty),
        "nullable": (source.is_some_and(is_nullable) != is_nullable(port)).then_some(is_nullable(port)),
        "unit": port.unit.as_ref().filter(|_| source.is_none_or(|it| it.unit != port.unit)),
        "description": (source.and_then(|it| text(&it.description)) != description).then_some(description.unwrap_or_default()),
    }))
}
