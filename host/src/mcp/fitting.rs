//! Keeps every answer small enough for a model's context, and lets it ask for what was left out.

use pxflow_core::{Code, Diagnostic, json};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

pub const MAX_BYTES: usize = 40_000;
/// What is smaller than this is not worth a note in its place.
const SMALL_BYTES: usize = 400;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Part {
    /// Only to read what an answer has marked as `omitted`: the `part` that it names.
    part: String,
    /// With `part`: the `nextOffset` of the page before.
    offset: usize,
}

pub fn size(value: &Value) -> usize {
    json::compact(value).len()
}

/// How many of these fit in one answer. It is at least one.
pub fn fitting(sizes: impl Iterator<Item = usize>) -> usize {
    sizes
        .scan(0, |total, size| Some(std::mem::replace(total, *total + size + 1) + size))
        .take_while(|total| *total <= MAX_BYTES)
        .count()
        .max(1)
}

fn escaped(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
}

/// Puts a note in the place of its largest lists and texts, until it has at most `room` bytes.
fn shrink(value: &mut Value, path: &str, room: usize) {
    let mut total = size(value);
    if let Value::Object(members) = value {
        let mut sizes = Vec::from_iter(members.iter_mut().map(|(name, member)| (size(member), name, member)));
        sizes.sort_by_key(|(size, ..)| std::cmp::Reverse(*size));
        for (before, name, member) in sizes.into_iter().filter(|(size, ..)| *size > SMALL_BYTES) {
            if total > room {
                shrink(
                    member,
                    &format!("{path}/{}", escaped(name)),
                    room.saturating_sub(total - before).max(room / 4),
                );
                total = total - before + size(member);
            }
        }
    }
    if total > room && !path.is_empty() {
        let length = value
            .as_array()
            .map(Vec::len)
            .or(value.as_object().map(|it| it.len()))
            .or(value.as_str().map(|it| it.chars().count()));
        *value = json!({"omitted": true, "part": path, "length": length});
    }
}

impl Part {
    pub fn of(&self, mut answer: Value) -> Result<Value, Diagnostic> {
        let Self { part, offset } = self;
        if part.is_empty() {
            shrink(&mut answer, "", MAX_BYTES + 2 * SMALL_BYTES);
            return Ok(answer);
        }
        let missing = || {
            Diagnostic::new(Code::SchemaInvalid, "the answer has no such part")
                .at("/part")
                .help("leave `part` out to see which there are")
        };
        let (length, count, value): (_, _, Value) = match answer.pointer_mut(part).ok_or_else(missing)?.take()
        {
            Value::Array(items) => {
                let (length, count) = (items.len(), fitting(items.iter().skip(*offset).map(size)));
                let mut page = Vec::from_iter(items.into_iter().skip(*offset).take(count));
                page.iter_mut().take(1).for_each(|only| shrink(only, &format!("{part}/{offset}"), MAX_BYTES));
                (length, count, page.into())
            }
            Value::Object(members) => {
                let (length, count) = (
                    members.len(),
                    fitting(members.iter().skip(*offset).map(|(name, it)| name.len() + 3 + size(it))),
                );
                let mut page = serde_json::Map::from_iter(members.into_iter().skip(*offset).take(count));
                page.iter_mut()
                    .take(1)
                    .for_each(|(name, only)| shrink(only, &format!("{part}/{}", escaped(name)), MAX_BYTES));
                (length, count, page.into())
            }
            Value::String(text) => (
                text.chars().count(),
                MAX_BYTES / 4,
                String::from_iter(text.chars().skip(*offset).take(MAX_BYTES / 4)).into(),
            ),
            other => (0, 0, other),
        };
        let next = Some(offset.saturating_add(count)).filter(|next| *next < length);
        Ok(json!({"part": part, "length": length, "offset": offset, "nextOffset": next, "value": value}))
    }
}
