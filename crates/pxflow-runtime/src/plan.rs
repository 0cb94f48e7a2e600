//! The planner: which Nodes the requested results need, and whether they can run.

use std::sync::Arc;

use pxflow_core::flow::{Link, NodeTarget, Source};
use pxflow_core::function::SideEffect;
use pxflow_core::run::Inputs;
use pxflow_core::{Code, Diagnostic, Faults, PortKey};

use crate::catalog::{Function, Resolved};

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
                    let function = resolved.functions.get(step).and_then(Option::as_ref);
                    let requires = |link: &Link| {
                        function.is_some_and(|function| function.interface.inputs[link.port].required)
                    };
                    links.extend(wiring.steps[step].iter().map(|link| (link, requires(link))));
                }
                Source::Step { .. } => {}
            }
        }
        faults.extend(positions(&is_missing).map(|input| Inputs::missing(&wiring.interface.inputs[input])));
        faults.or(Self { steps: positions(&is_needed).collect(), resolved, inputs, results })
    }

    /// These faults are the Project's, so they are recorded as a Failed Run.
    pub fn admit(&self) -> Result<(), Faults> {
        let (flow, mut faults) = (&self.resolved.flow, Faults::default());
        for &step in &self.steps {
            let Some(node) = flow.nodes.get(step) else {
                let key = &flow.external_subflows[step - flow.nodes.len()].subflow_key;
                let fault = Diagnostic::new(
                    Code::TargetNotFound,
                    format!("this release cannot run the external Subflow `{key}`"),
                );
                faults.push(fault.at(format!("/externalSubflows/{key}")));
                continue;
            };
            let at = |fault: Diagnostic| {
                fault.param("nodeKey", &node.node_key).at(format!("/nodes/{}", node.node_key))
            };
            if let NodeTarget::Function { release, .. } | NodeTarget::Component { release, .. } = &node.target
            {
                let (key, version) = (&release.package.package_key, &release.package.package_version);
                let message = format!(
                    "the Node `{}` needs the package {key} {version}, which is not installed",
                    node.node_key
                );
                faults
                    .push(at(Diagnostic::new(Code::PackageNotInstalled, message).param("package", release)));
            }
            for capability in self.resolved.functions[step]
                .iter()
                .flat_map(|function| &function.saved.descriptor.capabilities)
            {
                let message = format!(
                    "the Node `{}` declares `{capability}`, which this Project has not granted",
                    node.node_key
                );
                faults.push(at(
                    Diagnostic::new(Code::CapabilityDenied, message).param("capability", capability)
                ));
            }
        }
        faults.or(())
    }

    /// For a step of a plan that was admitted.
    pub fn function(&self, step: usize) -> &Arc<Function> {
        self.resolved.functions[step].as_ref().expect("admission refuses every other kind of step")
    }

    /// Whether doing a Node twice could do harm.
    pub fn has_effects(&self) -> bool {
        let functions = self.steps.iter().filter_map(|&step| self.resolved.functions.get(step)?.as_ref());
        functions
            .into_iter()
            .any(|function| function.saved.descriptor.execution_policy.side_effect == SideEffect::External)
    }
}

fn positions(flags: &[bool]) -> impl Iterator<Item = usize> {
    (0..flags.len()).filter(|&position| flags[position])
}
