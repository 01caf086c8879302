//! Arithmetic on enclosures of numbers that aren't negative, by Lemma "Amounts". It is quicker than
//! that of [`Enclosure`], and keeps an exact 0 exact.

use crate::numeric::rounding::diagram::AMOUNT_ROUNDING;
use crate::numeric::{Enclosure, UNDERFLOW};

/// Encloses `a b + c d`, for factors between 0 and 1.
#[inline]
pub(super) fn sum_of_products([a, b]: [Enclosure; 2], [c, d]: [Enclosure; 2]) -> Enclosure {
    let underflow = (a.high.min(b.high) + c.high.min(d.high)).min(UNDERFLOW);
    Enclosure::new(
        ((a.low * b.low + c.low * d.low) * (1.0 - AMOUNT_ROUNDING) - underflow).max(0.0),
        ((a.high * b.high + c.high * d.high) * (1.0 + AMOUNT_ROUNDING) + underflow).min(1.0),
    )
}
