//! One column's cells, as the JSON that a person would give for its input. Core then checks them.

use std::collections::HashMap;

use pxflow_core::json::Json;
use pxflow_core::types::{Closure, Shape, Type, TypeDefinitions};
use pxflow_core::{Code, Diagnostic, Faults, Path};

use super::conversion::{Conversion, quantity};
use super::dates::{self, DateOrder};
use super::header::Target;
use super::number::{self, DecimalMark, Written};
use crate::sheet::{Cell, Kind};
use crate::words::{shown, trimmed};

/// A spreadsheet saves TRUE and FALSE in its own language. Core knows the English words.
const TRUE: [&str; 7] = ["1", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"];
const FALSE: [&str; 5] = ["0", "falsch", "faux", "falso", "onwaar"];
/// Up to here a double is an integer only if it was written as one.
const FAITHFUL_INTEGERS: u64 = 999_999_999_999_999;

pub struct Column<'a> {
    /// In the sheet.
    pub index: usize,
    pub target: Target<'a>,
    shape: Option<Shape>,
    /// The header's.
    unit: Option<(String, Conversion)>,
    /// By the unit that a cell has.
    conversions: HashMap<String, Result<Conversion, Faults>>,
    dates: DateOrder,
}

fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Int64 | Type::Float64 | Type::Decimal)
}

pub fn holds_numbers(ty: &Type) -> bool {
    if let Type::List { item, .. } = ty { holds_numbers(item) } else { is_number(ty) }
}

/// Refuses a cell that holds no value for any purpose.
pub fn check(cell: Cell<'_>) -> Result<(), Diagnostic> {
    let (message, help) = match cell.kind {
        Kind::Error => {
            (format!("the cell holds the error {}", shown(cell.text)), "mend its formula, or type a value")
        }
        Kind::Uncalculated => (
            "the cell's formula was saved without its value".into(),
            "open the file in a spreadsheet program, calculate it and save it again",
        ),
        _ => return Ok(()),
    };
    Err(Diagnostic::new(Code::TypeIncompatible, message).help(help))
}

impl<'a> Column<'a> {
    pub fn new(index: usize, target: Target<'a>, definitions: Option<&'a TypeDefinitions>) -> Self {
        // The Flow is valid, so these stay empty.
        let mut faults = Faults::default();
        let shape = Closure::new(definitions, &mut faults).shape(
            target.ty(),
            None,
            true,
            &Path::Root(""),
            &mut faults,
        );
        Self { index, target, shape, unit: None, conversions: HashMap::new(), dates: DateOrder::default() }
    }

    pub fn set_unit(&mut self, unit: String) -> Result<(), Faults> {
        let name = self.target.name();
        if unit == "1" && self.target.unit().is_none() {
            return Ok(());
        }
        if !holds_numbers(self.target.ty()) {
            let message = format!("`{name}` takes {}, which has no unit", self.target.ty());
            let help = format!("remove `{}` from the header", shown(&unit));
            return Err(Diagnostic::new(Code::UnitIncompatible, message).help(help).into());
        }
        let conversion = Conversion::new(&unit, self.target.unit(), &name)?;
        self.agree(&unit, conversion)?;
        self.unit = Some((unit, conversion));
        Ok(())
    }

    /// A unit may be repeated under a header that has it, but not changed.
    fn agree(&self, unit: &str, conversion: Conversion) -> Result<(), Diagnostic> {
        let Some((header, known)) = &self.unit else { return Ok(()) };
        let is_same = header == unit || conversion == *known && conversion != Conversion::Other;
        if is_same || header == "1" && unit == "%" {
            return Ok(());
        }
        let message = format!("this is in {}, but the column's header says {header}", shown(unit));
        Err(Diagnostic::new(Code::UnitIncompatible, message).help("give the unit in one of the two places"))
    }

    /// Learns how the sheet writes numbers and dates, before any cell is read.
    pub fn observe(&mut self, cell: Cell<'_>, mark: &mut DecimalMark) {
        match self.target.ty() {
            _ if cell.kind != Kind::Text => {}
            Type::Date => self.dates.observe(trimmed(cell.text)),
            ty if is_number(ty) => mark.observe(&number::narrowed(trimmed(cell.text))),
            _ => {}
        }
    }

    /// `None` for a cell with only spaces, unless text is wanted.
    pub fn read<'c>(&mut self, cell: Cell<'c>, mark: &DecimalMark) -> Result<Option<Json<'c>>, Faults> {
        check(cell)?;
        let (ty, text) = (self.target.ty(), trimmed(cell.text));
        let is = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        let json = match ty {
            _ if cell.kind == Kind::Json => Json::parse(text.as_bytes())?,
            Type::String => Json::Text(cell.text.into()),
            _ if text.is_empty() => return Ok(None),
            _ if is_number(ty) && cell.kind == Kind::Temporal => {
                let message = format!("the cell holds the date or time {text}, where a number is expected");
                let help = "format the cell as a number, and type its value again";
                return Err(Diagnostic::new(Code::TypeIncompatible, message).help(help).into());
            }
            _ if is_number(ty)
                && let Some(number) = Written::of(&number::narrowed(text)) =>
            {
                return self.number(&number, cell, mark).map(Some);
            }
            _ if is_number(ty) && number::is_bracketed(text) => {
                return Err(number::misplaced_sign(text).into());
            }
            Type::Boolean if is(&TRUE) || is(&FALSE) => Json::Bool(is(&TRUE)),
            _ => match (ty, self.shape.as_ref().map_or(Ok(Json::Null), |shape| shape.interpret(text))?) {
                (_, Json::Null) => Json::Null,
                (Type::Date, _) => Json::Text(self.dates.date(text)?),
                (Type::Time, _) => Json::Text(dates::time(text)),
                (Type::Duration, _) => Json::Text(dates::duration(text)),
                // It has no digits, so it is a word, which a unit would only obscure in core's fault.
                (_, json @ Json::Text(_)) => return Ok(Some(json)),
                (_, json) => json,
            },
        };
        Ok(Some(match &self.unit {
            Some((unit, conversion)) if *conversion != Conversion::NONE => in_unit(json, unit),
            _ => json,
        }))
    }

    fn number(
        &mut self,
        number: &Written<'_>,
        cell: Cell<'_>,
        mark: &DecimalMark,
    ) -> Result<Json<'static>, Faults> {
        let plain = match (cell.kind == Kind::Number).then(|| number.plain('.')).flatten() {
            Some(plain) => plain,
            None => mark.plain(number, cell.text)?,
        };
        let (unit, conversion) = match (number.unit, &self.unit) {
            ("", None) => ("", Conversion::NONE),
            ("", Some((unit, conversion))) => (unit.as_str(), *conversion),
            ("-", _) => return Err(number::misplaced_sign(cell.text).into()),
            (unit, _) => {
                if !self.conversions.contains_key(unit) {
                    // To a spreadsheet 5% is 0.05, so it is also that to a port with no unit.
                    let to = self.target.unit().or((unit == "%").then_some("1"));
                    self.conversions.insert(unit.into(), Conversion::new(unit, to, &self.target.name()));
                }
                let conversion = self.conversions[unit].clone()?;
                self.agree(unit, conversion)?;
                (unit, conversion)
            }
        };
        let is_float = *self.target.ty() == Type::Float64;
        let as_json = |plain: String| {
            let is_exact = |whole: &i64| cell.kind == Kind::Text || whole.unsigned_abs() <= FAITHFUL_INTEGERS;
            // Core knows when a double has too many digits to stand for an int64 or a decimal.
            let is_double = is_float || cell.kind == Kind::Number;
            match (plain.parse().ok().filter(is_exact), plain.parse::<f64>()) {
                (Some(whole), _) => Json::Int(whole.into()),
                (_, Ok(double)) if is_double && double.is_finite() => Json::Float(double),
                _ => Json::Text(plain.into()),
            }
        };
        if conversion == Conversion::NONE {
            return Ok(as_json(plain));
        }
        Ok(match conversion.apply(&plain).filter(|_| is_float || self.target.unit().is_none()) {
            Some(converted) => as_json(converted),
            None if is_float => quantity(Json::Text(plain.into()), unit),
            None => quantity(as_json(plain), unit),
        })
    }
}

/// The unit of a list is the unit of its items.
fn in_unit<'a>(json: Json<'a>, unit: &str) -> Json<'a> {
    match json {
        Json::Array(items) => Json::Array(items.into_iter().map(|item| in_unit(item, unit)).collect()),
        Json::Wide(number) => quantity(Json::Float(number), unit),
        Json::Int(_) | Json::Float(_) | Json::Text(_) => quantity(json, unit),
        other => other,
    }
}
