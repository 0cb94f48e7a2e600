//! Counts the checks that fail in a value. A Run succeeds whatever its checks say, so people must be told.

use crate::json::Json;

/// `canonical` is a value's text.
pub fn failed_checks(canonical: &str) -> usize {
    // Most large values have none, and need not be parsed.
    let tree = canonical.contains("\"passed\":false").then(|| Json::parse(canonical.as_bytes()));
    tree.and_then(Result::ok).map_or(0, |tree| within(&tree))
}

fn within(json: &Json<'_>) -> usize {
    let is_check = || ["demand", "capacity", "utilization"].iter().all(|field| json.get(field).is_some());
    match json {
        Json::Array(items) => items.iter().map(within).sum(),
        _ if json.get("passed") == Some(&Json::Bool(false)) && is_check() => 1,
        _ => json.members().iter().map(|(_, member)| within(member)).sum(),
    }
}
