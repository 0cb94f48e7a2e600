//! The product's vocabulary and rules: keys, digests, types, units, values, diagnostics, documents
//! and commands. Nothing here does I/O.

pub mod access;
pub mod account;
pub mod capability;
pub mod change;
pub mod component;
mod diagnostic;
mod digest;
pub mod environment;
pub mod flow;
pub mod function;
pub mod json;
mod key;
pub mod limits;
pub mod port;
mod reference;
pub mod report;
pub mod run;
pub mod schemas;
pub mod surface;
pub mod types;
pub mod units;
pub mod value;

pub use diagnostic::{Code, Diagnostic, Faults, Path};
pub use digest::{Digest, Hasher};
pub use key::*;
pub use reference::*;
