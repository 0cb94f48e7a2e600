//! Integrals over a polygon's area, as sums over its edges (Green's theorem).

use crate::rings::{Ring, edges};

/// Of 1, x, y, x², y² and xy.
#[derive(Default)]
pub struct Integrals {
    pub area: f64,
    pub x: f64,
    pub y: f64,
    pub xx: f64,
    pub yy: f64,
    pub xy: f64,
}

impl Integrals {
    /// About `(x0, y0)`. Holes run clockwise, so they subtract.
    pub fn of(rings: &[Ring], x0: f64, y0: f64) -> Self {
        let mut sum = Self::default();
        for (from, to) in rings.iter().flat_map(edges) {
            let (x1, y1, x2, y2) = (from.x - x0, from.y - y0, to.x - x0, to.y - y0);
            let cross = x1 * y2 - x2 * y1;
            sum.area += cross / 2.0;
            sum.x += cross * (x1 + x2) / 6.0;
            sum.y += cross * (y1 + y2) / 6.0;
            sum.xx += cross * (x1 * x1 + x1 * x2 + x2 * x2) / 12.0;
            sum.yy += cross * (y1 * y1 + y1 * y2 + y2 * y2) / 12.0;
            sum.xy += cross * (x1 * (2.0 * y1 + y2) + x2 * (y1 + 2.0 * y2)) / 24.0;
        }
        sum
    }
}
