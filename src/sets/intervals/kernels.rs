//! Bounds on the least value of one row of intervals, in four lanes at once and without sorting.

use crate::numeric::{Lanes, UNDERFLOW, sum_error};
use crate::sets::pivot::{Dual, MassTest, PivotRow};

/// Without bounds on the total, each entry takes whichever end gives less. This is
/// Lemma "Independent entries".
#[inline(always)]
pub fn independent_bound(
    costs: impl Iterator<Item = Lanes>,
    intervals: &[[f64; 2]],
    outward: Lanes,
) -> Lanes {
    let [mut sum, mut magnitude, mut largest_cost] = [Lanes::ZERO; 3];
    for (cost, &[low, high]) in costs.zip(intervals) {
        let term = (cost * low).min(cost * high);
        sum += term;
        magnitude += term.abs();
        largest_cost = largest_cost.max(cost.abs());
    }
    let rounding_error = magnitude * sum_error(intervals.len());
    let underflow_error = largest_cost.if_positive(UNDERFLOW);
    sum + outward * (rounding_error + underflow_error)
}

/// A row of intervals with bounds on its total.
pub(super) struct Knapsack<'a> {
    pub intervals: &'a [[f64; 2]],
    pub total: [f64; 2],
}

impl PivotRow for Knapsack<'_> {
    /// By Lemma "Dual of a knapsack" it is `τ pivot + Σ q (c - pivot)`, where `q` is the high end
    /// below the pivot and the low end elsewhere, and `τ` is the bound that the pivot's sign makes
    /// binding. That is the least value if the entries that are tied with the pivot can bring the
    /// total of `q` to `τ`.
    #[inline(always)]
    fn dual(&self, costs: &[Lanes], pivot: Lanes) -> Dual {
        let [mut sum, mut magnitude, mut terms, mut largest_cost] = [Lanes::ZERO; 4];
        let [mut total_with_low_ties, mut total_with_high_ties] = [Lanes::ZERO; 2];
        for (&cost, &[low, high]) in costs.iter().zip(self.intervals) {
            let [low, high] = [Lanes::splat(low), Lanes::splat(high)];
            let mass = cost.if_below(pivot, high, low);
            let term = mass * (cost - pivot);
            sum += term;
            magnitude += term.abs();
            terms += mass * cost.abs();
            largest_cost = largest_cost.max(cost.abs());
            total_with_low_ties += mass;
            total_with_high_ties += pivot.if_below(cost, low, high);
        }
        // At the pivot 0 the total may be anywhere between its bounds.
        let [least, most] = [Lanes::splat(self.total[0]), Lanes::splat(self.total[1])];
        let needed = self.needed(pivot);
        let allowed = Lanes::ZERO.if_below(pivot, least, most);
        Dual {
            value: needed * pivot + sum,
            size: needed * pivot.abs() + magnitude,
            terms: terms + ((needed - total_with_low_ties) * pivot).abs(),
            largest_cost,
            is_low_enough: MassTest { smaller: total_with_low_ties, larger: allowed },
            is_high_enough: MassTest { smaller: needed, larger: total_with_high_ties },
        }
    }

    #[inline(always)]
    fn weights(&self) -> impl Iterator<Item = [f64; 2]> {
        self.intervals.iter().copied()
    }

    #[inline(always)]
    fn needed(&self, pivot: Lanes) -> Lanes {
        pivot.if_below(Lanes::ZERO, Lanes::splat(self.total[1]), Lanes::splat(self.total[0]))
    }
}
