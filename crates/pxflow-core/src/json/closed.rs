//! Reads JSON into a Rust type through that type's schema, so that every fault is reported at once.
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

use super::walk::Walk;
use super::{Json, repair, to_value};
use crate::{Code, Diagnostic, Faults};

pub fn decode<T: DeserializeOwned + JsonSchema + 'static>(bytes: &[u8]) -> Result<T, Faults> {
    from_tree(&Json::parse(bytes)?)
}

/// Checks all of a `T`, and hands back its large `member` as a tree. The type must ignore that member.
pub(crate) fn decode_apart<'a, T: DeserializeOwned + JsonSchema + 'static>(
    bytes: &'a [u8],
    member: &str,
) -> Result<(T, Json<'a>), Faults> {
    let mut tree = Json::parse(bytes)?;
    check::<T>(&tree)?;
    let apart = tree.get_mut(member).map_or(Json::Null, |apart| std::mem::replace(apart, Json::Null));
    Ok((read(&tree)?, apart))
}

pub fn from_tree<T: DeserializeOwned + JsonSchema + 'static>(tree: &Json<'_>) -> Result<T, Faults> {
    check::<T>(tree)?;
    Ok(read(tree)?)
}

pub fn check<T: JsonSchema + 'static>(tree: &Json<'_>) -> Result<(), Faults> {
    Walk::over(tree, &schema::<T>()).faults.or(())
}

/// Reads a `T` and has `interpret` check its meaning. Faults of form do not hide faults of meaning: the
/// faulty parts get stand-ins, and what `interpret` then says of those parts is dropped.
pub(crate) fn read_and_interpret<T: DeserializeOwned + JsonSchema + 'static, U>(
    tree: &Json<'_>,
    interpret: impl FnOnce(T) -> Result<U, Faults>,
) -> Result<U, Faults> {
    let root = schema::<T>();
    let Walk { mut faults, spoiled, .. } = Walk::over(tree, &root);
    if faults.is_empty() {
        return interpret(read(tree)?);
    }
    let repaired = serde_json::from_value(repair::with_stand_ins(to_value(tree), &spoiled, &root));
    let further = repaired.ok().and_then(|repaired| interpret(repaired).err()).unwrap_or_default();
    faults.extend(further.into_iter().filter(|fault| !repair::may_have_caused(&spoiled, fault)));
    Err(faults)
}

pub(crate) fn read<T: DeserializeOwned>(tree: &Json<'_>) -> Result<T, Diagnostic> {
    serde_json::from_value(to_value(tree))
        .map_err(|error| Diagnostic::new(Code::SchemaInvalid, error.to_string()))
}

fn schema<T: JsonSchema + 'static>() -> Arc<Value> {
    static SCHEMAS: Mutex<BTreeMap<TypeId, Arc<Value>>> = Mutex::new(BTreeMap::new());
    (SCHEMAS.lock().unwrap_or_else(PoisonError::into_inner).entry(TypeId::of::<T>()))
        .or_insert_with(|| Arc::new(generator().into_root_schema_for::<T>().to_value()))
        .clone()
}

/// Generates the schemas that documents are checked against.
pub fn generator() -> SchemaGenerator {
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

/// The schema of a member that the specification has written as null when it has no value.
pub(crate) struct Nullable<T>(std::marker::PhantomData<T>);

impl<T: JsonSchema> JsonSchema for Nullable<T> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        format!("Nullable{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({"anyOf": [{"type": "null"}, generator.subschema_for::<T>()]})
    }
}
