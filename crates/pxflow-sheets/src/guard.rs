//! The apostrophe that keeps text in a CSV file from being opened as a formula, put on and taken off.

use std::borrow::Cow;

const ERRORS: [&str; 9] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"];

/// Whether this is how a spreadsheet saves a cell whose formula failed.
pub fn is_error(text: &str) -> bool {
    text.starts_with('#') && ERRORS.contains(&text)
}

/// It looks past apostrophes, so that text which has its own comes back with them.
pub fn is_needed(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']) || is_error(text)
}

pub fn added(text: &str) -> Cow<'_, str> {
    if is_needed(text) { format!("'{text}").into() } else { text.into() }
}

pub fn removed(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_needed(rest)).unwrap_or(text)
}
