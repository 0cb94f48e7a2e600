use std::io::Cursor;
use std::sync::LazyLock;

use proptest::prelude::*;
use pxflow_core::json;
use pxflow_package::Package;

use crate::support::{built, component, open, release, seeded};
use crate::zipped::{DATA_DESCRIPTOR, DEFLATED, Zipped, item};

static BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| built(&release()));
static PACKAGE: LazyLock<Package> = LazyLock::new(|| open(&BYTES).unwrap());

/// Saved Flows pin these, so they can never change.
#[test]
fn the_digests_of_a_known_package_stay_as_they_are() {
    let digests = open(&built(&component())).unwrap().digests();
    assert_eq!(
        [digests.byte_digest, digests.semantic_digest, digests.execution_digest].map(|digest| digest.hex()),
        [
            "e3a3a67deb835f2ddc7f6efbd4b92078a681dfe574616537857b16140a48b2de",
            "1412e8d47c46da5444a62677f4980e534d6501886958293e5182c798aa670f94",
            "84e4709be6a802e43f60c0e81a8eb4605e4d6ddfc1cab8875bb1f11bc7f3e7b1"
        ]
    );
}

#[test]
fn indenting_documents_changes_no_digest_and_no_byte_that_is_read() {
    let mut zipped = Zipped::of(&BYTES);
    let is_document =
        |name: &str| !name.contains("/data/") && (name.ends_with(".json") || name.ends_with(".pxflow"));
    for item in zipped.0.iter_mut().filter(|item| is_document(&item.name)) {
        item.content = json::readable(&serde_json::from_slice::<serde_json::Value>(&item.content).unwrap());
    }
    let path = "content/flows/review.pxflow";
    let size = zipped.get(path).content.len();
    let resized = zipped.clone().edited("manifest.json", |manifest| {
        let entries = manifest["entries"].as_array_mut().unwrap();
        entries.iter_mut().find(|entry| entry["path"] == path).unwrap()["bytes"] = size.into();
    });
    for bytes in [zipped.bytes(), resized.bytes()] {
        let package = open(&bytes).unwrap();
        assert_eq!(package.digests(), PACKAGE.digests());
        assert_eq!(package.read(Cursor::new(&bytes), path), PACKAGE.read(Cursor::new(&*BYTES), path));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn zipping_again_keeps_the_identity(choices in prop::array::uniform16(any::<(u8, bool, bool)>())) {
        let zipped = Zipped::of(&BYTES).with(item("content/", "")).with(item("content/data/", ""));
        let mut items: Vec<_> = zipped.0.into_iter().zip(choices).collect();
        for (item, (_, deflates, streams)) in &mut items {
            item.method = if *deflates { DEFLATED } else { 0 };
            item.flags = if *streams { DATA_DESCRIPTOR } else { 0 };
        }
        items.sort_by_key(|(_, (place, ..))| *place);
        let bytes = Zipped(items.into_iter().map(|(item, _)| item).collect()).bytes();
        prop_assert_eq!(open(&bytes).unwrap().digests(), PACKAGE.digests());
    }

    #[test]
    fn a_change_of_meaning_is_refused_or_changes_every_digest(
        which in any::<prop::sample::Index>(), place in any::<prop::sample::Index>(), bit in 0..7u8,
    ) {
        let mut zipped = Zipped::of(&BYTES);
        let item = which.get_mut(&mut zipped.0[2..]);
        *place.get_mut(&mut item.content) ^= 1 << bit;
        prop_assert!(open(&zipped.bytes()).is_err());
        if let Ok(package) = open(&zipped.resealed().bytes()) {
            let (new, old) = (package.digests(), PACKAGE.digests());
            prop_assert!(new.byte_digest != old.byte_digest && new.semantic_digest != old.semantic_digest);
            prop_assert_ne!(new.execution_digest, old.execution_digest);
        }
    }

    #[test]
    fn damage_to_the_file_is_refused_or_harmless(place in any::<prop::sample::Index>(), mask in 1..=255u8) {
        let mut bytes = BYTES.clone();
        *place.get_mut(&mut bytes) ^= mask;
        if let Ok(package) = open(&bytes) {
            prop_assert_eq!(package.digests(), PACKAGE.digests());
        }
    }
}
