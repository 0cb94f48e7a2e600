//! A JSON tree that borrows its text, keeps member order and exact integers, and refuses repeated keys.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::diagnostic::shortened;
use crate::{Code, Diagnostic};

#[derive(Clone, Debug, PartialEq)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

impl<'a> Json<'a> {
    /// Nesting stops at serde_json's 128 levels. A UTF-8 byte order mark is allowed, as RFC 8259 permits.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Diagnostic> {
        let text = str::from_utf8(bytes).map_err(|error| {
            let message = format!("the text is not UTF-8 from byte {}", error.valid_up_to());
            Diagnostic::new(Code::SchemaInvalid, message).help("save the file as UTF-8")
        })?;
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            let code = match error.to_string().starts_with("recursion limit") {
                true => Code::ResourceLimit,
                false => Code::SchemaInvalid,
            };
            Diagnostic::new(code, format!("cannot read this as JSON: {error}"))
                .param("line", error.line())
                .param("column", error.column())
        })
    }

    pub fn of(value: &'a serde_json::Value) -> Self {
        Self::deserialize(value).expect("a Value has no repeated keys")
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        self.members().iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Self> {
        let Self::Object(members) = self else { return None };
        members.iter_mut().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// None, unless this is an object.
    pub fn members(&self) -> &[(Cow<'a, str>, Self)] {
        match self {
            Self::Object(members) => members,
            _ => &[],
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// How a message refers to this value.
    pub fn described(&self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Bool(value) => value.to_string(),
            Self::Int(number) => format!("the number {number}"),
            Self::Float(number) => format!("the number {number:?}"),
            Self::Text(text) => format!("the text {:?}", shortened(text)),
            Self::Array(_) => "a list".into(),
            Self::Object(_) => "an object".into(),
        }
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => value.serialize(serializer),
            Self::Int(number) => match i64::try_from(*number) {
                Ok(number) => number.serialize(serializer),
                Err(_) => (*number as u64).serialize(serializer),
            },
            Self::Float(number) => number.serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
            Self::Array(items) => items.serialize(serializer),
            Self::Object(members) => serializer.collect_map(members.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'de> Deserialize<'de> for Json<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TreeVisitor)
    }
}

struct TreeVisitor;

impl<'de> Visitor<'de> for TreeVisitor {
    type Value = Json<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(Json::Bool(value))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Json::Int(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Json::Int(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(Json::Float(number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Json::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Json::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = source.next_element()? {
            items.push(item);
        }
        Ok(Json::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((Json::Text(key), value)) = source.next_entry()? {
            members.push((key, value));
        }
        match repeated_key(&members) {
            Some(key) => {
                Err(de::Error::custom(format!("the key {:?} appears twice in one object", shortened(key))))
            }
            None => Ok(Json::Object(members)),
        }
    }
}

fn repeated_key<'a>(members: &'a [(Cow<'_, str>, Json<'_>)]) -> Option<&'a str> {
    let mut keys = members.iter().map(|(key, _)| &**key);
    // A table has very many small objects, which must not each allocate a set.
    if members.len() <= 16 {
        return keys
            .enumerate()
            .find(|(n, key)| members[..*n].iter().any(|(other, _)| other == key))
            .map(|found| found.1);
    }
    let mut seen = std::collections::HashSet::new();
    keys.find(|key| !seen.insert(*key))
}
