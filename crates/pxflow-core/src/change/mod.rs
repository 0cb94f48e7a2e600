//! What every change to a Project has in common: its plan, its diff, and the record of who made it.

mod diff;
mod function;
mod listing;
mod plan;
mod provenance;

pub use diff::{Diff, Difference, How};
pub use function::*;
pub use listing::{Kind, Listing, Pin, words};
pub use plan::*;
pub use provenance::*;
