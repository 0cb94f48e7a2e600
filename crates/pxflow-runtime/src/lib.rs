//! The application service, which authorizes and then acts, with the planner and the workers behind it.

pub mod authoring;
mod catalog;
mod failure;
mod plan;
mod recorder;
mod recovery;
mod runs;
mod saving;
mod scheduler;
mod service;
mod worker;

pub use pxflow_sandbox::Progress;
pub use service::{Folders, Service, executor};
