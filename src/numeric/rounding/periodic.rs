//! Rounding in phases over unbounded time.

use crate::numeric::{DoubleDouble, UNIT_ROUNDOFF};

/// The factor by which a stand-in for `+∞` exceeds the formula of Lemma "Stand-ins".
///
/// It covers three roundings: one in the reward, and two in the length. So `1 + 4u` would do, but a
/// larger stand-in costs nothing, and the product with 2 is exact.
pub(crate) const STAND_IN_INFLATION: f64 = 2.0;

/// The error in a difference of two levels, beside the sizes of the differences of their parts.
///
/// Lemma "Levels" needs half of this. The rest covers the tails that the sizes leave out, two
/// roundings in the margin, and its underflow.
pub(crate) const LEVEL_ROUNDOFF: f64 = 4.0 * DoubleDouble::ROUNDOFF;

/// The relative error of `1 - exp(-α t)`: one rounding in the product, two in the exponential, and
/// one more for the margin itself.
pub(crate) const DRAIN_ROUNDING: f64 = 4.0 * UNIT_ROUNDOFF;
