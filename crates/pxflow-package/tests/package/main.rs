//! The crate's one test binary.

mod building;
mod generated;
mod identity;
mod projects;
mod reader;
mod support;
mod trust;
mod zipped;
