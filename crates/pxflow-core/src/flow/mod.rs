//! Flows: the `.pxflow` document, its wiring, and the changes that save one.

mod change;
mod codec;
mod document;
mod draft;
mod presentation;
mod settings;
mod subflows;
mod wiring;

pub use change::*;
pub(crate) use codec::unsupported;
pub use codec::{DetectedFormat, Flow, MAX_DOCUMENT_BYTES, Recovery, Undecodable};
pub use document::*;
pub use draft::Draft;
pub use subflows::{Nesting, pinned_below};
pub use wiring::{Link, Placed, Resolver, Source, Wiring};
