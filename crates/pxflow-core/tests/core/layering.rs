//! The crate map of `docs/architecture.md`, checked against the manifests.

use std::fs;

/// Each crate's folder, then all that it may use of our crates and of the libraries that have one owner.
const MAP: &[(&str, &str)] = &[
    ("crates/pxflow-core", ""),
    ("crates/pxflow-package", "ed25519-dalek pxflow-core zip"),
    ("crates/pxflow-report", "pxflow-core typst"),
    ("crates/pxflow-sandbox", "pxflow-core tokio wasmtime wasmtime-wasi zip"),
    ("crates/pxflow-sheets", "pxflow-core zip"),
    ("crates/pxflow-store", "pxflow-core rusqlite rusty-s3 tokio tokio-postgres"),
    ("crates/pxflow-runtime", "pxflow-core pxflow-package pxflow-report pxflow-sandbox pxflow-store tokio"),
    ("host", "axum pxflow-core pxflow-package pxflow-runtime pxflow-sheets tokio"),
    ("crates/pxflow-python", "pxflow-core pxflow-sheets pxlab pyo3"),
];

#[test]
fn dependencies_point_one_way() {
    let watched: Vec<_> = MAP.iter().flat_map(|(_, allowed)| allowed.split_whitespace()).collect();
    for (folder, allowed) in MAP {
        let manifest = fs::read_to_string(format!("../../{folder}/Cargo.toml")).unwrap();
        let section = manifest.split("\n[dependencies]\n").nth(1).unwrap().split("\n[").next().unwrap();
        let names = section.lines().filter_map(|line| line.split(['.', ' ']).next());
        let used: Vec<_> =
            names.filter(|name| watched.contains(name) || name.starts_with("pxflow")).collect();
        assert_eq!(used.join(" "), *allowed, "{folder}");
    }
}
