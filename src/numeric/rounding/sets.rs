//! Rounding in the least rows of sets. The proofs are in `docs/methods/sets.md`.

use crate::numeric::units::UNIT_ROUNDOFF;

/// Moving an estimate outward, relative to its value plus its error: 1 in adding this margin to the
/// error, and 1 in the move.
pub(crate) const ESTIMATE_MOVE_ROUNDING: f64 = 4.0 * UNIT_ROUNDOFF;

/// Moving a cost outward, relative to the cost: 1 in the difference, and 1 in the move.
pub(crate) const COST_MOVE_ROUNDING: f64 = 4.0 * UNIT_ROUNDOFF;

/// Adding one hull's value to an estimate, relative to the sum: 1.
pub(crate) const HULL_SUM_ROUNDING: f64 = UNIT_ROUNDOFF;

/// Adding one hull's bound in the kernel, relative to the sum: 1 in adding, and 1 in moving
/// outward.
pub(crate) const HULL_MOVE_ROUNDING: f64 = 3.0 * UNIT_ROUNDOFF;

/// The error of a dot product is more than twice this fraction of its value.
pub(crate) const LEAST_RELATIVE_ROUNDING: f64 = 8.0 * UNIT_ROUNDOFF;

/// The fraction of its mass by which an accepted pivot can fail a test, in units of `sum_error`: 1
/// that the test tolerates, or 2 if that underflows, and 1 in the sum that it tests.
pub(crate) const PIVOT_MISS_SUMS: f64 = 3.0;

/// What the dense ball's transfer saves, in units of `sum_error`: 1 in the running mass, and 1 in
/// the sum over the ranks.
pub(crate) const WALK_SUMS: f64 = 2.0;

/// A thin set is this wide for each rounding of its matrix, and for two more: 1 in multiplying an
/// entry, and 1 spare. The factor 2 covers the terms of second order.
pub(crate) const THIN_SET_ROUNDING: f64 = 2.0 * UNIT_ROUNDOFF;

/// From a stored end to the exact one: 8 by Lemma "Least row", and 2 for the terms of second order.
pub(crate) const STORED_ROW_ROUNDING: f64 = 10.0 * UNIT_ROUNDOFF;
