//! Checks JSON against the schema of a Rust type and reports every fault, where serde stops at its first.
//!
//! Every object is closed, and an optional member is left out rather than null.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Json, to_value};
use crate::diagnostic::shortened;
use crate::digest::DIGEST_PATTERN;
use crate::key::{KEY_PATTERN, check_key};
use crate::{Code, Diagnostic, Digest, Faults, Path};

/// The specification's limit on any one collection in a document.
const MAX_ITEMS: usize = 100_000;

pub fn decode<T: DeserializeOwned + JsonSchema + 'static>(bytes: &[u8]) -> Result<T, Faults> {
    from_tree(&Json::parse(bytes)?)
}

pub fn from_tree<T: DeserializeOwned + JsonSchema + 'static>(tree: &Json<'_>) -> Result<T, Faults> {
    check::<T>(tree)?;
    Ok(read(tree)?)
}

/// The value too, where the faults (such as unknown members) leave it readable, so that its meaning can be
/// checked in the same pass.
pub(crate) fn read_despite_faults<T: DeserializeOwned + JsonSchema + 'static>(
    tree: &Json<'_>,
    faults: &mut Faults,
) -> Option<T> {
    match faults.note(check::<T>(tree)) {
        Some(()) => faults.note(read(tree)),
        None => read(tree).ok(),
    }
}

pub(crate) fn read<T: DeserializeOwned>(tree: &Json<'_>) -> Result<T, Diagnostic> {
    serde_json::from_value(to_value(tree))
        .map_err(|error| Diagnostic::new(Code::SchemaInvalid, error.to_string()))
}

pub fn check<T: JsonSchema + 'static>(tree: &Json<'_>) -> Result<(), Faults> {
    static SCHEMAS: Mutex<BTreeMap<TypeId, Arc<Value>>> = Mutex::new(BTreeMap::new());
    let root = (SCHEMAS.lock().unwrap_or_else(PoisonError::into_inner).entry(TypeId::of::<T>()))
        .or_insert_with(|| Arc::new(generator().into_root_schema_for::<T>().to_value()))
        .clone();
    let mut walk = Walk { root: &root, faults: Faults::default() };
    walk.value(tree, &root, &Path::Root(""));
    walk.faults.or(())
}

pub(crate) fn generator() -> SchemaGenerator {
    SchemaSettings::draft2020_12().with_transform(RecursiveTransform(close)).into_generator()
}

fn close(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    if schema.contains_key("properties") {
        schema.insert("additionalProperties".into(), false.into());
    }
    if let Some(Value::Array(types)) = schema.get("type")
        && let [only, null] = &types[..]
        && null == "null"
    {
        schema.insert("type".into(), only.clone());
    }
    if let Some(Value::Array(options)) = schema.get("anyOf")
        && let [Value::Object(only), null] = &options[..]
        && null["type"] == "null"
    {
        schema.extend(only.clone());
        schema.remove("anyOf");
    }
}

struct Walk<'a> {
    root: &'a Value,
    faults: Faults,
}

impl<'a> Walk<'a> {
    fn invalid(&mut self, path: &Path<'_>, message: String) {
        self.faults.push(Diagnostic::new(Code::SchemaInvalid, message).at(path));
    }

    fn value(&mut self, json: &Json<'_>, schema: &'a Value, path: &Path<'_>) {
        if self.faults.is_full() {
            return;
        }
        if let Some(reference) = schema["$ref"].as_str() {
            let definition =
                reference.strip_prefix("#/$defs/").map_or(self.root, |name| &self.root["$defs"][name]);
            return self.value(json, definition, path);
        }
        if let Some(options) = schema["oneOf"].as_array() {
            return self.union(json, options, path);
        }
        match (schema["type"].as_str(), json) {
            (None, _) | (Some("boolean"), Json::Bool(_)) | (Some("number"), Json::Float(_)) => {}
            (Some("integer" | "number"), Json::Int(number)) => self.integer(*number as f64, schema, path),
            (Some("string"), Json::Text(text)) => self.text(text, schema, path),
            (Some("array"), Json::Array(items)) => {
                if self.count(items.len(), &schema["minItems"], path) {
                    items
                        .iter()
                        .enumerate()
                        .for_each(|(n, item)| self.value(item, &schema["items"], &path.index(n)));
                }
            }
            (Some("object"), Json::Object(members)) => {
                if self.count(members.len(), &Value::Null, path) {
                    self.object(json, schema, path);
                }
            }
            (Some(expected), _) => {
                self.invalid(path, format!("expected a JSON {expected}, found {}", json.described()))
            }
        }
    }

    /// A union is of constant strings, or of objects told apart by their `kind`.
    fn union(&mut self, json: &Json<'_>, options: &'a [Value], path: &Path<'_>) {
        let is_tagged = options.iter().any(|option| option["type"] == "object");
        let tags =
            |option: &'a Value| constants(if is_tagged { &option["properties"]["kind"] } else { option });
        let (found, at) = match (is_tagged, json) {
            (true, Json::Object(_)) => (json.get("kind"), path.key("kind")),
            (true, _) => {
                return self.invalid(path, format!("expected a JSON object, found {}", json.described()));
            }
            (false, _) => (Some(json), *path),
        };
        let tag = found.and_then(Json::as_str);
        match options.iter().find(|option| tags(option).any(|known| Some(known) == tag)) {
            Some(option) => self.value(json, option, path),
            None => self.unknown_choice(found, options.iter().flat_map(tags), &at),
        }
    }

    fn unknown_choice(
        &mut self,
        found: Option<&Json<'_>>,
        choices: impl Iterator<Item = &'a str>,
        path: &Path<'_>,
    ) {
        let message = found.map_or("the member `kind` is missing".into(), |found| {
            format!("{} is not one of the choices here", found.described())
        });
        let wrong = found.and_then(Json::as_str).unwrap_or_default();
        self.faults.push(Diagnostic::new(Code::SchemaInvalid, message).at(path).suggest(wrong, choices));
    }

    fn integer(&mut self, number: f64, schema: &Value, path: &Path<'_>) {
        if schema["minimum"].as_f64().is_some_and(|least| number < least) {
            self.invalid(path, format!("{number} is less than {}", schema["minimum"]));
        } else if schema["maximum"].as_f64().is_some_and(|most| number > most) {
            self.invalid(path, format!("{number} is more than {}", schema["maximum"]));
        }
    }

    fn text(&mut self, text: &str, schema: &'a Value, path: &Path<'_>) {
        let checked = match schema["pattern"].as_str() {
            Some(KEY_PATTERN) => check_key(text),
            Some(DIGEST_PATTERN) => text.parse::<Digest>().map(drop),
            _ => Ok(()),
        };
        if let Err(fault) = checked {
            self.faults.push(fault.at(path));
        } else if text.is_empty() && schema["minLength"].is_u64() {
            self.invalid(path, "this text must not be empty".into());
        } else if schema["maxLength"].as_u64().is_some_and(|most| text.chars().count() as u64 > most) {
            self.invalid(path, format!("this text is longer than {} characters", schema["maxLength"]));
        } else if constants(schema).next().is_some() && !constants(schema).any(|known| known == text) {
            self.unknown_choice(Some(&Json::Text(text.into())), constants(schema), path);
        }
    }

    fn count(&mut self, count: usize, least: &Value, path: &Path<'_>) -> bool {
        if count == 0 && least.is_u64() {
            self.invalid(path, "this list must not be empty".into());
        } else if count > MAX_ITEMS {
            let message = format!("this collection has {count} items, and the limit is {MAX_ITEMS}");
            self.faults.push(Diagnostic::new(Code::ResourceLimit, message).at(path));
        }
        count <= MAX_ITEMS
    }

    fn object(&mut self, json: &Json<'_>, schema: &'a Value, path: &Path<'_>) {
        for name in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            if json.get(name).is_none() {
                self.invalid(&path.key(name), format!("the member `{name}` is missing"));
            }
        }
        for (name, member) in json.members() {
            let at = path.key(name);
            if let Some(known) = schema["properties"].get(&**name) {
                self.value(member, known, &at);
            } else if let Some(entry) = schema["patternProperties"].get(KEY_PATTERN) {
                self.faults.note(check_key(name).map_err(|fault| fault.at(at)));
                self.value(member, entry, &at);
            } else if schema["additionalProperties"] != false {
                self.value(member, &schema["additionalProperties"], &at);
            } else {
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

fn constants(schema: &Value) -> impl Iterator<Item = &str> {
    schema["enum"].as_array().into_iter().flatten().chain([&schema["const"]]).filter_map(Value::as_str)
}
