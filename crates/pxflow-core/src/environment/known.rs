//! The modules that need no wheel: the standard library, and what the science interpreter has built in.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BuiltIn {
    pub name: &'static str,
    pub version: &'static str,
    /// It needs native code, its own or a standard module's, that only the science interpreter has.
    pub is_native: bool,
    pub modules: Vec<&'static str>,
}

pub fn built_ins() -> &'static [BuiltIn] {
    static ALL: LazyLock<Vec<BuiltIn>> = LazyLock::new(|| {
        let built_in = |line: &'static str| match line.split(' ').collect::<Vec<_>>()[..] {
            [name, version, kind, ref modules @ ..] => {
                BuiltIn { name, version, is_native: kind == "native", modules: modules.to_vec() }
            }
            _ => unreachable!("each line has a name, a version, a kind and the modules"),
        };
        include_str!("science.txt").lines().map(built_in).collect()
    });
    &ALL
}

/// Of a top-level module.
pub fn is_third_party(module: &str) -> bool {
    static STANDARD: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        include_str!("standard.txt").split_whitespace().chain(["pipelinexlab", "__main__"]).collect()
    });
    !STANDARD.contains(module)
}
