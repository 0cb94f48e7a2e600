//! `pxlab package build`: from a folder with `pxpackage.toml` to a package file.

use std::path::{Path, PathBuf};

use pxflow_core::environment::Pin;
use pxflow_core::{Code, Diagnostic, Faults, PackageKey, PublisherKey};
use pxflow_package::{Builder, Header, Source, wheel_path};
use pxflow_runtime::Authoring;
use serde::Deserialize;

use super::libraries::Carried;
use super::rust;
use crate::cli::{context, terminal};
use crate::files;

const WASM_ENTRY: &str = "content/main.wasm";
/// At the top of a Python package's folder, these hold no code that it ships.
const NOT_CODE: [&str; 5] = ["build", "data", "dist", "target", "tests"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    publisher: PublisherKey,
    key: PackageKey,
    version: String,
    language: Language,
    /// For Python, the module that declares what the package offers. For `wasm`, the built file.
    entry: Option<String>,
    /// For Python, as `pxlab dependency add` takes them.
    #[serde(default)]
    dependencies: Vec<String>,
    #[serde(default)]
    without: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Language {
    Python,
    Rust,
    Wasm,
}

/// The declarations are read in the sandbox, from the very files that are then packed.
pub async fn build(authoring: &Authoring, folder: &Path, out: &Path, v1: bool) -> Result<(), Faults> {
    let Config { publisher, key, version, language, entry, dependencies, without } =
        files::decode(&folder.join("pxpackage.toml"), |bytes| {
            Ok(toml::from_slice(bytes)
                .map_err(|error| Diagnostic::new(Code::SchemaInvalid, error.to_string().trim_end()))?)
        })?;
    let (header, staging) = (Header { publisher, key, version }, context::temporary_folder()?);
    let mut contents = walk(folder, "data", |_| true)?;
    let carried = Carried::resolve(folder, &dependencies, &without)?;
    let mut builder = match language {
        Language::Python => {
            let entry = format!("content/{}", entry.as_deref().unwrap_or("main.py"));
            contents.extend(walk(folder, "", |path| {
                path.is_dir() || path.extension().is_some_and(|extension| extension == "py")
            })?);
            if !contents.iter().any(|(name, _)| *name == entry) {
                return Err(files::unreadable(
                    &folder.join(&entry["content/".len()..]),
                    "the package has no such entry module",
                )
                .into());
            }
            for (name, path) in &mut contents {
                let staged = staging.path().join(name);
                std::fs::create_dir_all(files::beside(&staged))
                    .and_then(|()| std::fs::copy(&*path, &staged))
                    .map_err(|error| files::unreadable(path, error))?;
                *path = staged;
            }
            let (description, drafts) = authoring
                .describe_python(staging.path(), &entry, &carried, &|log| terminal::show_log(&entry, log))
                .await?;
            let mut builder = Builder::new(header, description, entry);
            for draft in drafts {
                builder.project_functions.extend(draft.functions);
                builder.subflows.extend(draft.subflows);
                builder.flows.push(draft.flow);
            }
            builder
        }
        Language::Rust | Language::Wasm => {
            let built = match language {
                Language::Rust => rust::build(folder)?,
                _ => folder.join(entry.as_deref().unwrap_or("main.wasm")),
            };
            let (name, staged) = (built.file_name().unwrap_or_default(), staging.path());
            let component = authoring.componentize(&name.to_string_lossy(), &files::read(&built)?)?;
            std::fs::write(staged.join(name), component).map_err(|error| files::unwritable(staged, error))?;
            contents.push((WASM_ENTRY.into(), staged.join(name)));
            Builder::new(header, authoring.describe_wasm(&staged.join(name)).await?, WASM_ENTRY)
        }
    };
    if !carried.lock.distributions.is_empty() {
        builder.python_dependencies = carried.lock.select_all().pins.iter().map(Pin::requirement).collect();
        builder.python_lock = Some(carried.lock.clone());
        contents.extend(carried.wheels.iter().map(|(file, _, path)| (wheel_path(file), path.clone())));
    }
    builder.files = contents.into_iter().map(|(name, path)| (name, Source::File(path))).collect();
    builder.v1 = v1;
    files::replace(out, |file| builder.write(file))
}

/// Each file under `folder/part` that is `wanted`, with its path in the package. Hidden files, caches and
/// virtual environments are left out. A link is refused, since it could bring in any file of this machine.
fn walk(folder: &Path, part: &str, wanted: fn(&Path) -> bool) -> Result<Vec<(String, PathBuf)>, Diagnostic> {
    let (root, is_code, mut found) = (folder.join(part), part.is_empty(), Vec::new());
    let is_shipped = move |entry: &ignore::DirEntry| {
        let is_set_aside =
            is_code && entry.depth() == 1 && NOT_CODE.iter().any(|name| entry.file_name() == *name);
        wanted(entry.path())
            && !is_set_aside
            && entry.file_name() != "__pycache__"
            && !entry.path().join("pyvenv.cfg").exists()
    };
    let entries =
        ignore::WalkBuilder::new(&root).standard_filters(false).hidden(true).filter_entry(is_shipped).build();
    for entry in entries.filter(|_| root.exists()) {
        let entry = entry.map_err(|error| files::unreadable(&root, error))?;
        let parts: Option<Vec<_>> = entry
            .path()
            .strip_prefix(folder)
            .unwrap_or(entry.path())
            .iter()
            .map(|part| part.to_str())
            .collect();
        match (entry.file_type(), parts) {
            (Some(ty), _) if ty.is_dir() || entry.depth() == 0 => {}
            (Some(ty), Some(parts)) if ty.is_file() => {
                found.push((format!("content/{}", parts.join("/")), entry.path().into()))
            }
            _ => {
                return Err(files::unreadable(
                    entry.path(),
                    "a package holds only plain files with Unicode names",
                )
                .help("copy the file in"));
            }
        }
    }
    Ok(found)
}
