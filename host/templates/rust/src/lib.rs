//! The Components of this package.

use pxflow_guest::{Result, Results, component};

#[derive(Results)]
pub struct Effects {
    /// Midspan moment.
    #[result(unit = "kN*m")]
    pub moment: f64,
    /// Shear at a support.
    #[result(unit = "kN")]
    pub shear: f64,
}

/// Effects of a uniform load on a simply supported beam.
#[component(key = "load_effect")]
pub fn load_effect(
    /// Clear span.
    #[input(unit = "m")]
    span: f64,
    /// Uniform load.
    #[input(unit = "kN/m", default = 35.0)]
    load: f64,
) -> Result<Effects> {
    if span <= 0.0 {
        return Err(format!("the span must be above zero, and is {span} m").into());
    }
    Ok(Effects { moment: load * span * span / 8.0, shear: load * span / 2.0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_moment_is_a_load_times_an_eighth_of_the_span_squared() {
        assert_eq!(load_effect(24.0, 35.0).unwrap().moment, 2520.0);
    }
}
