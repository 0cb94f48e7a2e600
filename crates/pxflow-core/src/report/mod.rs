//! Reports: the `.pxreport` document, the commands that edit it, and its connections to Flows.

mod body;
mod choices;
mod codec;
mod command;
mod connection;
mod declared;
mod document;
mod drafting;
mod editing;
mod item;
mod outlets;
mod outline;
mod paper;
mod projection;
mod renaming;
mod revising;
mod script;
mod sources;
mod standing;
mod validity;

pub use body::*;
pub use choices::Choices;
pub use command::*;
pub use connection::*;
pub use declared::Declared;
pub use document::*;
pub use drafting::Drafted;
pub use item::Item;
pub use outlets::{Outcome, Outlets};
pub use paper::*;
pub use projection::*;
pub use renaming::ReportKeyKind;
pub use script::Marks;
pub use standing::Standing;
