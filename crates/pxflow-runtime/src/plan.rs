//! The planner: which Nodes the requested results need.

use std::sync::Arc;

use pxflow_core::flow::{Link, Source};
use pxflow_core::run::Inputs;
use pxflow_core::{Faults, PortKey};

use crate::catalog::Resolved;
use crate::target::Target;

pub struct Plan {
    pub resolved: Arc<Resolved>,
    pub inputs: Inputs,
    /// Positions among the Flow's results.
    pub results: Vec<usize>,
    /// Positions among its steps, ascending.
    pub steps: Vec<usize>,
}

impl Plan {
    /// These faults are the command's, so they create no Run.
    pub fn new(resolved: Arc<Resolved>, inputs: Inputs, requested: &[PortKey]) -> Result<Self, Faults> {
        let (wiring, mut faults) = (resolved.flow.wiring(), Faults::default());
        let ports = &wiring.interface.results;
        let results: Vec<_> = (requested.iter())
            .filter_map(|key| {
                faults.note(ports.position(key.as_str()).ok_or_else(|| ports.no_result(key.as_str())))
            })
            .collect();

        let (mut is_needed, mut is_missing) =
            (vec![false; wiring.steps.len()], vec![false; wiring.interface.inputs.len()]);
        let mut links: Vec<(&Link, bool)> =
            results.iter().map(|&result| (&wiring.results[result], true)).collect();
        while let Some((link, is_required)) = links.pop() {
            match link.source {
                Source::Input(input) => is_missing[input] |= is_required && inputs.value(input).is_none(),
                Source::Step { step, .. } if !std::mem::replace(&mut is_needed[step], true) => {
                    let target = resolved.targets.get(step).and_then(Option::as_ref);
                    let requires = |link: &Link| {
                        target.is_some_and(|target| target.interface.inputs[link.port].required)
                    };
                    links.extend(wiring.steps[step].iter().map(|link| (link, requires(link))));
                }
                Source::Step { .. } => {}
            }
        }
        faults.extend(positions(&is_missing).map(|input| Inputs::missing(&wiring.interface.inputs[input])));
        faults.or(Self { steps: positions(&is_needed).collect(), resolved, inputs, results })
    }

    /// For a step of a plan that was admitted.
    pub fn target(&self, step: usize) -> &Arc<Target> {
        self.resolved.targets[step].as_ref().expect("admission refuses every other kind of step")
    }

    /// Whether doing a Node twice could do harm.
    pub fn has_effects(&self) -> bool {
        self.steps
            .iter()
            .filter_map(|&step| self.resolved.targets.get(step)?.as_ref())
            .any(|target| target.has_effects())
    }
}

fn positions(flags: &[bool]) -> impl Iterator<Item = usize> {
    (0..flags.len()).filter(|&position| flags[position])
}
