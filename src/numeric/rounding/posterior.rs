//! Rounding in posteriors and in maximal sequences.

use crate::numeric::UNIT_ROUNDOFF;

/// The outward move of a product, relative to its computed size; see Lemma "Scaled product".
///
/// It covers two roundings: that of the product, and that of adding the move. The half that is left
/// covers the three roundings that act on the move itself.
pub(crate) const SCALED_PRODUCT: f64 = 2.5 * UNIT_ROUNDOFF;

/// The outward move of a logarithm to the base 2; see Lemma "Logarithms".
///
/// The series is off by less than `3.3 u`, and four roundings of the number itself add `5.8 u`.
pub(crate) const LOGARITHM_MOVE: f64 = 11.0 * UNIT_ROUNDOFF;
