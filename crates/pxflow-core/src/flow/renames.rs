//! Keys that have been renamed, and how every reference follows them.

use std::collections::BTreeMap;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Binding, FlowDocument};
use crate::port::Port;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum KeyKind {
    Node,
    Subflow,
    Group,
    FlowInput,
    FlowResult,
    Viewer,
}

impl KeyKind {
    /// Where a document keeps them.
    pub fn member(self) -> &'static str {
        match self {
            Self::Node => "nodes",
            Self::Subflow => "externalSubflows",
            Self::Group => "groups",
            Self::FlowInput => "inputs",
            Self::FlowResult => "results",
            Self::Viewer => "presentation/viewers",
        }
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Node => "Node",
            Self::Subflow => "Subflow",
            Self::Group => "Group",
            Self::FlowInput => "input",
            Self::FlowResult => "result",
            Self::Viewer => "viewer",
        }
    }
}

/// From each key that a head has to the one that it will have. They all happen at once, so two can swap.
#[derive(Clone, Debug, Default)]
pub struct Renames(BTreeMap<KeyKind, BTreeMap<String, String>>);

impl Renames {
    pub(super) fn insert(&mut self, kind: KeyKind, old: &str, new: &str) {
        if old != new {
            self.0.entry(kind).or_default().insert(old.into(), new.into());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (KeyKind, &str, &str)> {
        self.0.iter().flat_map(|(kind, keys)| keys.iter().map(|(old, new)| (*kind, &**old, &**new)))
    }

    /// Returns whether `key` changed.
    pub fn follow<K: FromStr + std::borrow::Borrow<str>>(&self, kind: KeyKind, key: &mut K) -> bool {
        let new = self.0.get(&kind).and_then(|keys| keys.get((*key).borrow())?.parse().ok());
        new.map(|new| *key = new).is_some()
    }

    pub fn followed<K: FromStr + Ord + std::borrow::Borrow<str>, V>(
        &self,
        kind: KeyKind,
        map: &mut BTreeMap<K, V>,
    ) {
        if self.0.contains_key(&kind) {
            let mut entries = Vec::from_iter(std::mem::take(map));
            entries.iter_mut().for_each(|(key, _)| _ = self.follow(kind, key));
            map.extend(entries);
        }
    }

    pub fn applied_to(&self, document: &FlowDocument) -> FlowDocument {
        let mut renamed = document.clone();
        self.apply(&mut renamed);
        renamed
    }

    pub(super) fn apply(&self, document: &mut FlowDocument) {
        use KeyKind::*;
        // A symbol is another spelling of the old key.
        let port = |kind, port: &mut Port| {
            if self.follow(kind, &mut port.port_key) {
                port.symbol = None;
            }
        };
        document.inputs.iter_mut().for_each(|input| port(FlowInput, &mut input.port));
        document.results.iter_mut().for_each(|result| port(FlowResult, &mut result.port));
        for binding in document.sources_mut() {
            match binding {
                Binding::FlowInput { port_key } => self.follow(FlowInput, port_key),
                Binding::NodeResult { node_key, .. } => self.follow(Node, node_key),
                Binding::SubflowResult { subflow_key, .. } => self.follow(Subflow, subflow_key),
            };
        }
        document.nodes.iter_mut().for_each(|node| _ = self.follow(Node, &mut node.node_key));
        document.external_subflows.iter_mut().for_each(|it| _ = self.follow(Subflow, &mut it.subflow_key));
        for group in &mut document.groups {
            self.follow(Group, &mut group.group_key);
            group.members.iter_mut().for_each(|member| _ = self.follow(Node, member));
            group.members.sort();
        }
        let mut positions = Vec::from_iter(std::mem::take(&mut document.presentation.nodes));
        positions.iter_mut().for_each(|(key, _)| _ = self.follow(Node, key) || self.follow(Subflow, key));
        document.presentation.nodes.extend(positions);
        if let Some(viewers) = &mut document.presentation.viewers {
            self.followed(Viewer, viewers);
            viewers
                .values_mut()
                .flat_map(|viewer| &mut viewer.results)
                .for_each(|key| _ = self.follow(FlowResult, key));
        }
    }
}
