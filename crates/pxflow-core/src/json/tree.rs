//! A JSON tree that borrows its text, keeps member order and exact integers, and refuses repeated keys.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::diagnostic::shortened;
use crate::{Code, Diagnostic};

#[derive(Clone, Debug, PartialEq)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    /// An integer beyond 64 bits that this double only approximates.
    Wide(f64),
    Text(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

impl<'a> Json<'a> {
    /// Nesting stops at serde_json's 127 levels. A UTF-8 byte order mark is allowed, as RFC 8259 permits.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Diagnostic> {
        let text = str::from_utf8(bytes).map_err(|error| {
            let message = format!("the text is not UTF-8 from byte {}", error.valid_up_to());
            Diagnostic::new(Code::SchemaInvalid, message).help("save the file as UTF-8")
        })?;
        let text = text.trim_start_matches('\u{feff}');
        let mut tree: Self = serde_json::from_str(text).map_err(|error| unreadable(text, &error))?;
        tree.mark_wide_integers(text);
        Ok(tree)
    }

    /// serde_json turns them into doubles without a word, so the few that could be are looked up in `text`.
    fn mark_wide_integers(&mut self, text: &str) {
        if !self.has_huge_float() {
            return;
        }
        match self {
            Self::Float(number)
                if !text.contains(['.', 'e', 'E'])
                    && ryu_js::Buffer::new().format(*number) != text.trim() =>
            {
                *self = Self::Wide(*number);
            }
            Self::Array(items) => {
                let texts: Vec<&RawValue> = serde_json::from_str(text).unwrap_or_default();
                items.iter_mut().zip(texts).for_each(|(item, text)| item.mark_wide_integers(text.get()));
            }
            Self::Object(members) => {
                let texts: HashMap<String, &RawValue> = serde_json::from_str(text).unwrap_or_default();
                for (key, member) in members {
                    texts.get(&**key).into_iter().for_each(|text| member.mark_wide_integers(text.get()));
                }
            }
            _ => {}
        }
    }

    fn has_huge_float(&self) -> bool {
        match self {
            Self::Float(number) => number.abs() >= 2f64.powi(63),
            Self::Array(items) => items.iter().any(Self::has_huge_float),
            other => other.members().iter().any(|(_, member)| member.has_huge_float()),
        }
    }

    /// For a number of no declared type: refuses an integer that canonical form would silently change.
    pub(crate) fn survives_rounding(&self) -> Result<(), Diagnostic> {
        let is_rounded = match self {
            Self::Int(number) => {
                number.abs() > 1 << 53 && ryu_js::Buffer::new().format(*number as f64) != number.to_string()
            }
            other => matches!(other, Self::Wide(_)),
        };
        match is_rounded {
            true => Err(Diagnostic::new(Code::SchemaInvalid, "canonical JSON would round this integer")
                .help("write it as a string")),
            false => Ok(()),
        }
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
            Self::Wide(_) => "an integer beyond 64 bits".into(),
            Self::Text(text) => format!("the text {:?}", shortened(text)),
            Self::Array(_) => "a list".into(),
            Self::Object(_) => "an object".into(),
        }
    }
}

/// Quotes the place at fault, where a `NaN`, a comment or a stray comma then speaks for itself.
fn unreadable(text: &str, error: &serde_json::Error) -> Diagnostic {
    if text.trim().is_empty() {
        return Diagnostic::new(Code::SchemaInvalid, "there is no JSON here: the text is empty");
    }
    let code = if error.to_string().starts_with("recursion limit") {
        Code::ResourceLimit
    } else {
        Code::SchemaInvalid
    };
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let rest = line[line.floor_char_boundary(error.column().saturating_sub(1))..].trim_end();
    let quoted =
        Some(&rest[..rest.floor_char_boundary(20)]).filter(|rest| error.is_syntax() && !rest.is_empty());
    let quoted = quoted.map(|rest| format!(", at `{rest}`")).unwrap_or_default();
    Diagnostic::new(code, format!("cannot read this as JSON: {error}{quoted}"))
        .param("line", error.line())
        .param("column", error.column())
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
            Self::Float(number) | Self::Wide(number) => number.serialize(serializer),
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
    let mut seen = HashSet::new();
    keys.find(|key| !seen.insert(*key))
}
