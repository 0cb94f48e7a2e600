//! From the unit of a column to the unit of its port, worked out once for all of its cells.
//!
//! Core would read both units again for every cell, which takes most of the time of a large file.
//! Where the factor is an exact decimal, multiplying digits here gives the very number that core would.

use pxflow_core::json::Json;
use pxflow_core::types::{Closure, Type};
use pxflow_core::value::{Author, Value};
use pxflow_core::{Faults, Path};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// By `digits` times ten to the `exponent`.
    Exact { digits: u128, exponent: i64 },
    /// Such as from metres to feet, or from degrees to radians. Only core does these.
    Other,
}

impl Conversion {
    pub const NONE: Self = Self::Exact { digits: 1, exponent: 0 };

    /// Asks core what one `from` is in `to`. Its faults begin with `name`.
    pub fn new(from: &str, to: Option<&str>, name: &str) -> Result<Self, Faults> {
        let one_as = |ty: &Type| {
            let (mut faults, path) = (Faults::default(), Path::Root(""));
            let shape =
                Closure::new(None, &mut faults).shape(ty, to, false, &path, &mut faults).ok_or(faults)?;
            Value::read(&quantity(Json::Int(1), from), &shape, Author::Person, name, &path)
        };
        one_as(&Type::Float64)?;
        let factor =
            one_as(&Type::Decimal).ok().and_then(|factor| digits_of(factor.as_str().trim_matches('"')));
        Ok(factor.map_or(Self::Other, |(digits, exponent)| Self::Exact { digits, exponent }))
    }

    /// `plain`, converted with no rounding. `None` where that takes more than 128 bits.
    pub fn apply(self, plain: &str) -> Option<String> {
        let Self::Exact { digits: factor, exponent: shift } = self else { return None };
        let (sign, magnitude) = plain.split_at(usize::from(plain.starts_with('-')));
        let (digits, exponent) = digits_of(magnitude)?;
        Some(format!("{sign}{}e{}", digits.checked_mul(factor)?, exponent + shift))
    }
}

pub fn quantity<'a>(number: Json<'a>, unit: &str) -> Json<'a> {
    Json::Object(vec![("value".into(), number), ("unit".into(), Json::Text(unit.to_owned().into()))])
}

fn digits_of(plain: &str) -> Option<(u128, i64)> {
    let (number, exponent) = plain.split_once('e').unwrap_or((plain, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = (whole.chars().chain(fraction.chars()))
        .try_fold(0u128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.to_digit(10)?.into()))?;
    Some((digits, i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64))
}
