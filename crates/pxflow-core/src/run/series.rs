//! One result across the cases of a Batch, in few enough points to draw.

use schemars::JsonSchema;
use serde::Serialize;

use super::{CaseRow, Governing, Measure};
use crate::flow::Flow;
use crate::types::Type;
use crate::{CaseKey, Code, Diagnostic, PortKey, RunRef};

const MAX_POINTS: u32 = 2000;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "CasePoint")]
pub struct Point {
    /// Among the cases, from 0.
    pub position: u32,
    pub case_key: CaseKey,
    pub run_ref: RunRef,
    /// The worst that this case has.
    pub value: f64,
    /// Its value of the input that was named as `against`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<f64>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Series {
    /// In the order of the cases. Of a large Batch, only the least and the greatest of each stretch of cases.
    pub points: Vec<Point>,
    /// How many cases have a value.
    pub total: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub governing: Option<Governing>,
}

pub struct SeriesBuilder {
    measure: Measure,
    against: Option<PortKey>,
    /// How many cases share two points.
    stretch: u32,
    extremes: Vec<[Point; 2]>,
    total: u32,
}

impl SeriesBuilder {
    pub fn new(flow: &Flow, measure: Measure, against: Option<&str>, cases: u32) -> Result<Self, Diagnostic> {
        let ports = &flow.wiring().interface.inputs;
        let numeric = |name: &str| {
            let position = ports.position_by_name(name);
            let port = &ports[position.ok_or_else(|| ports.not_found("the Flow has no input", name))?].port;
            match port.ty {
                Type::Float64 | Type::Int64 | Type::Decimal => Ok(port.port_key.clone()),
                _ => Err(Diagnostic::new(Code::TypeIncompatible, format!("`{name}` is not a number"))),
            }
        };
        let stretch = cases.div_ceil(MAX_POINTS / 2).max(1);
        Ok(Self {
            measure,
            against: against.map(numeric).transpose()?,
            stretch,
            extremes: Vec::new(),
            total: 0,
        })
    }

    /// The cases come in their order.
    pub fn see(&mut self, CaseRow { position, outcome, inputs, .. }: CaseRow) {
        let Some(value) = self.measure.see(&outcome) else { return };
        // Integers and decimals are kept as text.
        let input =
            self.against.as_ref().and_then(|key| inputs.get(key)?.get().trim_matches('"').parse().ok());
        let point = Point { position, case_key: outcome.case_key, run_ref: outcome.run_ref, value, input };
        self.total += 1;
        match self.extremes.last_mut().filter(|[it, _]| it.position / self.stretch == position / self.stretch)
        {
            Some([least, _]) if value < least.value => *least = point,
            Some([_, greatest]) if value > greatest.value || self.stretch <= 2 => *greatest = point,
            Some(_) => {}
            None => self.extremes.push([point.clone(), point]),
        }
    }

    pub fn finish(self) -> Series {
        let mut points = self.extremes.into_flattened();
        points.sort_by_key(|point| point.position);
        points.dedup();
        Series { points, total: self.total, governing: self.measure.finish().ok() }
    }
}
