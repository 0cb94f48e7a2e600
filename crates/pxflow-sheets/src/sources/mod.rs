//! Each kind of file, read into a `Sheet`. Nothing here knows a Flow.

mod archive;
pub mod delimited;
pub mod frame;
mod stored;
pub mod workbook;

use crate::sheet::Sheet;

/// How many headers are understood in the first rows of a sheet. It chooses a separator, or a sheet.
pub type Score<'a> = dyn Fn(&Sheet) -> usize + 'a;
