//! Files that are generated from the Rust. `PXLAB_REGENERATE=1 cargo test -p pxflow-package` rewrites them.

use std::fs;

use pxflow_core::json;
use pxflow_package::{Distrust, Refusal, schemas};

#[test]
fn published_schemas_match_the_types() {
    for (name, schema) in schemas::all() {
        let (path, expected) = (format!("../../schemas/{name}"), json::readable(&schema));
        if std::env::var_os("PXLAB_REGENERATE").is_some() {
            fs::write(&path, &expected).unwrap();
        }
        let is_current = fs::read(&path).is_ok_and(|found| found == expected);
        assert!(is_current, "{name} is out of date: run PXLAB_REGENERATE=1 cargo test -p pxflow-package");
    }
}

#[test]
fn the_reference_lists_every_reason() {
    let page = fs::read_to_string("../../docs/packages.md").unwrap();
    let refusals = Refusal::ALL.iter().map(|reason| reason.as_str());
    for reason in refusals.chain(Distrust::ALL.iter().map(|reason| reason.as_str())) {
        assert!(page.contains(&format!("`{reason}`")), "{reason}");
    }
}
