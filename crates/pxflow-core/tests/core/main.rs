//! Core's behaviour, through its public interface. One binary, so that it links once.

mod generated;
mod layering;
mod states;
mod support;
mod surfaces;
mod units;
mod values;
mod wiring;
