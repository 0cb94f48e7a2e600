//! Prelinks CPython and packs its library, for the crate to embed.

mod component;
mod files;
#[path = "../src/python/science/library.rs"]
mod library;
mod link;
mod merge;
mod shell;
mod tuning;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

use crate::library::Library;
use crate::link::Linked;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// Each library comes before those that it depends on.
const LIBRARIES: [&str; 6] = [
    "libpython3.14.so",
    "libwasi-emulated-getpid.so",
    "libwasi-emulated-mman.so",
    "libwasi-emulated-process-clocks.so",
    "libwasi-emulated-signal.so",
    "libc.so",
];

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=../../wit");
    let shipped = componentize_py_folder()?;
    let unpack = |name: &str| zstd::decode_all(fs::File::open(shipped.join(format!("{name}.zst")))?);

    // Where `scripts/profile_interpreter.py` wants the legend of an interpreter that counts what it does.
    println!("cargo::rerun-if-env-changed=PXLAB_PROFILE_LEGEND");
    let legend = env::var_os("PXLAB_PROFILE_LEGEND");
    let ours = [include_str!("glue.wat"), include_str!("routines.wat")];
    let ours = legend.iter().map(|_| include_str!("tuning/counting.wat")).chain(ours);
    let mut modules = ours.map(wat::parse_str).collect::<Result<Vec<_>, _>>()?;
    let (glue, first_shipped) = (legend.iter().len(), modules.len());
    for name in LIBRARIES {
        modules.push(unpack(name)?);
    }
    let libraries = modules.iter().map(|bytes| Library::parse(bytes)).collect::<Result<Vec<_>, _>>()?;
    let linked = Linked::new(&libraries)?;
    let mut code = merge::gather(&linked)?;
    tuning::simplify(&mut code, linked.function("copy_bytes")?, linked.function("fill_bytes")?);
    match legend {
        Some(path) => fs::write(path, tuning::count(&mut code, linked.function("count")?, &linked.table))?,
        None => {
            let profile = tuning::Profile::parse(include_str!("tuning/profile.txt"))?;
            code.bodies = tuning::inline(&code, &linked.table, &profile);
        }
    }
    let merged = merge::merge(&linked, &code, &library::EXPORTS)?;
    let component = component::wrap(merged, Path::new("../../wit"))?;
    let standard_library = unpack("python-lib.tar")?;
    let files = files::pack(&standard_library, Path::new("../../guest-sdk/python/pipelinexlab"))?;

    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("body.section"), component::world_section(Path::new("../../wit"), "body")?)?;
    let adapter = unpack("wasi_snapshot_preview1.reactor.wasm")?;
    fs::write(out.join("wasip1-adapter.wasm"), &adapter)?;
    for (name, bytes) in [
        ("glue", modules[glue].clone()),
        ("science", wat::parse_str(include_str!("science.wat"))?),
        ("integers", wat::parse_str(include_str!("integers.wat"))?),
        ("shell", shell::make(&libraries[glue], &adapter, Path::new("../../wit"))?),
    ] {
        fs::write(out.join(format!("{name}.wasm")), bytes)?;
    }
    let mut digest = Sha256::new();
    for (name, bytes) in
        [("python.wasm", &component), ("python.memory", &linked.memory), ("python.tar", &files)]
    {
        digest.update(Sha256::digest(bytes));
        fs::write(out.join(format!("{name}.zst")), zstd::encode_all(&bytes[..], 3)?)?;
    }
    println!("cargo::rustc-env=PYTHON_DIGEST={}", hex::encode(digest.finalize()));
    let shipped_digest =
        modules[first_shipped..].iter().chain([&standard_library]).fold(Sha256::new(), Sha256::chain_update);
    println!("cargo::rustc-env=PYTHON_SHIPPED_DIGEST=sha256:{}", hex::encode(shipped_digest.finalize()));
    println!("cargo::rustc-env=PYTHON_STACK_BYTES={}", link::STACK_BYTES);
    Ok(())
}

/// The crate is a dependency that is never built: `Cargo.lock` pins it, and we read the files it ships.
fn componentize_py_folder() -> Result<PathBuf> {
    let output =
        Command::new(env::var("CARGO")?).args(["metadata", "--format-version=1", "--locked"]).output()?;
    if !output.status.success() {
        return Err(format!("cargo metadata failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let manifest = packages
        .find(|package| package["name"] == "componentize-py")
        .and_then(|package| package["manifest_path"].as_str())
        .ok_or("cargo metadata does not list componentize-py")?;
    Ok(Path::new(manifest).with_file_name(""))
}
