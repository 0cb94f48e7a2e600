//! Reading JSON strictly, and writing it canonically.

mod closed;
mod tree;
mod write;

pub use closed::{check, decode, from_tree};
pub(crate) use closed::{generator, read, read_despite_faults};
pub use tree::Json;
pub use write::{canonical, compact, raw, readable, to_value};
