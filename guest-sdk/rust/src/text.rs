//! The scalars that stay as their canonical text, so that an author can choose a library to parse them.

use std::fmt;

use serde_json::{Value as Json, json};

use crate::{Value, describe::Records, value::Read, writer::Writer};

macro_rules! scalar {
    ($name:ident, $kind:literal, $numeric:literal, $about:literal) => {
        #[doc = $about]
        /// The host checks the text of a result.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub String);

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl Value for $name {
            const NUMERIC: bool = $numeric;

            fn describe(_: &mut Records) -> Json {
                json!({"kind": $kind})
            }

            fn read(json: Json, data: &[u8]) -> Read<Self> {
                String::read(json, data).map(Self)
            }

            fn write(&self, out: &mut Writer) {
                out.string(&self.0);
            }
        }
    };
}

scalar!(Decimal, "decimal", true, "An exact number, such as `1.5`.");
scalar!(Date, "date", false, "A day, such as `2026-08-02`.");
scalar!(Time, "time", false, "A time of day, such as `09:30:00.25`.");
scalar!(DateTime, "datetime", false, "An instant with its offset, such as `2026-08-02T09:30:00+09:00`.");
scalar!(Duration, "duration", false, "A length of time in seconds, such as `PT5400S` or `-PT0.5S`.");
