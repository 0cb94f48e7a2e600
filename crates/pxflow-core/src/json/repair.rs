//! Puts stand-ins where a document's form is at fault, so that the rest of it can still be checked.

use serde_json::Value;

use super::walk::{Spoiled, constants, required, resolve};
use crate::digest::DIGEST_PATTERN;
use crate::{Code, Diagnostic, Digest};

pub fn with_stand_ins(mut document: Value, spoiled: &[Spoiled<'_>], root: &Value) -> Value {
    for (number, (path, schema)) in spoiled.iter().enumerate() {
        let Some((parent, name)) = path.rsplit_once('/') else { continue };
        let stand_in = schema.map(|schema| stand_in(schema, root, number));
        match (document.pointer_mut(parent), stand_in) {
            (Some(Value::Object(members)), stand_in) => {
                let name = name.replace("~1", "/").replace("~0", "~");
                members.remove(&name);
                members.extend(stand_in.map(|stand_in| (name, stand_in)));
            }
            (Some(parent), Some(stand_in)) => {
                parent.pointer_mut(&format!("/{name}")).into_iter().for_each(|item| *item = stand_in.clone());
            }
            _ => {}
        }
    }
    document
}

/// The least that meets `schema`. `number` keeps stand-in keys apart.
fn stand_in(schema: &Value, root: &Value, number: usize) -> Value {
    let schema = resolve(schema, root);
    if let Some(constant) = constants(schema).next() {
        return constant.into();
    }
    match schema["type"].as_str() {
        None if schema["oneOf"].is_array() => stand_in(&schema["oneOf"][0], root, number),
        None => Value::Null,
        Some("string") if schema["pattern"] == DIGEST_PATTERN => Digest::of_bytes("").to_string().into(),
        Some("string") => format!("unreadable_{number}").into(),
        Some("boolean") => false.into(),
        Some("array") => Value::Array(Vec::new()),
        Some("object") => {
            required(schema).map(|name| (name, stand_in(&schema["properties"][name], root, number))).collect()
        }
        Some(_) => 1.into(),
    }
}

/// Whether `fault` could be about a stand-in, and not about what the author wrote.
pub fn may_have_caused(spoiled: &[Spoiled<'_>], fault: &Diagnostic) -> bool {
    let is_within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let is_about_types = matches!(fault.code, Code::TypeIncompatible | Code::UnitIncompatible)
        || fault.path.ends_with("/rowKeyField");
    let is_about_names = matches!(fault.code, Code::TargetNotFound | Code::PortNotFound | Code::GroupInvalid);
    let changes_a_type = |path: &str| {
        ["/type/", "/unit/", "/nullable/", "/required/"].iter().any(|part| format!("{path}/").contains(part))
    };
    let is_emptied = |schema: &Option<&Value>| schema.is_some_and(|schema| schema["type"] == "array");
    fault.message.contains("`unreadable_")
        || spoiled.iter().any(|(path, schema)| {
            is_within(&fault.path, path)
                || fault.path.strip_suffix("/settings").is_some_and(|node| *path == format!("{node}/target"))
                || is_about_types && changes_a_type(path)
                || is_about_names && is_emptied(schema)
        })
}
