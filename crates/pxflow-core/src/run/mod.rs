//! Runs: the command that starts one, its inputs, its states and its record.

mod attempt;
mod batch;
mod command;
mod governing;
mod inputs;
mod record;
mod reuse;
mod series;
mod state;

pub use attempt::*;
pub use batch::*;
pub use command::{Reason, RunCommand, WireValue};
pub use governing::{Extreme, Governing, Measure};
pub use inputs::Inputs;
pub use record::*;
pub use reuse::Reuse;
pub use series::{Point, Series, SeriesBuilder};
pub use state::{Driver, History, RunState, Transition};
