//! Finds a row's pivots without sorting. The right one is the least *candidate* that is high
//! enough, where the candidates are the costs and 0.

use std::array::from_fn;

use super::dual::PivotRow;
use crate::numeric::{Lanes, sum_error, vectorised, whole};
use crate::runtime::checkpoint;
use crate::sets::hints::Hint;

/// In a row with more entries, trying all candidates is slower than narrowing a bracket.
const SHORT_ROW: usize = 32;

/// So many candidates are tried side by side, which keeps the processor busy.
const AT_ONCE: usize = 4;

/// A hint that has gone stale is usually a rank or two off, so this many tries in a long row go to
/// the nearest candidate.
const NEAREST_TRIES: usize = 2;

/// Multiples of this, less their whole parts, put the entries in an order that looks random.
const GOLDEN_RATIO: u32 = 0x9E37_79B9;

const NOWHERE: Lanes = Lanes::splat(f64::INFINITY);

/// The candidate at `place`: a cost, or 0 past the last of them.
#[inline(always)]
fn candidate(costs: &[Lanes], place: usize) -> &Lanes {
    costs.get(place).unwrap_or(&Lanes::ZERO)
}

/// The pivots that a `hint` stands for.
#[inline(always)]
pub(super) fn hinted(costs: &[Lanes], hint: Hint) -> Lanes {
    Lanes(from_fn(|lane| candidate(costs, hint[lane] as usize)[lane]))
}

/// Better pivots than those of the `stale` hint, if there was one.
#[inline(always)]
pub(super) fn search(row: &impl PivotRow, costs: &[Lanes], stale: Option<Hint>) -> Hint {
    let places = if costs.len() <= SHORT_ROW {
        among_all(row, costs)
    } else {
        by_brackets(row, costs, stale)
    };
    whole(places).0.map(|place| place as u32)
}

/// Tries all candidates, without a branch.
#[inline(always)]
fn among_all(row: &impl PivotRow, costs: &[Lanes]) -> Lanes {
    let rounding = sum_error(costs.len());
    let (mut least, mut best_place, mut place) = (NOWHERE, Lanes::ZERO, Lanes::ZERO);
    for first in (0..=costs.len()).step_by(AT_ONCE) {
        let pivots: [Lanes; AT_ONCE] = from_fn(|i| *candidate(costs, first + i));
        let mut totals = [Lanes::ZERO; AT_ONCE];
        for (&cost, [above, below]) in costs.iter().zip(row.weights()) {
            for (total, pivot) in totals.iter_mut().zip(pivots) {
                *total += pivot.if_below(cost, Lanes::splat(above), Lanes::splat(below));
            }
        }
        for (total, pivot) in whole(totals).into_iter().zip(pivots) {
            let needed = row.needed(pivot);
            let pivot = (total + total.abs() * rounding).if_below(needed, NOWHERE, pivot);
            best_place = pivot.if_below(least, place, best_place);
            least = least.min(pivot);
            place = place + 1.0;
        }
    }
    best_place
}

/// Each try that fails narrows a bracket around the right pivot, as in quickselect.
fn by_brackets(row: &impl PivotRow, costs: &[Lanes], stale: Option<Hint>) -> Lanes {
    let nearest_tries = if stale.is_some() { NEAREST_TRIES } else { 0 };
    let hint = stale.unwrap_or_default();
    let mut places = Lanes(hint.map(f64::from));
    let mut pivot = hinted(costs, hint);
    let [mut low, mut high] = [NOWHERE * -1.0, NOWHERE];
    vectorised(
        #[inline(always)]
        || {
            for tries in 0..=costs.len() {
                checkpoint(costs.len());
                let tried = pivot;
                let found = row.dual(costs, tried).bound(costs.len(), Lanes::ZERO);
                if !(found.too_high + found.too_low).any_positive() {
                    break;
                }
                // In a lane that is neither, the bracket closes.
                low = Lanes::ZERO.if_below(found.too_high, low, tried);
                high = Lanes::ZERO.if_below(found.too_low, high, tried);
                let mut best = NOWHERE;
                for place in 0..=costs.len() {
                    let cost = *candidate(costs, place);
                    let shuffled = Lanes::splat((place as u32).wrapping_mul(GOLDEN_RATIO).into());
                    let rank = if tries < nearest_tries { (cost - tried).abs() } else { shuffled };
                    let rank = low.if_below(cost, cost.if_below(high, rank, NOWHERE), NOWHERE);
                    pivot = rank.if_below(best, cost, pivot);
                    places = rank.if_below(best, Lanes::splat(place as f64), places);
                    best = best.min(rank);
                }
                if best == NOWHERE {
                    break;
                }
            }
        },
    );
    places
}
