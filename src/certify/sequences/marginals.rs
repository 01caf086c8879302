//! Means over a few entries of a long row of intervals. See Lemma "Bounds on moves".

use crate::numeric::Enclosure;
use crate::runtime::checkpoint;
use crate::sets::{Wanted, minimise_knapsack};

/// A row of probabilities, or an initial law.
pub(super) struct Marginals<'a> {
    intervals: &'a [[f64; 2]],
    total: [f64; 2],
    /// The sum of the low ends, and that of the high ends.
    sums: [Enclosure; 2],
}

impl<'a> Marginals<'a> {
    pub fn new(intervals: &'a [[f64; 2]], total: [f64; 2]) -> Self {
        let sum = |end: usize| {
            intervals.iter().fold(Enclosure::ZERO, |sum, ends| sum + Enclosure::point(ends[end]))
        };
        Self { intervals, total, sums: [sum(0), sum(1)] }
    }

    /// Encloses every mean of values that are 0 but in some distinct `entries`. The others count as
    /// one entry, so the work doesn't depend on their number.
    pub fn means(&self, entries: &[(usize, Enclosure)]) -> Enclosure {
        checkpoint(1 + entries.len());
        let mut intervals: Vec<_> = entries.iter().map(|&(i, _)| self.intervals[i]).collect();
        let others = |end: usize| {
            intervals.iter().fold(self.sums[end], |sum, ends| sum - Enclosure::point(ends[end]))
        };
        if entries.len() < self.intervals.len() {
            intervals.push([others(0).low.max(0.0), others(1).high]);
        }
        let least = |cost: fn(Enclosure) -> f64| {
            let mut costs: Vec<f64> = entries.iter().map(|&(_, value)| cost(value)).collect();
            costs.resize(intervals.len(), 0.0);
            let mut row = vec![0.0; costs.len()];
            let mean = minimise_knapsack(&intervals, self.total, &costs, &mut row, Wanted::Value);
            mean.enclosure().low
        };
        Enclosure::new(least(|value| value.low), -least(|value| -value.high))
    }
}
