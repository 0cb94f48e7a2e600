//! Finds a target, reads its inputs and settings, and writes its results.

use std::fmt::Display;

use serde_json::Value as Json;

use crate::describe::{Declaration, Port, Records, Role};
use crate::value::{Members, Read};
use crate::{Value, writer::Writer};

/// One Component or Function. It is constant data, so registering it costs a few stores.
pub struct Target {
    pub key: &'static str,
    pub is_function: bool,
    pub location: &'static str,
    pub declare: fn(&mut Records) -> Declaration,
    pub run: fn(&mut Call) -> Read<()>,
}

inventory::collect!(Target);

pub struct Call<'a> {
    inputs: Members,
    settings: Members,
    data: &'a [u8],
    pub results: Writer,
}

impl Call<'_> {
    pub fn input<T: Value>(&mut self, key: &str, default: fn() -> Option<T>) -> Read<T> {
        self.inputs.take(key, self.data, default).map_err(|fault| format!("the input {fault}"))
    }

    pub fn setting<T: Value>(&mut self, key: &str, default: fn() -> Option<T>) -> Read<T> {
        self.settings.take(key, &[], default).map_err(|fault| format!("the setting {fault}"))
    }
}

/// What a Component or Function may return.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be returned from a Component or Function",
    note = "return a port's type or a struct with `#[derive(Results)]`, or a `Result` of one whose error is `Display`"
)]
pub trait Returns {
    #[doc(hidden)]
    fn describe_results(records: &mut Records) -> Vec<Json>;
    /// `key` is for a result that has no name of its own.
    #[doc(hidden)]
    fn write_results(self, key: &str, out: &mut Writer) -> Read<()>;
}

impl<T: Value> Returns for T {
    fn describe_results(records: &mut Records) -> Vec<Json> {
        let port = Port::<T> {
            role: Role::Result,
            key: "result",
            symbol: None,
            unit: None,
            description: None,
            optional: false,
            default: None,
            allowed: Vec::new(),
        };
        vec![port.describe(records)]
    }

    fn write_results(self, key: &str, out: &mut Writer) -> Read<()> {
        out.object(|out| out.port(key, &self));
        Ok(())
    }
}

impl<T: Returns, E: Display> Returns for Result<T, E> {
    fn describe_results(records: &mut Records) -> Vec<Json> {
        T::describe_results(records)
    }

    fn write_results(self, key: &str, out: &mut Writer) -> Read<()> {
        // The alternate form lets an error add its causes.
        self.map_err(|error| format!("{error:#}"))?.write_results(key, out)
    }
}

pub fn find(key: &[u8]) -> Read<&'static Target> {
    inventory::iter::<Target>()
        .find(|target| target.key.as_bytes() == key)
        .ok_or_else(|| format!("this file has no Component or Function `{}`", String::from_utf8_lossy(key)))
}

fn members(json: &[u8]) -> Read<Members> {
    match json {
        b"" | b"{}" => Ok(Members(Default::default())),
        _ => Members::new(serde_json::from_slice(json).map_err(|error| error.to_string())?),
    }
}

impl Target {
    pub(crate) fn execute(&self, inputs: &[u8], data: &[u8], settings: &[u8]) -> Read<Writer> {
        let mut call =
            Call { inputs: members(inputs)?, settings: members(settings)?, data, results: Writer::default() };
        (self.run)(&mut call)?;
        Ok(call.results)
    }
}
