//! Which set the given numbers stand for: Lemma "Widening".
//!
//! A float is only near the number that was meant. That is harmless until large numbers cancel:
//! `1 - 0.7 - 0.3` is 5.6e-17, and what `1 - 3e-14` leaves of a row is 2.9976e-14. So a set is the
//! *widened* one, in which every limit on mass gives way by the fraction [`LAST_BITS`] of itself: the
//! ends of intervals, the weights of constraints, and the radius of a ball. Totals don't move, and
//! neither do zeros. The widened set is closed and convex, holds both the floats and the decimals
//! behind them, and grows with the given limits.
//!
//! Widening would let mass into an optional entry of a row that is already full. So such an entry
//! is closed when the set is built. A wider row is no fuller, so this is monotone too.
//!
//! A minimiser first finds the least row for the limits as given, which is a member of the widened
//! set. By weak duality the widened least value is lower by at most some *gap*. If that is small,
//! it joins the error; see [`Wanted`]. Otherwise the minimiser solves the widened problem itself.

use super::estimate::Estimate;
use super::speed::MOST_LOSS;
use crate::numeric::LAST_BITS;

/// The longest row for which a spare rounding covers the rounding of a gap, by Lemma "Gap".
const MOST_ENTRIES_WITH_GAP: usize = 1 << 21;

// The same lemma needs a gap to be at most this many times the error.
const _: () = assert!(MOST_LOSS <= 256.0);

/// What the caller of a minimiser will use, which decides how large a gap may join the error.
#[derive(Debug, Clone, Copy)]
pub enum Wanted {
    /// A solver will follow the row, and its margins allow only for rounding.
    Row,
    /// Only the bounds on its value are used.
    Value,
}

impl Wanted {
    /// Encloses both the `given` least value and the widened one, which is lower by at most `gap`,
    /// unless that would be too coarse, or the row has too many `entries`.
    ///
    /// By Lemma "Gap", a spare rounding in `given` covers the rounding of the gap itself.
    pub(super) fn with_gap(self, given: Estimate, gap: f64, entries: usize) -> Option<Estimate> {
        let allowed = match self {
            Self::Row => given.error,
            Self::Value => MOST_LOSS * given.error,
        };
        (gap <= allowed && entries <= MOST_ENTRIES_WITH_GAP)
            .then_some(Estimate { error: given.error + gap, ..given })
    }
}

/// Whether `mass` may be only what rounding left of `total`. A row with such an entry would show a
/// transition that nobody meant, so the widened row is used instead.
pub(super) fn is_leftover(mass: f64, total: f64) -> bool {
    0.0 < mass && mass <= LAST_BITS * total
}

/// The probability that was meant by `value`, which arithmetic such as `1 - 0.9 - 0.1` may have put
/// just outside the unit interval. A value that is further outside is left for a check to refuse.
pub(crate) fn clamp_probability(value: f64) -> f64 {
    let inside = value.clamp(0.0, 1.0);
    if (value - inside).abs() <= LAST_BITS { inside } else { value }
}

/// A range that also holds the decimals behind its ends, for a number that will be subtracted.
///
/// A step of one float keeps ranges in their order. An end such as 1 or 0.75 is its own decimal.
pub(crate) fn holding_decimals([low, high]: [f64; 2]) -> [f64; 2] {
    // At most seven digits before the point and eight after it, which a float always keeps.
    let is_exact = |end: f64| end.abs() < 1e7 && (end * 256.0).fract() == 0.0;
    [
        if is_exact(low) { low } else { low.next_down() },
        if is_exact(high) { high } else { high.next_up() },
    ]
}

/// An interval that holds two positive masses, given their rounded values. One that underflowed
/// has lost its digits, and perhaps its transition, so its neighbour stands in for it.
pub(super) fn holding_underflow([low, high]: [f64; 2]) -> [f64; 2] {
    [
        if low < f64::MIN_POSITIVE { low.next_down().max(0.0) } else { low },
        if high < f64::MIN_POSITIVE { high.next_up() } else { high },
    ]
}

/// Gives no mass to the entries that need none.
pub(super) fn close_optional(intervals: &mut [[f64; 2]]) {
    intervals.iter_mut().filter(|[low, _]| *low == 0.0).for_each(|interval| *interval = [0.0; 2]);
}
