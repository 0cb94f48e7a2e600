//! What is kept: the ledger, and objects by their digest. This is the only crate that holds SQL.
//!
//! Queries are written once, in SQL that SQLite and PostgreSQL share, against the small [`sql::Sql`]
//! trait. Only `sqlite.rs` and `postgres.rs` know the drivers.

mod accounts;
mod approvals;
mod artifacts;
mod attempts;
mod audit;
mod batches;
mod bucket;
pub mod care;
mod case_rows;
mod cases;
mod commit;
mod drafts;
mod error;
mod flows;
mod folder;
mod functions;
mod grants;
mod history;
mod leases;
mod listings;
mod locks;
mod migrate;
mod node_cache;
mod objects;
mod pool;
mod postgres;
mod private;
mod projections;
mod projects;
mod releases;
mod reports;
mod roles;
mod runs;
mod sql;
mod sqlite;
mod store;
mod surfaces;
mod tokens;
mod transfer;
mod waiting;

pub use attempts::{AttemptEntry, Past};
pub use batches::{Definition, StoredBatch};
pub use bucket::https;
pub use cases::{CaseRun, NewCase, Selection};
pub use error::{Error, Result};
pub use folder::{Incoming, each_piece};
pub use history::Receipt;
pub use leases::{Claim, Held, Lease, Neglected, RENEW_EVERY, Scope, Waiting};
pub use node_cache::NodeCache;
pub use objects::Object;
pub use private::{PrivateFile, TrustTurn};
pub use projections::Arrival;
pub use releases::StoredRelease;
pub use reports::ReportRevision;
pub use runs::{Acceptance, RunEntry};
pub use store::{Clock, Place, Reader, Shared, Store, Writer};
