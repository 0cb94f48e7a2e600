//! Groups vertices into an outline and holes, and refuses what is not a section.

use crate::Vertex;

pub type Ring<'a> = Vec<&'a Vertex>;
type Edge<'a> = (&'a Vertex, &'a Vertex);

pub fn edges<'a>(ring: &Ring<'a>) -> impl Iterator<Item = Edge<'a>> {
    ring.iter().copied().zip(ring.iter().copied().cycle().skip(1))
}

/// The outline, anticlockwise, and then the holes, clockwise.
pub fn from_vertices(vertices: &[Vertex]) -> Result<Vec<Ring<'_>>, String> {
    let mut rings: Vec<Ring> = vec![Vec::new()];
    for vertex in vertices {
        match rings.iter_mut().find(|ring| hole(ring) == vertex.hole.as_deref()) {
            Some(ring) => ring.push(vertex),
            None => rings.push(vec![vertex]),
        }
    }
    for ring in &mut rings {
        // Drawing programs often repeat the first point to close a ring.
        let same = |a: &Vertex, b: &Vertex| (a.x, a.y) == (b.x, b.y);
        ring.dedup_by(|a, b| same(a, b));
        if ring.len() > 1 && same(ring[0], ring[ring.len() - 1]) {
            ring.pop();
        }
        if ring.len() < 3 {
            return Err(format!(
                "{} needs at least 3 different vertices, and has {}",
                name(ring),
                ring.len()
            ));
        }
    }
    refuse_crossings(&rings)?;
    for ring in &mut rings {
        let twice_area: f64 = edges(ring).map(|edge| side(edge, ring[0])).sum();
        if twice_area == 0.0 {
            return Err(format!("{} has no area: its vertices are in one line", name(ring)));
        }
        if (twice_area > 0.0) != hole(ring).is_none() {
            ring.reverse();
        }
    }
    for ring in &rings[1..] {
        if !contains(&rings[0], ring[0]) {
            return Err(format!("{} is outside the outline", name(ring)));
        }
        if let Some(other) =
            rings[1..].iter().find(|other| hole(other) != hole(ring) && contains(other, ring[0]))
        {
            return Err(format!("{} is inside {}", name(ring), name(other)));
        }
    }
    Ok(rings)
}

fn hole<'a>(ring: &Ring<'a>) -> Option<&'a str> {
    ring.first()?.hole.as_deref()
}

fn name(ring: &Ring) -> String {
    hole(ring).map_or("the outline".into(), |hole| format!("the hole `{hole}`"))
}

fn refuse_crossings(rings: &[Ring]) -> Result<(), String> {
    // Sorted by their left ends, so that only edges that overlap in x are compared.
    let left = |(a, b): Edge| a.x.min(b.x);
    let mut all: Vec<_> = rings.iter().flat_map(|ring| edges(ring).map(move |edge| (ring, edge))).collect();
    all.sort_by(|a, b| left(a.1).total_cmp(&left(b.1)));
    for (index, &(ring, (a, b))) in all.iter().enumerate() {
        for &(other, (c, d)) in all[index + 1..].iter().take_while(|next| left(next.1) <= a.x.max(b.x)) {
            let neighbours = std::ptr::eq(b, c) || std::ptr::eq(a, d);
            if !neighbours && meet((a, b), (c, d)) {
                let what = if a.hole == c.hole { "itself".into() } else { name(other) };
                return Err(format!(
                    "{} crosses {what}: the edge {}-{} meets {}-{}; check these vertices and their order",
                    name(ring),
                    a.name,
                    b.name,
                    c.name,
                    d.name
                ));
            }
        }
    }
    Ok(())
}

/// Positive where `point` is to the left of the edge.
fn side((a, b): Edge, point: &Vertex) -> f64 {
    (b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x)
}

/// For edges that overlap in x. The test in y tells apart those in one vertical line.
fn meet(one: Edge, two: Edge) -> bool {
    let reaches =
        |(a, b): Edge, (c, d): Edge| side((a, b), c) * side((a, b), d) <= 0.0 && a.y.max(b.y) >= c.y.min(d.y);
    reaches(one, two) && reaches(two, one)
}

fn contains(ring: &Ring, point: &Vertex) -> bool {
    let to_the_right =
        |&(a, b): &Edge| (a.y > point.y) != (b.y > point.y) && (side((a, b), point) > 0.0) == (b.y > a.y);
    edges(ring).filter(to_the_right).count() % 2 == 1
}
