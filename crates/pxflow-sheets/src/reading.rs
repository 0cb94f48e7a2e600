//! The ways in: a file, a DataFrame or a mapping, each read as the cases of one Flow.

use pxflow_core::json::Json;
use pxflow_core::port::Ports;
use pxflow_core::run::Case;
use pxflow_core::types::TypeDefinitions;
use pxflow_core::{Code, Diagnostic, Digest, Faults};

use crate::{cases, limits, sources, words};

#[derive(Clone, Copy)]
pub struct Reading<'a> {
    /// The Flow's inputs.
    pub ports: &'a Ports,
    /// The Flow's `typeDefinitions`, which `record.field` columns need.
    pub definitions: Option<&'a TypeDefinitions>,
    /// Stores the file that an artifact's cell names. It is called once for each path.
    pub upload: &'a dyn Fn(&str) -> Result<Digest, Faults>,
    /// Of a workbook. Without it, the one sheet whose header names the Flow's inputs.
    pub sheet: Option<&'a str>,
    /// `.` or `,`. Without it, the numbers themselves must show which.
    pub decimal: Option<char>,
    /// Columns to leave out.
    pub ignore: &'a [String],
    /// Inputs that every case gets. A column for one of them is a fault.
    pub shared: &'a [(&'a str, &'a Json<'a>)],
}

impl Reading<'_> {
    /// The extension of `name` says what `bytes` are, and faults are located by it.
    pub fn file(&self, name: &str, bytes: &[u8]) -> Result<Vec<Case>, Faults> {
        self.check(bytes.len(), name)?;
        let score = |sheet: &_| cases::header_score(self, sheet);
        let refuse = |message: &str, help: &str| {
            Faults::from(Diagnostic::new(Code::FileUnreadable, message).help(help).located(name))
        };
        let sheet = match words::extension(name).as_str() {
            "xlsx" | "xlsm" => sources::workbook::read(name, bytes, self.sheet, &score),
            "csv" | "tsv" | "txt" if self.sheet.is_some() => {
                return Err(refuse("only a workbook has sheets", "leave out `--sheet` (`sheet=` in Python)"));
            }
            "csv" | "tsv" | "txt" => sources::delimited::read(name, bytes, &score),
            _ => {
                let message = "cases are read from .csv, .tsv, .txt, .xlsx and .xlsm files";
                return Err(refuse(message, "save it as .xlsx or .csv"));
            }
        };
        cases::of_sheet(self, &sheet.map_err(|fault| within(fault, name))?)
    }

    /// `{"columns": [header, …], "rows": [[cell, …], …]}`, where null is an empty cell.
    pub fn frame(&self, json: &str) -> Result<Vec<Case>, Faults> {
        self.check(json.len(), sources::frame::NAME)?;
        let sheet = sources::frame::read(json).map_err(|fault| within(fault, sources::frame::NAME))?;
        cases::of_sheet(self, &sheet)
    }

    /// `[[case key, {input name: value}], …]`, with values as one Run takes them.
    pub fn mapping(&self, json: &str) -> Result<Vec<Case>, Faults> {
        self.check(json.len(), "")?;
        cases::of_mapping(self, json)
    }

    fn check(&self, bytes: usize, name: &str) -> Result<(), Diagnostic> {
        if let Some(mark) = self.decimal.filter(|mark| !matches!(mark, '.' | ',')) {
            let message = format!("{mark:?} is not a decimal mark");
            return Err(Diagnostic::new(Code::SchemaInvalid, message).help("choose `.` or `,`"));
        }
        limits::check_size(bytes).map_err(|fault| fault.located(name))
    }
}

fn within(fault: Diagnostic, name: &str) -> Diagnostic {
    if fault.location.is_some() { fault } else { fault.located(name) }
}
