//! Every multiple of the unit roundoff on which a bound depends, with the count behind it.

pub(crate) mod diagram;
pub(crate) mod discrete;
pub(crate) mod finite;
pub(crate) mod homogeneous;
pub(crate) mod operator;
pub(crate) mod periodic;
pub(crate) mod picard;
pub(crate) mod posterior;
pub(crate) mod sets;
pub(crate) mod stiff;
pub(crate) mod unbounded;

use super::units::UNIT_ROUNDOFF;

/// How many roundings an entry of a row may be from a member of its set, by Lemma "Least row".
pub(crate) const ROW_ROUNDINGS: f64 = 8.0;

/// The rounding of a cost, which is usually the difference of two values.
const COST_ROUNDINGS: f64 = 1.0;

/// One of these moves the sum outward, and one covers the rounding of a gap (Lemma "Gap").
const SPARE_ROUNDINGS: f64 = 7.0;

/// Covers the terms of second order, which are below `3 n u` of the error while `n ≤ 2³¹`.
const SECOND_ORDER_INFLATION: f64 = 1.000_001;

/// Bounds the error of a dot product of `terms` entries `q` and costs `c`, relative to the computed
/// sum of `|q̂ ĉ|`. By Lemma "Dot product", and apart from underflow,
///
/// ```text
/// |ŝ − Σ q c| + SPARE_ROUNDINGS u Σ |q̂ ĉ| ≤ sum_error(n) Σ |q̂ ĉ|.
/// ```
///
/// | Roundings | Source |
/// |---|---|
/// | `n` | A term meets one product and at most `n − 1` sums, in any order |
/// | [`ROW_ROUNDINGS`] | `q̂` against `q` |
/// | [`COST_ROUNDINGS`] | `ĉ` against `c` |
/// | [`SPARE_ROUNDINGS`] | Left to the caller |
#[inline(always)]
pub(crate) fn sum_error(terms: usize) -> f64 {
    // A signed number takes one instruction to convert, and kernels do this for every row.
    let terms = terms as isize as f64;
    let first_order_error =
        (terms + (ROW_ROUNDINGS + COST_ROUNDINGS + SPARE_ROUNDINGS)) * UNIT_ROUNDOFF;
    first_order_error * SECOND_ORDER_INFLATION
}
