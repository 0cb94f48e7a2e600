//! Closed-form values, and shapes that are not sections.

use super::*;

type Points<'a> = &'a [(f64, f64)];

const RECTANGLE: Points = &[(0.0, 0.0), (200.0, 0.0), (200.0, 400.0), (0.0, 400.0)];

fn section(outline: Points, hole: Points, axes: Axes) -> Result<Properties, String> {
    let points = outline.iter().chain(hole).enumerate();
    let hole = |index| (index >= outline.len()).then(|| "duct".into());
    let vertices = points.map(|(index, &(x, y))| Vertex { name: index.to_string(), x, y, hole: hole(index) });
    section_properties(vertices.collect(), axes)
}

#[track_caller]
fn close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-9 * expected.abs(), "{found} is not {expected}");
}

#[test]
fn a_rectangle_has_its_textbook_values() {
    let found = section(RECTANGLE, &[], Axes::Centroid).unwrap();
    close(found.I_x, 200.0 * 400f64.powi(3) / 12.0);
    close(found.W_x, 200.0 * 400f64.powi(2) / 6.0);
    close(found.angle, 0.0);
    close(section(RECTANGLE, &[], Axes::Origin).unwrap().I_x, 200.0 * 400f64.powi(3) / 3.0);
}

#[test]
fn a_clockwise_triangle_far_from_the_origin_has_inclined_axes() {
    let found = section(&[(1e9, 0.0), (1e9, 60.0), (1e9 + 60.0, 0.0)], &[], Axes::Centroid).unwrap();
    close(found.I_xy, -60f64.powi(4) / 72.0);
    close(found.I_1, 60f64.powi(4) / 24.0);
    close(found.angle, 45.0);
}

#[test]
fn a_hole_is_subtracted() {
    let hole = [(10.0, 10.0), (190.0, 10.0), (190.0, 390.0), (10.0, 390.0), (10.0, 10.0)];
    let found = section(RECTANGLE, &hole, Axes::Centroid).unwrap();
    close(found.area, 11600.0);
    close(found.I_x, (200.0 * 400f64.powi(3) - 180.0 * 380f64.powi(3)) / 12.0);
}

#[test]
fn what_is_not_a_section_is_refused() {
    let fault = |outline: Points, hole: Points| section(outline, hole, Axes::Centroid).unwrap_err();
    assert!(
        fault(&[(0.0, 0.0), (1.0, 1.0), (1.0, 0.0), (0.0, 1.0)], &[])
            .contains("itself: the edge 0-1 meets 2-3")
    );
    assert!(fault(&[], &[]).contains("at least 3"));
    assert!(fault(&[(0.0, 0.0), (1.0, 1.0), (2.0, 2.0)], &[]).contains("no area"));
    assert!(fault(RECTANGLE, &[(300.0, 1.0), (310.0, 1.0), (310.0, 9.0)]).contains("outside"));
    assert!(fault(RECTANGLE, &[(100.0, 1.0), (310.0, 1.0), (310.0, 9.0)]).contains("crosses"));
}
