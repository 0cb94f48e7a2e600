//! Writes ZIP files that depend on nothing but their entries, and that keep to the reader's limits.

use std::io::{Read, Seek, Write};

use pxflow_core::Diagnostic;
use zip::read::ZipFile;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, PreparedZipFile, System, ZipWriter};

use super::limits::ratio;
use super::{Limit, Tally};
use crate::layout;
use crate::refusal::unwritable;

/// More than the envelope of a release with the most exports, and its ZIP headers.
const SIGNATURE_ROOM: u64 = 1_000_000;

pub struct Writer<W: Write + Seek> {
    zip: ZipWriter<W>,
    tally: Tally,
}

impl<W: Write + Seek> Writer<W> {
    pub fn new(output: W) -> Self {
        Self { zip: ZipWriter::new(output), tally: Tally::default() }
    }

    /// Stores what deflating would not shrink, or would shrink so far that it looked like a bomb.
    pub fn add(&mut self, path: &str, bytes: &[u8]) -> Result<(), Diagnostic> {
        let size = bytes.len() as u64;
        self.tally.add(path, size)?;
        let options = SimpleFileOptions::default()
            .last_modified_time(DateTime::default())
            .system(System::Unix)
            .unix_permissions(0o644);
        // The mimetype stays legible at a fixed offset.
        if path != layout::MIMETYPE {
            let deflate = options.compression_method(CompressionMethod::Deflated);
            let deflated = PreparedZipFile::from_data(path, deflate, bytes).map_err(unwritable)?;
            let compressed = deflated.compressed_size();
            if compressed < size && ratio(size, compressed) <= Limit::CompressionRatio.most() {
                return self.zip.add_prepared_file(deflated).map_err(unwritable);
            }
        }
        self.zip
            .start_file(path, options.compression_method(CompressionMethod::Stored))
            .map_err(unwritable)?;
        self.zip.write_all(bytes).map_err(unwritable)
    }

    pub(super) fn copy(&mut self, path: &str, file: ZipFile<'_, impl Read>) -> Result<(), Diagnostic> {
        self.tally.add(path, file.size())?;
        self.zip.raw_copy_file_rename(file, path).map_err(unwritable)
    }

    /// Ends a package that must still be within the limits once it is signed.
    pub fn finish_unsigned(mut self) -> Result<(), Diagnostic> {
        self.tally.add(layout::SIGNATURE, SIGNATURE_ROOM)?;
        Limit::CompressedTotal.check(self.close()? + SIGNATURE_ROOM)
    }

    pub fn finish_signed(self) -> Result<(), Diagnostic> {
        Limit::CompressedTotal.check(self.close()?)
    }

    fn close(self) -> Result<u64, Diagnostic> {
        let mut output = self.zip.finish().map_err(unwritable)?;
        output.flush().and_then(|()| output.stream_position()).map_err(unwritable)
    }
}
