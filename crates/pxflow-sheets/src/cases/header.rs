//! Finds the header row, and says what each of its cells names.

use pxflow_core::port::Contract;
use pxflow_core::types::{FieldDefinition, Type, TypeDefinitions};
use pxflow_core::{Code, Diagnostic};

use crate::Reading;
use crate::limits::HEAD_ROWS;
use crate::sheet::{Row, Sheet, Source};
use crate::words::{folded, shown, trimmed};

const KEY_NAMES: [&str; 7] = ["case_key", "casekey", "case", "case_id", "case_name", "case_no", "_case_key"];

pub enum Meaning<'a> {
    Ignored,
    Key,
    Input(Target<'a>, Option<String>),
}

/// An input, or a field within one.
pub struct Target<'a> {
    pub port: &'a Contract,
    /// From the outermost.
    pub fields: Vec<&'a FieldDefinition>,
}

impl<'a> Target<'a> {
    pub fn ty(&self) -> &'a Type {
        self.fields.last().map_or(&self.port.port.ty, |field| &field.ty)
    }

    pub fn unit(&self) -> Option<&'a str> {
        self.fields.last().map_or(&self.port.port.unit, |field| &field.unit).as_deref()
    }

    /// Such as `section.b`.
    pub fn name(&self) -> String {
        self.fields.iter().fold(self.port.port.name().into(), |name, field| name + "." + field.name())
    }

    /// Where core's faults say that it is.
    pub fn path(&self) -> String {
        let start = format!("/inputs/{}", self.port.key());
        self.fields.iter().fold(start, |path, field| path + "/" + field.field_key.as_str())
    }
}

/// None, unless `ty` is a record that the Flow defines.
pub fn fields_of<'a>(ty: &Type, definitions: Option<&'a TypeDefinitions>) -> &'a [FieldDefinition] {
    let Type::Record { record_key } = ty else { return &[] };
    let record =
        definitions.and_then(|all| all.records.iter().find(|record| record.record_key == *record_key));
    record.map_or(&[], |record| &record.fields)
}

/// The first row with the most names that are understood. Whatever is above it is a title.
pub fn find<'s>(reading: &Reading<'_>, sheet: &'s Sheet) -> Option<Row<'s>> {
    let rows = sheet.rows(0).take(if sheet.source == Source::Frame { 1 } else { HEAD_ROWS });
    rows.min_by_key(|row| {
        let score = understood(reading, *row);
        // With nothing to go by, the first full row gives the most useful faults.
        std::cmp::Reverse((score, if score == 0 { row.cells().count() } else { 0 }))
    })
}

pub fn score(reading: &Reading<'_>, sheet: &Sheet) -> usize {
    find(reading, sheet).map_or(0, |row| understood(reading, row))
}

fn understood(reading: &Reading<'_>, row: Row<'_>) -> usize {
    row.cells().filter(|(_, cell)| cell.text.len() < 1000 && meaning(reading, cell.text).is_ok()).count()
}

/// `ignore` may give a header with its unit or without, or the record that it is a field of.
pub fn is_ignored(reading: &Reading<'_>, header: &str) -> bool {
    let name = split_unit(header).0;
    let names = [header, name].into_iter().chain(name.match_indices('.').map(|(at, _)| &name[..at]));
    let port = |name: &str| reading.ports.position_by_name(name);
    names.into_iter().any(|name| {
        // `d` and `D` may be two inputs.
        reading.ignore.iter().any(|ignored| match (port(ignored), port(name)) {
            (Some(one), Some(other)) => one == other,
            _ => folded(ignored) == folded(name),
        })
    })
}

pub fn meaning<'a>(reading: &Reading<'a>, header: &str) -> Result<Meaning<'a>, Diagnostic> {
    if is_ignored(reading, header) {
        return Ok(Meaning::Ignored);
    }
    // A symbol may have brackets of its own, as `f(x)` does.
    if let Some(position) = reading.ports.position_by_name(header) {
        return Ok(Meaning::Input(Target { port: &reading.ports[position], fields: vec![] }, None));
    }
    let (name, unit) = split_unit(header);
    match target(reading, name) {
        Ok(target) => Ok(Meaning::Input(target, unit.map(unit_text))),
        Err(_) if KEY_NAMES.contains(&folded(name).trim_end_matches('.')) => Ok(Meaning::Key),
        Err(mut fault) => {
            let ignore =
                format!("leave the column out with `--ignore \"{}\"` (`ignore=` in Python)", shown(name));
            let help = match fault.help.take() {
                Some(help) if help.ends_with('?') => format!("{help} If not, {ignore}"),
                Some(help) => format!("{help}, or {ignore}"),
                None => ignore,
            };
            Err(fault.help(help))
        }
    }
}

fn target<'a>(reading: &Reading<'a>, name: &str) -> Result<Target<'a>, Diagnostic> {
    let ports = reading.ports;
    let port = |name: &str| {
        let exact = ports.position_by_name(name).map(|position| &ports[position]);
        exact.or_else(|| only_alike(ports, name, |port| [port.key(), port.port.name()]))
    };
    if let Some(port) = port(name) {
        return Ok(Target { port, fields: vec![] });
    }
    let mut parts = name.split('.').map(trimmed);
    let first = parts.next().unwrap_or_default();
    let port = port(first).ok_or_else(|| ports.not_found("the Flow has no input", &shown(first)))?;
    let mut target = Target { port, fields: vec![] };
    for part in parts {
        let fields = fields_of(target.ty(), reading.definitions);
        let exact = fields.iter().find(|field| field.field_key.as_str() == part || field.name() == part);
        let field =
            exact.or_else(|| only_alike(fields, part, |field| [field.field_key.as_str(), field.name()]));
        target.fields.push(field.ok_or_else(|| {
            Diagnostic::new(Code::PortNotFound, format!("`{}` has no field `{}`", target.name(), shown(part)))
                .help(format!("give `{}` in one column", target.name()))
                .suggest(part, fields.iter().map(FieldDefinition::name))
        })?);
    }
    Ok(target)
}

fn only_alike<'a, T>(all: &'a [T], name: &str, names: fn(&T) -> [&str; 2]) -> Option<&'a T> {
    let name = folded(name);
    let mut alike = all.iter().filter(|one| names(one).iter().any(|known| folded(known) == name));
    alike.next().filter(|_| alike.next().is_none())
}

/// `span [mm]` or `k (W/(m*K))`, as a name and what its last brackets hold.
pub fn split_unit(header: &str) -> (&str, Option<&str>) {
    let (header, mut depth) = (trimmed(header), 0);
    let Some(inner) = header.strip_suffix([']', ')', '］', '）']) else { return (header, None) };
    for (at, c) in inner.char_indices().rev() {
        match c {
            ']' | ')' | '］' | '）' => depth += 1,
            '[' | '(' | '［' | '（' if depth > 0 => depth -= 1,
            '[' | '(' | '［' | '（' => {
                return (trimmed(&inner[..at]), Some(trimmed(&inner[at + c.len_utf8()..])));
            }
            _ => {}
        }
    }
    (header, None)
}

/// A dash, or nothing between brackets, is how engineers write the unit of a ratio.
pub fn unit_text(written: &str) -> String {
    match written {
        "" | "-" | "–" | "—" | "−" => "1".into(),
        unit => unit.replace('（', "(").replace('）', ")"),
    }
}
