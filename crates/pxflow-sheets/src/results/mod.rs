//! A Batch's results as a table, with a row for every case.

mod columns;
mod delimited;
mod frame;
mod workbook;

use pxflow_core::port::Ports;
use pxflow_core::run::CaseOutcome;
use pxflow_core::types::TypeDefinitions;
use pxflow_core::{Code, Diagnostic, Faults, PortKey};

use self::columns::{Columns, Entry};
use crate::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Xlsx,
    /// `{"columns": […], "rows": [[…], …]}`, as [`crate::Reading::frame`] takes it.
    Json,
}

impl Format {
    pub fn of(file_name: &str) -> Result<Self, Diagnostic> {
        match words::extension(file_name).as_str() {
            "csv" => Ok(Self::Csv),
            "xlsx" => Ok(Self::Xlsx),
            "json" => Ok(Self::Json),
            _ => Err(Diagnostic::new(Code::FileUnreadable, "results cannot be written to this kind of file")
                .help("end its name with .csv, .xlsx or .json")
                .located(file_name)),
        }
    }
}

/// One format's writer, which has been given the headers.
trait Sink: Send {
    fn row(&mut self, entries: &[Entry<'_>]) -> Result<(), Diagnostic>;
    fn finish(self: Box<Self>) -> Result<Vec<u8>, Diagnostic>;
}

pub struct ResultsTable {
    columns: Columns,
    /// Or the first fault, which [`ResultsTable::finish`] reports.
    sink: Result<Box<dyn Sink>, Diagnostic>,
}

impl ResultsTable {
    /// `definitions` are the Flow's `typeDefinitions`, by which records are given a column for each field.
    pub fn new(
        results: &Ports,
        definitions: Option<&TypeDefinitions>,
        requested: &[PortKey],
        format: Format,
    ) -> Self {
        let columns = Columns::new(results, definitions, requested);
        let sink = match (requested.iter().find(|key| results.position(key.as_str()).is_none()), format) {
            (Some(unknown), _) => Err(results.no_result(unknown.as_str())),
            (None, Format::Csv) => delimited::start(&columns.headers),
            (None, Format::Xlsx) => workbook::start(&columns.headers),
            (None, Format::Json) => Ok(frame::start(&columns.headers)),
        };
        Self { columns, sink }
    }

    pub fn push(&mut self, outcome: &CaseOutcome) {
        let Ok(sink) = &mut self.sink else { return };
        if let Err(fault) = self.columns.entries(outcome).and_then(|entries| sink.row(&entries)) {
            self.sink = Err(fault.located(&format!("case `{}`", outcome.case_key)));
        }
    }

    pub fn finish(self) -> Result<Vec<u8>, Faults> {
        Ok(self.sink?.finish()?)
    }
}

fn unwritable(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::ExecutionInfrastructureFailed, format!("cannot write the results: {error}"))
}
