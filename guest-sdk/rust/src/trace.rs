//! The built-in types that show how a result was reached and what it rests on.

use crate::{Record, Table};

/// The steps of a calculation.
#[derive(Clone, Debug, Default, PartialEq, Record)]
#[record(built_in)]
pub struct Trace {
    pub steps: Table<Step>,
}

#[derive(Clone, Debug, PartialEq, Record)]
#[record(key = "trace_step")]
pub struct Step {
    #[field(row_key)]
    pub step_key: String,
    #[field(optional)]
    pub description: Option<String>,
    pub formula: String,
    pub values: Table<Quantity>,
    pub result: Quantity,
}

#[derive(Clone, Debug, PartialEq, Record)]
#[record(key = "trace_quantity")]
pub struct Quantity {
    #[field(row_key)]
    pub symbol: String,
    pub value: f64,
    #[field(optional)]
    pub unit: Option<String>,
}

/// From a symbol, a value and a unit, which is empty where there is none.
impl From<(&str, f64, &str)> for Quantity {
    fn from((symbol, value, unit): (&str, f64, &str)) -> Self {
        Self { symbol: symbol.into(), value, unit: (!unit.is_empty()).then(|| unit.into()) }
    }
}

impl Trace {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a step. Each quantity is `(symbol, value, unit)`, with `""` for no unit.
    pub fn step(
        &mut self,
        key: &str,
        formula: &str,
        values: &[(&str, f64, &str)],
        result: (&str, f64, &str),
    ) -> &mut Step {
        self.steps.push_mut(Step {
            step_key: key.into(),
            description: None,
            formula: formula.into(),
            values: values.iter().copied().map(Quantity::from).collect(),
            result: result.into(),
        })
    }
}

impl Step {
    pub fn description(&mut self, text: impl Into<String>) -> &mut Self {
        self.description = Some(text.into());
        self
    }
}

/// A citation.
#[derive(Clone, Debug, PartialEq, Record)]
#[record(built_in)]
pub struct Evidence {
    pub source: String,
    #[field(optional)]
    pub locator: Option<String>,
    #[field(optional)]
    pub excerpt: Option<String>,
    #[field(optional)]
    pub url: Option<String>,
}

impl Evidence {
    pub fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), locator: None, excerpt: None, url: None }
    }

    pub fn with_locator(self, locator: impl Into<String>) -> Self {
        Self { locator: Some(locator.into()), ..self }
    }

    pub fn with_excerpt(self, excerpt: impl Into<String>) -> Self {
        Self { excerpt: Some(excerpt.into()), ..self }
    }

    pub fn with_url(self, url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..self }
    }
}
