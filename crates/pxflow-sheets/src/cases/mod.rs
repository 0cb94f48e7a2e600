//! What cells mean to a Flow: which input each column is for, and the case that each row makes.

mod collector;
mod column;
mod conversion;
mod dates;
mod header;
mod layout;
mod mapping;
mod members;
mod number;
mod pasted;
mod rows;
mod totals;

pub use header::fields_of;
pub use header::score as header_score;
pub use mapping::read as of_mapping;
pub use pasted::{Paste, Pasted};
pub use rows::read as of_sheet;
