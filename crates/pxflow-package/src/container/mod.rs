//! The ZIP layer: names, limits, reading and writing. It knows nothing of what the entries mean.

mod archive;
mod end_record;
mod limits;
mod names;
mod writer;

pub use archive::Archive;
pub use limits::{Limit, Tally};
pub use names::{Names, check_path};
pub use writer::Writer;
