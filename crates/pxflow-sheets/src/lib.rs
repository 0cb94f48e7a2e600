//! A Batch's cases, from the files and frames that engineers bring, and its results in the same forms.
//! Nothing here does I/O.

mod cases;
mod guard;
pub mod limits;
mod reading;
mod results;
mod sheet;
mod sources;
mod words;

pub use cases::{Paste, Pasted};
pub use reading::Reading;
pub use results::{Format, ResultsTable};
