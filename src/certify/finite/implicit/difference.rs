//! What takes the place of the derivative in discrete time: Lemma "Forward difference".

use std::array::from_fn;

use super::polynomial::{MOST_GROUPS, Polynomial, SizedLanes};
use crate::numeric::Lanes;
use crate::numeric::rounding::discrete::DIFFERENCE_INFLATION;

const MOST_POINTS: usize = MOST_GROUPS * Lanes::COUNT;

/// An implicit step spans at least this many steps of a discrete chain, which is more than any
/// polynomial's degree. A power of two can be added to a late time without falling short.
pub(crate) const SHORTEST_SPAN: f64 = MOST_POINTS.next_power_of_two() as f64;

/// Takes `w(k + 1) - w(k)` of the polynomials over one span.
pub(super) struct ForwardDifference {
    /// `j / (h - j)` for each control point `j`, within three roundings.
    odds: [f64; MOST_POINTS],
}

impl ForwardDifference {
    /// The `length` is at least [`SHORTEST_SPAN`], and exact unless it is beyond 2⁵³.
    pub fn new(length: f64) -> Self {
        Self { odds: from_fn(|j| j as f64 / (length - j as f64)) }
    }

    /// The control points of the difference in state `x`, times the length. They are within four
    /// roundings of the size.
    pub fn rise(&self, polynomial: &Polynomial, group: usize, x: usize) -> SizedLanes {
        let [mut previous, mut previous_size] = [0.0; 2];
        let mut rise = SizedLanes { value: Lanes::ZERO, size: Lanes::ZERO };
        for (group, odds) in self.odds.chunks(Lanes::COUNT).enumerate().take(group + 1) {
            rise = polynomial.rise(group, x);
            for (lane, odds) in odds.iter().enumerate() {
                let (slope, size) = (rise.value[lane], rise.size[lane]);
                previous = slope + odds * (slope - previous);
                previous_size = (size + odds * (size + previous_size)) * DIFFERENCE_INFLATION;
                (rise.value[lane], rise.size[lane]) = (previous, previous_size);
            }
        }
        rise
    }
}
