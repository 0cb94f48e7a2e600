//! A ZIP file whose directory has passed every rule, and whose entries inflate no further than it says.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::rc::Rc;

use pxflow_core::{Diagnostic, Digest};
use sha2::{Digest as _, Sha256};
use zip::read::ZipFile;
use zip::{CompressionMethod, ZipArchive, ZipReadOptions};

use super::end_record::{self, number};
use super::limits::ratio;
use super::{Limit, Names, Tally, Writer, check_path};
use crate::refusal::{Refusal, unreadable, unwritable};
use crate::{digests, layout};

/// Room for the most entries, each with the longest name, twice over.
const MAX_DIRECTORY_BYTES: u64 = 4 << 20;
const CHUNK_BYTES: usize = 64 << 10;

pub struct Archive<R> {
    zip: ZipArchive<Metered<BufReader<R>>>,
    /// Each file's index and expanded size, by normalized path.
    files: BTreeMap<String, (usize, u64)>,
}

impl<R: Read + Seek> Archive<R> {
    /// Inflates nothing.
    pub fn open(mut source: R) -> Result<Self, Diagnostic> {
        let length = source.seek(SeekFrom::End(0)).map_err(unreadable)?;
        Limit::CompressedTotal.check(length)?;
        let directory =
            end_record::directory(&mut source, length).map_err(unreadable)?.ok_or_else(not_zip)?;
        // Folder entries are not counted yet, and each file may imply a folder at every depth.
        Limit::EntryCount.check(directory.records.div_ceil(Limit::PathDepth.most()))?;
        if directory.bytes > MAX_DIRECTORY_BYTES {
            return Err(Limit::EntryCount.passed());
        }

        // Where a directory is damaged, the zip crate searches the whole file for another.
        let allowance = Rc::new(Cell::new(2 * MAX_DIRECTORY_BYTES));
        let metered = Metered { source: BufReader::new(source), allowance: allowance.clone() };
        let zip = ZipArchive::new(metered).map_err(|_| not_zip())?;
        allowance.set(u64::MAX);
        if zip.offset() != 0 || zip.central_directory_start() != directory.start {
            return Err(not_zip());
        }
        // It also shows only one of the entries that share a name.
        if zip.has_duplicate_names() {
            return Err(Refusal::DuplicateNormalizedPath.because("two entries have the same path"));
        }
        if zip.len() as u64 != directory.records {
            return Err(not_zip());
        }
        let mut archive = Self { zip, files: BTreeMap::new() };
        archive.list()?;
        // Another tool must not be able to find other files in it than we do.
        if archive.zip.has_overlapping_entries().map_err(|_| not_zip())? {
            return Err(Refusal::CompressionBomb.because("two entries share their compressed bytes"));
        }
        archive.zip.validate_header_consistency().map_err(|_| {
            Refusal::MalformedContainer.because("an entry's header disagrees with the ZIP directory")
        })?;
        Ok(archive)
    }

    fn list(&mut self) -> Result<(), Diagnostic> {
        let (mut names, mut tally, mut folders) = (Names::default(), Tally::default(), Vec::new());
        for index in 0..self.zip.len() {
            let file = self.zip.by_index_raw(index).map_err(|_| not_zip())?;
            let name = str::from_utf8(file.name_raw())
                .map_err(|_| Refusal::EncryptedOrUnsupportedEntry.because("an entry's path is not UTF-8"))?;
            let path = check_path(name)?;
            check_form(&file, &path)?;
            if name.ends_with(['/', '\\']) && file.size() == 0 {
                folders.push(path);
                continue;
            }
            names.add_file(&path)?;
            tally.add(&path, file.size())?;
            Limit::CompressionRatio.check_entry(&path, ratio(file.size(), file.compressed_size()))?;
            self.files.insert(path, (index, file.size()));
        }
        // Only the folders that say something new count, so that zipping again cannot pass the limit.
        for folder in folders {
            if !names.implies_folder(&folder)? {
                tally.add(&folder, 0)?;
            }
        }
        Ok(())
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    fn find(&self, path: &str) -> Result<(usize, u64), Diagnostic> {
        self.files.get(path).copied().ok_or_else(|| Refusal::MissingManifestedEntry.of(path, "is missing"))
    }

    pub fn read(&mut self, path: &str) -> Result<Vec<u8>, Diagnostic> {
        let mut bytes = Vec::new();
        self.inflate(path, &mut bytes).map(|_| bytes)
    }

    /// Streams the entry to `sink`, and returns its size and digest. The directory's size has passed the
    /// limits, so stopping there holds the real bytes to them too.
    pub fn inflate(&mut self, path: &str, sink: &mut dyn Write) -> Result<(u64, Digest), Diagnostic> {
        let (index, declared) = self.find(path)?;
        let damaged = || Refusal::EntryDigestMismatch.of(path, "is damaged");
        let bomb = || Refusal::CompressionBomb.of(path, "expands beyond the size that it declares");
        // Content has a digest, which says more than its checksum could.
        let options = ZipReadOptions::new().ignore_crc32(!layout::RESERVED.contains(&path));
        let mut file = self.zip.by_index_with_options(index, options).map_err(|_| damaged())?;
        let (mut chunk, mut hasher, mut size) = (vec![0; CHUNK_BYTES], Sha256::new(), 0);
        loop {
            let count = match file.read(&mut chunk) {
                Ok(0) if size == declared => return Ok((size, digests::finish(hasher))),
                Ok(0) => return Err(damaged()),
                Ok(count) => count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) if error.raw_os_error().is_some() => return Err(unreadable(error)),
                // The zip crate stops at the declared size too, and only its words tell that from damage.
                Err(error) if error.to_string().contains("larger than its declared") => return Err(bomb()),
                Err(_) => return Err(damaged()),
            };
            size += count as u64;
            if size > declared {
                return Err(bomb());
            }
            hasher.update(&chunk[..count]);
            sink.write_all(&chunk[..count]).map_err(unwritable)?;
        }
    }

    /// Copies the entry as it is compressed.
    pub fn copy_to(&mut self, path: &str, writer: &mut Writer<impl Write + Seek>) -> Result<(), Diagnostic> {
        let (index, _) = self.find(path)?;
        writer.copy(path, self.zip.by_index_raw(index).map_err(|_| not_zip())?)
    }
}

fn not_zip() -> Diagnostic {
    Refusal::MalformedContainer
        .because("this is not a package: it is not a whole ZIP file")
        .help("download or build it again")
}

fn check_form(file: &ZipFile<'_, impl Read>, path: &str) -> Result<(), Diagnostic> {
    const TYPE: u32 = 0o170_000;
    const LINK: u32 = 0o120_000;
    const FILE: u32 = 0o100_000;
    const FOLDER: u32 = 0o040_000;
    // What a tool records when it zips its standard input.
    const PIPE: u32 = 0o010_000;
    let unsupported = |predicate| Err(Refusal::EncryptedOrUnsupportedEntry.of(path, predicate));
    let kind = (file.external_attributes() >> 16) & TYPE;
    if kind == LINK || names_a_link(&file.extra_data().unwrap_or_default()) {
        Err(Refusal::SymlinkOrHardlinkEntry.of(path, "is a link"))
    } else if !matches!(kind, 0 | FILE | FOLDER | PIPE) {
        unsupported("is neither a file nor a folder")
    } else if file.encrypted() {
        unsupported("is encrypted")
    } else if !matches!(file.compression(), CompressionMethod::Stored | CompressionMethod::Deflated) {
        unsupported("is neither stored nor deflated")
    } else {
        Ok(())
    }
}

/// PKWARE's and ASi's Unix fields put a link's target after their fixed part.
fn names_a_link(mut extra: &[u8]) -> bool {
    while let Some((header, rest)) = extra.split_at_checked(4) {
        let (id, size) = (number(&header[..2]), number(&header[2..]) as usize);
        if matches!((id, size), (0x000d, 13..) | (0x756e, 15..)) {
            return true;
        }
        extra = rest.get(size..).unwrap_or_default();
    }
    false
}

/// A source that fails once its allowance of bytes has been read.
struct Metered<R> {
    source: R,
    allowance: Rc<Cell<u64>>,
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance.get() == 0 {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let count = self.source.read(buffer)?;
        self.allowance.update(|left| left.saturating_sub(count as u64));
        Ok(count)
    }
}

impl<R: Seek> Seek for Metered<R> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.source.seek(position)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.source.stream_position()
    }
}
