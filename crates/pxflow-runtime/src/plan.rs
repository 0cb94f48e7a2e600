//! An outline with one set of inputs: all that a Run computes.

use std::sync::Arc;

use pxflow_core::Faults;
use pxflow_core::port::Ports;
use pxflow_core::run::Inputs;

use crate::outline::Outline;

pub struct Plan {
    pub outline: Arc<Outline>,
    pub inputs: Inputs,
}

impl Outline {
    pub fn input_ports(&self) -> &Ports {
        &self.root.flow.wiring().interface.inputs
    }
}

impl Plan {
    /// These faults are the command's, so they create no Run.
    pub fn new(outline: Arc<Outline>, inputs: Inputs) -> Result<Self, Faults> {
        let mut faults = Faults::default();
        let missing = outline.needed_inputs.iter().filter(|&&input| inputs.value(input).is_none());
        faults.extend(missing.map(|&input| Inputs::missing(&outline.input_ports()[input])));
        faults.or(Self { outline, inputs })
    }
}
