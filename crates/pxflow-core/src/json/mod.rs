//! Reading JSON strictly, and writing it canonically.

mod closed;
mod repair;
mod tree;
mod walk;
mod write;

pub(crate) use closed::Nullable;
pub use closed::generator;
pub use closed::{check, decode, from_tree};
pub(crate) use closed::{decode_apart, read, read_and_interpret};
pub use tree::Json;
pub use walk::TypedValue;
pub use write::{canonical, compact, compact_with, raw, readable, to_value};
