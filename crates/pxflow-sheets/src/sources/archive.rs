//! One bounded pass over a workbook's zip archive, before its XML is parsed.

use std::io::{Cursor, Read};

use memchr::memmem;
use pxflow_core::{Code, Diagnostic};

use crate::limits::{self, MAX_INFLATED_BYTES};

const CHUNK: u64 = 64 << 10;
/// Longer than anything that is looked for, which may lie across two chunks.
const OVERLAP: usize = 32;

/// What calamine would need another pass over a sheet to learn, or does not tell.
#[derive(Default)]
pub struct Survey {
    pub has_merges: bool,
    /// Libraries that write formulas set this, and store 0 where the value belongs.
    pub awaits_calculation: bool,
}

pub fn survey(bytes: &[u8]) -> Result<Survey, Diagnostic> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let (mut survey, mut inflated) = (Survey::default(), 0);
    for index in 0..archive.len() {
        let (mut part, mut chunk) = (archive.by_index(index).map_err(unreadable)?, Vec::new());
        // The declared size refuses at once, but only counting is proof.
        check(part.size().saturating_add(inflated))?;
        while let read @ 1.. = part.by_ref().take(CHUNK).read_to_end(&mut chunk).map_err(unreadable)? {
            inflated += read as u64;
            check(inflated)?;
            let has = |text: &str| memmem::find(&chunk, text.as_bytes()).is_some();
            survey.has_merges |= has("mergeCell ");
            survey.awaits_calculation |= has("fullCalcOnLoad=\"1\"") || has("fullCalcOnLoad=\"true\"");
            chunk.drain(..chunk.len().saturating_sub(OVERLAP));
        }
    }
    Ok(survey)
}

fn check(inflated: u64) -> Result<(), Diagnostic> {
    match inflated > MAX_INFLATED_BYTES {
        true => {
            Err(limits::exceeded(format!("the workbook unzips to over {} MiB", MAX_INFLATED_BYTES >> 20)))
        }
        false => Ok(()),
    }
}

pub fn unreadable(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::FileUnreadable, format!("cannot read this as an xlsx workbook: {error}"))
        .help("open it in a spreadsheet program and save it as .xlsx, with no password")
}
