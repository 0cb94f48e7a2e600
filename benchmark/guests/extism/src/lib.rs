//! The benchmark's `moment` as an Extism plugin: a little-endian double in, and one out.
//!
//! Build it for wasm32-unknown-unknown, where it imports no WASI.

#![cfg(target_family = "wasm")]

use extism_pdk::{FnResult, plugin_fn};

#[plugin_fn]
pub fn moment(span: f64) -> FnResult<f64> {
    Ok(35.0 * span * span / 8.0)
}
