//! Cases and results, through the crate's public interface. One binary, so that it links once.

mod cells;
mod delimited;
mod frames;
mod generated;
mod headers;
mod results;
mod support;
mod workbooks;
