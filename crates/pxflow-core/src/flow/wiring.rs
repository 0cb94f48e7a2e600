//! Resolves a Flow's bindings into links between ports, and finds what is wrong with them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use petgraph::graph::{DiGraph, NodeIndex};

use super::{Binding, FlowDocument, NodeTarget, SubflowTarget, settings};
use crate::diagnostic::listed;
use crate::port::{Contract, Interface, Ports};
use crate::types::{Closure, Shape};
use crate::value::{Author, Value};
use crate::{Code, Diagnostic, Faults, Path, PortKey};

#[derive(Clone, Copy)]
pub enum Placed<'a> {
    Node(&'a NodeTarget),
    Subflow(&'a SubflowTarget),
}

/// Gives the ports of a target, `None` where they cannot be known here, or the reason it is unusable.
pub type Resolver<'a> = dyn Fn(Placed<'_>) -> Result<Option<Arc<Interface>>, Diagnostic> + 'a;

#[derive(Clone, Debug)]
pub struct Wiring {
    pub interface: Arc<Interface>,
    /// The links into each step. Steps are the Nodes and then the Subflows, in the document's order.
    pub steps: Vec<Vec<Link>>,
    /// The link into each public result, in order.
    pub results: Vec<Link>,
    /// Each Node's settings, as a canonical JSON object.
    pub settings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub source: Source,
    /// The position of the port that this feeds. Where a step's ports are unknown, it means nothing.
    pub port: usize,
    adapter: Option<Shape>,
}

/// Ports and steps by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Input(usize),
    Step { step: usize, result: usize },
}

impl Link {
    /// The source's value as `target`, the port that this feeds, must receive it.
    pub fn carry(&self, value: &Value, target: &Contract, path: &Path<'_>) -> Result<Value, Faults> {
        let value = match &self.adapter {
            Some(adapter) => Value::read(&value.tree(), adapter, Author::Program, target.port.name(), path)?,
            None => value.clone(),
        };
        target.admit(value, path)
    }
}

/// A Node or a Subflow.
struct Step<'a> {
    key: &'a str,
    path: String,
    bindings: &'a BTreeMap<PortKey, Binding>,
    interface: Option<Arc<Interface>>,
}

struct Wirer<'a> {
    inputs: &'a Ports,
    steps: &'a [Step<'a>],
    nodes: HashMap<&'a str, usize>,
    subflows: HashMap<&'a str, usize>,
    faults: &'a mut Faults,
}

pub fn wire(document: &FlowDocument, resolver: &Resolver<'_>, faults: &mut Faults) -> Wiring {
    let mut closure = Closure::new(document.type_definitions.as_ref(), faults);
    let inputs = Ports::inputs(document.inputs.iter(), "/inputs", &mut closure, faults);
    let results = Ports::results(document.results.iter().map(|result| &result.port), &mut closure, faults);
    let steps = steps(document, resolver, faults);
    let nodes = index(&steps, 0..document.nodes.len(), "nodeKey", faults);
    let subflows = index(&steps, document.nodes.len()..steps.len(), "subflowKey", faults);

    let mut wirer = Wirer { inputs: &inputs, steps: &steps, nodes, subflows, faults };
    let step_links: Vec<_> = steps.iter().map(|step| wirer.step(step)).collect();
    let result_links = document.results.iter().enumerate().filter_map(|(port, result)| {
        let path = format!("/results/{port}/source");
        wirer.link(&result.source, port, Some((&results[port], result.port.name())), &Path::Root(&path))
    });
    let result_links = result_links.collect();
    check_cycles(&steps, &step_links, faults);
    let settings = document.nodes.iter().zip(&steps).map(|(node, step)| {
        let declared = step.interface.as_ref().and_then(|interface| interface.settings.as_ref());
        faults
            .note(settings::canonical(node, declared).map_err(|faults| faults.under(&step.path)))
            .unwrap_or_default()
    });
    let settings = settings.collect();
    Wiring {
        interface: Interface { inputs, results, settings: None }.into(),
        steps: step_links,
        results: result_links,
        settings,
    }
}

fn steps<'a>(document: &'a FlowDocument, resolver: &Resolver<'_>, faults: &mut Faults) -> Vec<Step<'a>> {
    let nodes = document.nodes.iter().enumerate().map(|(index, node)| {
        (format!("/nodes/{index}"), node.node_key.as_str(), Placed::Node(&node.target), &node.input_bindings)
    });
    let subflows = document.external_subflows.iter().enumerate().map(|(index, subflow)| {
        let (key, target) = (subflow.subflow_key.as_str(), Placed::Subflow(&subflow.target));
        (format!("/externalSubflows/{index}"), key, target, &subflow.input_bindings)
    });
    let steps = nodes.chain(subflows).map(|(path, key, target, bindings)| {
        let interface = faults.note(resolver(target).map_err(|fault| fault.at(format!("{path}/target"))));
        Step { key, path, bindings, interface: interface.flatten() }
    });
    steps.collect()
}

fn index<'a>(
    steps: &[Step<'a>],
    range: std::ops::Range<usize>,
    member: &str,
    faults: &mut Faults,
) -> HashMap<&'a str, usize> {
    let mut positions = HashMap::new();
    for position in range {
        let Step { key, path, .. } = &steps[position];
        if *positions.entry(*key).or_insert(position) != position {
            faults.push(
                Diagnostic::new(Code::KeyConflict, format!("the key `{key}` is used twice"))
                    .at(format!("{path}/{member}")),
            );
        }
    }
    positions
}

impl<'a> Wirer<'a> {
    fn step(&mut self, step: &Step<'_>) -> Vec<Link> {
        let (mut links, root) = (Vec::new(), Path::Root(&step.path));
        let bindings = root.key("inputBindings");
        for (key, binding) in step.bindings {
            let (path, name) = (bindings.key(key.as_str()), format!("{}.{key}", step.key));
            let port = step.interface.as_ref().and_then(|interface| {
                let found = find_port(&interface.inputs, &interface.results, step.key, "input", key);
                self.faults
                    .note(found.map(|port| (port, &interface.inputs[port])).map_err(|fault| fault.at(path)))
            });
            links.extend(self.link(
                binding,
                port.map_or(0, |port| port.0),
                port.map(|port| (port.1, &*name)),
                &path,
            ));
        }
        for input in step.interface.iter().flat_map(|interface| interface.inputs.iter()) {
            if input.required && !step.bindings.contains_key(input.key()) {
                let message = format!("nothing is connected to `{}.{}`", step.key, input.port.name());
                let fault =
                    Diagnostic::new(Code::RequiredInputUnbound, message).param("portKey", input.key());
                self.faults.push(
                    fault.at(bindings.key(input.key())).help("connect it, or give the parameter a default"),
                );
            }
        }
        links
    }

    fn link(
        &mut self,
        binding: &Binding,
        port: usize,
        target: Option<(&Contract, &str)>,
        path: &Path<'_>,
    ) -> Option<Link> {
        if self.faults.is_full() {
            return None;
        }
        let found = self.source(binding, path);
        let (source, contract, source_name) = found?;
        let adapter = match (contract.and_then(Contract::shape), target) {
            (Some(from), Some((target, name))) => target.shape().and_then(|to| {
                let adapter =
                    from.adapter(&source_name, to, name).map_err(|faults| faults.map(|fault| fault.at(path)));
                self.faults.note(adapter).flatten()
            }),
            _ => None,
        };
        Some(Link { source, port, adapter })
    }

    fn source(
        &mut self,
        binding: &Binding,
        path: &Path<'_>,
    ) -> Option<(Source, Option<&'a Contract>, String)> {
        let (positions, kind, key, port_key) = match binding {
            Binding::FlowInput { port_key } => {
                let found = self.inputs.position(port_key.as_str());
                let missing = || self.inputs.not_found("the Flow has no input", port_key.as_str()).at(path);
                let input = self.faults.note(found.ok_or_else(missing))?;
                return Some((Source::Input(input), Some(&self.inputs[input]), port_key.to_string()));
            }
            Binding::NodeResult { node_key, port_key } => (&self.nodes, "Node", node_key.as_str(), port_key),
            Binding::SubflowResult { subflow_key, port_key } => {
                (&self.subflows, "Subflow", subflow_key.as_str(), port_key)
            }
        };
        let step = self.faults.note(positions.get(key).copied().ok_or_else(|| {
            let known = self.steps.iter().map(|step| step.key).filter(|key| positions.contains_key(key));
            Diagnostic::new(Code::TargetNotFound, format!("the Flow has no {kind} `{key}`"))
                .at(path)
                .suggest(key, known)
        }))?;
        let result = self.steps[step].interface.as_deref().and_then(|interface| {
            let found = find_port(&interface.results, &interface.inputs, key, "result", port_key);
            self.faults.note(
                found.map(|result| (result, &interface.results[result])).map_err(|fault| fault.at(path)),
            )
        });
        let source = Source::Step { step, result: result.map_or(0, |result| result.0) };
        Some((source, result.map(|result| result.1), format!("{key}.{port_key}")))
    }
}

fn find_port(
    ports: &Ports,
    opposite: &Ports,
    step: &str,
    direction: &str,
    key: &PortKey,
) -> Result<usize, Diagnostic> {
    ports.position(key.as_str()).ok_or_else(|| match opposite.position(key.as_str()) {
        Some(_) => Diagnostic::new(
            Code::PortDirectionMismatch,
            format!("`{step}.{key}` is not one of its {direction}s"),
        ),
        None => ports.not_found(&format!("`{step}` has no {direction}"), key.as_str()),
    })
}

fn check_cycles(steps: &[Step<'_>], links: &[Vec<Link>], faults: &mut Faults) {
    let edges = links.iter().enumerate().flat_map(|(to, links)| {
        links.iter().filter_map(move |link| match link.source {
            Source::Step { step, .. } => Some((NodeIndex::new(step), NodeIndex::new(to))),
            Source::Input(_) => None,
        })
    });
    let graph = DiGraph::<(), ()>::from_edges(edges);
    for mut circle in petgraph::algo::kosaraju_scc(&graph) {
        circle.sort();
        if circle.len() > 1 || graph.contains_edge(circle[0], circle[0]) {
            let keys: Vec<_> = circle.iter().map(|step| steps[step.index()].key).collect();
            let message =
                format!("the results of {} lead back to their own inputs", listed(keys.iter().copied()));
            let fault = Diagnostic::new(Code::FlowCycle, message)
                .param("nodeKeys", keys)
                .at(&steps[circle[0].index()].path);
            faults.push(fault.help("remove one of these connections; iterate inside a Function instead"));
        }
    }
}
