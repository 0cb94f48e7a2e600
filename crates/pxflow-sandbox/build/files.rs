//! Packs what the interpreter sees at `/usr/local`: the standard library and our Python package.

use std::fs;
use std::io::Read;
use std::path::Path;

use crate::Result;

const LIBRARY: &str = "lib/python3.14";
/// These need a screen, an installer or a C compiler, so they could never work in the sandbox.
const LEFT_OUT: [&str; 7] =
    ["config-3.14-wasm32-wasi", "ensurepip", "idlelib", "tkinter", "turtle.py", "turtledemo", "venv"];

pub fn pack(standard_library: &[u8], package: &Path) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for entry in tar::Archive::new(standard_library).entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        if entry.header().entry_type().is_file() && !LEFT_OUT.iter().any(|name| path.starts_with(name)) {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            add(&mut archive, &Path::new(LIBRARY).join(path), &bytes)?;
        }
    }
    add_sources(&mut archive, package, &Path::new(LIBRARY).join("site-packages/pipelinexlab"))?;
    Ok(archive.into_inner()?)
}

fn add_sources(archive: &mut tar::Builder<Vec<u8>>, from: &Path, to: &Path) -> Result<()> {
    let mut entries = fs::read_dir(from)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            add_sources(archive, &from, &to)?;
        } else if from.extension().is_some_and(|extension| extension == "py") {
            // Watching the folder instead would rebuild whenever Python writes its bytecode there. A
            // new file is noticed all the same, since another must change to import it.
            println!("cargo::rerun-if-changed={}", from.display());
            add(archive, &to, &fs::read(&from)?)?;
        }
    }
    Ok(())
}

/// No times or owners, so that the same sources always give the same archive.
fn add(archive: &mut tar::Builder<Vec<u8>>, path: &Path, bytes: &[u8]) -> Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(bytes.len() as u64);
    header.set_mode(0o644);
    Ok(archive.append_data(&mut header, path, bytes)?)
}
