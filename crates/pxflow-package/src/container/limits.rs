//! The safe reader's limits. They defend against attack, and are no promise of capacity.

use pxflow_core::Diagnostic;

use crate::layout;
use crate::refusal::{Refusal, shown};

const MB: u64 = 1_000_000;

/// The specification's six, and two of ours on the JSON that has to be held in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    EntryCount,
    CompressedTotal,
    ExpandedTotal,
    SingleEntry,
    CompressionRatio,
    PathDepth,
    ReservedEntry,
    DocumentTotal,
}

impl Limit {
    /// The most that is allowed. Sizes are in bytes.
    pub const fn most(self) -> u64 {
        match self {
            Self::EntryCount => 2000,
            Self::CompressedTotal => 200 * MB,
            Self::ExpandedTotal => 512 * MB,
            Self::SingleEntry => 100 * MB,
            Self::CompressionRatio => 100,
            Self::PathDepth => 20,
            Self::ReservedEntry => 4 * MB,
            Self::DocumentTotal => 32 * MB,
        }
    }

    /// What `params.limit` holds.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::EntryCount => "entryCountMax",
            Self::CompressedTotal => "compressedTotalMax",
            Self::ExpandedTotal => "expandedTotalMax",
            Self::SingleEntry => "singleEntryMax",
            Self::CompressionRatio => "compressionRatioMax",
            Self::PathDepth => "pathDepthMax",
            Self::ReservedEntry => "reservedEntryMax",
            Self::DocumentTotal => "documentTotalMax",
        }
    }

    pub(crate) fn check(self, found: u64) -> Result<(), Diagnostic> {
        if found <= self.most() { Ok(()) } else { Err(self.passed()) }
    }

    pub(crate) fn check_entry(self, path: &str, found: u64) -> Result<(), Diagnostic> {
        self.check(found).map_err(|mut fault| {
            fault.message = format!("{}, at `{}`", fault.message, shown(path));
            fault.param("entry", shown(path))
        })
    }

    pub(crate) fn passed(self) -> Diagnostic {
        use Refusal::{CompressionBomb, ExcessivePathDepth, OversizedEntry};
        let (most, megabytes) = (self.most(), self.most() / MB);
        let (reason, message) = match self {
            Self::EntryCount => (CompressionBomb, format!("the package has more than {most} entries")),
            Self::CompressedTotal => (CompressionBomb, format!("the package is larger than {megabytes} MB")),
            Self::ExpandedTotal => (CompressionBomb, format!("the package expands beyond {megabytes} MB")),
            Self::CompressionRatio => (CompressionBomb, format!("an entry expands more than {most} times")),
            Self::PathDepth => (ExcessivePathDepth, format!("a path has more than {most} segments")),
            Self::SingleEntry | Self::ReservedEntry => {
                (OversizedEntry, format!("an entry is larger than {megabytes} MB"))
            }
            Self::DocumentTotal => {
                (OversizedEntry, format!("the JSON outside `content/data/` is more than {megabytes} MB"))
            }
        };
        reason.because(message).param("limit", self.as_str()).param("maximum", most)
    }
}

/// Adds up entries against the limits. The reader and the writer share it, so they cannot disagree.
#[derive(Default)]
pub struct Tally {
    entries: u64,
    expanded: u64,
    documents: u64,
}

impl Tally {
    pub fn add(&mut self, path: &str, expanded: u64) -> Result<(), Diagnostic> {
        Limit::SingleEntry.check_entry(path, expanded)?;
        if layout::RESERVED.contains(&path) {
            Limit::ReservedEntry.check_entry(path, expanded)?;
        }
        self.entries += 1;
        self.expanded += expanded;
        self.documents += if layout::is_document(path) { expanded } else { 0 };
        Limit::EntryCount.check(self.entries)?;
        Limit::ExpandedTotal.check(self.expanded)?;
        Limit::DocumentTotal.check_entry(path, self.documents)
    }
}

/// Rounded up, so that one byte over the limit is over it.
pub fn ratio(expanded: u64, compressed: u64) -> u64 {
    expanded.div_ceil(compressed.max(1))
}
