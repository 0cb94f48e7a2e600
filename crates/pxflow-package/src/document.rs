//! Reads the JSON of this crate's formats: version first, closed, and in canonical form.

use std::collections::BTreeMap;

use pxflow_core::json::{self, Json};
use pxflow_core::{Code, Diagnostic, Faults};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Refusal;
use crate::refusal::shown;

/// The canonical bytes of a package's JSON entries, by path.
pub type Documents = BTreeMap<String, Vec<u8>>;

/// RFC 8785, unless that would round an integer or drop a repeated key.
pub fn canonicalize(path: &str, bytes: &[u8]) -> Result<Vec<u8>, Faults> {
    let tree = parse(path, bytes)?;
    json::check::<Value>(&tree).map_err(|faults| in_entry(path, faults))?;
    Ok(json::canonical(&tree).into_bytes())
}

/// Core's message quotes the text at fault, and a package's bytes must stay out of diagnostics.
pub fn parse<'a>(path: &str, bytes: &'a [u8]) -> Result<Json<'a>, Diagnostic> {
    Json::parse(bytes).map_err(|fault| {
        let place = fault.params.get("line").map(|line| format!(", at line {line}")).unwrap_or_default();
        Refusal::InvalidContent.of(path, &format!("is not strict JSON{place}"))
    })
}

pub fn decode<T: DeserializeOwned + JsonSchema + 'static>(path: &str, bytes: &[u8]) -> Result<T, Faults> {
    json::decode(bytes).map_err(|faults| in_entry(path, faults))
}

/// Decodes a file whose `schemaVersion` must be 1.
pub fn decode_v1<T: DeserializeOwned + JsonSchema + 'static>(bytes: &[u8]) -> Result<T, Faults> {
    let tree = Json::parse(bytes)?;
    check_version(&tree, "schemaVersion", &[1.into()])?;
    json::from_tree(&tree)
}

/// Versions come before every other check, so that nobody is told to delete a newer release's members.
pub fn check_version(tree: &Json<'_>, member: &str, supported: &[Value]) -> Result<(), Diagnostic> {
    let found = tree.get(member);
    if found.is_some_and(|found| supported.contains(&json::to_value(found))) {
        return Ok(());
    }
    // What is not even of a version's type comes from no newer release.
    let is_like = |found: &Json<'_>| match found {
        Json::Int(_) => supported.iter().any(Value::is_number),
        other => json::to_value(other).is_string() && supported.iter().any(Value::is_string),
    };
    let help = match found.is_some_and(is_like) {
        true => "open it with a newer PipelineXLab; the file is left as it is",
        false => "the file is damaged, or is of another kind",
    };
    let found = found.map_or("missing".into(), Json::described);
    let message = format!("`{member}` is {found}, which this release cannot read");
    Err(Diagnostic::new(Code::SchemaUnsupportedVersion, message)
        .at(format!("/{member}"))
        .param("supported", supported)
        .help(help))
}

/// The same faults, as the safe reader's. The specification keeps two codes; the rest become `cause`.
pub fn in_entry(path: &str, faults: impl Into<Faults>) -> Faults {
    faults.into().map(|mut fault| {
        let message: String = fault.message.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
        fault.message = format!("in `{}`: {message}", shown(path));
        fault = fault.param("entry", shown(path));
        match fault.code {
            Code::SchemaUnknownField | Code::SchemaUnsupportedVersion => fault,
            cause => {
                fault.code = Code::PackageInvalid;
                fault.param("reason", Refusal::InvalidContent.as_str()).param("cause", cause)
            }
        }
    })
}
