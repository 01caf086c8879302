//! Bounds on the least value of one row of intervals, in four lanes at once and without sorting.

use std::array::from_fn;

use super::knapsack::minimise_knapsack;
use crate::numeric::rounding::sets::PIVOT_MISS_SUMS;
use crate::numeric::{Lanes, UNDERFLOW, sum_error};
use crate::sets::input::OperatorInput;
use crate::sets::last_bits::Wanted;
use crate::sets::row_set::Scratch;
use crate::sets::speed::{MOST_LOSS, MOST_PIVOT_TRIES, PivotHint, next_pivot};
use crate::sets::total::UNIT_TOTAL;

/// Without bounds on the total, each entry takes whichever end gives less. The costs are the values
/// less `centre`. This is Lemma "Independent entries".
#[inline(always)]
pub fn independent_bound(
    input: &OperatorInput,
    targets: &[u32],
    intervals: &[[f64; 2]],
    centre: Lanes,
) -> Lanes {
    let costs = targets.iter().map(
        #[inline(always)]
        |&y| input.values[y as usize] - centre,
    );
    independent_sum(costs, intervals, input.outward)
}

/// The same for any `costs`, in the direction `outward`.
#[inline(always)]
pub fn independent_sum(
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

/// A row of probabilities. It tries the hinted pivots, then their neighbours, and only then sorts.
/// A lane's bound comes from a pivot that passed the test of [`dual_bound`], or from the knapsack.
#[inline(always)]
pub fn probability_bound(
    input: &OperatorInput,
    targets: &[u32],
    intervals: &[[f64; 2]],
    hint: &mut PivotHint,
    scratch: &mut Scratch,
) -> Lanes {
    let mut tries = 0;
    let DualBound { mut bound, miss, cancellation } = loop {
        let hinted = |lane: usize| input.values[targets[hint[lane] as usize] as usize][lane];
        let pivot = Lanes(from_fn(hinted));
        let dual = dual_bound(input, targets, intervals, pivot);
        if !dual.miss.abs().max(dual.cancellation).any_positive() {
            return dual.bound;
        }
        tries += 1;
        if tries == MOST_PIVOT_TRIES || dual.miss == Lanes::ZERO {
            break dual;
        }
        for lane in (0..Lanes::COUNT).filter(|&lane| dual.miss[lane] != 0.0) {
            hint[lane] = next_pivot(input.values, targets, lane, pivot[lane], dual.miss[lane]);
        }
    };
    for lane in (0..Lanes::COUNT).filter(|&lane| miss[lane] != 0.0 || cancellation[lane] > 0.0) {
        scratch.load(targets, |y| input.values[y][lane]);
        let Scratch { costs, row, .. } = scratch;
        let least = minimise_knapsack(intervals, UNIT_TOTAL, costs, row, Wanted::Value);
        hint[lane] = least.pivot.unwrap_or(0) as u32;
        bound[lane] = input.bound(lane, least.estimate);
    }
    bound
}

struct DualBound {
    /// Valid in the lanes where `miss` is 0.
    bound: Lanes,
    /// 1 where the pivot's value is too high, and -1 where it is too low.
    miss: Lanes,
    /// Positive where the result is so much smaller than its terms that the bound is too coarse.
    cancellation: Lanes,
}

/// The knapsack's dual at `pivot`, by Lemma "Dual bound".
///
/// It is `pivot + Σ q (v - pivot)`, where `q` is the high end below the pivot and the low end
/// elsewhere. It is never above the least value, and equals it if the entries that are tied with
/// the pivot can bring the total of `q` to 1.
#[inline(always)]
fn dual_bound(
    input: &OperatorInput,
    targets: &[u32],
    intervals: &[[f64; 2]],
    pivot: Lanes,
) -> DualBound {
    let [mut sum, mut magnitude, mut largest_cost] = [Lanes::ZERO; 3];
    let [mut total_with_low_ties, mut total_with_high_ties] = [Lanes::ZERO; 2];
    for (&y, &ends) in targets.iter().zip(intervals) {
        let [low, high] = [Lanes::splat(ends[0]), Lanes::splat(ends[1])];
        let cost = input.values[y as usize] - pivot;
        let mass = cost.if_below(Lanes::ZERO, high, low);
        sum += mass * cost;
        magnitude += mass * cost.abs();
        largest_cost = largest_cost.max(cost.abs());
        total_with_low_ties += mass;
        total_with_high_ties += Lanes::ZERO.if_below(cost, low, high);
    }
    let value = pivot + sum;
    let rounding = sum_error(targets.len());
    let excess = total_with_low_ties - 1.0;
    let shortfall = Lanes::splat(1.0) - total_with_high_ties;

    // Where only rounding decides the test, a little mass may have to move at the largest cost.
    // Like the other parts of `size`, this is in units of `rounding`.
    let feasibility_error =
        (excess.max(shortfall) + rounding).if_positive(PIVOT_MISS_SUMS) * largest_cost;
    let size = pivot.abs() + magnitude + feasibility_error;
    let rounding_error = size * rounding;
    let underflow_error = (size + largest_cost).if_positive(UNDERFLOW);
    DualBound {
        bound: value + input.outward * (rounding_error + underflow_error),
        miss: (excess - rounding).if_positive(1.0) - (shortfall - rounding).if_positive(1.0),
        cancellation: size - value.abs() * MOST_LOSS,
    }
}
