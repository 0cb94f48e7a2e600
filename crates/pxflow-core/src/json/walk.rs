//! Checks a tree against the subset of JSON Schema that our types generate.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use super::Json;
use crate::capability::{CAPABILITY_PATTERN, Capability};
use crate::diagnostic::shortened;
use crate::digest::DIGEST_PATTERN;
use crate::key::{KEY_PATTERN, check_key};
use crate::{Code, Diagnostic, Digest, Faults, Path};

/// The specification's limit on any one collection in a document.
const MAX_ITEMS: usize = 100_000;
const TYPED_VALUE: &str = "typed-value";

/// The schema of a value that its port's type will judge, so that the walk leaves it alone.
pub struct TypedValue;

impl JsonSchema for TypedValue {
    fn schema_name() -> Cow<'static, str> {
        "TypedValue".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"description": "A value of the port's type.", "format": TYPED_VALUE})
    }
}

/// A part that serde could not read, and the schema that it should have met. A map's bad key has none.
pub type Spoiled<'a> = (String, Option<&'a Value>);

pub struct Walk<'a> {
    root: &'a Value,
    pub faults: Faults,
    pub spoiled: Vec<Spoiled<'a>>,
}

/// Follows a `$ref`.
pub fn resolve<'a>(schema: &'a Value, root: &'a Value) -> &'a Value {
    match schema["$ref"].as_str() {
        Some(reference) => reference.strip_prefix("#/$defs/").map_or(root, |name| &root["$defs"][name]),
        None => schema,
    }
}

pub fn constants(schema: &Value) -> impl Iterator<Item = &str> {
    schema["enum"].as_array().into_iter().flatten().chain([&schema["const"]]).filter_map(Value::as_str)
}

pub fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn invalid(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::SchemaInvalid, message)
}

impl<'a> Walk<'a> {
    pub fn over(tree: &Json<'_>, root: &'a Value) -> Self {
        let mut walk = Self { root, faults: Faults::default(), spoiled: Vec::new() };
        walk.value(tree, root, &Path::Root(""));
        walk
    }

    /// A fault's own path, if it has one, goes on from `path`.
    fn spoil(&mut self, fault: Diagnostic, path: &Path<'_>, schema: Option<&'a Value>) {
        self.faults.extend(Faults::from(fault).under(path));
        self.spoiled.push((path.to_string(), schema));
    }

    fn value(&mut self, json: &Json<'_>, schema: &'a Value, path: &Path<'_>) {
        let schema = resolve(schema, self.root);
        if self.faults.is_full() || schema["format"] == TYPED_VALUE {
            return;
        }
        let checked = match (schema["type"].as_str(), json) {
            _ if schema["oneOf"].is_array() => {
                choose(json, schema).map(|option| self.value(json, option, path))
            }
            (None | Some("array"), Json::Array(items)) => count(items.len(), schema).map(|()| {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(n, item)| self.value(item, &schema["items"], &path.index(n)));
            }),
            (None | Some("object"), Json::Object(members)) => {
                count(members.len(), schema).map(|()| self.object(json, schema, path))
            }
            (Some("integer" | "number"), Json::Int(number)) => {
                in_range(*number as f64, schema).and(json.survives_rounding())
            }
            (None, _) | (Some("number"), Json::Float(_) | Json::Wide(_)) => json.survives_rounding(),
            (Some("boolean"), Json::Bool(_)) => Ok(()),
            (Some("string"), Json::Text(text)) => check_text(text, schema),
            (Some(expected), _) => {
                Err(invalid(format!("expected a JSON {expected}, found {}", json.described())))
            }
        };
        if let Err(fault) = checked {
            self.spoil(fault, path, Some(schema));
        }
    }

    fn object(&mut self, json: &Json<'_>, schema: &'a Value, path: &Path<'_>) {
        for name in required(schema).filter(|name| json.get(name).is_none()) {
            let fault = invalid(format!("the member `{name}` is missing"));
            self.spoil(fault, &path.key(name), Some(&schema["properties"][name]));
        }
        for (name, member) in json.members() {
            let at = path.key(name);
            if let Some(known) = schema["properties"].get(&**name) {
                self.value(member, known, &at);
            } else if let Some(entry) = schema["patternProperties"].get(KEY_PATTERN) {
                self.value(member, entry, &at);
                check_key(name).unwrap_or_else(|fault| self.spoil(fault, &at, None));
            } else if schema["additionalProperties"] != false {
                self.value(member, &schema["additionalProperties"], &at);
            } else if !self.faults.is_full() {
                let known =
                    schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
                let message = format!("there is no member `{}` here", shortened(name));
                let fault =
                    Diagnostic::new(Code::SchemaUnknownField, message).param("field", shortened(name));
                self.faults.push(fault.at(at).suggest(name, known));
            }
        }
    }
}

/// A union is of constant strings, or of objects told apart by their `kind` or, in a Report's text, their `type`.
fn choose<'a>(json: &Json<'_>, union: &'a Value) -> Result<&'a Value, Diagnostic> {
    let options = || union["oneOf"].as_array().into_iter().flatten();
    let is_tagged = options().any(|option| option["type"] == "object");
    let name = if is_tagged && options().all(|option| option["properties"]["kind"].is_null()) {
        "type"
    } else {
        "kind"
    };
    let tags = |option: &'a Value| constants(if is_tagged { &option["properties"][name] } else { option });
    let (found, at) = match (is_tagged, json) {
        (true, Json::Object(_)) => (json.get(name), format!("/{name}")),
        (true, _) => return Err(invalid(format!("expected a JSON object, found {}", json.described()))),
        (false, _) => (Some(json), String::new()),
    };
    let tag = found.and_then(Json::as_str);
    let chosen = options().find(|option| tags(option).any(|known| Some(known) == tag));
    chosen.ok_or_else(|| {
        match found {
            Some(found) => unknown_choice(found, options().flat_map(tags)),
            None => invalid(format!("the member `{name}` is missing")).suggest("", options().flat_map(tags)),
        }
        .at(at)
    })
}

fn unknown_choice<'a>(found: &Json<'_>, choices: impl Iterator<Item = &'a str>) -> Diagnostic {
    invalid(format!("{} is not one of the choices here", found.described()))
        .suggest(found.as_str().unwrap_or_default(), choices)
}

fn in_range(number: f64, schema: &Value) -> Result<(), Diagnostic> {
    match [&schema["minimum"], &schema["maximum"]].map(Value::as_f64) {
        [Some(least), _] if number < least => Err(invalid(format!("{number} is less than {least}"))),
        [_, Some(most)] if number > most => Err(invalid(format!("{number} is more than {most}"))),
        _ => Ok(()),
    }
}

fn check_text(text: &str, schema: &Value) -> Result<(), Diagnostic> {
    match schema["pattern"].as_str() {
        Some(KEY_PATTERN) => check_key(text),
        Some(CAPABILITY_PATTERN) => text.parse::<Capability>().map(drop),
        Some(DIGEST_PATTERN) => text.parse::<Digest>().map(drop),
        _ if text.is_empty() && schema["minLength"].is_u64() => Err(invalid("this text must not be empty")),
        _ if schema["maxLength"].as_u64().is_some_and(|most| text.chars().count() as u64 > most) => {
            Err(invalid(format!("this text is longer than {} characters", schema["maxLength"])))
        }
        _ if constants(schema).next().is_some() && !constants(schema).any(|known| known == text) => {
            Err(unknown_choice(&Json::Text(text.into()), constants(schema)))
        }
        _ => Ok(()),
    }
}

fn count(count: usize, schema: &Value) -> Result<(), Diagnostic> {
    match count {
        0 if schema["minItems"].is_u64() => Err(invalid("this list must not be empty")),
        ..=MAX_ITEMS => Ok(()),
        _ => Err(Diagnostic::new(
            Code::ResourceLimit,
            format!("this collection has {count} items, and the limit is {MAX_ITEMS}"),
        )),
    }
}
