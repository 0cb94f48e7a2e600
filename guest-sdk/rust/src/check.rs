//! The standard pass-or-fail record.

use std::fmt;

use crate::Record;

/// A demand compared with a capacity. Reports typeset it.
#[derive(Clone, Debug, PartialEq, Record)]
pub struct Check {
    pub demand: f64,
    pub capacity: f64,
    #[field(unit = "1")]
    pub utilization: f64,
    pub passed: bool,
    pub clause: Option<String>,
    /// Of the demand and the capacity, for display.
    pub unit: Option<String>,
}

impl Check {
    pub fn with_unit(self, unit: impl Into<String>) -> Self {
        Self { unit: Some(unit.into()), ..self }
    }
}

/// A capacity that is not above zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InvalidCapacity(pub f64);

impl fmt::Display for InvalidCapacity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "the capacity of a check must be above zero, and is {}", self.0)
    }
}

impl std::error::Error for InvalidCapacity {}

/// Passes where `|demand| / capacity` is at most 1. `clause` is text or `None`.
pub fn check<'a>(
    demand: f64,
    capacity: f64,
    clause: impl Into<Option<&'a str>>,
) -> Result<Check, InvalidCapacity> {
    if capacity.is_nan() || capacity <= 0.0 {
        return Err(InvalidCapacity(capacity));
    }
    let (utilization, clause) = (demand.abs() / capacity, clause.into().map(String::from));
    Ok(Check { demand, capacity, utilization, passed: utilization <= 1.0, clause, unit: None })
}
