use std::io::Cursor;

use pxflow_core::{Digest, Scope, json};
use pxflow_package::PortabilityStatus::{ExternalDependencies, Incomplete, Portable};
use pxflow_package::{ArtifactMapping, ImportOutcome, OperationKind, ProjectBuilder, Remap, Source};
use serde_json::json;

use crate::support::*;
use crate::zipped::Zipped;

fn project() -> ProjectBuilder {
    let empty = ProjectBuilder::new(header(), "team/bridge".parse().unwrap());
    ProjectBuilder { flows: vec![own_flow()], project_functions: vec![project_function()], ..empty }
}

fn written(builder: &ProjectBuilder) -> Vec<u8> {
    let mut output = Cursor::new(Vec::new());
    builder.write(&mut output).unwrap();
    output.into_inner()
}

#[test]
fn a_project_with_all_that_it_pins_is_portable() {
    let package = open(&written(&ProjectBuilder { settings: json!({"a": 1}), ..project() })).unwrap();
    let contents = package.project().unwrap();
    assert_eq!((contents.portability.status, &contents.settings), (Portable, &json!({"a": 1})));
    assert_eq!(package.flows()[0].flow.encode(), own_flow().encode());
}

#[test]
fn a_package_is_external_until_it_is_embedded() {
    let dependency = built(&component());
    let target = json::to_value(&open(&dependency).unwrap().exports()[0].target);
    let mut builder = ProjectBuilder { flows: vec![flow(target)], ..project() };
    let portability = builder.preflight().unwrap();
    assert_eq!(portability.status, ExternalDependencies);
    let reason = json!([{"reason": "non-redistributable-component", "name": "beams 1.2.0"}]);
    assert_eq!(json::to_value(&portability.external), reason);

    builder.packages.push(Source::Bytes(dependency.clone()));
    let bytes = written(&builder);
    let package = open(&bytes).unwrap();
    let contents = package.project().unwrap();
    assert_eq!(contents.portability.status, Portable);
    let mut embedded = contents.embedded[0].clone();
    assert_eq!(package.open_embedded(Cursor::new(&bytes), &embedded).unwrap().1, dependency);
    embedded.release.publisher = "other".parse().unwrap();
    assert!(package.open_embedded(Cursor::new(&bytes), &embedded).is_err());
}

#[test]
fn an_incomplete_project_is_not_written() {
    let builder = ProjectBuilder { project_functions: vec![], ..project() };
    assert_eq!(builder.preflight().unwrap().status, Incomplete);
    assert_eq!(why(builder.write(Cursor::new(Vec::new()))), "PX_TARGET_NOT_PORTABLE");
}

#[test]
fn a_document_must_be_the_revision_that_the_snapshot_lists() {
    let zipped = Zipped::of(&written(&project()));
    let changed = zipped.edited("content/documents/review.pxflow", |flow| flow["label"] = "Other".into());
    assert_eq!(why(open(&changed.resealed().bytes())), "PX_PACKAGE_INVALID invalid-content");
}

#[test]
fn the_remap_digest_ignores_order_and_refuses_repeats() {
    let remap = |ids: &[&str]| {
        let scope = |name: &str| Scope::Project { project: name.parse().unwrap() };
        let mappings = ids.iter().map(|id| ArtifactMapping {
            source_artifact_id: id.to_string(),
            source_revision_ref: Digest::of_bytes(id),
            destination_artifact_id: format!("new_{id}"),
            destination_revision_ref: Digest::of_bytes(id),
        });
        Remap::new(OperationKind::ProjectImport, scope("a/b"), scope("c/d"), mappings.collect())
    };
    assert_eq!(why(remap(&["a", "b", "a"])), "PX_KEY_CONFLICT");
    let operation = remap(&["b", "a"]).unwrap().record("1".into(), "2026-08-02T00:00:00Z".into());
    let receipt = operation.receipt("2".into(), Digest::of_bytes(""), ImportOutcome::Imported);
    assert_eq!(receipt.remap_digest, remap(&["a", "b"]).unwrap().digest());
}
