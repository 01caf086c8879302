//! What an integration takes back from steps that advance each side by itself.

use crate::numeric::Enclosure;
use crate::query::Side;

/// One side's proved values. Only this folder can name the trait, so no proposer can supply any.
pub(super) trait SideEnclosure {
    /// The side, and the time reached.
    fn place(&self) -> (Side, f64);

    /// The value of state `x` then, on the side's own terms.
    fn enclosure(&self, x: usize) -> Enclosure;
}
