//! The kernel of every row whose entries share one limit on their mass: Lemma "Pivot".
//!
//! Such a row's least value is the greatest value of a dual in one variable, the *pivot*. That is 0
//! or one of the costs. A kind of set only supplies its dual. Any pivot may be tried, so the
//! [`search`] for one bears on no bound.

mod hints;
mod search;

pub use hints::Hints;
use search::{hinted, search};

use super::input::Request;
use super::row_set::{RowSet, lane_by_minimising};
use super::speed::{MOST_LOSS, NEGLIGIBLE_LOSS};
use crate::numeric::rounding::sets::PIVOT_MISS_SUMS;
use crate::numeric::{Lanes, UNDERFLOW, sum_error, whole};

/// A row whose entries share a limit.
pub(super) trait PivotRow {
    /// The dual at `pivot`.
    fn dual(&self, costs: &[Lanes], pivot: Lanes) -> Dual;

    /// Each entry's weight if its cost is above a pivot, and if it isn't.
    fn weights(&self) -> impl Iterator<Item = [f64; 2]>;

    /// The total weight at which a `pivot` is high enough.
    fn needed(&self, pivot: Lanes) -> Lanes;
}

/// A row's dual at one pivot in each lane.
pub(super) struct Dual {
    pub value: Lanes,
    /// The error of `value` is within `sum_error` of this, with a rounding to spare.
    pub size: Lanes,
    /// Roughly the sum of the sizes of the least row's terms. No bound needs it.
    pub terms: Lanes,
    /// The greatest size of a cost.
    pub largest_cost: Lanes,
    /// Where both hold, `value` is the least value. If one fails, the pivot should fall, or rise.
    pub is_low_enough: MassTest,
    pub is_high_enough: MassTest,
}

/// The claim that one computed mass is at most another.
#[derive(Clone, Copy)]
pub(super) struct MassTest {
    pub smaller: Lanes,
    pub larger: Lanes,
}

impl MassTest {
    /// 1 where the claim fails by more than the relative `rounding`, and 0 elsewhere.
    #[inline(always)]
    fn fails(self, rounding: f64) -> Lanes {
        (self.larger * (1.0 + rounding)).if_below(self.smaller, Lanes::splat(1.0), Lanes::ZERO)
    }

    /// The smaller mass, or 0 where the claim holds by more than the relative `rounding`.
    #[inline(always)]
    fn mass_in_doubt(self, rounding: f64) -> Lanes {
        self.larger.if_below(self.smaller * (1.0 + rounding), self.smaller, Lanes::ZERO)
    }
}

/// What a dual proves. The last three fields are 1 or 0.
pub(super) struct DualBound {
    /// Valid in the lanes that aren't [unsettled](Self::unsettled).
    pub bound: Lanes,
    too_high: Lanes,
    too_low: Lanes,
    /// The error is so large beside the least row's terms that the bound is too coarse.
    too_coarse: Lanes,
}

impl DualBound {
    /// Positive in the lanes that need another pivot or another method.
    #[inline(always)]
    pub fn unsettled(&self) -> Lanes {
        whole(self.too_high + self.too_low + self.too_coarse)
    }
}

impl Dual {
    /// The bound in the direction `outward`, for a row of so many `entries`.
    #[inline(always)]
    pub fn bound(&self, entries: usize, outward: Lanes) -> DualBound {
        let rounding = sum_error(entries);
        let in_doubt = (self.is_low_enough.mass_in_doubt(rounding))
            .max(self.is_high_enough.mass_in_doubt(rounding));
        // Where only rounding decides a test, a little mass may have to move between any two costs.
        // Like `size`, this is in units of `rounding`.
        let feasibility_error = in_doubt * self.largest_cost * (2.0 * PIVOT_MISS_SUMS);
        let size = self.size + feasibility_error;
        let rounding_error = size * rounding;
        let underflow_error = self.largest_cost.if_positive(UNDERFLOW);
        // A size that has overflowed, or is NaN, is too coarse.
        let excess = size * (1.0 / MOST_LOSS) - self.terms;
        DualBound {
            bound: whole(self.value + outward * (rounding_error + underflow_error)),
            too_high: self.is_low_enough.fails(rounding),
            too_low: self.is_high_enough.fails(rounding),
            too_coarse: excess.if_below(
                Lanes::splat(NEGLIGIBLE_LOSS),
                Lanes::ZERO,
                Lanes::splat(1.0),
            ),
        }
    }
}

/// Bounds the least value of the `row` of `state` in `set`, whose `costs` are each within one
/// rounding. It tries the hinted pivots, then searches for others, and only then asks the set to sort.
#[inline(always)]
pub(super) fn pivoted_bound(
    set: &impl RowSet,
    state: usize,
    row: &impl PivotRow,
    costs: &[Lanes],
    request: Request,
) -> Lanes {
    let stale = request.hints.get(state);
    if let Some(hint) = stale {
        let found = row.dual(costs, hinted(costs, hint)).bound(costs.len(), request.outward);
        if !found.unsettled().any_positive() {
            return found.bound;
        }
    }
    let hint = search(row, costs, stale);
    request.hints.set(state, hint);
    let mut found = row.dual(costs, hinted(costs, hint)).bound(costs.len(), request.outward);
    let unsettled = found.unsettled();
    if unsettled.any_positive() {
        for lane in (0..request.lanes).filter(|&lane| unsettled[lane] > 0.0) {
            found.bound[lane] = lane_by_minimising(set, state, costs, lane, request.outward[lane]);
        }
    }
    found.bound
}
