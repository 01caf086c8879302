//! Rounding in Picard steps. The ledger of docs/methods/switching.md lists the same counts.

use crate::numeric::UNIT_ROUNDOFF;

/// A point of a polynomial, relative to its centre: 1 in adding the centre.
pub(crate) const CENTRE_POINT_ROUNDING: f64 = 2.0 * UNIT_ROUNDOFF;

/// The same point, relative to the sizes of the terms: 1 in the basis, 1 in the product, 5 in the
/// sum, 1 in moving outward and 1 in adding the centre.
pub(crate) const TERMS_POINT_ROUNDING: f64 = 16.0 * UNIT_ROUNDOFF;

/// What a piece adds to an end of the drift's enclosure, relative to its length times the sizes of
/// its drifts: 1 in the basis, 1 in the product, 6 in the sum, 1 in moving outward and 1 in adding
/// it to that end.
pub(crate) const MEAN_DRIFT_ROUNDING: f64 = 12.0 * UNIT_ROUNDOFF;

/// The same, relative to what the earlier pieces have added: 1 in the sum.
pub(crate) const RUNNING_SUM_ROUNDING: f64 = 2.0 * UNIT_ROUNDOFF;

/// A deviation, relative to the step's length times the sizes of the ends and the drifts, plus the
/// sizes of the terms. A control point has 9 in the integral, 4 in the length and its product, and 1
/// in the difference. It takes 3 more to scale it. The gap has 6, and adding it all up 6.
pub(crate) const DEVIATION_ROUNDING: f64 = 32.0 * UNIT_ROUNDOFF;

/// Moves a short formula in positive numbers past its roundings. The defect has the most: 2 in a
/// product that may be twice the difference, 1 in that, 3 in the mean, 4 in the length and its
/// product, 1 in the last sum, and 1 in applying this factor.
pub(crate) const DEFECT_INFLATION: f64 = 1.0 + 16.0 * UNIT_ROUNDOFF;

/// The least end of an error line, relative to the sizes of its terms: 1 in the source, 2 in the
/// slope, 4 in the length and its product, and 2 in the sums that follow.
pub(crate) const LINE_ROUNDING: f64 = 12.0 * UNIT_ROUNDOFF;

/// The rise of a centre, relative to the sizes of its two ends: 4 in the length and its product,
/// and a half each in their mean and in half their difference.
pub(crate) const RISE_ROUNDING: f64 = 6.0 * UNIT_ROUNDOFF;

/// The new centre, relative to itself: 1 in the sum.
pub(crate) const CENTRE_ROUNDING: f64 = UNIT_ROUNDOFF;
