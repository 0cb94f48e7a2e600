//! Write a PipelineXLab Component as an ordinary Rust function.
//!
//! ```
//! /// Midspan moment of a simply supported beam.
//! #[pxflow_guest::component(key = "moment", result(unit = "kN*m"))]
//! fn moment(#[input(unit = "m")] span: f64, #[input(unit = "kN/m", default = 35.0)] w: f64) -> f64 {
//!     w * span * span / 8.0
//! }
//! # fn main() {
//! assert_eq!(moment(24.0, 35.0), 2520.0);
//! # }
//! ```
//!
//! Mistakes fail the build, such as a unit on text:
//!
//! ```compile_fail,E0080
//! #[pxflow_guest::component(key = "shout")]
//! fn shout(#[input(unit = "m")] text: String) -> String { text }
//! # fn main() {}
//! ```
//!
//! or one key used twice:
//!
//! ```compile_fail,E0428
//! #[pxflow_guest::component(key = "same")]
//! fn one() -> f64 { 1.0 }
//! #[pxflow_guest::component(key = "same")]
//! fn two() -> f64 { 2.0 }
//! # fn main() {}
//! ```

#![deny(clippy::undocumented_unsafe_blocks)]

// The derives name this crate, and it uses them itself.
extern crate self as pxflow_guest;

#[cfg(all(target_family = "wasm", feature = "allocator"))]
mod allocator;
mod artifact;
mod call;
mod check;
mod describe;
mod host;
mod table;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
mod text;
mod trace;
mod value;
#[cfg(target_family = "wasm")]
mod world;
mod writer;

pub use artifact::Artifact;
pub use call::Returns;
pub use check::{Check, InvalidCapacity, check};
pub use host::{Response, fetch, log, progress, secret};
pub use pxflow_guest_macros::{Enum, Record, Results, component, function};
pub use table::{Row, Table};
pub use text::{Date, DateTime, Decimal, Duration, Time};
pub use trace::{Evidence, Quantity, Step, Trace};
pub use value::Value;

/// A result that `?` can turn any error or message into.
pub type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// What the macros' output uses.
#[doc(hidden)]
pub mod internal {
    pub use inventory::submit;
    pub use serde_json::{Value as Json, json};

    pub use crate::call::Target;
    pub use crate::describe::{Declaration, Port, Records, Role};
    pub use crate::table::Columns;
    pub use crate::value::{Members, Read, expected};
    pub use crate::writer::Writer;
}
