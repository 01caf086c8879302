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

/// Encloses a product, in which an end may be infinite. 0 times infinity is 0.
pub(super) fn product(a: Enclosure, b: Enclosure) -> Enclosure {
    let exact = |a: f64, b: f64| match a.min(b) {
        f64::INFINITY => Enclosure::point(f64::INFINITY),
        lesser => Enclosure::point(a.max(b)).times(lesser),
    };
    Enclosure::new(exact(a.low, b.low).low.max(0.0), exact(a.high, b.high).high)
}

/// Encloses a reciprocal. 0 and infinity are each other's.
pub(super) fn reciprocal(a: Enclosure) -> Enclosure {
    let exact = |a: f64| match a {
        0.0 => Enclosure::point(f64::INFINITY),
        f64::INFINITY => Enclosure::ZERO,
        _ => Enclosure::point(1.0).over(a),
    };
    Enclosure::new(exact(a.high).low.max(0.0), exact(a.low).high)
}

/// Encloses the quotient of any two numbers of these enclosures that aren't both 0. It is empty if
/// there are no others.
pub(super) fn quotient(a: Enclosure, b: Enclosure) -> Enclosure {
    let Enclosure { low, high } = product(a, reciprocal(b));
    Enclosure::new(if b.high == 0.0 { f64::INFINITY } else { low }, high)
}
