//! Units, and exact conversion between them. What has two readings is refused, never guessed.
//!
//! No unit library fits: each guesses somewhere (a radian is 1, a pound is a mass) or rounds its factors.

mod parse;
mod table;

use std::fmt;
use std::str::FromStr;

use num_rational::BigRational;
use num_traits::{One, ToPrimitive};

use crate::diagnostic::shortened;
use crate::{Code, Diagnostic};

/// Exponents of length, mass, time, current, temperature, amount, luminosity, angle and calendar years.
/// A year has no one length in seconds, so it is a dimension of its own.
type Dimension = [i32; 9];

/// So many SI base units, exactly: `ratio` times a power of pi.
#[derive(Clone, Debug, PartialEq)]
struct Measure {
    dimension: Dimension,
    ratio: BigRational,
    pi: i32,
}

impl Measure {
    fn one() -> Self {
        Self { dimension: Dimension::default(), ratio: BigRational::one(), pi: 0 }
    }

    fn times(mut self, other: &Self, power: i32) -> Self {
        self.dimension.iter_mut().zip(other.dimension).for_each(|(own, other)| *own += other * power);
        Self {
            dimension: self.dimension,
            ratio: self.ratio * other.ratio.pow(power),
            pi: self.pi + other.pi * power,
        }
    }
}

/// A unit as its author spelled it, and what it measures.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    text: String,
    measure: Measure,
    /// `degC` or `degF` alone, which may be a temperature or a change in one.
    has_offset: bool,
}

impl FromStr for Unit {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let measure = parse::parse(text).map_err(|parse::Refusal { reason, help }| {
            let shown = shortened(text);
            Diagnostic::new(Code::UnitIncompatible, format!("cannot read the unit `{shown}`: {reason}"))
                .param("unit", &shown)
                .help(help)
        })?;
        let has_offset = measure.dimension == table::TEMPERATURE && table::mentions_offset_scale(text);
        Ok(Self { text: text.to_owned(), measure, has_offset })
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Unit {
    /// What turns a number of this unit into a number of `target`, or `None` if they are the same.
    /// The error is the next step to take.
    pub fn scale_to(&self, target: &Self) -> Result<Option<Scale>, String> {
        if self.measure.dimension != target.measure.dimension {
            return Err(format!(
                "use {} that converts to {target}",
                table::quantity_name(&target.measure.dimension)
            ));
        }
        if self.measure == target.measure && self.has_offset == target.has_offset {
            return Ok(None);
        }
        if self.has_offset || target.has_offset {
            return Err(
                "degC and degF never convert, as each may be a temperature or a change in one; use the \
                        same unit on both sides, or delta_degC and delta_degF for a change"
                    .into(),
            );
        }
        let Measure { ratio, pi, .. } = self.measure.clone().times(&target.measure, -1);
        Ok(Some(Scale::new(ratio, pi)))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scale {
    ratio: BigRational,
    pi: i32,
    multiplier: f64,
    divisor: f64,
}

impl Scale {
    fn new(ratio: BigRational, pi: i32) -> Self {
        // Dividing by 1000 is right to the last bit, where multiplying by 0.001 is not.
        let parts =
            [ratio.numer(), ratio.denom()].map(|part| part.to_f64().filter(|part| *part < 2f64.powi(53)));
        let (multiplier, divisor) = match parts {
            [Some(multiplier), Some(divisor)] => (multiplier, divisor),
            _ => (ratio.to_f64().unwrap_or(f64::NAN), 1.0),
        };
        let turns = (0..pi.abs()).fold(1.0, |product, _| product * std::f64::consts::PI);
        match pi < 0 {
            true => Self { ratio, pi, multiplier, divisor: divisor * turns },
            false => Self { ratio, pi, multiplier: multiplier * turns, divisor },
        }
    }

    pub fn apply(&self, number: f64) -> f64 {
        number * self.multiplier / self.divisor
    }

    /// `None` where the result is irrational, as from degrees to radians.
    pub fn apply_exactly(&self, number: &BigRational) -> Option<BigRational> {
        (self.pi == 0 || num_traits::Zero::is_zero(number)).then(|| number * &self.ratio)
    }
}
