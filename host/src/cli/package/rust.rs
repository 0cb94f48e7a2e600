//! Builds a publisher's own crate for WebAssembly, with their own Cargo.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use pxflow_core::{Code, Diagnostic, json};

use crate::protocol::broken;

const TARGETS: [&str; 2] = ["wasm32-wasip2", "wasm32-wasip1"];
/// Fuel is counted once for each turn of a loop, so wider and fewer turns are much cheaper. No result changes.
const SPEED_FLAGS: [&str; 2] = ["-Ctarget-feature=+simd128", "-Cllvm-args=-force-vector-interleave=8"];
/// Where Debian's `wasi-libc` puts it.
const WASI_LIBC: &str = "/usr/lib/wasm32-wasi";
/// Names the standard library's sources, where they are not the toolchain's own `rust-src`.
const SOURCES_VARIABLE: &str = "PXLAB_RUST_SRC";

/// Returns the `.wasm` file.
pub fn build(folder: &Path) -> Result<PathBuf, Diagnostic> {
    let rustc = |arguments: &[&str]| {
        let output = Command::new("rustc").args(arguments).current_dir(folder).output();
        let output =
            output.map_err(|error| broken("run rustc", error).help("install Rust from https://rustup.rs"))?;
        Ok::<_, Diagnostic>(PathBuf::from(String::from_utf8_lossy(&output.stdout).trim()))
    };
    let sysroot = rustc(&["--print", "sysroot"])?;
    let is_installed = |target: &&str| {
        rustc(&["--print", "target-libdir", "--target", target]).is_ok_and(|folder| folder.is_dir())
    };
    let mut cargo = Command::new("cargo");
    cargo.current_dir(folder).args([
        "build",
        "--release",
        "--lib",
        "--message-format=json-render-diagnostics",
    ]);
    // Panic messages name source files, and this machine's folders belong in no package.
    let home = directories::BaseDirs::new().map(|folders| folders.home_dir().to_owned());
    let cargo_home =
        std::env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(home.as_ref()?.join(".cargo")));
    let mut hidden = vec![(home, "/home"), (cargo_home, "/cargo"), (Some(sysroot.clone()), "/rust")];
    let mut flags = SPEED_FLAGS.map(String::from).to_vec();

    let target = TARGETS.into_iter().find(is_installed).map(Ok).unwrap_or_else(|| {
        // Where rustup cannot fetch a target, the standard library can be built from its sources.
        let sources = std::env::var_os(SOURCES_VARIABLE)
            .map_or_else(|| sysroot.join("lib/rustlib/src/rust/library"), PathBuf::from);
        if !sources.is_dir() || !Path::new(WASI_LIBC).is_dir() {
            return Err(broken("build for WebAssembly", "no WASI target is installed")
                .help("rustup target add wasm32-wasip2"));
        }
        cargo
            .arg("-Zbuild-std=std,panic_abort")
            .env("RUSTC_BOOTSTRAP", "1")
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", &sources);
        flags.extend(["-Clink-self-contained=no".into(), format!("-L{WASI_LIBC}")]);
        hidden.push((Some(sources), "/rust/library"));
        Ok(TARGETS[1])
    })?;
    flags.extend(
        hidden
            .into_iter()
            .filter_map(|(from, to)| Some(format!("--remap-path-prefix={}={to}", from?.display()))),
    );
    cargo.args([
        "--target",
        target,
        "--config",
        &format!("target.{target}.rustflags={}", json::compact(&flags)),
    ]);

    let output = cargo.stderr(Stdio::inherit()).output().map_err(|error| broken("run cargo", error))?;
    let messages =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>().flatten();
    let files = messages.flat_map(|message| {
        serde_json::from_value::<Vec<PathBuf>>(message["filenames"].clone()).unwrap_or_default()
    });
    let failed = |why: &str| Diagnostic::new(Code::DeclarationInvalid, format!("{} {why}", folder.display()));
    match files.filter(|file| file.extension().is_some_and(|extension| extension == "wasm")).last() {
        _ if !output.status.success() => Err(failed("did not build")),
        built => built.ok_or_else(|| {
            failed("built no .wasm file").help("set `crate-type = [\"cdylib\"]` under `[lib]`")
        }),
    }
}
