//! How much is read before a file is refused. The number of cases is core's `MAX_CASES`.

use pxflow_core::run::MAX_CASES;
use pxflow_core::{Code, Diagnostic};

/// Of a file, of a frame's JSON, and of the text in one sheet's cells.
pub const MAX_FILE_BYTES: usize = 256 << 20;
/// Of all the parts of a workbook, unzipped.
pub const MAX_INFLATED_BYTES: u64 = 1 << 30;
/// That hold something, in one sheet.
pub const MAX_CELLS: usize = 32_000_000;
/// Excel's own limit.
pub const MAX_COLUMNS: usize = 16_384;
/// Of every case's payload together. A shared table counts once for each case.
pub const MAX_INPUT_BYTES: usize = 1 << 30;
/// The header is among the first so many rows that hold something.
pub const HEAD_ROWS: usize = 50;

pub(crate) fn exceeded(message: String) -> Diagnostic {
    Diagnostic::new(Code::ResourceLimit, message).help("split the cases into several Batches")
}

pub(crate) fn too_many_cases() -> Diagnostic {
    exceeded(format!("a Batch may have {MAX_CASES} cases, and there are more"))
}

pub(crate) fn check_size(bytes: usize) -> Result<(), Diagnostic> {
    match bytes > MAX_FILE_BYTES {
        true => Err(exceeded(format!("the cases take more than {} MiB", MAX_FILE_BYTES >> 20))),
        false => Ok(()),
    }
}
