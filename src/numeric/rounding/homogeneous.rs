//! Rounding in the members of a homogeneous model.

use crate::numeric::UNIT_ROUNDOFF;

/// How many roundings an entry of a computed mixture can be from the exact one: eight in each part,
/// one in its product with a weight, one for all the double-double sums, and one in rounding their
/// result.
pub(crate) const MIXTURE_ROUNDINGS: f64 = 11.0;

/// How far the low ends of a row of probabilities must stay below 1 for the row not to count as
/// full.
///
/// A row is full if half a unit in the last place of each low end makes up the difference. That is
/// at most one rounding of their sum. A second covers the rounding in that test.
pub(crate) const FULL_ROW: f64 = 2.0 * UNIT_ROUNDOFF;

/// The most by which widening the other entries of a row of probabilities moves what they leave of
/// 1.
///
/// Their ends move by four roundings of their sum. That sum may itself be four roundings above 1,
/// which the fifth covers.
pub(crate) const WIDENED_REMAINDER: f64 = 5.0 * UNIT_ROUNDOFF;

/// How far the exact ends of a row of probabilities may miss 1, if a set is to leave them alone.
///
/// A set moves them if they miss it by more than two roundings. Rounding the entries takes one, and
/// a quarter covers the double-double arithmetic. What is left admits any two decimals that sum to
/// 1.
pub(crate) const UNMOVED_MISS: f64 = 0.75 * UNIT_ROUNDOFF;

/// How far a member's rate, probability or reward may be from the sum of its addends, relative to
/// their sizes. Widening, the rounding of coefficients, cancelling entries and the length of a tick
/// come to under 50 roundings.
pub(crate) const FORM_SLACK: f64 = 128.0 * UNIT_ROUNDOFF;

/// The error of each operation in making a form, relative to the sizes of its addends. One rounding
/// is its own, and one is for an unknown that stands for a decimal.
pub(crate) const FORM_OPERATION: f64 = 2.0 * UNIT_ROUNDOFF;

/// The roundings of a coefficient of a polynomial, apart from those in its long sums.
const POLYNOMIAL_ROUNDINGS: f64 = 16.0;

/// Bounds the error in a polynomial whose coefficients, and the norms of its parts, are sums of so
/// many `terms`. It is relative to the norms of all the parts. The factor 2 covers the error of the
/// bound itself.
#[inline(always)]
pub(crate) fn polynomial_error(terms: usize) -> f64 {
    2.0 * (terms as f64 + POLYNOMIAL_ROUNDINGS) * UNIT_ROUNDOFF
}
