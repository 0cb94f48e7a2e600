//! Results as the JSON that a DataFrame is made from.

use pxflow_core::{Diagnostic, json};

use super::{Entry, Sink};

struct Frame(String);

pub fn start(headers: &[String]) -> Box<dyn Sink> {
    Box::new(Frame(format!("{{\"columns\":{},\"rows\":[", json::compact(&headers))))
}

impl Sink for Frame {
    fn row(&mut self, entries: &[Entry<'_>]) -> Result<(), Diagnostic> {
        let out = &mut self.0;
        out.push_str(if out.ends_with('[') { "\n" } else { ",\n" });
        for (index, entry) in entries.iter().enumerate() {
            out.push(if index == 0 { '[' } else { ',' });
            match entry {
                Entry::Empty => out.push_str("null"),
                Entry::Boolean(value) => out.push_str(if *value { "true" } else { "false" }),
                // With a point, so that a column of whole floats does not become one of integers.
                Entry::Float(text) => out.extend([*text, if text.contains(['.', 'e']) { "" } else { ".0" }]),
                Entry::Integer(text) => out.push_str(text),
                // As text, because JSON readers round a number with a point to a double.
                Entry::Decimal(text) | Entry::Date(text) => out.push_str(&json::compact(text)),
                Entry::Text(text) => out.push_str(&json::compact(text)),
            }
        }
        out.push(']');
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Vec<u8>, Diagnostic> {
        Ok((self.0 + "\n]}\n").into())
    }
}
