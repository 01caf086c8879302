//! Choices that affect only the time taken and the last digits of a width. The lemmas hold whatever
//! the functions here return, and for any [`MOST_LOSS`] up to 256.

use super::rows::Rows;
use crate::numeric::{Lanes, UNDERFLOW, prefetch};

/// How many times its own rounding error a cheap bound on a row may lose, before an exact one is
/// computed. It keeps twelve digits.
pub(super) const MOST_LOSS: f64 = 256.0;

/// A loss below this never calls for the exact bound, which allows as much for underflow.
pub(super) const NEGLIGIBLE_LOSS: f64 = UNDERFLOW;

/// The ranks that a dense ball walks between two looks at whether its budgets have run out.
pub(super) const RANKS_PER_LOOK: usize = 8;

/// The most combinations of vertices from several hulls that one state lists for lumping.
pub(super) const MOST_LISTED_ROWS: usize = 64;

/// How many numbers a set of polytopes may keep about the corners that it has visited.
pub(super) const CORNER_CACHE: isize = 2_000_000;

/// From so many entries on, a polytope has too many corners to walk through them in rationals.
pub(super) const LONG_ROW: usize = 10;

/// How many of the corners that were guessed to be least such a polytope keeps.
pub(super) const GUESSED_CORNERS: usize = 64;

/// Starts to load what a row a little after `state` will read, if the values outgrow the cache.
#[inline(always)]
pub(crate) fn look_ahead<T>(values: &[Lanes], rows: &Rows<T>, state: usize) {
    /// The values of this many states fit in a core's own cache.
    const CACHED_STATES: usize = 50_000;
    /// Valuing this many rows takes about as long as a load from memory.
    const AHEAD: usize = 4;
    /// In bytes.
    const CACHE_LINE: usize = 64;
    if values.len() > CACHED_STATES && state + AHEAD < rows.states() {
        let (targets, entries) = rows.row(state + AHEAD);
        targets.iter().for_each(|&y| prefetch(&values[y as usize]));
        entries.iter().step_by(CACHE_LINE / size_of::<T>()).for_each(prefetch);
    }
}

/// Whether a ball with this centre is quicker with every entry stored, so that its rows can share
/// one sort. That takes enough states to repay the sort, and an eighth of the entries.
pub(super) fn is_dense<T>(centre: &Rows<T>) -> bool {
    const FEWEST_STATES: usize = 16;
    const ONE_ENTRY_IN: usize = 8;
    let states = centre.states();
    states >= FEWEST_STATES && centre.stored() >= states * (states / ONE_ENTRY_IN)
}
