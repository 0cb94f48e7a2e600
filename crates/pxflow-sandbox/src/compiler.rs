//! Turns a stranger's WebAssembly into a component and into native code, in a child process with limits.
//!
//! A small module can take minutes or gigabytes to compile, and none of that may be the supervisor's.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use wasmparser::{Validator, WasmFeatures};
use wasmtime::{Result, bail, format_err};
use wit_component::ComponentEncoder;

use crate::{Unusable, engine};

/// The first argument that makes the program a compiler.
pub const COMMAND: &str = "compile-component";
const WRAP_ONLY: &str = "--wrap-only";

const MAX_TIME: Duration = Duration::from_secs(120);
const MAX_MEMORY_MB: u64 = 2048;
const MAX_THREADS: usize = 4;
/// The exit code of a file that was refused.
const REFUSED: u8 = 3;

const ADAPTER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/wasip1-adapter.wasm"));
const BODY_WORLD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/body.section"));

/// A component as it is, or a wasip1 module wrapped as one.
pub fn componentize(program: &Path, wasm: &[u8]) -> Result<Vec<u8>, Unusable> {
    in_child(program, &[COMMAND, WRAP_ONLY], wasm)
}

pub(crate) fn compile(program: &Path, wasm: &[u8]) -> Result<Vec<u8>, Unusable> {
    in_child(program, &[COMMAND], wasm)
}

fn in_child(program: &Path, arguments: &[&str], wasm: &[u8]) -> Result<Vec<u8>, Unusable> {
    if !wasm.starts_with(b"\0asm") {
        return Err(Unusable::Refused("it is not WebAssembly".into()));
    }
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS));
    let run = || {
        let mut command = Command::new(program);
        command.args(arguments).env_clear().env("RAYON_NUM_THREADS", threads.to_string());
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // It reads all before it writes anything. If it has died, its status says so.
        child.stdin.take().map(|mut input| input.write_all(wasm));
        child.wait_with_output()
    };
    let output =
        run().map_err(|error| Unusable::Host(format_err!("cannot run {}: {error}", program.display())))?;
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(code) if code == i32::from(REFUSED) => {
            Err(Unusable::Refused(String::from_utf8_lossy(&output.stderr).trim().into()))
        }
        _ => Err(Unusable::TooCostly(format!("{} s or {MAX_MEMORY_MB} MiB", MAX_TIME.as_secs()))),
    }
}

/// The child: reads WebAssembly from stdin, and writes what it made to stdout.
pub fn serve() -> ExitCode {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};
        for (resource, most) in [(Resource::Data, MAX_MEMORY_MB << 20), (Resource::Core, 0)] {
            // It fails only where the limit is already lower.
            setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) }).ok();
        }
        rustix::process::nice(10).ok();
    }
    std::thread::spawn(|| {
        std::thread::sleep(MAX_TIME);
        std::process::exit(1);
    });
    let work = || {
        let mut wasm = Vec::new();
        std::io::stdin().read_to_end(&mut wasm)?;
        let component = wrap(wasm)?;
        let made = match std::env::args().any(|argument| argument == WRAP_ONLY) {
            true => component,
            false => precompile(&component).map_err(|error| error.context("it is not a valid component"))?,
        };
        std::io::stdout()
            .write_all(&made)
            .and_then(|()| std::io::stdout().flush())
            .map_err(wasmtime::Error::from)
    };
    work().map_or_else(
        |error| {
            eprintln!("{error:#}");
            REFUSED.into()
        },
        |()| ExitCode::SUCCESS,
    )
}

/// The engine has a garbage collector for our own interpreter, and no stranger's code may reach it.
fn precompile(component: &[u8]) -> Result<Vec<u8>> {
    let features = WasmFeatures::default() - WasmFeatures::GC_TYPES - WasmFeatures::EXCEPTIONS;
    Validator::new_with_features(features).validate_all(component)?;
    engine::on_demand()?.precompile_component(component)
}

fn wrap(mut wasm: Vec<u8>) -> Result<Vec<u8>> {
    if !wasm.starts_with(b"\0asm\x01\0\0\0") {
        return Ok(wasm);
    }
    let declared = match wit_component::metadata::decode(&wasm) {
        Ok((_, declared)) => declared,
        Err(error) => bail!("it is not a valid module: {error:#}"),
    };
    // A module that names no world of its own is taken at its word that it implements ours.
    if declared.resolve.worlds[declared.world].exports.is_empty() {
        wasm.extend(BODY_WORLD);
    }
    let encoder = ComponentEncoder::default().validate(true).module(&wasm);
    let wrapped = encoder.and_then(|encoder| encoder.adapter("wasi_snapshot_preview1", ADAPTER)?.encode());
    wrapped
        .map_err(|error| format_err!("it does not implement the world `pipelinexlab:guest/body`: {error:#}"))
}
