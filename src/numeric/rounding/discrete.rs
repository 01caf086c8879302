//! Rounding in long discrete horizons. The ledger of docs/methods/discrete.md lists the same counts.

use crate::numeric::UNIT_ROUNDOFF;

/// Makes the size of a control point of a forward difference so large that four roundings of it
/// cover ten of its terms: 4 that the terms bring, 1 in their difference, 3 in the odds, and 1 each
/// in the product and the sum.
pub(crate) const DIFFERENCE_INFLATION: f64 = 3.0;

/// Either sum of a single step, relative to the sizes of its terms. A distance has the most: 3 in a
/// difference of double-doubles, 1 in adding the drift, and 1 in moving outward.
pub(crate) const SINGLE_STEP_ROUNDING: f64 = 8.0 * UNIT_ROUNDOFF;
