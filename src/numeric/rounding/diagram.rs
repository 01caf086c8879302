//! Rounding in decision diagrams. The ledger of docs/methods/diagrams.md lists the same counts.

use crate::numeric::UNIT_ROUNDOFF;

/// The value of a node, relative to the sizes of its two terms: 1 in the weight, 1 in the product,
/// 1 in the sum and 1 in moving outward. One more covers the terms of second order.
pub(crate) const DECISION_ROUNDING: f64 = 5.0 * UNIT_ROUNDOFF;

/// A sum of two products that aren't negative, relative to itself: 1 in the product, 1 in the sum,
/// 1 in applying the factor and 1 in allowing for underflow. Two more cover the terms of second
/// order, and make 1 plus this a float.
pub(crate) const AMOUNT_ROUNDING: f64 = 6.0 * UNIT_ROUNDOFF;
