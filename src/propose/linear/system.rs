//! The linear equations of one precise chain.

use crate::numeric::DoubleDouble;
use crate::sets::Rows;

/// The equations `b(x) + Σ q(x, y) (z(y) - z(x)) - exit(x) z(x) = 0`. No rate is a self-loop.
pub(crate) struct LinearSystem {
    pub rates: Rows<f64>,
    pub exits: Vec<f64>,
}

impl LinearSystem {
    pub(super) fn size(&self) -> usize {
        self.rates.stored() + self.exits.len()
    }

    pub(super) fn residual(&self, x: usize, b: f64, z: &[DoubleDouble]) -> f64 {
        residual(&self.rates, self.exits[x], x, b, z)
    }
}

/// What `z` leaves of the equation of state `x`, which has this `exit` and this `b`.
#[inline]
pub(super) fn residual(rates: &Rows<f64>, exit: f64, x: usize, b: f64, z: &[DoubleDouble]) -> f64 {
    let flows = rates.iter(x).map(|(y, rate)| rate * z[y].minus_to_f64(z[x]));
    b + flows.sum::<f64>() - exit * z[x].head
}
