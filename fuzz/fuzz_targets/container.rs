//! A package. Input that starts with `PK` is the file itself. Other input is its entries, which get a
//! sound ZIP layer and true digests, since mutation alone would never get past those.
//!
//! Entries are set apart by form feeds. The first is the manifest; each other is a path, a newline and
//! the content.

#![no_main]

use std::io::{Cursor, Write};

use libfuzzer_sys::fuzz_target;
use pxflow_core::Digest;
use pxflow_core::json::{self, Json};
use pxflow_package::{Package, PrivateKey, RevocationList, Trust, TrustStore, sign};
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

fuzz_target!(|bytes: &[u8]| {
    let file = if bytes.starts_with(b"PK") { Some(bytes.to_vec()) } else { assemble(bytes) };
    file.iter().for_each(|file| check(file));
});

/// What opens must give up every entry, and keep its identity when it is signed.
fn check(file: &[u8]) {
    let Ok(package) = Package::open(Cursor::new(file)) else { return };
    for entry in &package.manifest().entries {
        let bytes = package.read(Cursor::new(file), &entry.path).expect("a checked entry reads");
        assert_eq!((bytes.len() as u64, Digest::of_bytes(bytes)), (entry.bytes, entry.digest));
    }
    let [root, key] = [1, 2].map(|seed| PrivateKey::from_seed(package.publisher().clone(), [seed; 32]));
    let mut store = TrustStore::new(root.public());
    store.add(key.public()).expect("the key is sound");
    let trust = Trust::new(store, Some(RevocationList::new(&root, 0)), 0, 0).expect("the list is fresh");
    assert!(trust.verify(&package, 0).is_err(), "a signature was forged");

    let mut signed = Cursor::new(Vec::new());
    if sign(Cursor::new(file), &key, &mut signed).is_ok() {
        let signed = Package::open(signed).expect("a signed package opens");
        assert_eq!(trust.verify(&signed, 0).expect("its signature holds").release(), package.release());
    }
}

fn assemble(input: &[u8]) -> Option<Vec<u8>> {
    let mut parts = str::from_utf8(input).ok()?.split('\x0c');
    let mut manifest: Value = serde_json::from_str(parts.next()?).ok()?;
    let files: Vec<_> = parts.filter_map(|part| part.split_once('\n')).collect();
    let entries = files.iter().filter(|(path, _)| *path != "signature.json").map(|(path, content)| {
        let is_json =
            !path.starts_with("content/data/") && (path.ends_with(".json") || path.ends_with(".pxflow"));
        let tree = Json::parse(content.as_bytes()).ok().filter(|_| is_json);
        let hashed = tree.map_or(content.to_string(), |tree| json::canonical(&tree));
        json!({"path": path, "bytes": content.len(), "digest": Digest::of_bytes(hashed)})
    });
    manifest.as_object_mut()?.entry("entries").or_insert(entries.collect());
    let mimetype = format!("application/vnd.pipelinexlab.{}+zip", manifest["packageKind"].as_str()?);

    let (mut zip, manifest) = (ZipWriter::new(Cursor::new(Vec::new())), manifest.to_string());
    for (path, content) in [("mimetype", &*mimetype), ("manifest.json", &*manifest)].into_iter().chain(files)
    {
        zip.start_file(path, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))
            .ok()?;
        zip.write_all(content.as_bytes()).ok()?;
    }
    zip.finish().ok().map(Cursor::into_inner)
}
