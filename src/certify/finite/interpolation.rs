//! Bounds the values of many terminal functions from those of a few, by Lemma "Interpolation".
//!
//! A lower bound is concave in the terminal function, and an upper bound convex. So inside a
//! polytope it lies between the mean of its values at the corners, and a reflection of such a mean
//! in its value at the centre. The two agree if one policy is best throughout the polytope.

use std::iter::once;

use crate::certify::operator::Layout;
use crate::numeric::{Enclosure, Lanes};
use crate::query::Side;

/// A larger terminal function is refused. That of a question is far smaller.
const LARGEST_ANCHOR: f64 = 1e250;

/// A proposal for one side: a polytope whose corners are `centre ± axis`, for each of the `axes`.
pub(crate) struct Frame {
    pub centre: Vec<f64>,
    pub axes: Vec<Vec<f64>>,
    /// For each function, the multiples of the axes that lead from the centre to a point near it.
    /// Their sizes sum to at most 1.
    pub coordinates: Vec<Vec<f64>>,
}

/// A point of the polytope, as a mean of the centre and one corner on each axis.
struct Weights {
    centre: Enclosure,
    coordinates: Vec<f64>,
}

/// Two enclosures, of numbers between which a value lies.
#[derive(Clone, Copy)]
pub(crate) struct Between(Enclosure, Enclosure);

impl Between {
    pub fn hull(self) -> Enclosure {
        self.0.without_nan().hull(self.1.without_nan())
    }

    /// Roughly the distance between them, which no effort would close.
    pub fn gap(self) -> f64 {
        (self.0.low - self.1.high).max(self.1.low - self.0.high)
    }
}

pub(super) struct Interpolation {
    layout: Layout,
    /// For each side of the layout, and each function.
    weights: Vec<Vec<Weights>>,
}

impl Interpolation {
    /// Takes one frame for each side of the layout. Also returns the *anchors*, whose values are
    /// needed: the centre, and then both corners of each axis. They are widened until the
    /// polytope holds all that the `functions` enclose. `None` if the frames are unfit.
    pub fn new(
        layout: Layout,
        functions: &[&[Lanes]],
        frames: &[Frame],
    ) -> Option<(Self, Vec<Vec<Lanes>>)> {
        let states = functions.first()?.len() - 1;
        let axes = frames.first()?.axes.len();
        let is_fit = |frame: &Frame| frame.has_shape(states, axes, functions.len());
        if frames.len() != layout.sides().len() || !frames.iter().all(is_fit) {
            return None;
        }
        let weights_of =
            |frame: &Frame| frame.coordinates.iter().map(|point| Weights::new(point)).collect();
        let weights = frames.iter().map(weights_of).collect::<Option<_>>()?;
        let interpolation = Self { layout, weights };

        let mut anchors = vec![vec![Lanes::ZERO; states + 1]; 1 + 2 * axes];
        for x in 0..states {
            let of_side = |(&side, frame): (&Side, &Frame)| {
                frame.anchors(x, functions.iter().map(|values| layout.unpack(values[x], side)))
            };
            let by_side: Vec<_> = layout.sides().iter().zip(frames).map(of_side).collect();
            for (k, anchor) in anchors.iter_mut().enumerate() {
                anchor[x] = layout.pack(|side| by_side[interpolation.index_of(side)][k]);
                if !anchor[x].0.iter().all(|end| end.abs() <= LARGEST_ANCHOR) {
                    return None;
                }
            }
        }
        Some((interpolation, anchors))
    }

    /// Writes into `found` the enclosures of the value of the `function` with this index, given the
    /// `values` of the anchors. Says whether `is_gap` held in any state.
    pub fn write(
        &self,
        function: usize,
        values: &[Vec<Lanes>],
        found: &mut [Lanes],
        is_gap: impl Fn(Between) -> bool,
    ) -> bool {
        let states = found.len() - 1;
        let mut has_gap = false;
        for (x, lanes) in found[..states].iter_mut().enumerate() {
            let mut hulls = [Enclosure::ANYTHING; 2];
            for &side in self.layout.sides() {
                let value = self.value(function, values, side, x);
                has_gap |= is_gap(value);
                hulls[side as usize] = value.hull();
            }
            *lanes = self.layout.pack(|side| hulls[side as usize]);
        }
        has_gap
    }

    /// Where the value of the `function` with this index lies in state `x`, given the `values` of
    /// the anchors.
    fn value(&self, function: usize, values: &[Vec<Lanes>], side: Side, x: usize) -> Between {
        let weights = &self.weights[self.index_of(side)][function];
        let at = |anchor: usize| self.layout.unpack(values[anchor][x], side);
        let centre = at(0);
        let from_centre = centre.times(weights.centre.low).hull(centre.times(weights.centre.high));
        let mean = |direction: f64| {
            weights.coordinates.iter().enumerate().fold(from_centre, |sum, (axis, &coordinate)| {
                let corner = 1 + 2 * axis + usize::from(direction * coordinate < 0.0);
                sum + at(corner).times(coordinate.abs())
            })
        };
        Between(mean(1.0), centre.times(2.0) - mean(-1.0))
    }

    fn index_of(&self, side: Side) -> usize {
        self.layout.sides().iter().position(|&held| held == side).unwrap_or(0)
    }
}

impl Frame {
    /// Whether it has these sizes, and only finite numbers.
    fn has_shape(&self, states: usize, axes: usize, functions: usize) -> bool {
        let is_vector = |entries: &Vec<f64>, length: usize| {
            entries.len() == length && entries.iter().all(|entry| entry.abs() <= LARGEST_ANCHOR)
        };
        self.axes.len() == axes
            && self.coordinates.len() == functions
            && once(&self.centre).chain(&self.axes).all(|vector| is_vector(vector, states))
            && self.coordinates.iter().all(|point| is_vector(point, axes))
    }

    /// Each anchor's entry for state `x`, in which the functions have these `values`.
    fn anchors(&self, x: usize, values: impl Iterator<Item = Enclosure>) -> Vec<Enclosure> {
        let centre = Enclosure::point(self.centre[x]);
        let axes = self.axes.iter().map(|axis| Enclosure::point(axis[x]));
        let distance = |(value, point): (Enclosure, &Vec<f64>)| {
            let moves = axes.clone().zip(point).map(|(axis, &coordinate)| axis.times(coordinate));
            moves.fold(value - centre, |rest, step| rest - step).without_nan().magnitude()
        };
        let fit_error = values.zip(&self.coordinates).map(distance).fold(0.0, f64::max);
        let widened = centre + Enclosure::new(-fit_error, fit_error);
        once(widened).chain(axes.flat_map(|axis| [widened + axis, widened - axis])).collect()
    }
}

impl Weights {
    /// `None` unless the point is certainly in the polytope.
    fn new(coordinates: &[f64]) -> Option<Self> {
        let sizes = coordinates.iter().map(|coordinate| Enclosure::point(coordinate.abs()));
        let centre = sizes.fold(Enclosure::point(1.0), |rest, size| rest - size);
        (centre.low >= 0.0).then(|| Self { centre, coordinates: coordinates.to_vec() })
    }
}

#[cfg(test)]
mod tests;
