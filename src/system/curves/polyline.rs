//! A few boxes whose convex hull holds a curve of differences, by Lemma "Polyline".
//!
//! One box around the whole curve would forget that two differences cancel.

use super::interval::{Interval, Vector};

/// The width of a box may be this share of the difference in it...
const SLACK: f64 = 0.05;

/// ...or this many times what it was, when a vertex is dropped.
const WIDENING: f64 = 1.1;

/// A box may also be this many times as wide as the rounding in it.
const ROUNDING: f64 = 1e3;

/// No width below this matters, even beside a probability of 0.
const LEAST_WIDTH: f64 = 1e-60;

/// How closely boxes are to follow a curve.
#[derive(Debug, Clone, Copy)]
pub(super) struct Fidelity {
    /// A width that doesn't matter in any difference.
    negligible: f64,
}

/// Boxes for a step from one of the `ends` to the other, which leaves its chord by a share of
/// `bend` and stays within `during`.
pub(super) fn segment(ends: [&Vector; 2], bend: &Vector, during: &Vector) -> [Vector; 2] {
    let entry = |end: &Vector, x: usize| {
        let bend = bend[x].hull(Interval::ZERO);
        if bend.width() < during[x].width() { end[x] + bend } else { during[x] }
    };
    ends.map(|end| (0..end.len()).map(|x| entry(end, x)).collect())
}

impl Fidelity {
    pub fn new(negligible: f64) -> Self {
        Self { negligible: negligible.max(LEAST_WIDTH) }
    }

    /// Whether a `segment` adds little to the rounding in the `exact` differences at its end.
    pub fn is_thin(&self, segment: &[Vector; 2], exact: &Vector) -> bool {
        let ends = segment[0].iter().zip(&segment[1]).zip(exact);
        ends.into_iter().all(|((&first, &last), exact)| {
            last.width() <= self.slack(first, last) / 2.0 + ROUNDING * exact.width()
        })
    }

    /// How wide a difference may be that has these two values.
    fn slack(&self, a: Interval, b: Interval) -> f64 {
        SLACK * a.magnitude().max(b.magnitude()) + self.negligible
    }

    /// Drops each vertex that its neighbours can cover by growing a little.
    pub fn simplify(&self, vertices: &mut Vec<Vector>) {
        if vertices.len() <= 2 {
            return;
        }
        let widths = |vertex: &Vector| vertex.iter().map(|z| z.width()).collect::<Vec<f64>>();
        let mut kept: Vec<(Vec<f64>, Vector)> = Vec::new();
        for mut next in std::mem::take(vertices) {
            let own = widths(&next);
            if let [.., (before, first), (_, middle)] = &mut kept[..] {
                let growth = self.growth(first, middle, &next);
                let is_little = |x: usize| {
                    let bearable =
                        |width: f64, z: Interval| (WIDENING * width).max(self.slack(z, middle[x]));
                    let fits = |width: f64, z: Interval| {
                        z.width() + growth[x].width() <= bearable(width, z)
                    };
                    growth[x].width() <= self.negligible
                        || (fits(before[x], first[x]) && fits(own[x], next[x]))
                };
                if (0..growth.len()).all(is_little) {
                    for end in [first, &mut next] {
                        end.iter_mut().zip(&growth).for_each(|(z, &growth)| *z = *z + growth);
                    }
                    kept.pop();
                }
            }
            kept.push((own, next));
        }
        *vertices = kept.into_iter().map(|(_, vertex)| vertex).collect();
    }

    /// What to add to both `first` and `last`, so that `middle` lies in a mixture of the two.
    fn growth(&self, first: &Vector, middle: &Vector, last: &Vector) -> Vector {
        let (mut along, mut length) = (0.0, 0.0);
        for ((&a, &b), &c) in first.iter().zip(middle).zip(last) {
            let scaled =
                |z: Interval| (z.low + z.high) / (self.slack(a, c) + a.width() + c.width());
            along += (scaled(b) - scaled(c)) * (scaled(a) - scaled(c));
            length += (scaled(a) - scaled(c)).powi(2);
        }
        let share = if along / length > 0.0 { (along / length).min(1.0) } else { 0.0 };
        let share = Interval::point(Interval::point(share).low);
        let shortfall = |end: fn(Interval) -> f64, x: usize| {
            let [a, b, c] = [first, middle, last].map(|vertex| Interval::point(end(vertex[x])));
            b - share.mix(a, c)
        };
        let entry = |x| {
            Interval::new(
                shortfall(|z| z.low, x).low.min(0.0),
                shortfall(|z| z.high, x).high.max(0.0),
            )
        };
        (0..middle.len()).map(entry).collect()
    }
}
