//! Reads the record that ends a ZIP file, so that a huge directory is refused before it is parsed.

use std::io::{self, Read, Seek, SeekFrom};

const END: &[u8] = b"PK\x05\x06";
const END_BYTES: usize = 22;
const LOCATOR: &[u8] = b"PK\x06\x07";
const LOCATOR_BYTES: usize = 20;
const END_64: &[u8] = b"PK\x06\x06";
const END_64_BYTES: usize = 56;

pub struct Directory {
    pub records: u64,
    pub bytes: u64,
    pub start: u64,
}

/// `None` unless the file, which is `length` bytes long, ends with the record and its comment.
pub fn directory(source: &mut (impl Read + Seek), length: u64) -> io::Result<Option<Directory>> {
    let reach = length.min((LOCATOR_BYTES + END_BYTES + usize::from(u16::MAX)) as u64);
    let tail = read_at(source, length - reach, reach as usize)?;
    let found = tail.windows(END_BYTES).enumerate().rfind(|(at, record)| {
        record.starts_with(END) && at + END_BYTES + number(&record[20..22]) as usize == tail.len()
    });
    let Some((at, end)) = found else { return Ok(None) };
    let locator = at.checked_sub(LOCATOR_BYTES).map(|start| &tail[start..at]);
    let Some(locator) = locator.filter(|locator| locator.starts_with(LOCATOR)) else {
        let [records, bytes, start] = [10..12, 12..16, 16..20].map(|field| number(&end[field]));
        return Ok(Some(Directory { records, bytes, start }));
    };
    let at = number(&locator[8..16]);
    if at.saturating_add(END_64_BYTES as u64) > length {
        return Ok(None);
    }
    let end = read_at(source, at, END_64_BYTES)?;
    let [records, bytes, start] = [32..40, 40..48, 48..56].map(|field| number(&end[field]));
    Ok(end.starts_with(END_64).then_some(Directory { records, bytes, start }))
}

fn read_at(source: &mut (impl Read + Seek), start: u64, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count];
    source.seek(SeekFrom::Start(start))?;
    source.read_exact(&mut bytes).map(|()| bytes)
}

pub fn number(little_endian: &[u8]) -> u64 {
    little_endian.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
