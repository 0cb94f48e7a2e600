use std::io::{Cursor, Write};

use pxflow_package::{Limit, Package, sign};
use serde_json::{Value, json};

use crate::support::{built, component, key, open, release, why};
use crate::zipped::{DEFLATED, Item, Zipped, item};

const MAIN: &str = "content/main.py";
const DECLARATION: &str = "content/components/deflection.json";

fn sound() -> Zipped {
    Zipped::of(&built(&component()))
}

#[track_caller]
fn refusal(zipped: Zipped) -> String {
    why(open(&zipped.bytes()))
}

fn with_manifest(edit: impl FnOnce(&mut Value)) -> Zipped {
    sound().edited("manifest.json", edit)
}

/// In the archive, and in the manifest alone.
#[track_caller]
fn assert_paths_refused(reason: &str, paths: &[&str]) {
    for path in paths {
        let listed = sound().with(item(path, "x"));
        let entry = json!({"path": path, "bytes": 1, "digest": pxflow_core::Digest::of_bytes("x")});
        let unlisted = with_manifest(|manifest| manifest["entries"].as_array_mut().unwrap().push(entry));
        for zipped in [listed, unlisted] {
            let opened = open(&zipped.bytes());
            assert!(!format!("{:?}", opened.as_ref().err()).contains("someone"), "{path}");
            assert_eq!(why(opened), format!("PX_PACKAGE_INVALID {reason}"), "{path}");
        }
    }
}

#[test]
fn a_path_cannot_climb_out() {
    assert_paths_refused("path-traversal", &["../x", "content/../../x", "content\\..\\x", "content/a/../b"]);
}

#[test]
fn a_path_cannot_be_absolute() {
    assert_paths_refused(
        "absolute-path",
        &["/home/someone/x", "C:\\someone\\x", "c:x", "\\\\server\\someone"],
    );
}

#[test]
fn a_path_cannot_hold_a_nul_byte() {
    assert_paths_refused("nul-byte-in-path", &["content/a.py\0.txt"]);
}

#[test]
fn a_path_may_have_twenty_segments_and_no_more() {
    let deep = |folders| format!("content/{}x", "a/".repeat(folders));
    open(&sound().with(item(&deep(18), "x")).resealed().bytes()).unwrap();
    assert_paths_refused("excessive-path-depth pathDepthMax", &[&deep(19)]);
}

#[test]
fn names_that_some_file_system_would_merge_are_refused() {
    let names = [MAIN, "content/./main.py", "content//main.py", "content\\main.py", "content/MAIN.py"];
    assert_paths_refused("duplicate-normalized-path", &names);
    assert_paths_refused(
        "duplicate-normalized-path",
        &["content/main.py/x", "content/components", "Content/x"],
    );
}

#[test]
fn names_that_some_file_system_cannot_hold_are_refused() {
    let names =
        ["content/main.py.", "content/NUL.txt", "content/com1", "content/x.py:stream", "content/e\u{301}"];
    assert_paths_refused("encrypted-or-unsupported-entry", &names);
}

#[test]
fn a_host_path_is_refused_by_its_class() {
    assert_paths_refused("host-absolute-path", &["content/C:/someone/x", "content/~/someone"]);
}

#[test]
fn a_users_workspace_is_refused_by_its_class() {
    assert_paths_refused(
        "other-user-workspace-path",
        &["content/home/someone/x", "content/data/Users/someone/x"],
    );
}

#[test]
fn version_control_and_caches_are_refused_by_their_class() {
    let paths =
        ["content/.git/HEAD", "content/__pycache__/a", "content/node_modules/a", "content/target/debug/a"];
    assert_paths_refused("version-control-dependency-or-build-cache", &paths);
}

#[test]
fn browser_and_desktop_state_is_refused_by_its_class() {
    let paths = ["content/Local Storage/a", "content/.DS_Store", "content/recently-used.xbel"];
    assert_paths_refused("browser-storage-dump-recent-file-list-or-ui-preference", &paths);
}

#[test]
fn links_are_refused() {
    let hard_link = [&[0x0d, 0, 16, 0][..], &[0; 12], b"main"].concat();
    for link in [
        Item { mode: 0o120_777, ..item("content/a", "b") },
        Item { extra: hard_link, ..item("content/a", "") },
    ] {
        assert_eq!(refusal(sound().with(link).resealed()), "PX_PACKAGE_INVALID symlink-or-hardlink-entry");
    }
}

#[test]
fn encryption_bzip2_and_devices_are_refused() {
    let plain = || item("content/a", "0123456789abcdef");
    for odd in
        [Item { flags: 1, ..plain() }, Item { method: 12, ..plain() }, Item { mode: 0o020_644, ..plain() }]
    {
        assert_eq!(
            refusal(sound().with(odd).resealed()),
            "PX_PACKAGE_INVALID encrypted-or-unsupported-entry"
        );
    }
}

/// Only says that it is large: the refusal must come before anything is inflated.
fn claiming(name: &str, size: u64) -> Item {
    Item { size: Some(size as u32), ..item(name, vec![0; size as usize / 100 + 1]) }
}

#[test]
fn one_entry_cannot_pass_its_limit() {
    let large = claiming("content/a", Limit::SingleEntry.most() + 1);
    assert_eq!(refusal(sound().with(large)), "PX_RESOURCE_LIMIT oversized-entry singleEntryMax");
}

#[test]
fn json_that_is_held_in_memory_has_smaller_limits() {
    let large = claiming("content/a.json", Limit::DocumentTotal.most() + 1);
    assert_eq!(refusal(sound().with(large)), "PX_RESOURCE_LIMIT oversized-entry documentTotalMax");
    let large = claiming("signature.json", Limit::ReservedEntry.most() + 1);
    assert_eq!(refusal(sound().with(large)), "PX_RESOURCE_LIMIT oversized-entry reservedEntryMax");
}

#[test]
fn the_expanded_total_cannot_pass_its_limit() {
    let zipped = (0..6).fold(sound(), |zipped, n| zipped.with(claiming(&format!("content/{n}"), 90_000_000)));
    assert_eq!(refusal(zipped), "PX_RESOURCE_LIMIT compression-bomb expandedTotalMax");
}

#[test]
fn the_compressed_total_cannot_pass_its_limit() {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(&sound().bytes()).unwrap();
    file.set_len(Limit::CompressedTotal.most() + 1).unwrap();
    assert_eq!(why(Package::open(file)), "PX_RESOURCE_LIMIT compression-bomb compressedTotalMax");
}

#[test]
fn the_ratio_cannot_pass_its_limit() {
    let bomb = Item { method: DEFLATED, ..item("content/a", vec![0; 1 << 20]) };
    assert_eq!(
        refusal(sound().with(bomb).resealed()),
        "PX_RESOURCE_LIMIT compression-bomb compressionRatioMax"
    );
}

#[test]
fn a_bomb_that_lies_about_its_size_is_stopped_as_it_inflates() {
    let bomb = Item { method: DEFLATED, size: Some(1000), ..item("content/a", vec![0; 1 << 20]) };
    assert_eq!(refusal(sound().with(bomb).resealed()), "PX_RESOURCE_LIMIT compression-bomb");
}

#[test]
fn there_may_be_two_thousand_entries_beside_their_folders() {
    let full = (4..2000).fold(sound(), |zipped, n| zipped.with(item(&format!("content/{n}"), ""))).resealed();
    open(&full.clone().with(item("content/", "")).bytes()).unwrap();
    for more in ["content/more", "content/empty/"] {
        assert_eq!(
            refusal(full.clone().with(item(more, ""))),
            "PX_RESOURCE_LIMIT compression-bomb entryCountMax"
        );
    }
}

#[test]
fn the_manifest_and_the_archive_must_list_the_same_entries() {
    assert_eq!(refusal(sound().with(item("content/a", ""))), "PX_PACKAGE_INVALID unmanifested-content-entry");
    assert_eq!(refusal(sound().with(item("README", ""))), "PX_PACKAGE_INVALID unmanifested-content-entry");
    assert_eq!(refusal(sound().without(MAIN)), "PX_PACKAGE_INVALID missing-manifested-entry");
}

#[test]
fn a_changed_entry_is_refused() {
    let code = sound().without(MAIN).with(item(MAIN, "evil"));
    let declaration = sound().edited(DECLARATION, |it| it["label"] = "Deflectiom".into());
    let size = with_manifest(|manifest| manifest["entries"][1]["bytes"] = 1.into());
    for zipped in [code, declaration, size] {
        assert_eq!(refusal(zipped), "PX_PACKAGE_INVALID entry-digest-mismatch");
    }
}

#[test]
fn an_unknown_required_feature_opens_read_only() {
    let bytes = with_manifest(|manifest| manifest["requiredFeatures"] = json!(["teleport"])).bytes();
    let (package, folder) = (open(&bytes).unwrap(), tempfile::tempdir().unwrap());
    assert!(package.is_read_only() && package.read(Cursor::new(&bytes), MAIN).is_ok());
    let expected = "PX_PACKAGE_INVALID unsupported-required-feature";
    assert_eq!(why(package.unpack(Cursor::new(&bytes), &folder.path().join("it"))), expected);
    assert_eq!(why(sign(Cursor::new(&bytes), &key("example", 1), Cursor::new(Vec::new()))), expected);
}

#[test]
fn a_newer_version_is_reported_before_its_new_members() {
    assert_eq!(refusal(with_manifest(|manifest| manifest["new"] = 1.into())), "PX_SCHEMA_UNKNOWN_FIELD");
    assert_eq!(
        refusal(with_manifest(|it| it["entries"][0]["role"] = "code".into())),
        "PX_SCHEMA_UNKNOWN_FIELD"
    );
    for (member, version) in [("schemaVersion", json!("2.0.0")), ("requiredContractVersion", json!(3))] {
        let newer = with_manifest(|manifest| (manifest[member], manifest["new"]) = (version, 1.into()));
        assert_eq!(refusal(newer), "PX_SCHEMA_UNSUPPORTED_VERSION");
    }
}

#[test]
fn what_is_not_a_whole_package_is_malformed() {
    let whole = sound().bytes();
    let other_kind = with_manifest(|manifest| manifest["packageKind"] = "release".into()).bytes();
    let mut two_faced = whole.clone();
    two_faced[30] = b'M';
    let cut = whole[..whole.len() - 9].to_vec();
    for bytes in [
        vec![],
        cut,
        [b"#!", &whole[..]].concat(),
        sound().without("mimetype").bytes(),
        other_kind,
        two_faced,
    ] {
        assert_eq!(why(open(&bytes)), "PX_PACKAGE_INVALID malformed-container");
    }
}

#[test]
fn content_that_breaks_its_containers_rules_is_refused() {
    let everything = || Zipped::of(&built(&release()));
    let cases = [
        with_manifest(|manifest| manifest["capabilities"] = json!(["secret:token"])),
        everything().edited("manifest.json", |manifest| manifest["capabilities"] = json!([])),
        everything().edited("manifest.json", |manifest| manifest["requiredContractVersion"] = 1.into()),
        with_manifest(|manifest| manifest["packageVersion"] = "latest".into()),
        sound().without(MAIN),
        sound().without(DECLARATION),
        sound().edited(DECLARATION, |it| it["componentKey"] = "other".into()),
        sound().edited(DECLARATION, |it| it["inputs"][0]["unit"] = "ton".into()),
        sound().with(item("content/a.json", "9007199254740993")),
        sound().with(item("content/a.json", r#"{"a":1,"a":2}"#)),
    ];
    for (index, zipped) in cases.into_iter().enumerate() {
        assert_eq!(refusal(zipped.resealed()), "PX_PACKAGE_INVALID invalid-content", "case {index}");
    }
}

#[test]
fn unpacking_checks_again_and_leaves_nothing_behind() {
    let (bytes, parent) = (built(&component()), tempfile::tempdir().unwrap());
    let (package, folder) = (open(&bytes).unwrap(), parent.path().join("it"));
    let swapped = sound().without(MAIN).with(item(MAIN, "evil")).resealed().bytes();
    assert_eq!(
        why(package.unpack(Cursor::new(swapped), &folder)),
        "PX_PACKAGE_INVALID entry-digest-mismatch"
    );
    assert!(!folder.exists());

    package.unpack(Cursor::new(&bytes), &folder).unwrap();
    assert!(package.unpack(Cursor::new(&bytes), &folder).is_err());
    assert_eq!(std::fs::read(folder.join(MAIN)).unwrap(), sound().get(MAIN).content);
}
