//! Runs each call in a fresh WebAssembly instance, under limits and with no ambient authority.
//!
//! This is the only crate that knows wasmtime. It knows no Run, Flow or Project.

mod call;
mod compiled;
mod engine;
mod image;
mod limits;
mod log;
mod mounts;
mod python;
mod stopwatch;

pub use call::{Outcome, Stop, Usage};
pub use image::Image;
pub use limits::{Limit, Limits};
pub use python::{Progress, Python};
pub use world::pipelinexlab::guest::types::{Failure, FailureKind};

/// A fault of the host, such as an unwritable cache. What a guest does wrong is a [`Stop`].
pub type Error = wasmtime::Error;

mod world {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "interpreter",
        exports: { default: async },
    });
}
