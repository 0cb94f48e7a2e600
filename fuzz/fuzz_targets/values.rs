//! Any text as a value for a port of each of the sixteen kinds. A canonical value must read as itself.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use pxflow_core::Path;
use pxflow_core::flow::Flow;
use pxflow_core::json::Json;
use pxflow_core::value::Author;

static FLOW: LazyLock<Flow> =
    LazyLock::new(|| Flow::decode(include_bytes!("values.pxflow")).expect("the Flow is valid"));

fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let (root, parsed) = (Path::Root(""), Json::parse(bytes).ok());
    for port in FLOW.wiring().interface.inputs.iter() {
        let typed = port.interpret(text).ok();
        for (json, author) in
            [(&parsed, Author::Program), (&parsed, Author::Person), (&typed, Author::Person)]
        {
            if let Some(Ok(value)) = json.as_ref().map(|json| port.read(json, author, &root)) {
                assert_eq!(port.read(&value.tree(), Author::Program, &root), Ok(value.clone()));
            }
        }
    }
});
