//! Another tool's ZIP writer, which writes whatever it is told to.

use std::io::{Cursor, Read, Write};

use pxflow_core::{Digest, json};
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

#[derive(Clone)]
pub struct Item {
    pub name: String,
    pub content: Vec<u8>,
    pub method: u16,
    pub flags: u16,
    pub mode: u32,
    pub extra: Vec<u8>,
    /// Written in place of the true expanded size.
    pub size: Option<u32>,
}

pub const DEFLATED: u16 = 8;
pub const DATA_DESCRIPTOR: u16 = 8;

pub fn item(name: &str, content: impl Into<Vec<u8>>) -> Item {
    Item {
        name: name.into(),
        content: content.into(),
        method: 0,
        flags: 0,
        mode: 0o100_644,
        extra: vec![],
        size: None,
    }
}

#[derive(Clone)]
pub struct Zipped(pub Vec<Item>);

impl Zipped {
    pub fn of(bytes: &[u8]) -> Self {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).unwrap();
        let items = (0..archive.len()).map(|index| {
            let (mut file, mut content) = (archive.by_index(index).unwrap(), Vec::new());
            file.read_to_end(&mut content).unwrap();
            item(&file.name().unwrap(), content)
        });
        Self(items.collect())
    }

    pub fn get(&mut self, name: &str) -> &mut Item {
        self.0.iter_mut().find(|item| item.name == name).unwrap()
    }

    pub fn with(mut self, item: Item) -> Self {
        self.0.push(item);
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.0.retain(|item| item.name != name);
        self
    }

    pub fn edited(mut self, name: &str, edit: impl FnOnce(&mut Value)) -> Self {
        let mut value = serde_json::from_slice(&self.get(name).content).unwrap();
        edit(&mut value);
        self.get(name).content = json::canonical(&value).into();
        self
    }

    /// Makes the manifest true again.
    pub fn resealed(self) -> Self {
        let content = self.0.iter().filter(|item| item.name.starts_with("content/"));
        let entries: Value = content
            .map(|it| json!({"path": it.name, "bytes": it.content.len(), "digest": Digest::of_bytes(&it.content)}))
            .collect();
        self.edited("manifest.json", |manifest| manifest["entries"] = entries)
    }

    pub fn bytes(&self) -> Vec<u8> {
        let (mut file, mut directory) = (Vec::new(), Vec::new());
        for item in &self.0 {
            let (checksum, data) = compress(item);
            let sizes = wide(&[checksum, data.len() as u32, item.size.unwrap_or(item.content.len() as u32)]);
            let before = narrow(&[20, item.flags, item.method, 0, 33]);
            let after = narrow(&[item.name.len() as u16, item.extra.len() as u16]);
            let name = [item.name.as_bytes(), &item.extra].concat();
            let place = wide(&[item.mode << 16, file.len() as u32]);
            directory.extend(
                [&b"PK\x01\x02\x14\x03"[..], &before, &sizes, &after, &[0; 6], &place, &name].concat(),
            );
            let (early, late) = match item.flags & DATA_DESCRIPTOR {
                0 => (sizes, vec![]),
                _ => (vec![0; 12], [&b"PK\x07\x08"[..], &sizes].concat()),
            };
            file.extend([&b"PK\x03\x04"[..], &before, &early, &after, &name, &data, &late].concat());
        }
        let count = self.0.len() as u16;
        let place = wide(&[directory.len() as u32, file.len() as u32]);
        [&file[..], &directory, b"PK\x05\x06", &narrow(&[0, 0, count, count]), &place, &[0; 2]].concat()
    }
}

/// The checksum, and the bytes as they lie in the file.
fn compress(item: &Item) -> (u32, Vec<u8>) {
    let method =
        if item.method == DEFLATED { CompressionMethod::Deflated } else { CompressionMethod::Stored };
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    writer.start_file("it", SimpleFileOptions::default().compression_method(method)).unwrap();
    writer.write_all(&item.content).unwrap();
    let mut archive = writer.finish_into_readable().unwrap();
    let (mut file, mut data) = (archive.by_index_raw(0).unwrap(), Vec::new());
    file.read_to_end(&mut data).unwrap();
    (file.crc32(), data)
}

fn narrow(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn wide(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}
