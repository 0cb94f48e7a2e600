//! The CLI, the HTTP API and its client. They only translate: every rule is in core or the runtime.

pub mod cli;
pub mod client;
pub mod files;
pub mod home;
mod mcp;
pub mod pip;
pub mod protocol;
mod server;
