//! Rounding in implicit steps. The ledger of docs/methods/stiff.md lists the same counts.

use crate::numeric::UNIT_ROUNDOFF;

/// Moves a short formula in positive numbers past its roundings. No use has more than seven, that
/// of applying the factor included.
pub(crate) const FORMULA_INFLATION: f64 = 1.0 + 16.0 * UNIT_ROUNDOFF;

/// The cost of a jump at a control point, relative to the sizes of its terms. The error's term has
/// the most: 3 in a difference of double-doubles, 1 each in the share, the product and the sum of
/// the two ends, 1 in joining the other terms, and 1 in moving outward. A discount in discrete time
/// adds 2 in its factor and 1 in the product.
pub(crate) const POINT_COST_ROUNDING: f64 = 12.0 * UNIT_ROUNDOFF;

/// One state's condition, relative to the sizes of its terms. The slope has the most: 2 in a rise,
/// 1 each in its multiple and their sum, 3 in the length of the step, 1 each in its reciprocal and
/// the product, and 4 in the sums that follow.
pub(crate) const CONDITION_ROUNDING: f64 = 16.0 * UNIT_ROUNDOFF;

/// A control point less its error, in double-double, relative to the sum of their sizes. The error
/// has the most: `8 u²` each in its products, their sum, the difference and the move.
pub(crate) const LOWERED_POINT: f64 = 40.0 * UNIT_ROUNDOFF * UNIT_ROUNDOFF;

/// A multiple of a weight, relative to the sizes of the weight's terms: 3 in the weight, 1 in the
/// multiple, 1 in the product, and 2 in the sums that follow.
pub(crate) const WEIGHT_ROUNDING: f64 = 12.0 * UNIT_ROUNDOFF;
