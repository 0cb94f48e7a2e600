//! The peer for Rust Components: a fresh Extism plugin for each call, from a module that is compiled once.
//!
//! It is spared WASI, fuel and JSON.

#[path = "../../calls/src/turns.rs"]
mod turns;

use extism::{Manifest, Plugin, PluginBuilder, Wasm};

fn main() -> Result<(), turns::Failure> {
    let file = std::env::args().nth(1).ok_or("usage: PLUGIN.wasm")?;
    let compiled = PluginBuilder::new(Manifest::new([Wasm::data(std::fs::read(file)?)]))
        .with_wasi(false)
        .with_cache_disabled()
        .compile()?;
    turns::serve(|_, span| Ok(Plugin::new_from_compiled(&compiled)?.call("moment", span as f64)?))
}
