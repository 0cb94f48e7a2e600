//! The application service, which authorizes and then acts, with the planner and the workers behind it.

mod admission;
mod artifacts;
mod authoring;
mod catalog;
mod exchange;
mod failure;
mod grants;
mod moving;
mod packages;
mod pins;
mod plan;
mod recorder;
mod recovery;
mod releases;
mod runs;
mod saving;
mod scheduler;
mod secrets;
mod service;
mod target;
mod trial;
mod trust;
mod worker;
mod workers;

pub use artifacts::Upload;
pub use authoring::Authoring;
pub use moving::{Documents, ImportOptions, Imported};
pub use pins::pinned;
pub use pxflow_sandbox::{Progress, compiler, enable_tls};
pub use pxflow_store::care;
pub use releases::{InstalledRelease, ReleaseState, Usage, is_named};
pub use service::{Folders, Service, executor, now};
pub use trial::Trial;
pub use trust::{TrustView, unix_now};
pub use workers::Machine;
