//! The AppSurfaceDescriptor, against the specification's example.

use pxflow_core::Code;
use pxflow_core::surface::AppSurfaceDescriptor;

const EXAMPLE: &str = include_str!("../../../../fixtures/apps/bearing_check.json");

#[test]
fn the_specifications_example_has_its_digest_and_keeps_its_bytes() {
    let descriptor = AppSurfaceDescriptor::decode(EXAMPLE.as_bytes()).unwrap();
    assert_eq!(descriptor.descriptor_digest.short(), "e18a9b12ce83");
    assert_eq!(String::from_utf8(descriptor.encode()).unwrap(), EXAMPLE);
}

#[test]
fn what_version_1_does_not_allow_is_refused_where_it_is() {
    let example: serde_json::Value = serde_json::from_str(EXAMPLE).unwrap();
    let two_targets = format!("\"targets\": [{},", example["targets"][0]);
    for (from, to, code, path) in [
        ("Bearing check", "Another title", Code::SchemaInvalid, "/descriptorDigest"),
        ("\"title\"", "\"script\": \"a.js\", \"title\"", Code::SchemaUnknownField, "/script"),
        (
            "\"descriptorVersion\": 1",
            "\"descriptorVersion\": 2",
            Code::SchemaUnsupportedVersion,
            "/descriptorVersion",
        ),
        ("v1.json", "v2.json", Code::SchemaInvalid, "/$schema"),
        ("\"streamlit\"", "\"dash\"", Code::SchemaInvalid, "/formatKey"),
        ("\"streamlit\"", "\"pxflow_app\"", Code::SchemaInvalid, "/entry"),
        ("apps.bearing", "apps/../bearing", Code::SchemaInvalid, "/entry"),
        ("\"targets\": [", &two_targets, Code::SchemaInvalid, "/targets"),
        ("[]", "[\"http:example.org\"]", Code::SchemaInvalid, "/hostCapabilities"),
    ] {
        let faults = AppSurfaceDescriptor::decode(EXAMPLE.replace(from, to).as_bytes()).unwrap_err();
        assert_eq!((faults[0].code, faults[0].path.as_str()), (code, path), "{to}");
    }
}
