//! Runs each call in a fresh WebAssembly instance, under limits and with only the authority it is given.
//!
//! This is the only crate that knows wasmtime. It knows no Run, Flow or Project.

mod authority;
mod body;
mod call;
mod compiled;
pub mod compiler;
mod engine;
mod files;
mod guest;
mod heap;
mod image;
mod log;
mod memory;
mod network;
mod observed;
mod python;
mod sandbox;
mod stopwatch;

pub use authority::{Authority, Denial, HostGrant, Mount, ProgressSink};
pub use body::{Body, Unusable};
pub use call::{Outcome, Stop, Usage};
pub use files::Scratch;
use image::Image;
pub use log::Log;
pub use network::enable_tls;
pub use python::{Kind, PACKAGE_FOLDER, Program, Progress, Python, SOURCE_FOLDER, science};
pub use sandbox::{Sandbox, Settings};
pub use world::pipelinexlab::guest::types::{Failure, FailureKind, Values};

/// A fault of the host, such as an unwritable cache. What a guest does wrong is a [`Stop`].
pub type Error = wasmtime::Error;

mod world {
    pub use self::interpreter::{Interpreter, InterpreterPre};

    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "body",
        imports: { "pipelinexlab:guest/host.fetch": async, "pipelinexlab:guest/abort.fail": trappable },
        exports: { default: async },
    });

    mod interpreter {
        wasmtime::component::bindgen!({
            path: "../../wit",
            world: "interpreter",
            exports: { default: async },
            with: { "pipelinexlab:guest": super::pipelinexlab::guest },
        });
    }
}
