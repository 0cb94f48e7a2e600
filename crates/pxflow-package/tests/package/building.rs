use std::io::Cursor;

use proptest::prelude::*;
use pxflow_core::component::Tables;
use pxflow_core::{Digest, json};
use pxflow_package::{Builder, Kind, Source};
use serde_json::json;

use crate::support::*;

#[test]
fn a_release_gives_back_what_went_in() {
    let mut builder = release();
    builder.description.tables = Tables::Columns;
    let bytes = built(&builder);
    let package = open(&bytes).unwrap();
    assert_eq!((package.kind(), package.is_signed(), package.is_read_only()), (Kind::Release, false, false));
    assert_eq!(json::to_value(&package.capabilities()), json!(["fs.read:sections", "secret:token"]));
    assert_eq!(package.flows()[0].revision_ref, Digest::of_bytes(own_flow().encode()));

    let (shear, digests) = (package.export("shear").unwrap(), package.digests());
    assert_eq!((shear.executor_entry.as_str(), shear.tables), ("content/main.py", Tables::Columns));
    let target = json!({
        "kind": "function", "publisher": "example", "packageKey": "beams", "packageVersion": "1.2.0",
        "packageDigest": digests.semantic_digest, "releaseByteDigest": digests.byte_digest,
        "descriptorDigest": Digest::of_json(&descriptor("shear", &["fs.read:sections", "secret:token"])),
        "functionKey": "shear", "functionVersion": "1.2.0",
    });
    assert_eq!(json::to_value(&shear.target), target);
    let data = package.read(Cursor::new(&bytes), "content/data/table.json").unwrap();
    assert_eq!(data, b"{ \"big\": 9007199254740993 }");
}

#[test]
fn the_authors_folders_stay_out_of_a_package() {
    let package = open(&built(&release())).unwrap();
    assert_eq!(
        package.project_functions()[&project_function().version_ref()].origins,
        json!([["flow.py", 3]])
    );
}

#[test]
fn the_bytes_depend_on_neither_order_nor_where_files_come_from() {
    let (mut builder, folder) = (release(), tempfile::tempdir().unwrap());
    let Source::Bytes(code) = &builder.files[0].1 else { unreachable!() };
    std::fs::write(folder.path().join("code"), code).unwrap();
    builder.files[0].1 = Source::File(folder.path().join("code"));
    builder.files.reverse();
    builder.description.functions[0].capabilities.reverse();
    assert_eq!(built(&builder), built(&release()));
}

#[test]
fn v1_is_built_on_request_and_holds_only_what_it_can() {
    let v1 = || Builder { v1: true, ..component() };
    let package = open(&built(&v1())).unwrap();
    assert!(
        package.manifest().entry("content/component.json").is_some()
            && package.export("deflection").is_some()
    );

    let (mut with_data, mut with_capability) = (v1(), v1());
    with_data.files.push(file("content/data/a.csv", ""));
    with_capability.description.components[0].capabilities.push("secret:token".parse().unwrap());
    for builder in [with_data, with_capability, Builder { v1: true, ..release() }] {
        assert_eq!(why(build(&builder)), "PX_PACKAGE_INVALID invalid-content");
    }
}

#[test]
fn a_release_must_hold_the_functions_that_its_flows_pin() {
    assert_eq!(
        why(build(&Builder { project_functions: vec![], ..release() })),
        "PX_PACKAGE_INVALID invalid-content"
    );
}

#[test]
fn what_would_deflate_like_a_bomb_is_stored() {
    let mut builder = component();
    builder.files.push(file("content/data/zeros", vec![0; 1 << 20]));
    open(&signed(&built(&builder), &key("example", 1))).unwrap();
}

#[test]
fn the_fullest_package_still_has_room_for_its_signature() {
    let mut builder = component();
    builder.files.extend((5..2000).map(|n| file(&format!("content/data/{n}"), "")));
    open(&signed(&built(&builder), &key("example", 1))).unwrap();
    builder.files.push(file("content/data/more", ""));
    assert_eq!(why(build(&builder)), "PX_RESOURCE_LIMIT compression-bomb entryCountMax");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn whatever_is_built_opens_and_unpacks(
        files in prop::collection::vec(
            ("content/(data/)?[abAé한./\\\\ ~1]{1,4}(\\.json|\\.py)?", "1e20|\\[ \\]|PK\x05\x06|.{0,9}", prop_oneof![Just(1), 0..9000usize]),
            0..4,
        ),
    ) {
        let mut builder = release();
        builder.files.extend(files.iter().map(|(path, text, times)| file(path, text.repeat(*times))));
        if let Ok(bytes) = build(&builder) {
            let folder = tempfile::tempdir().unwrap();
            open(&bytes).unwrap().unpack(Cursor::new(&bytes), &folder.path().join("it")).unwrap();
        }
    }
}
