//! The least row of intervals with bounds on their total: Lemma "Knapsack".
//!
//! This is a continuous knapsack, whose greedy solution is known as O-maximisation: give each entry
//! its low end, then hand out the rest in order of increasing cost.

use smallvec::SmallVec;

use crate::numeric::{LAST_BITS, UNDERFLOW};
use crate::sets::estimate::Estimate;
use crate::sets::last_bits::{Wanted, is_leftover};
use crate::sets::total::{Ends, Total};

/// Writes a least row of the [widened](crate::sets::last_bits) intervals.
pub(crate) fn minimise_knapsack(
    intervals: &[[f64; 2]],
    total: [f64; 2],
    costs: &[f64],
    row: &mut [f64],
    wanted: Wanted,
) -> Estimate {
    let Greedy { pivot, meets_total } = greedy_row(intervals, Ends::Given, total, costs, row);
    let given = Estimate::dot(row, costs);
    let [_, most] = total;
    let estimate = match pivot {
        _ if !meets_total => None,
        // The gap is then four of the eight roundings that the error allows in each entry.
        None => Some(given),
        Some(pivot) if is_leftover(row[pivot], most) => None,
        Some(pivot) => wanted.with_gap(given, gap(row, costs, costs[pivot]), row.len()),
    };
    estimate.unwrap_or_else(|| {
        greedy_row(intervals, Ends::Widened, total, costs, row);
        Estimate::dot(row, costs)
    })
}

/// How far widening can lower the least value: `LAST_BITS Σ q |c - μ|`, for the pivot's cost `μ`.
/// It is infinite or not a number if a cost is infinite, and is then never accepted.
fn gap(row: &[f64], costs: &[f64], pivot_cost: f64) -> f64 {
    let terms = row.iter().zip(costs).map(|(mass, cost)| mass * (cost - pivot_cost).abs());
    let widening_error = LAST_BITS * terms.sum::<f64>();
    // With a pivot's cost of 0 these are the terms of the value, whose error covers their
    // underflow.
    let underflow_error = if pivot_cost == 0.0 { 0.0 } else { UNDERFLOW };
    widening_error + underflow_error
}

struct Greedy {
    /// The entry at which a bound on the total stopped the row, if one did.
    pivot: Option<usize>,
    /// Whether the row keeps to the bounds on its total.
    meets_total: bool,
}

/// Writes the least row within `ends`, by raising the entries in order of their costs.
///
/// A widened end is written as it was given, which is four roundings off. The pivot is at most five
/// off: four in its low end or two in the room, and one in adding them.
#[inline(always)]
fn greedy_row(
    intervals: &[[f64; 2]],
    ends: Ends,
    [least, most]: [f64; 2],
    costs: &[f64],
    row: &mut [f64],
) -> Greedy {
    let mut order: SmallVec<[(f64, usize); 32]> = SmallVec::new();
    for (i, &[low, high]) in intervals.iter().enumerate() {
        row[i] = low;
        // Widening gives a precise entry some width too.
        if low < high || (ends == Ends::Widened && high > 0.0) {
            order.push((costs[i], i));
        }
    }
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

    let mut total = Total::of_lows(ends, row.iter().copied());
    let lows_fit = total.room(most) >= 0.0;
    for &(cost, i) in &order {
        // A negative cost takes all the mass it may, and any other only what it must.
        let limit = if cost < 0.0 { most } else { least };
        let room = total.room(limit);
        if room <= 0.0 {
            return Greedy { pivot: (cost < 0.0).then_some(i), meets_total: lows_fit };
        }
        let [low, high] = intervals[i];
        total.raise([low, high]);
        if total.room(limit) <= 0.0 {
            row[i] = (low + room).min(high);
            return Greedy { pivot: Some(i), meets_total: lows_fit };
        }
        row[i] = high;
    }
    Greedy { pivot: None, meets_total: lows_fit && total.room(least) <= 0.0 }
}
