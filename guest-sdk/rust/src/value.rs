//! The types that ports and fields can have, and how each is read and written.

use serde_json::{Map, Value as Json, json};

use crate::{describe::Records, writer::Writer};

pub type Read<T> = Result<T, String>;

/// The type of a port or of a record's field.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the type of a port or field",
    note = "use bool, i64, f64, String, Vec, Option or a type of pxflow_guest, or derive `Record` or `Enum`"
)]
pub trait Value: Sized {
    #[doc(hidden)]
    const NULLABLE: bool = false;
    /// Whether it may have a unit.
    #[doc(hidden)]
    const NUMERIC: bool = false;
    /// The member that names a binary column of this type.
    #[doc(hidden)]
    const PACKED: Option<&'static str> = None;

    #[doc(hidden)]
    fn describe(records: &mut Records) -> Json;
    #[doc(hidden)]
    fn read(json: Json, data: &[u8]) -> Read<Self>;
    #[doc(hidden)]
    fn write(&self, out: &mut Writer);

    /// Only a whole port may be written by column.
    #[doc(hidden)]
    fn write_port(&self, out: &mut Writer) {
        self.write(out);
    }

    #[doc(hidden)]
    fn absent() -> Option<Self> {
        None
    }

    #[doc(hidden)]
    fn is_null(&self) -> bool {
        false
    }

    #[doc(hidden)]
    fn pack(&self) -> [u8; 8] {
        [0; 8]
    }

    #[doc(hidden)]
    fn from_f64(_: f64) -> Option<Self> {
        None
    }

    #[doc(hidden)]
    fn from_i64(_: i64) -> Option<Self> {
        None
    }
}

/// It never quotes the value, which may be large or private.
#[cold]
pub fn expected(what: &str) -> String {
    format!("expected {what}")
}

/// A JSON object whose members are moved out one by one.
pub struct Members(pub(crate) Map<String, Json>);

impl Members {
    pub fn new(json: Json) -> Read<Self> {
        match json {
            Json::Object(members) => Ok(Self(members)),
            _ => Err(expected("an object")),
        }
    }

    pub fn take<T: Value>(&mut self, key: &str, data: &[u8], default: fn() -> Option<T>) -> Read<T> {
        match self.0.get_mut(key) {
            Some(json) => T::read(json.take(), data).map_err(|fault| format!("`{key}`: {fault}")),
            None => default().or_else(T::absent).ok_or_else(|| format!("`{key}` is missing")),
        }
    }
}

impl Value for bool {
    fn describe(_: &mut Records) -> Json {
        json!({"kind": "boolean"})
    }

    fn read(json: Json, _: &[u8]) -> Read<Self> {
        json.as_bool().ok_or_else(|| expected("true or false"))
    }

    fn write(&self, out: &mut Writer) {
        out.raw(if *self { "true" } else { "false" });
    }
}

impl Value for f64 {
    const NUMERIC: bool = true;
    const PACKED: Option<&'static str> = Some("f64");

    fn describe(_: &mut Records) -> Json {
        json!({"kind": "float64"})
    }

    fn read(json: Json, _: &[u8]) -> Read<Self> {
        json.as_f64().ok_or_else(|| expected("a number"))
    }

    fn write(&self, out: &mut Writer) {
        out.float(*self);
    }

    fn pack(&self) -> [u8; 8] {
        self.to_le_bytes()
    }

    fn from_f64(number: f64) -> Option<Self> {
        Some(number)
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Value for $integer {
            const NUMERIC: bool = true;
            const PACKED: Option<&'static str> = Some("i64");

            fn describe(_: &mut Records) -> Json {
                json!({"kind": "int64"})
            }

            fn read(json: Json, _: &[u8]) -> Read<Self> {
                let number = json.as_str().map_or(json.as_i64(), |text| text.parse().ok());
                number.and_then(Self::from_i64).ok_or_else(|| {
                    expected(&format!("a whole number from {} to {}", Self::MIN, Self::MAX))
                })
            }

            fn write(&self, out: &mut Writer) {
                out.integer(i64::from(*self));
            }

            fn pack(&self) -> [u8; 8] {
                i64::from(*self).to_le_bytes()
            }

            fn from_i64(number: i64) -> Option<Self> {
                number.try_into().ok()
            }
        }
    )*};
}

integers!(i64, i32, u32);

impl Value for String {
    fn describe(_: &mut Records) -> Json {
        json!({"kind": "string"})
    }

    fn read(json: Json, _: &[u8]) -> Read<Self> {
        match json {
            Json::String(text) => Ok(text),
            _ => Err(expected("text")),
        }
    }

    fn write(&self, out: &mut Writer) {
        out.string(self);
    }
}

impl<T: Value> Value for Option<T> {
    const NULLABLE: bool = true;
    const NUMERIC: bool = T::NUMERIC;

    fn describe(records: &mut Records) -> Json {
        T::describe(records)
    }

    fn read(json: Json, data: &[u8]) -> Read<Self> {
        if json.is_null() { Ok(None) } else { T::read(json, data).map(Some) }
    }

    fn write(&self, out: &mut Writer) {
        match self {
            Some(value) => value.write(out),
            None => out.raw("null"),
        }
    }

    fn write_port(&self, out: &mut Writer) {
        match self {
            Some(value) => value.write_port(out),
            None => out.raw("null"),
        }
    }

    fn absent() -> Option<Self> {
        Some(None)
    }

    fn is_null(&self) -> bool {
        self.is_none()
    }

    fn from_f64(number: f64) -> Option<Self> {
        T::from_f64(number).map(Some)
    }

    fn from_i64(number: i64) -> Option<Self> {
        T::from_i64(number).map(Some)
    }
}

impl<T: Value> Value for Vec<T> {
    const NUMERIC: bool = T::NUMERIC;

    fn describe(records: &mut Records) -> Json {
        let mut list = json!({"kind": "list", "item": T::describe(records)});
        if T::NULLABLE {
            list["itemNullable"] = true.into();
        }
        list
    }

    fn read(json: Json, data: &[u8]) -> Read<Self> {
        let Json::Array(items) = json else { return Err(expected("a list")) };
        let read = |(index, item)| T::read(item, data).map_err(|fault| format!("item {index}: {fault}"));
        items.into_iter().enumerate().map(read).collect()
    }

    fn write(&self, out: &mut Writer) {
        out.array(self.iter());
    }
}
