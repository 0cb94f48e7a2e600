//! What is kept: the ledger, and objects by their digest. This is the only crate that holds SQL.
//!
//! Queries are written once, in SQL that SQLite and PostgreSQL share, against the small [`sql::Sql`]
//! trait. Only `sqlite.rs` knows the driver.

mod artifacts;
pub mod care;
mod commit;
mod error;
mod flows;
mod folder;
mod functions;
mod grants;
mod migrate;
mod objects;
mod private;
mod projects;
mod releases;
mod runs;
mod sql;
mod sqlite;
mod store;

pub use error::{Error, Result};
pub use flows::Receipt;
pub use folder::{Incoming, each_piece};
pub use objects::Object;
pub use private::PrivateFile;
pub use releases::StoredRelease;
pub use runs::{Acceptance, RunObjects, Unfinished};
pub use store::{Reader, Store, Writer};
