//! Section properties of a polygon, with or without holes.

mod integrals;
mod rings;
#[cfg(test)]
mod tests;

use pxflow_guest::{Enum, Record, Results, Table, Trace, component};

use crate::integrals::Integrals;

#[derive(Clone, Debug, Record)]
pub struct Vertex {
    #[field(row_key)]
    pub name: String,
    #[field(unit = "mm")]
    pub x: f64,
    #[field(unit = "mm")]
    pub y: f64,
    /// The hole that this vertex belongs to. A vertex of the outline has none.
    #[field(optional)]
    pub hole: Option<String>,
}

#[derive(Clone, Copy, Debug, Enum)]
pub enum Axes {
    Centroid,
    Origin,
}

#[derive(Debug, Results)]
#[allow(non_snake_case)]
pub struct Properties {
    /// Area, less the holes.
    #[result(unit = "mm^2")]
    pub area: f64,
    /// The centroid's x.
    #[result(unit = "mm")]
    pub x_c: f64,
    /// The centroid's y.
    #[result(unit = "mm")]
    pub y_c: f64,
    /// Second moment about the x axis.
    #[result(unit = "mm^4")]
    pub I_x: f64,
    /// Second moment about the y axis.
    #[result(unit = "mm^4")]
    pub I_y: f64,
    /// Product of area.
    #[result(unit = "mm^4")]
    pub I_xy: f64,
    /// Major principal moment, about the centroid.
    #[result(unit = "mm^4")]
    pub I_1: f64,
    /// Minor principal moment, about the centroid.
    #[result(unit = "mm^4")]
    pub I_2: f64,
    /// From the x axis to the major axis, anticlockwise.
    #[result(unit = "deg")]
    pub angle: f64,
    /// Least elastic modulus about the centroid's x axis.
    #[result(unit = "mm^3")]
    pub W_x: f64,
    /// Least elastic modulus about the centroid's y axis.
    #[result(unit = "mm^3")]
    pub W_y: f64,
    /// The steps from the integrals to the results.
    pub trace: Trace,
}

/// Area, centroid, second moments, principal axes and elastic moduli of a polygon.
#[component(key = "section_properties", category = "Sections")]
pub fn section_properties(
    /// The corners of the outline and of each hole, in order, either way round.
    vertices: Table<Vertex>,
    /// The point that I_x, I_y and I_xy are taken about.
    #[setting(default = Axes::Centroid)]
    axes: Axes,
) -> Result<Properties, String> {
    let rings = rings::from_vertices(&vertices)?;
    // Integrating near the section keeps the digits that far-off coordinates would cancel.
    let near = rings[0][0];
    let Integrals { area, x, y, .. } = Integrals::of(&rings, near.x, near.y);
    let (x_c, y_c) = (near.x + x / area, near.y + y / area);
    let Integrals { xx: i_y, yy: i_x, xy, .. } = Integrals::of(&rings, x_c, y_c);

    // Rounding must not turn the axes of a symmetric section.
    let mean = (i_x + i_y) / 2.0;
    let settled = |value: f64| if value.abs() < mean * 1e-12 { 0.0 } else { value };
    let (i_xy, half) = (settled(xy), settled((i_x - i_y) / 2.0));
    let (i_1, i_2) = (mean + half.hypot(i_xy), mean - half.hypot(i_xy));
    let angle = (0.0 - i_xy).atan2(half).to_degrees() / 2.0;
    let c_x = rings[0].iter().map(|vertex| (vertex.x - x_c).abs()).fold(0.0, f64::max);
    let c_y = rings[0].iter().map(|vertex| (vertex.y - y_c).abs()).fold(0.0, f64::max);
    let (w_x, w_y) = (i_x / c_y, i_y / c_x);

    let mut trace = Trace::new();
    let a = ("A", area, "mm^2");
    let moments = [("I_xc", i_x, "mm^4"), ("I_yc", i_y, "mm^4"), ("I_xyc", i_xy, "mm^4")];
    trace.step("centroid_x", "S_y / A", &[("S_y", x_c * area, "mm^3"), a], ("x_c", x_c, "mm"));
    trace.step("centroid_y", "S_x / A", &[("S_x", y_c * area, "mm^3"), a], ("y_c", y_c, "mm"));
    for (key, sign, result) in [("major", '+', ("I_1", i_1, "mm^4")), ("minor", '-', ("I_2", i_2, "mm^4"))] {
        let formula = format!("(I_xc + I_yc) / 2 {sign} sqrt(((I_xc - I_yc) / 2)^2 + I_xyc^2)");
        trace.step(key, &formula, &moments, result).description("Principal moment, from Mohr's circle");
    }
    trace.step("modulus_x", "I_xc / c_y", &[moments[0], ("c_y", c_y, "mm")], ("W_x", w_x, "mm^3"));
    trace.step("modulus_y", "I_yc / c_x", &[moments[1], ("c_x", c_x, "mm")], ("W_y", w_y, "mm^3"));

    let (dx, dy) = match axes {
        Axes::Centroid => (0.0, 0.0),
        Axes::Origin => (x_c, y_c),
    };
    Ok(Properties {
        area,
        x_c,
        y_c,
        I_x: i_x + area * dy * dy,
        I_y: i_y + area * dx * dx,
        I_xy: i_xy + area * dx * dy,
        I_1: i_1,
        I_2: i_2,
        angle,
        W_x: w_x,
        W_y: w_y,
        trace,
    })
}
