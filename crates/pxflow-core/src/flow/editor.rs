//! A Flow that is being edited: how its parts are found, and what must follow any edit.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::draft::Known;
use super::{Binding, FlowDocument, KeyKind, NodeTarget, Placed, Renames, SubflowTarget};
use crate::function::ProjectFunction;
use crate::port::Port;
use crate::types::{RecordDefinition, TypeDefinitions};
use crate::{Code, Diagnostic, PackagePin, PortKey, Scope, SubflowKey};

/// Gives what a target declares, or `None` where its package is missing.
pub type Lookup<'a> = dyn Fn(Placed<'_>) -> Result<Option<Known>, Diagnostic> + 'a;

pub struct Editor<'a> {
    pub(super) document: FlowDocument,
    lookup: &'a Lookup<'a>,
    /// The Functions of the constant Nodes that it has made.
    pub(super) constants: Vec<ProjectFunction>,
    /// By present key: the key in the head, or `None` for what is new.
    origins: HashMap<(KeyKind, String), Option<String>>,
    /// By kind, where each key is. It is made again after whatever moves one.
    positions: HashMap<KeyKind, HashMap<String, usize>>,
    /// Nodes that have lost a consumer. A constant goes with its last.
    pub(super) loosened: HashSet<String>,
    pins: BTreeSet<PackagePin>,
    pub(super) have_ports_changed: bool,
}

/// What some edits have made. It has yet to be validated.
pub struct Edited {
    pub document: FlowDocument,
    pub constants: Vec<ProjectFunction>,
    pub renames: Renames,
}

impl<'a> Editor<'a> {
    pub fn new(document: FlowDocument, lookup: &'a Lookup<'a>) -> Self {
        let (constants, origins, positions, loosened, have_ports_changed) = Default::default();
        Self {
            pins: document.package_pins(),
            document,
            lookup,
            constants,
            origins,
            positions,
            loosened,
            have_ports_changed,
        }
    }

    pub(super) fn replace(&mut self, document: FlowDocument) {
        *self = Self::new(document, self.lookup);
    }

    fn keys(&self, kind: KeyKind) -> Vec<&str> {
        let it = &self.document;
        match kind {
            KeyKind::Node => it.nodes.iter().map(|it| it.node_key.as_str()).collect(),
            KeyKind::Subflow => it.external_subflows.iter().map(|it| it.subflow_key.as_str()).collect(),
            KeyKind::Group => it.groups.iter().map(|it| it.group_key.as_str()).collect(),
            KeyKind::FlowInput => it.inputs.iter().map(|it| it.port.port_key.as_str()).collect(),
            KeyKind::FlowResult => it.results.iter().map(|it| it.port.port_key.as_str()).collect(),
            KeyKind::Viewer => {
                it.presentation.viewers.iter().flatten().map(|(key, _)| key.as_str()).collect()
            }
        }
    }

    pub(super) fn position(&mut self, kind: KeyKind, key: &str) -> Option<usize> {
        if !self.positions.contains_key(&kind) {
            self.positions.insert(kind, self.keys(kind).into_iter().map(String::from).zip(0..).collect());
        }
        self.positions[&kind].get(key).copied()
    }

    pub(super) fn find(&mut self, kind: KeyKind, key: &str) -> Result<usize, Diagnostic> {
        self.position(kind, key).ok_or_else(|| {
            let is_port = matches!(kind, KeyKind::FlowInput | KeyKind::FlowResult);
            let code = if is_port { Code::PortNotFound } else { Code::TargetNotFound };
            Diagnostic::new(code, format!("the Flow has no {} `{key}`", kind.noun()))
                .suggest(key, self.keys(kind))
        })
    }

    /// A Node or, failing that, a Subflow.
    pub(super) fn step(&mut self, key: &str) -> Result<(KeyKind, usize), Diagnostic> {
        match (self.position(KeyKind::Node, key), self.position(KeyKind::Subflow, key)) {
            (None, Some(position)) => Ok((KeyKind::Subflow, position)),
            _ => Ok((KeyKind::Node, self.find(KeyKind::Node, key)?)),
        }
    }

    /// Nodes and Subflows share one canvas, and so one set of keys.
    pub(super) fn check_free(&mut self, kind: KeyKind, key: &str) -> Result<(), Diagnostic> {
        let kinds = match kind {
            KeyKind::Node | KeyKind::Subflow => [KeyKind::Node, KeyKind::Subflow],
            _ => [kind; 2],
        };
        match kinds.into_iter().find(|kind| self.position(*kind, key).is_some()) {
            Some(kind) => Err(Diagnostic::new(
                Code::KeyConflict,
                format!("the Flow already has the {} `{key}`", kind.noun()),
            )
            .help("choose another key")),
            None => Ok(()),
        }
    }

    /// For what the caller then puts at the end of its list.
    pub(super) fn claim(&mut self, kind: KeyKind, key: &str, position: usize) -> Result<(), Diagnostic> {
        self.check_free(kind, key)?;
        self.origins.insert((kind, key.into()), None);
        self.positions.entry(kind).or_default().insert(key.into(), position);
        Ok(())
    }

    /// Returns the position of what the caller then removes.
    pub(super) fn release(&mut self, kind: KeyKind, key: &str) -> Result<usize, Diagnostic> {
        let position = self.find(kind, key)?;
        self.origins.remove(&(kind, key.into()));
        self.positions.remove(&kind);
        Ok(position)
    }

    pub(super) fn rename(&mut self, kind: KeyKind, old: &str, new: &str) -> Result<(), Diagnostic> {
        self.find(kind, old)?;
        self.check_free(kind, new)?;
        let origin = self.origins.remove(&(kind, old.into())).unwrap_or(Some(old.into()));
        self.origins.insert((kind, new.into()), origin);
        self.positions.remove(&kind);
        if kind == KeyKind::Node && self.loosened.remove(old) {
            self.loosened.insert(new.into());
        }
        let mut renames = Renames::default();
        renames.insert(kind, old, new);
        renames.apply(&mut self.document);
        Ok(())
    }

    pub(super) fn bindings(&mut self, (kind, position): (KeyKind, usize)) -> &mut BTreeMap<PortKey, Binding> {
        match kind {
            KeyKind::Node => &mut self.document.nodes[position].input_bindings,
            _ => &mut self.document.external_subflows[position].input_bindings,
        }
    }

    pub(super) fn loosen(&mut self, dropped: impl IntoIterator<Item = Binding>) {
        self.loosened.extend(dropped.into_iter().filter_map(|binding| match binding {
            Binding::NodeResult { node_key, .. } => Some(node_key.to_string()),
            _ => None,
        }));
    }

    fn look_up(&self, placed: Placed<'_>) -> Result<Option<Known>, Diagnostic> {
        let made = |target: &NodeTarget| self.constants.iter().find(|it| it.target() == *target);
        match placed {
            Placed::Node(target)
                if target.is_constant()
                    && let Some(constant) = made(target) =>
            {
                Ok(constant
                    .descriptor
                    .interface()
                    .ok()
                    .map(|it| Known::new(it.into(), constant.descriptor.type_definitions.as_ref())))
            }
            _ => (self.lookup)(placed),
        }
    }

    pub(super) fn known(&self, (kind, position): (KeyKind, usize)) -> Result<Known, Diagnostic> {
        let (key, placed) = match kind {
            KeyKind::Node => {
                self.document.nodes.get(position).map(|it| (it.node_key.as_str(), Placed::Node(&it.target)))
            }
            _ => self
                .document
                .external_subflows
                .get(position)
                .map(|it| (it.subflow_key.as_str(), Placed::Subflow(&it.target))),
        }
        .expect("it was just found");
        self.look_up(placed)?.ok_or_else(|| {
            Diagnostic::new(
                Code::PackageNotInstalled,
                format!("`{key}` is read-only, since its package is not installed"),
            )
        })
    }

    /// The port that a binding reads.
    pub(super) fn source(&mut self, binding: &Binding) -> Result<(Port, Vec<RecordDefinition>), Diagnostic> {
        let (kind, key, port_key) = match binding {
            Binding::FlowInput { port_key } => {
                let position = self.find(KeyKind::FlowInput, port_key.as_str())?;
                return Ok((self.document.inputs[position].port.clone(), Vec::new()));
            }
            Binding::NodeResult { node_key, port_key } => {
                (KeyKind::Node, node_key.as_str(), port_key.as_str())
            }
            Binding::SubflowResult { subflow_key, port_key } => {
                (KeyKind::Subflow, subflow_key.as_str(), port_key.as_str())
            }
        };
        let step = (kind, self.find(kind, key)?);
        let known = self.known(step)?;
        let results = &known.interface.results;
        let position = results
            .position(port_key)
            .ok_or_else(|| results.not_found(&format!("`{key}` has no result"), port_key))?;
        Ok((results[position].port.clone(), known.records().to_vec()))
    }

    /// Adds the definitions that the Flow lacks. Those that no port reaches are dropped in the end.
    pub(super) fn define(&mut self, records: &[RecordDefinition]) {
        for record in records {
            let own = &mut self.document.type_definitions.get_or_insert_default().records;
            if own.iter().all(|known| known.record_key != record.record_key) {
                own.push(record.clone());
            }
        }
        self.have_ports_changed = true;
    }

    /// Where the Flow's ports had a record from `old`, they get it as `new` defines it.
    fn redefine(&mut self, old: Placed<'_>, new: Placed<'_>) {
        let (Ok(Some(old)), Ok(Some(new))) = (self.look_up(old), self.look_up(new)) else { return };
        for record in self.document.type_definitions.iter_mut().flat_map(|it| &mut it.records) {
            if let Some(next) =
                new.records().iter().find(|it| it.record_key == record.record_key && *it != record)
                && old.records().contains(record)
            {
                (*record, self.have_ports_changed) = (next.clone(), true);
            }
        }
    }

    pub(super) fn retarget(&mut self, position: usize, target: &NodeTarget) {
        let node = &mut self.document.nodes[position];
        let old = std::mem::replace(&mut node.target, target.clone());
        let component = |target: &NodeTarget| match target {
            NodeTarget::Component { release, component_key, .. } => {
                Some((release.package.package_key.clone(), component_key.clone()))
            }
            _ => None,
        };
        if component(&old) != component(target) {
            node.settings = None;
        }
        self.redefine(Placed::Node(&old), Placed::Node(target));
    }

    /// Moves every Node that pins `old`.
    pub fn move_nodes(&mut self, old: &NodeTarget, new: &NodeTarget) {
        for position in 0..self.document.nodes.len() {
            if self.document.nodes[position].target == *old {
                self.retarget(position, new);
            }
        }
    }

    /// Pins another revision of a Subflow, whose ports have had these `renames`.
    pub fn move_subflow(&mut self, key: &SubflowKey, target: &SubflowTarget, renames: &Renames) {
        let Some(position) = self.position(KeyKind::Subflow, key.as_str()) else { return };
        let subflow = &mut self.document.external_subflows[position];
        let old = std::mem::replace(&mut subflow.target, target.clone());
        renames.followed(KeyKind::FlowInput, &mut subflow.input_bindings);
        for binding in self.document.sources_mut() {
            if let Binding::SubflowResult { subflow_key, port_key } = binding
                && subflow_key == key
            {
                renames.follow(KeyKind::FlowResult, port_key);
            }
        }
        self.redefine(Placed::Subflow(&old), Placed::Subflow(target));
    }

    pub fn finish(mut self) -> Edited {
        self.drop_unused_constants();
        if self.have_ports_changed {
            self.close_types();
        }
        let pins = self.document.package_pins();
        self.document.dependencies.retain(|pin| pins.contains(pin) || !self.pins.contains(pin));
        self.document.dependencies.extend(pins.difference(&self.pins).cloned());
        let mut renames = Renames::default();
        for ((kind, new), old) in &self.origins {
            old.iter().for_each(|old| renames.insert(*kind, old, new));
        }
        let used: HashSet<_> =
            self.document.nodes.iter().filter(|_| !self.constants.is_empty()).map(|it| &it.target).collect();
        self.constants.retain(|constant| used.contains(&constant.target()));
        Edited { document: self.document, constants: self.constants, renames }
    }

    /// Gives the Flow the definitions of exactly the records that its ports reach.
    fn close_types(&mut self) {
        let it = &self.document;
        let steps = (it.nodes.iter().map(|it| Placed::Node(&it.target)))
            .chain(it.external_subflows.iter().map(|it| Placed::Subflow(&it.target)));
        let offered = std::cell::LazyCell::new(|| {
            Vec::from_iter(steps.filter_map(|placed| self.look_up(placed).ok()?))
        });
        let records = it.reached_records(|key| {
            let has_key = |record: &&RecordDefinition| record.record_key == *key;
            it.records()
                .iter()
                .find(has_key)
                .or_else(|| offered.iter().flat_map(Known::records).find(has_key))
                .cloned()
        });
        drop(offered);
        self.document.type_definitions = (!records.is_empty()).then_some(TypeDefinitions { records });
    }
}

impl FlowDocument {
    fn package_pins(&self) -> BTreeSet<PackagePin> {
        let of_subflows = self.external_subflows.iter().filter_map(|it| match &it.target.flow().scope {
            Scope::Dependency { package } => Some(package),
            Scope::Project { .. } => None,
        });
        self.nodes
            .iter()
            .filter_map(|node| Some(&node.target.release()?.package))
            .chain(of_subflows)
            .cloned()
            .collect()
    }
}
