//! The forms that JSON is written in. Our own types always serialize, so none of these can fail.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, PrettyFormatter};

const ALWAYS: &str = "the product's types have string keys and finite numbers";

/// RFC 8785: what digests are taken of.
pub fn canonical(value: &impl Serialize) -> String {
    serde_json_canonicalizer::to_string(value).expect(ALWAYS)
}

/// For the wire and the ledger, where no digest depends on the form.
pub fn compact(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect(ALWAYS)
}

/// An object, with one more `member` whose value is already JSON.
pub fn compact_with(object: &impl Serialize, member: &str, json: &str) -> String {
    let rest = compact(object);
    [&rest[..rest.len() - 1], ",\"", member, "\":", json, "}"].concat()
}

pub fn raw(value: &impl Serialize) -> Box<serde_json::value::RawValue> {
    serde_json::value::to_raw_value(value).expect(ALWAYS)
}

pub fn to_value(value: &impl Serialize) -> serde_json::Value {
    serde_json::to_value(value).expect(ALWAYS)
}

/// A document's canonical bytes: members in the schema's order, two-space indent, RFC 8785 numbers and
/// one final newline.
pub fn readable(value: &impl Serialize) -> Vec<u8> {
    let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), Readable(PrettyFormatter::new()));
    value.serialize(&mut serializer).expect(ALWAYS);
    let mut bytes = serializer.into_inner();
    bytes.push(b'\n');
    bytes
}

struct Readable(PrettyFormatter<'static>);

macro_rules! indent_as_usual {
    ($($method:ident($($first:ident)?)),*) => {$(
        fn $method<W: ?Sized + Write>(&mut self, writer: &mut W $(, $first: bool)?) -> io::Result<()> {
            self.0.$method(writer $(, $first)?)
        }
    )*};
}

impl Formatter for Readable {
    fn write_f64<W: ?Sized + Write>(&mut self, writer: &mut W, number: f64) -> io::Result<()> {
        writer.write_all(ryu_js::Buffer::new().format(number).as_bytes())
    }

    indent_as_usual!(
        begin_array(),
        end_array(),
        begin_array_value(first),
        end_array_value(),
        begin_object(),
        end_object(),
        begin_object_key(first),
        begin_object_value(),
        end_object_value()
    );
}
