//! Tries pivots until one gives a bound.

use super::dual::PivotRow;
use super::search::{hinted, search};
use crate::numeric::Lanes;
use crate::sets::input::Request;
use crate::sets::row_set::{RowSet, lane_by_minimising};

/// Bounds the least value of the `row` of `state` in `set`, whose `costs` are each within one
/// rounding. It tries the hinted pivots, then searches for others, and only then asks the set to sort.
#[inline(always)]
pub(in crate::sets) fn pivoted_bound(
    set: &impl RowSet,
    state: usize,
    row: &impl PivotRow,
    costs: &[Lanes],
    request: Request,
) -> Lanes {
    let stale = request.hints.get(request.first_hint + state);
    if let Some(hint) = stale {
        let found = row.dual(costs, hinted(costs, hint)).bound(costs.len(), request.outward);
        if !found.unsettled().any_positive() {
            return found.bound;
        }
    }
    let hint = search(row, costs, stale);
    request.hints.set(request.first_hint + state, hint);
    let mut found = row.dual(costs, hinted(costs, hint)).bound(costs.len(), request.outward);
    let unsettled = found.unsettled();
    if unsettled.any_positive() {
        for lane in (0..request.lanes).filter(|&lane| unsettled[lane] > 0.0) {
            found.bound[lane] = lane_by_minimising(set, state, costs, lane, request.outward[lane]);
        }
    }
    found.bound
}
