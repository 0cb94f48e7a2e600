//! Numbers in canonical form: a float64 is a JSON number, and an int64 or a decimal is a string.
//!
//! Canonical JSON rounds numbers to doubles, under which 2^53 and 2^53 + 1 would share a digest.

use std::fmt::Write;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, Zero};
use num_rational::BigRational;
use num_traits::{Pow, ToPrimitive};

use super::Author;
use super::write::mismatch;
use crate::json::Json;
use crate::types::{Form, Number, NumberKind};
use crate::units::{Scale, Unit};
use crate::{Code, Diagnostic};

/// On either side of a decimal's point.
const MAX_DIGITS: usize = 1000;
/// A double holds this many decimal digits faithfully.
const FAITHFUL_DIGITS: u64 = 15;

pub fn write(json: &Json<'_>, expected: &Number, author: Author, out: &mut String) -> Result<(), Diagnostic> {
    let wrong = || mismatch(json, &Form::Number(expected.clone().into()));
    let scale = expected.scale.as_ref();
    match (expected.arrives_as, json) {
        (NumberKind::Float64, Json::Float(number) | Json::Wide(number)) => write_float(*number, scale, out),
        (NumberKind::Float64, Json::Int(number)) => write_float(*number as f64, scale, out),
        (NumberKind::Int64, Json::Int(number)) if scale.is_none() && expected.kind == NumberKind::Int64 => {
            write_integer(i64::try_from(*number).ok(), out)
        }
        (_, Json::Text(text)) if is_not_finite(text) => Err(not_finite(text)),
        (_, Json::Text(_) | Json::Object(_) | Json::Float(_)) if author == Author::Person => {
            let (number, unit) = quantity(json, expected.kind)?.ok_or_else(wrong)?;
            let scale = unit.map(|unit| scale_from(unit, expected)).transpose()?.flatten();
            write_exact(&number, scale.as_ref(), expected, out)
        }
        (_, Json::Int(number)) => write_exact(&BigDecimal::from(*number), scale, expected, out),
        (NumberKind::Int64, Json::Text(text)) => match text.parse::<i64>().map_err(|_| wrong())? {
            number if scale.is_none() && expected.kind == NumberKind::Int64 => {
                write_integer(Some(number), out)
            }
            number => write_exact(&number.into(), scale, expected, out),
        },
        (NumberKind::Decimal, Json::Text(text)) => {
            write_exact(&decimal(text)?.ok_or_else(wrong)?, scale, expected, out)
        }
        _ => Err(wrong()),
    }
}

fn is_not_finite(text: &str) -> bool {
    let word = text.trim().trim_start_matches(['+', '-']);
    ["nan", "inf", "infinity"].iter().any(|known| word.eq_ignore_ascii_case(known))
}

fn not_finite(shown: &str) -> Diagnostic {
    Diagnostic::new(Code::TypeIncompatible, format!("{shown} is not a finite number")).help(
        "NaN and infinities cannot be recorded; for a missing value, make the port nullable and use null",
    )
}

fn write_float(number: f64, scale: Option<&Scale>, out: &mut String) -> Result<(), Diagnostic> {
    let number = scale.map_or(number, |scale| scale.apply(number));
    if !number.is_finite() {
        return Err(not_finite(&number.to_string()));
    }
    out.push_str(ryu_js::Buffer::new().format_finite(number));
    Ok(())
}

fn write_integer(number: Option<i64>, out: &mut String) -> Result<(), Diagnostic> {
    let number =
        number.ok_or_else(|| Diagnostic::new(Code::TypeIncompatible, "this does not fit in 64 bits"))?;
    out.extend(["\"", itoa::Buffer::new().format(number), "\""]);
    Ok(())
}

/// Converts with no rounding on the way, so that 1.1 m is 1100 mm and not 1100.0000000000002.
fn write_exact(
    number: &BigDecimal,
    scale: Option<&Scale>,
    expected: &Number,
    out: &mut String,
) -> Result<(), Diagnostic> {
    let (digits, places) = number.as_bigint_and_exponent();
    let given = BigRational::from_integer(digits) * Pow::pow(BigRational::from_integer(10.into()), -places);
    let converted = scale.map_or(Some(given.clone()), |scale| scale.apply_exactly(&given));
    let inexact = |what: &str| match (scale, &expected.unit) {
        (Some(_), Some(unit)) => {
            Diagnostic::new(Code::UnitIncompatible, format!("{number} is not {what} in {unit}"))
                .help("only a float64 is ever rounded; use one, or the same unit on both sides")
        }
        _ => Diagnostic::new(Code::TypeIncompatible, format!("{number} is not {what}")),
    };
    let as_float = |number: &BigRational| number.to_f64().unwrap_or(f64::INFINITY);
    match expected.kind {
        NumberKind::Float64 => {
            if expected.arrives_as == NumberKind::Int64
                && BigRational::from_float(as_float(&given)).as_ref() != Some(&given)
            {
                return Err(Diagnostic::new(
                    Code::TypeIncompatible,
                    format!("a float64 would round {number}"),
                ));
            }
            match converted {
                Some(converted) => write_float(as_float(&converted), None, out),
                None => write_float(as_float(&given), scale, out),
            }
        }
        NumberKind::Int64 => {
            let whole = converted.filter(BigRational::is_integer).ok_or_else(|| inexact("a whole number"))?;
            write_integer(whole.numer().to_i64(), out)
        }
        NumberKind::Decimal => {
            let exact =
                converted.as_ref().and_then(terminating).ok_or_else(|| inexact("an exact decimal"))?;
            write!(out, "\"{}\"", bounded(exact)?.to_plain_string()).ok();
            Ok(())
        }
    }
}

/// A fraction ends in decimal exactly when some power of ten, no larger than its bits, makes it whole.
fn terminating(number: &BigRational) -> Option<BigDecimal> {
    let places = number.denom().bits();
    let shifted = number * Pow::pow(BigInt::from(10), places);
    shifted.is_integer().then(|| BigDecimal::new(shifted.to_integer(), places as i64))
}

fn bounded(number: BigDecimal) -> Result<BigDecimal, Diagnostic> {
    let number = if number.is_zero() { BigDecimal::zero() } else { number };
    let places = number.fractional_digit_count();
    let normal = Some(number)
        .filter(|_| places.unsigned_abs() <= 8 * MAX_DIGITS as u64)
        .map(|number| number.normalized());
    normal
        .filter(|number| {
            let places = number.fractional_digit_count();
            places <= MAX_DIGITS as i64 && number.digits() as i64 - places <= MAX_DIGITS as i64
        })
        .ok_or_else(too_many_digits)
}

fn too_many_digits() -> Diagnostic {
    Diagnostic::new(
        Code::ResourceLimit,
        format!("a number may have {MAX_DIGITS} digits on each side of its point"),
    )
}

fn decimal(text: &str) -> Result<Option<BigDecimal>, Diagnostic> {
    if text.len() > 3 * MAX_DIGITS {
        return Err(too_many_digits());
    }
    // Rust's own grammar for numbers, since BigDecimal's would also take `1_0` and `1.-2`.
    text.parse::<f64>().ok().and_then(|_| text.parse().ok()).map(bounded).transpose()
}

/// The number that a person wrote, and its unit if they gave one.
fn quantity<'a>(
    json: &'a Json<'_>,
    kind: NumberKind,
) -> Result<Option<(BigDecimal, Option<&'a str>)>, Diagnostic> {
    Ok(match json {
        Json::Int(number) => Some(((*number).into(), None)),
        Json::Float(number) => match decimal(&format!("{number:e}"))? {
            Some(read)
                if kind != NumberKind::Float64
                    && (read.digits() > FAITHFUL_DIGITS || number.abs() > 2f64.powi(53)) =>
            {
                let message = format!("{number} may already have been rounded, or is too large");
                return Err(
                    Diagnostic::new(Code::TypeIncompatible, message).help("write it as text, in quotes")
                );
            }
            read => read.map(|read| (read, None)),
        },
        Json::Text(text) => {
            let (number, unit) = split_number(text.trim());
            if !number.is_empty()
                && unit.starts_with(|c: char| c == ',' || c == '_' || c.is_ascii_digit() && !is_per(unit))
            {
                return Err(mismatch(json, &"a number")
                    .help("write a point before decimals, and nothing between thousands"));
            }
            decimal(number)?.map(|number| (number, Some(unit).filter(|unit| !unit.is_empty())))
        }
        Json::Object(members) if members.len() == 2 => {
            match (json.get("value"), json.get("unit").and_then(Json::as_str)) {
                (Some(Json::Text(text)), _) if is_not_finite(text) => return Err(not_finite(text)),
                (Some(value), Some(unit)) => quantity(value, kind)?
                    .filter(|(_, inner)| inner.is_none())
                    .map(|(number, _)| (number, Some(if unit.is_empty() { "1" } else { unit }))),
                _ => None,
            }
        }
        _ => None,
    })
}

/// Units may begin with the digit one, as `1/s` does.
fn is_per(unit: &str) -> bool {
    unit == "1" || unit.starts_with("1/")
}

fn split_number(text: &str) -> (&str, &str) {
    let run = text.find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c)).unwrap_or(text.len());
    let (number, unit) = text.split_at(text[..run].trim_end_matches(['e', 'E']).len());
    (number, unit.trim_start())
}

fn scale_from(unit: &str, expected: &Number) -> Result<Option<Scale>, Diagnostic> {
    let unit: Unit = unit.parse()?;
    let fault = |expects: String, help: String| {
        Diagnostic::new(Code::UnitIncompatible, format!("the value is in {unit}, but {expects} is expected"))
            .param("found", unit.to_string())
            .param("expected", expected.unit.as_ref().map(ToString::to_string))
            .help(help)
    };
    match &expected.unit {
        Some(target) => unit.scale_to(target).map_err(|help| fault(target.to_string(), help)),
        None => Err(fault("no unit".into(), "give the number alone".into())),
    }
}
