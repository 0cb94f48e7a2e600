//! Runs: the command that starts one, its inputs, its states and its record.

mod batch;
mod command;
mod inputs;
mod record;
mod state;

pub use batch::*;
pub use command::{Reason, RunCommand, WireValue};
pub use inputs::Inputs;
pub use record::*;
pub use state::{Driver, History, RunState, Transition};
