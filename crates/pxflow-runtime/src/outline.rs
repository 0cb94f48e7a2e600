//! The planner: which Nodes some results need, with every Subflow laid out flat among them.

use std::collections::HashMap;
use std::sync::Arc;

use pxflow_core::flow::{Link, Node, Source};
use pxflow_core::run::Inputs;
use pxflow_core::{Diagnostic, Faults, NodePath, PortKey, SubflowKey};

use crate::resolving::Resolved;
use crate::target::Target;

pub struct Outline {
    pub root: Arc<Resolved>,
    pub steps: Vec<Step>,
    /// The steps that are Nodes, in their documents' order.
    pub nodes: Vec<usize>,
    /// Each requested result, by its position among the Flow's.
    pub results: Vec<(usize, Feed)>,
    /// The inputs that the Nodes cannot do without, whether or not the Flow requires them.
    pub needed_inputs: Vec<usize>,
    /// Whether doing a Node twice could do harm.
    pub has_effects: bool,
}

pub struct Step {
    /// The Flow that it is part of.
    pub flow: Arc<Resolved>,
    /// For a port, that of its Subflow.
    pub path: NodePath,
    pub work: Work,
    /// One for each of its links.
    pub feeds: Vec<Feed>,
    /// The steps that it feeds, once for each link.
    pub consumers: Vec<usize>,
}

/// Each has a position in its step's Flow.
pub enum Work {
    Node(usize),
    /// Carries a value into a Subflow, over a link of the Flow above.
    Input(usize, Link),
    /// Carries one out.
    Result(usize),
    /// A Subflow whose package the Project lacks.
    Missing(usize),
}

#[derive(Clone, Copy)]
pub enum Feed {
    Input(usize),
    Step {
        step: usize,
        result: usize,
    },
    /// An optional input of a Subflow, with nothing connected to it.
    Unbound {
        frame: usize,
        input: usize,
    },
}

impl Step {
    pub fn node(&self) -> Option<(&Node, Option<&Arc<Target>>)> {
        let Work::Node(node) = self.work else { return None };
        Some((&self.flow.flow.nodes[node], self.flow.targets[node].as_ref()))
    }
}

/// One placing of a Flow.
struct Frame {
    flow: Arc<Resolved>,
    /// The frame above, and this one's position among its Subflows.
    parent: Option<(usize, usize)>,
    keys: Vec<SubflowKey>,
    order: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Node(usize),
    Input(usize),
    Result(usize),
    Missing(usize),
}

#[derive(Default)]
struct Outliner {
    frames: Vec<Frame>,
    frame_of: HashMap<(usize, usize), usize>,
    steps: Vec<Step>,
    /// By step.
    step_frames: Vec<usize>,
    step_of: HashMap<(usize, Place), usize>,
}

impl Outline {
    /// These faults are the command's, so they create no Run.
    pub fn new(root: Arc<Resolved>, requested: &[PortKey]) -> Result<Self, Faults> {
        let (wiring, mut faults, mut outliner) = (root.flow.wiring(), Faults::default(), Outliner::default());
        outliner.frames.push(Frame { flow: root.clone(), parent: None, keys: Vec::new(), order: Vec::new() });
        let ports = &wiring.interface.results;
        let results: Vec<_> = (requested.iter())
            .filter_map(|key| {
                faults.note(ports.position(key.as_str()).ok_or_else(|| ports.no_result(key.as_str())))
            })
            .map(|result| (result, outliner.feed(0, wiring.results[result].source)))
            .collect();
        let mut next = 0;
        while next < outliner.steps.len() {
            outliner.connect(next);
            next += 1;
        }
        let needed_inputs = outliner.needed_inputs(&results, &mut faults);
        let Outliner { frames, mut steps, step_frames, .. } = outliner;
        let mut nodes: Vec<_> = (steps.iter().enumerate())
            .filter_map(|(index, step)| match step.work {
                Work::Node(node) => Some((&frames[step_frames[index]].order, node, index)),
                _ => None,
            })
            .collect();
        nodes.sort();
        let nodes: Vec<_> = nodes.into_iter().map(|(.., index)| index).collect();
        let ports: Vec<_> = (0..steps.len()).filter(|&index| steps[index].node().is_none()).collect();
        for &consumer in nodes.iter().chain(&ports) {
            for feed in steps[consumer].feeds.clone() {
                if let Feed::Step { step, .. } = feed {
                    steps[step].consumers.push(consumer);
                }
            }
        }
        let has_effects = steps.iter().filter_map(|step| step.node()?.1).any(|target| target.has_effects());
        faults.or(Self { root, steps, nodes, results, needed_inputs, has_effects })
    }
}

impl Outliner {
    /// Where a source in `frame` gets its value. The steps that this makes have yet to be connected.
    fn feed(&mut self, frame: usize, source: Source) -> Feed {
        let flow = self.frames[frame].flow.clone();
        let (frame, place, result) = match source {
            Source::Input(input) if frame == 0 => return Feed::Input(input),
            Source::Input(input) => (frame, Place::Input(input), 0),
            Source::Step { step, result } => match step.checked_sub(flow.targets.len()) {
                None => (frame, Place::Node(step), result),
                Some(subflow) => match &flow.subflows[subflow] {
                    Some(child) => (self.frame(frame, subflow, child), Place::Result(result), 0),
                    None => (frame, Place::Missing(subflow), 0),
                },
            },
        };
        if let Some(&step) = self.step_of.get(&(frame, place)) {
            return Feed::Step { step, result };
        }
        let Frame { flow, keys, .. } = &self.frames[frame];
        let (work, own_key) = match place {
            Place::Node(node) => (Work::Node(node), Some(flow.flow.nodes[node].node_key.as_str())),
            Place::Missing(subflow) => {
                (Work::Missing(subflow), Some(flow.flow.external_subflows[subflow].subflow_key.as_str()))
            }
            Place::Result(port) => (Work::Result(port), None),
            Place::Input(input) => match self.link_into(frame, input) {
                Some(link) => (Work::Input(input, link.clone()), None),
                None => return Feed::Unbound { frame, input },
            },
        };
        let path = NodePath::of(keys.iter().map(SubflowKey::as_str).chain(own_key));
        let step = *self.step_of.entry((frame, place)).or_insert(self.steps.len());
        self.steps.push(Step { flow: flow.clone(), path, work, feeds: Vec::new(), consumers: Vec::new() });
        self.step_frames.push(frame);
        Feed::Step { step, result }
    }

    fn link_into(&self, frame: usize, input: usize) -> Option<&Link> {
        let (parent, subflow) = self.frames[frame].parent?;
        let above = &self.frames[parent].flow;
        above.flow.wiring().steps[above.targets.len() + subflow].iter().find(|link| link.port == input)
    }

    fn frame(&mut self, parent: usize, subflow: usize, flow: &Arc<Resolved>) -> usize {
        *self.frame_of.entry((parent, subflow)).or_insert_with(|| {
            let above = &self.frames[parent];
            let key = above.flow.flow.external_subflows[subflow].subflow_key.clone();
            let (keys, order) = ([&above.keys[..], &[key]].concat(), [&above.order[..], &[subflow]].concat());
            self.frames.push(Frame { flow: flow.clone(), parent: Some((parent, subflow)), keys, order });
            self.frames.len() - 1
        })
    }

    fn connect(&mut self, step: usize) {
        let (frame, wiring) = (self.step_frames[step], self.steps[step].flow.flow.wiring());
        let (frame, sources) = match &self.steps[step].work {
            Work::Node(node) => (frame, wiring.steps[*node].iter().map(|link| link.source).collect()),
            Work::Input(_, link) => {
                (self.frames[frame].parent.map_or(0, |parent| parent.0), vec![link.source])
            }
            Work::Result(port) => (frame, vec![wiring.results[*port].source]),
            Work::Missing(_) => return,
        };
        self.steps[step].feeds = sources.into_iter().map(|source| self.feed(frame, source)).collect();
    }

    fn needed_inputs(&self, results: &[(usize, Feed)], faults: &mut Faults) -> Vec<usize> {
        let mut needed: Vec<_> = results.iter().map(|(_, feed)| *feed).collect();
        for step in &self.steps {
            let wiring = step.flow.flow.wiring();
            match (&step.work, step.node().and_then(|(_, target)| target)) {
                (Work::Node(node), Some(target)) => {
                    let links = wiring.steps[*node].iter().zip(&step.feeds);
                    needed.extend(
                        links.filter(|(link, _)| target.interface.inputs[link.port].required).map(|it| it.1),
                    );
                }
                (Work::Input(input, _), _) if wiring.interface.inputs[*input].required => {
                    needed.extend(&step.feeds)
                }
                _ => {}
            }
        }
        let (mut inputs, mut is_seen) = (Vec::new(), vec![false; self.steps.len()]);
        while let Some(feed) = needed.pop() {
            match feed {
                Feed::Input(input) => inputs.push(input),
                Feed::Unbound { frame, input } => faults.push(self.unbound(frame, input)),
                Feed::Step { step, .. } if self.steps[step].node().is_none() && !is_seen[step] => {
                    is_seen[step] = true;
                    needed.extend(&self.steps[step].feeds);
                }
                Feed::Step { .. } => {}
            }
        }
        inputs.sort();
        inputs.dedup();
        inputs
    }

    fn unbound(&self, frame: usize, input: usize) -> Diagnostic {
        let Frame { flow, keys, .. } = &self.frames[frame];
        let (contract, path) =
            (&flow.flow.wiring().interface.inputs[input], NodePath::of(keys.iter().map(SubflowKey::as_str)));
        let mut fault = Inputs::missing(contract);
        fault.message = format!("in the Subflow `{path}`, {}", fault.message);
        fault.at(format!("{}/inputBindings/{}", path.subflow_pointer(), contract.key()))
    }
}
