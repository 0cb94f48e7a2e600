//! Files that are generated from the Rust. `PXLAB_REGENERATE=1 cargo test -p pxflow-core` rewrites them.

use std::fs;
use std::path::Path;

use pxflow_core::{Code, json, schemas};

fn check(relative: &str, expected: &[u8]) {
    let path = Path::new("../..").join(relative);
    if std::env::var_os("PXLAB_REGENERATE").is_some() {
        fs::write(&path, expected).unwrap();
    }
    let is_current = fs::read(&path).is_ok_and(|found| found == expected);
    assert!(is_current, "{relative} is out of date: run PXLAB_REGENERATE=1 cargo test -p pxflow-core");
}

#[test]
fn published_schemas_match_the_types() {
    for (name, schema) in schemas::all() {
        check(&format!("schemas/{name}"), &json::readable(&schema));
    }
}

#[test]
fn the_page_of_diagnostics_lists_the_registry() {
    let page = fs::read_to_string("../../docs/diagnostics.md").unwrap();
    let heading = "| Code | Meaning |\n|---|---|\n";
    let rows: String =
        Code::ALL.iter().map(|(code, meaning)| format!("| `{code}` | {meaning} |\n")).collect();
    check(
        "docs/diagnostics.md",
        format!("{}{heading}{rows}", page.split(heading).next().unwrap()).as_bytes(),
    );
}
