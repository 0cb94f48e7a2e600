//! What each command does to a Flow.

use std::collections::HashSet;

use super::draft::{constant_function, unused_key};
use super::{Binding, Editor, FlowCommand, FlowResult, KeyKind, NewResult, Node, NodeTarget};
use crate::function::ProjectFunction;
use crate::json::{self, Json};
use crate::port::{Port, Ports};
use crate::value::{Author, Value};
use crate::{Code, Diagnostic, Faults, NodeKey, Path, PortKey};

impl Editor<'_> {
    pub fn apply(&mut self, command: &FlowCommand) -> Result<(), Faults> {
        use FlowCommand::*;
        use KeyKind::{FlowInput, Group, Subflow, Viewer};
        match command {
            CreateFlow { document } => {
                let message = format!("the Project already has a Flow `{}`", document.flow_key);
                return Err(Diagnostic::new(Code::FlowHeadAlreadyExists, message)
                    .help("choose another key, or change that Flow")
                    .into());
            }
            ReplaceFlow { document } => self.replace(document.clone().with_positions_of(&self.document)),
            AddNode { node } => self.add_node(node.clone())?,
            RemoveNode { node_key } => self.remove_node(node_key)?,
            AddGroup { group } => {
                self.claim(Group, group.group_key.as_str(), self.document.groups.len())?;
                self.document.groups.push(group.clone());
            }
            RemoveGroup { group_key } => {
                let position = self.release(Group, group_key.as_str())?;
                self.document.groups.remove(position);
            }
            SetGroupMembers { group_key, members } => {
                let position = self.find(Group, group_key.as_str())?;
                self.document.groups[position].members.clone_from(members);
            }
            SetGroupLabel { group_key, label } => {
                let position = self.find(Group, group_key.as_str())?;
                self.document.groups[position].label.clone_from(label);
            }
            AddExternalSubflow { subflow } => {
                self.claim(Subflow, subflow.subflow_key.as_str(), self.document.external_subflows.len())?;
                self.document.external_subflows.push(subflow.clone());
            }
            RemoveExternalSubflow { subflow_key: key } => {
                let position = self.release(Subflow, key.as_str())?;
                let removed = self.document.external_subflows.remove(position);
                self.loosen(removed.input_bindings.into_values());
                self.unbind(
                    |it| matches!(it, Binding::SubflowResult { subflow_key, .. } if subflow_key == key),
                );
                self.document.presentation.nodes.remove(key.as_str());
            }
            ReplaceNodeTarget { node_key, target, precondition } => {
                let position = self.find(KeyKind::Node, node_key.as_str())?;
                let present = &self.document.nodes[position].target;
                if present != precondition {
                    let fault = Diagnostic::new(
                        Code::StaleRevision,
                        format!("`{node_key}` does not have that target now"),
                    );
                    return Err(fault
                        .param("target", present)
                        .at("/precondition")
                        .help("read the Flow again")
                        .into());
                }
                self.retarget(position, target);
            }
            SetNodeSetting { node_key, setting_key, value } => {
                let position = self.find(KeyKind::Node, node_key.as_str())?;
                let value = match &self.known((KeyKind::Node, position))?.interface.settings {
                    Some(declared) => json::to_value(
                        &read(
                            declared,
                            &format!("`{node_key}` has no setting"),
                            setting_key,
                            value,
                            "/value",
                        )?
                        .1,
                    ),
                    None => value.clone(),
                };
                self.document.nodes[position]
                    .settings
                    .get_or_insert_default()
                    .insert(setting_key.to_string(), value);
            }
            ClearNodeSetting { node_key, setting_key } => {
                let position = self.find(KeyKind::Node, node_key.as_str())?;
                self.known((KeyKind::Node, position))?;
                let settings = &mut self.document.nodes[position].settings;
                let unset = || {
                    Diagnostic::new(
                        Code::TargetNotFound,
                        format!("`{node_key}` does not set `{setting_key}`"),
                    )
                };
                settings.as_mut().and_then(|it| it.remove(setting_key.as_str())).ok_or_else(unset)?;
                settings.take_if(|it| it.is_empty());
            }
            AddFlowInput { declared } => {
                self.claim(FlowInput, declared.input.port.port_key.as_str(), self.document.inputs.len())?;
                self.document.inputs.push(declared.input.clone());
                self.define(&declared.records);
            }
            UpdateFlowInput { declared } => {
                let position = self.find(FlowInput, declared.input.port.port_key.as_str())?;
                self.document.inputs[position] = declared.input.clone();
                if let Some(own) = &mut self.document.type_definitions {
                    own.records
                        .retain(|it| declared.records.iter().all(|new| new.record_key != it.record_key));
                }
                self.define(&declared.records);
            }
            RemoveFlowInput { port_key: key } => {
                let position = self.release(FlowInput, key.as_str())?;
                self.document.inputs.remove(position);
                self.unbind(|it| matches!(it, Binding::FlowInput { port_key } if port_key == key));
                self.have_ports_changed = true;
            }
            AddFlowResult { declared } => {
                let result = self.result(declared)?;
                self.claim(KeyKind::FlowResult, declared.port_key.as_str(), self.document.results.len())?;
                self.document.results.push(result);
            }
            UpdateFlowResult { declared } => {
                let (position, mut result) =
                    (self.find(KeyKind::FlowResult, declared.port_key.as_str())?, self.result(declared)?);
                result.port.symbol = self.document.results[position].port.symbol.take();
                self.document.results[position] = result;
            }
            RemoveFlowResult { port_key } => {
                let position = self.release(KeyKind::FlowResult, port_key.as_str())?;
                self.document.results.remove(position);
                self.have_ports_changed = true;
            }
            ConnectInput { node_key, port_key, binding } => {
                let step = self.step(node_key.as_str())?;
                let binding =
                    binding.binding().or_else(|value| self.constant(step, node_key, port_key, &value))?;
                let replaced = self.bindings(step).insert(port_key.clone(), binding);
                self.loosen(replaced);
            }
            DisconnectInput { node_key, port_key } => {
                let step = self.step(node_key.as_str())?;
                let unbound = || {
                    Diagnostic::new(
                        Code::PortNotFound,
                        format!("nothing is connected to `{node_key}.{port_key}`"),
                    )
                };
                let removed = self.bindings(step).remove(port_key).ok_or_else(unbound)?;
                self.loosen([removed]);
            }
            RenameSemanticKey { target_kind, current_key, new_key } => {
                self.rename(*target_kind, current_key.as_str(), new_key.as_str())?
            }
            SetFlowMetadata { label, description } => {
                label.iter().for_each(|label| self.document.label.clone_from(label));
                description.iter().for_each(|description| self.document.description.clone_from(description));
            }
            SetPresentation { target_key, position } => {
                self.step(target_key.as_str())?;
                self.document.presentation.nodes.insert(target_key.clone(), *position);
            }
            SetResultViewer { viewer_key, viewer } => {
                if self.position(Viewer, viewer_key.as_str()).is_none() {
                    self.claim(Viewer, viewer_key.as_str(), 0)?;
                }
                self.document.schema_version = 2;
                self.document
                    .presentation
                    .viewers
                    .get_or_insert_default()
                    .insert(viewer_key.clone(), viewer.clone());
            }
            RemoveResultViewer { viewer_key } => {
                self.release(Viewer, viewer_key.as_str())?;
                self.document
                    .presentation
                    .viewers
                    .iter_mut()
                    .for_each(|viewers| _ = viewers.remove(viewer_key));
            }
        }
        Ok(())
    }

    fn add_node(&mut self, node: Node) -> Result<(), Diagnostic> {
        self.claim(KeyKind::Node, node.node_key.as_str(), self.document.nodes.len())?;
        self.document.nodes.push(node);
        Ok(())
    }

    fn remove_node(&mut self, key: &NodeKey) -> Result<(), Diagnostic> {
        let position = self.release(KeyKind::Node, key.as_str())?;
        let removed = self.document.nodes.remove(position);
        self.loosened.remove(key.as_str());
        self.loosen(removed.input_bindings.into_values());
        self.unbind(|it| matches!(it, Binding::NodeResult { node_key, .. } if node_key == key));
        self.document.presentation.nodes.remove(key);
        for position in (0..self.document.groups.len()).rev() {
            let group = &mut self.document.groups[position];
            if group.members == std::slice::from_ref(key) {
                let emptied = group.group_key.clone();
                self.release(KeyKind::Group, emptied.as_str())?;
                self.document.groups.remove(position);
            } else {
                group.members.retain(|member| member != key);
            }
        }
        Ok(())
    }

    fn unbind(&mut self, is_gone: impl Fn(&Binding) -> bool) {
        self.document.bindings_mut().for_each(|bindings| bindings.retain(|_, binding| !is_gone(binding)));
    }

    pub(super) fn drop_unused_constants(&mut self) {
        let mut unused = std::mem::take(&mut self.loosened);
        if !unused.is_empty() {
            for binding in self.document.sources_mut() {
                if let Binding::NodeResult { node_key, .. } = binding {
                    unused.remove(node_key.as_str());
                }
            }
        }
        let nodes = self
            .document
            .nodes
            .iter()
            .filter(|it| it.target.is_constant() && unused.contains(it.node_key.as_str()));
        for key in Vec::from_iter(nodes.map(|node| node.node_key.clone())) {
            self.remove_node(&key).expect("it is there");
        }
    }

    fn result(&mut self, declared: &NewResult) -> Result<FlowResult, Diagnostic> {
        let NewResult { port_key, source, unit, description } = declared.clone();
        let (port, records) = self.source(&source).map_err(|fault| fault.at("/source"))?;
        self.define(&records);
        let (unit, description) = (unit.or(port.unit), description.or(port.description));
        Ok(FlowResult { port: Port { port_key, symbol: None, unit, description, ..port }, source })
    }

    /// Makes the constant Node that feeds a port. One that feeds only that port is given the new value.
    fn constant(
        &mut self,
        step: (KeyKind, usize),
        key: &NodeKey,
        port_key: &PortKey,
        literal: &serde_json::Value,
    ) -> Result<Binding, Faults> {
        let known = self.known(step)?;
        let (port, value) = read(
            &known.interface.inputs,
            &format!("`{key}` has no input"),
            port_key,
            literal,
            "/binding/value",
        )?;
        let mut function: ProjectFunction =
            json::from_tree(&Json::of(&constant_function(Option::as_ref(&known.records), port, &value)))?;
        function.normalize()?;
        let target: NodeTarget = function.target();
        self.constants.push(function);
        if let Some(old @ Binding::NodeResult { node_key, .. }) = &self.bindings(step).get(port_key).cloned()
            && let Some(position) = self.position(KeyKind::Node, node_key.as_str())
            && self.document.nodes[position].target.is_constant()
            && self.document.sources_mut().filter(|binding| *binding == old).count() == 1
        {
            self.document.nodes[position].target = target;
            return Ok(old.clone());
        }
        let mut taken = HashSet::new();
        let node_key: NodeKey = loop {
            let candidate = unused_key(&format!("{key}_{port_key}"), &mut taken);
            if self.check_free(KeyKind::Node, &candidate).is_ok() {
                break candidate.parse()?;
            }
        };
        self.add_node(Node {
            node_key: node_key.clone(),
            target,
            input_bindings: Default::default(),
            settings: None,
        })?;
        Ok(Binding::NodeResult { node_key, port_key: "value".parse()? })
    }
}

/// What a person gave for one of `ports`.
fn read<'p>(
    ports: &'p Ports,
    has_no: &str,
    key: &PortKey,
    given: &serde_json::Value,
    path: &str,
) -> Result<(&'p Port, Value), Faults> {
    let contract =
        &ports[ports.position(key.as_str()).ok_or_else(|| ports.not_found(has_no, key.as_str()))?];
    Ok((&contract.port, contract.read(&Json::of(given), Author::Person, &Path::Root(path))?))
}
