//! `pxlab package new`: a starter that builds and passes its test.

use std::path::Path;

use include_dir::{Dir, include_dir};
use pxflow_core::PackageKey;

use crate::cli::{Done, terminal};
use crate::files;

static PYTHON: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates/python");
static RUST: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates/rust");

/// A Rust package gets its own copy of the SDK, so that it builds the same on any machine.
static SDK_FOLDERS: [(&str, Dir<'_>); 3] = [
    ("sdk/wit", include_dir!("$CARGO_MANIFEST_DIR/../wit")),
    ("sdk/guest-sdk/rust/src", include_dir!("$CARGO_MANIFEST_DIR/../guest-sdk/rust/src")),
    ("sdk/guest-sdk/rust/macros/src", include_dir!("$CARGO_MANIFEST_DIR/../guest-sdk/rust/macros/src")),
];
const SDK_MANIFESTS: [(&str, &str); 2] = [
    ("sdk/guest-sdk/rust/Cargo.toml", include_str!("../../../../guest-sdk/rust/Cargo.toml")),
    ("sdk/guest-sdk/rust/macros/Cargo.toml", include_str!("../../../../guest-sdk/rust/macros/Cargo.toml")),
];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    Python,
    Rust,
}

pub fn new(folder: &Path, language: Language) -> Done {
    let absolute = std::path::absolute(folder).map_err(|error| files::unwritable(folder, error))?;
    let key: PackageKey = absolute.file_name().unwrap_or_default().to_string_lossy().parse()?;
    files::create_folder(&absolute, |new| match language {
        Language::Python => copy(&PYTHON, new, &key),
        Language::Rust => {
            SDK_FOLDERS.iter().try_for_each(|(path, sources)| copy(sources, &new.join(path), &key))?;
            SDK_MANIFESTS.iter().try_for_each(|(path, text)| files::write_under(&new.join(path), text))?;
            copy(&RUST, new, &key)
        }
    })?;
    terminal::say(&format!("Made the package `{key}`. Try it: pxlab package test {}", folder.display()));
    Ok(true)
}

/// Cargo and git would act on two of a template's files, so those have other names here.
fn copy(template: &Dir<'_>, to: &Path, key: &PackageKey) -> std::io::Result<()> {
    for file in template.files() {
        let name =
            file.path().to_string_lossy().replace("gitignore.in", ".gitignore").replace(".toml.in", ".toml");
        if let Some(text) = file.contents_utf8() {
            files::write_under(&to.join(name), text.replace("PACKAGE_KEY", key.as_str()))?;
        }
    }
    template.dirs().try_for_each(|inner| copy(inner, to, key))
}
