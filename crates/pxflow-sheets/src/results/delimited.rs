//! Results as CSV that a spreadsheet opens safely.

use std::borrow::Cow;

use pxflow_core::Diagnostic;

use super::{Entry, Sink, unwritable};
use crate::guard;

pub fn start(headers: &[String]) -> Result<Box<dyn Sink>, Diagnostic> {
    // Without the byte order mark, Excel reads the file in the machine's code page.
    let mut writer =
        csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer("\u{feff}".into());
    writer.row(&Vec::from_iter(headers.iter().map(|header| Entry::Text(header.into()))))?;
    Ok(Box::new(writer))
}

impl Sink for csv::Writer<Vec<u8>> {
    fn row(&mut self, entries: &[Entry<'_>]) -> Result<(), Diagnostic> {
        for entry in entries {
            let text: Cow<'_, str> = match entry {
                Entry::Empty => "".into(),
                Entry::Boolean(value) => if *value { "TRUE" } else { "FALSE" }.into(),
                Entry::Float(text) | Entry::Integer(text) | Entry::Decimal(text) | Entry::Date(text) => {
                    (*text).into()
                }
                Entry::Text(text) => guard::added(text),
            };
            self.write_field(&*text).map_err(unwritable)?;
        }
        self.write_record(None::<&[u8]>).map_err(unwritable)
    }

    fn finish(self: Box<Self>) -> Result<Vec<u8>, Diagnostic> {
        self.into_inner().map_err(unwritable)
    }
}
