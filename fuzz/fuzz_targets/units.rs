//! Two units, one on each line. What parses must parse again as it is shown, and convert both ways or neither.

#![no_main]

use libfuzzer_sys::fuzz_target;
use pxflow_core::units::Unit;

fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let (first, second) = text.split_once('\n').unwrap_or((text, "m"));
    let (Ok(first), Ok(second)) = (first.parse::<Unit>(), second.parse::<Unit>()) else { return };
    assert_eq!(first.to_string().parse::<Unit>().as_ref(), Ok(&first));
    assert!(matches!(first.scale_to(&first), Ok(None)));
    let there = first.scale_to(&second);
    assert_eq!(there.is_ok(), second.scale_to(&first).is_ok());
    if let Ok(Some(scale)) = there {
        assert!(!scale.apply(1.0).is_nan());
    }
});
