//! Any bytes as a `.pxflow`. What decodes must have canonical bytes that decode to the same revision.

#![no_main]

use libfuzzer_sys::fuzz_target;
use pxflow_core::flow::Flow;

fuzz_target!(|bytes: &[u8]| {
    let Ok(flow) = Flow::decode(bytes) else { return };
    let encoded = flow.encode();
    let again = Flow::decode(&encoded).expect("canonical bytes decode");
    assert_eq!(again.encode(), encoded);
    assert_eq!(again.semantic_digest(), flow.semantic_digest());
});
