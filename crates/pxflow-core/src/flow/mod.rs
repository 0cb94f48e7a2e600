//! Flows: the `.pxflow` document, its wiring, and the commands that change one.

mod change;
mod codec;
mod command;
mod document;
mod draft;
mod editing;
mod editor;
mod presentation;
mod renames;
mod settings;
mod subflows;
mod wiring;

pub use change::*;
pub(crate) use codec::unsupported;
pub use codec::{DetectedFormat, Flow, MAX_DOCUMENT_BYTES, Recovery, Undecodable};
pub use command::*;
pub use document::*;
pub use draft::{Draft, Known};
pub use editor::{Edited, Editor, Lookup};
pub use renames::{KeyKind, Renames};
pub use subflows::{Nesting, pinned_below};
pub use wiring::{Link, Placed, Resolver, Source, Wiring};
