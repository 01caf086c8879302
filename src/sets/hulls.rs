//! Rows that are a sum of intervals and of points from convex hulls: Lemma "Hulls".
//!
//! A linear form is least at a vertex of each hull, and the hulls don't interact.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::estimate::{Estimate, least_of};
use super::input::{OperatorInput, Request};
use super::intervals::Intervals;
use super::restriction::Restriction;
use super::row_set::{IntervalRow, RowSet, block_by_rows, least_by_minimising, runs};
use super::rows::Rows;
use super::speed::MOST_LISTED_ROWS;
use super::time::Time;
use super::total::ANY_TOTAL;
use super::union::{position, union};
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::rounding::sets::{
    HULL_MOVE_ROUNDING, HULL_SUM_ROUNDING, LEAST_RELATIVE_ROUNDING,
};
use crate::numeric::{DoubleDouble, Lanes, sum_error, vectorised};
use crate::runtime::checkpoint;

/// The kernel's move of a cost may underflow. The term for underflow covers that, in all the
/// entries of a row, while no mass is above this.
const LARGEST_KERNEL_MASS: f64 = 1e40;

/// A non-negative sparse vector: positions in a row's targets, with their masses.
pub(super) type Vertex = Vec<(u32, f64)>;

/// Matrices whose rows come from convex hulls of given rows.
#[derive(Debug, Clone)]
pub struct Hulls {
    /// It lists every target of the hulls. A row with hulls has no bounds on its total.
    base: Intervals,
    vertices: Vertices,
    /// How far the total of a discrete row can be from 1, if that is more than the usual rounding.
    total_miss: Option<f64>,
}

/// Each state's hulls, each hull's vertices and each vertex's entries, as nested ranges.
#[derive(Debug, Clone)]
pub(super) struct Vertices {
    first_hulls: Vec<usize>,
    first_vertices: Vec<usize>,
    /// A row for each vertex, holding positions and masses.
    entries: Rows<(u32, f64)>,
    /// The most entries in a vertex.
    longest: usize,
    largest_mass: f64,
}

impl Vertices {
    pub fn new() -> Self {
        Self {
            first_hulls: vec![0],
            first_vertices: vec![0],
            entries: Rows::empty(),
            longest: 0,
            largest_mass: 0.0,
        }
    }

    /// Adds a hull to the current state. Equal vertices are stored once.
    pub fn push_hull(&mut self, targets: &[u32], vertices: &[Vertex]) {
        let mut seen = HashSet::new();
        for vertex in vertices {
            let bits: Vec<_> = vertex.iter().map(|&(i, mass)| (i, mass.to_bits())).collect();
            checkpoint(1 + bits.len());
            if seen.insert(bits) {
                for &(i, mass) in vertex {
                    self.entries.push(targets[i as usize], (i, mass));
                    self.largest_mass = self.largest_mass.max(mass);
                }
                self.entries.end_row();
                self.longest = self.longest.max(vertex.len());
            }
        }
        self.first_vertices.push(self.entries.states());
    }

    pub fn end_state(&mut self) {
        self.first_hulls.push(self.first_vertices.len() - 1);
    }

    /// The hulls of the rows that a `restriction` has.
    fn copy_of(&self, restriction: &Restriction) -> Self {
        let mut copy =
            Self { longest: self.longest, largest_mass: self.largest_mass, ..Self::new() };
        for (source, targets) in restriction.rows() {
            for hull in self.hulls(source) {
                for masses in hull.map(|vertex| self.masses(vertex)) {
                    masses
                        .iter()
                        .for_each(|&entry| copy.entries.push(targets[entry.0 as usize], entry));
                    copy.entries.end_row();
                }
                copy.first_vertices.push(copy.entries.states());
            }
            copy.end_state();
        }
        copy
    }

    #[inline(always)]
    fn has_hulls(&self, states: Range<usize>) -> bool {
        self.first_hulls[states.start] < self.first_hulls[states.end]
    }

    /// The numbers of the vertices of each hull of `state`.
    #[inline(always)]
    fn hulls(&self, state: usize) -> impl Iterator<Item = Range<usize>> {
        let firsts = &self.first_vertices[self.first_hulls[state]..=self.first_hulls[state + 1]];
        firsts.windows(2).map(|pair| pair[0]..pair[1])
    }

    /// Callers count the work of a row by its targets, which is far too little for a large hull.
    #[inline(always)]
    fn checkpoint_if_many(&self, hull: &Range<usize>) {
        const MANY_VERTICES: usize = 16;
        if hull.len() >= MANY_VERTICES {
            checkpoint(hull.len() * self.longest);
        }
    }

    #[inline(always)]
    fn masses(&self, vertex: usize) -> &[(u32, f64)] {
        self.entries.row(vertex).1
    }
}

impl Hulls {
    /// Each row lies in the convex hull of that row in `matrices`.
    pub fn new(time: Time, matrices: Vec<Rows<f64>>) -> Result<Self> {
        let matrices = (matrices.into_iter())
            .map(|matrix| Ok(Intervals::precise(time, matrix)?.rows))
            .collect::<Result<Vec<_>>>()?;
        let states = matrices.first().map_or(0, Rows::states);
        if states == 0 || matrices.iter().any(|matrix| matrix.states() != states) {
            return Err(Error::new(
                ErrorKind::Mismatch,
                "give one or more vertices, all of the same size",
            ));
        }
        let mut base = Rows::empty();
        let mut vertices = Vertices::new();
        for x in 0..states {
            let targets = union(matrices.iter().flat_map(|matrix| matrix.row(x).0).copied());
            targets.iter().for_each(|&y| base.push(y, [0.0; 2]));
            base.end_row();
            let placed =
                |(y, [mass, _]): (usize, [f64; 2])| (position(&targets, y as u32) as u32, mass);
            let hull: Vec<Vertex> =
                matrices.iter().map(|matrix| matrix.iter(x).map(placed).collect()).collect();
            vertices.push_hull(&targets, &hull);
            vertices.end_state();
        }
        Ok(Self::from_parts(Intervals::independent(time, base), vertices, None))
    }

    pub(super) fn from_parts(base: Intervals, vertices: Vertices, total_miss: Option<f64>) -> Self {
        Self { base, vertices, total_miss }
    }

    /// Whether Lemma "Hull kernel" applies.
    fn suits_kernel(&self) -> bool {
        self.total_miss.is_none() && self.vertices.largest_mass <= LARGEST_KERNEL_MASS
    }

    /// Adds a bound on the least vertex of each hull of `state` to that on its `base`:
    /// Lemma "Hull kernel". `cost(target, position)` is that of an entry.
    #[inline(always)]
    fn add_hulls(
        &self,
        state: usize,
        base: Lanes,
        outward: Lanes,
        cost: impl Fn(u32, u32) -> Lanes,
    ) -> Lanes {
        // Costs that are moved outward by the error of a sum make every vertex's value a bound.
        let relative_error = sum_error(self.vertices.longest);
        let relative_move = outward * relative_error;
        let mut bound = base;
        for hull in self.vertices.hulls(state) {
            self.vertices.checkpoint_if_many(&hull);
            let mut least = Lanes::splat(f64::INFINITY);
            for vertex in hull {
                let (targets, masses) = self.vertices.entries.row(vertex);
                let mut value = Lanes::ZERO;
                for (&y, &(position, mass)) in targets.iter().zip(masses) {
                    let cost = cost(y, position);
                    value += (cost + relative_move * cost.abs()) * mass;
                }
                least = least.min(value);
            }
            let sum = bound + least;
            let addition_error = sum.abs() * HULL_MOVE_ROUNDING;
            bound = sum + outward * addition_error;
        }
        bound
    }
}

impl RowSet for Hulls {
    fn time(&self) -> Time {
        self.base.time()
    }

    fn states(&self) -> usize {
        self.base.states()
    }

    fn targets(&self, state: usize) -> &[u32] {
        self.base.targets(state)
    }

    fn minimise(&self, state: usize, costs: &[f64], row: &mut [f64]) -> Estimate {
        let Estimate { mut value, mut error } = self.base.minimise(state, costs, row);
        // Many hulls may add to one entry, which must still be within a few roundings.
        let mut sums: SmallVec<[DoubleDouble; 16]> = row.iter().map(|&mass| mass.into()).collect();
        for hull in self.vertices.hulls(state) {
            self.vertices.checkpoint_if_many(&hull);
            let (least, masses) = least_of(hull.map(|vertex| {
                let masses = self.vertices.masses(vertex);
                let terms = masses.iter().map(|&(i, mass)| (mass, costs[i as usize]));
                (Estimate::of_terms(terms), masses)
            }));
            masses.iter().for_each(|&(i, mass)| sums[i as usize] += mass);
            value += least.value;
            let addition_error = HULL_SUM_ROUNDING * value.abs();
            error += least.error + addition_error;
        }
        // Each hull has added two terms to the error, and those sums were rounded too.
        let summation_error = error * sum_error(2 * self.vertices.hulls(state).count());
        error += summation_error;
        row.iter_mut().zip(sums).for_each(|(mass, sum)| *mass = sum.head);
        if let Some(miss) = self.total_miss {
            // Dividing a row by its total moves its value by `miss` of itself. Here that is in
            // units of `error`.
            let rescaling_error = miss / LEAST_RELATIVE_ROUNDING;
            error *= 1.0 + rescaling_error;
            if self.base.total(state) == ANY_TOTAL {
                let total: DoubleDouble = row.iter().copied().sum();
                row.iter_mut().for_each(|mass| *mass /= total.head);
            }
        }
        if !value.is_finite() {
            return Estimate::beyond_floats(row.iter().copied().zip(costs.iter().copied()));
        }
        Estimate { value, error }
    }

    fn is_precise(&self) -> bool {
        (0..self.states()).all(|x| self.vertices.hulls(x).all(|hull| hull.len() == 1))
            && self.base.is_precise()
    }

    fn interval_rows(&self, state: usize) -> Option<Vec<IntervalRow>> {
        let mut rows = self.base.interval_rows(state).filter(|_| self.total_miss.is_none())?;
        for hull in self.vertices.hulls(state) {
            if rows.len() > 1 && rows.len() * hull.len() > MOST_LISTED_ROWS {
                return None;
            }
            let plus_vertex = |row: &IntervalRow, vertex| {
                let mut row = row.clone();
                let masses = self.vertices.entries.iter(vertex);
                row.entries.extend(masses.map(|(y, (_, mass))| (y as u32, [mass; 2])));
                row
            };
            rows = rows.iter().flat_map(|row| hull.clone().map(|v| plus_vertex(row, v))).collect();
        }
        Some(rows)
    }

    fn restricted(&self, restriction: &Restriction) -> Option<Arc<dyn RowSet>> {
        if self.vertices.entries.states() == 0 && self.total_miss.is_none() {
            return self.base.restricted(restriction);
        }
        let (base, vertices) = (self.base.copy_of(restriction), self.vertices.copy_of(restriction));
        Some(Arc::new(Self::from_parts(base, vertices, self.total_miss)))
    }

    fn hinted_rows(&self) -> usize {
        self.base.hinted_rows()
    }

    fn apply_block(&self, input: &OperatorInput, first: usize, out: &mut [Lanes]) {
        if !self.suits_kernel() {
            return block_by_rows(self, input, first, out);
        }
        // The base lists every target, so its bound covers underflow in the hulls too.
        self.base.apply_block(input, first, out);
        if !self.vertices.has_hulls(first..first + out.len()) {
            return;
        }
        vectorised(
            #[inline(always)]
            || {
                for (state, out) in (first..).zip(out) {
                    let centre = input.centre(state);
                    *out = self.add_hulls(
                        state,
                        *out,
                        input.request.outward,
                        #[inline(always)]
                        |y, _| input.values[y as usize] - centre,
                    );
                }
            },
        );
    }

    fn least_in_lanes(&self, state: usize, costs: &[Lanes], least: &mut [Lanes], request: Request) {
        if !self.suits_kernel() {
            return least_by_minimising(self, state, costs, least, request);
        }
        self.base.least_in_lanes(state, costs, least, request);
        if !self.vertices.has_hulls(state..state + 1) {
            return;
        }
        vectorised(
            #[inline(always)]
            || {
                for (costs, least) in runs(costs, self.targets(state).len(), least) {
                    *least =
                        self.add_hulls(state, *least, request.outward, |_, i| costs[i as usize]);
                }
            },
        );
    }
}
