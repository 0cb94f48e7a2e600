//! A Report as HTML and as PDF.
//!
//! Both are drawn from one [`Sheet`]. Users' text reaches them only as data, so none of it is ever markup.

mod compose;
mod drafts;
mod formula;
mod html;
mod notation;
mod pdf;
mod provenance;
mod sheet;
mod tables;
mod values;

pub use drafts::Typeset;
pub use pdf::{PagePlan, profile_digest};
pub use sheet::Sheet;
