//! The scale of errors where gains and losses cancel.
//!
//! The proof's weight must then allow for the greatest loss in every state for the whole time, even
//! if the process soon stops or is discounted. So the steps carry all their error instead, and
//! measure it by the *gross value*: roughly what a state would be worth if no reward were negative.

use crate::certify::finite::implicit::WeightedEnclosure;
use crate::propose::linear::{Norm, Resolvent};
use crate::runtime::Halting;

/// A scale needs no more than this relative accuracy.
const SOLVER_ERROR: f64 = 0.1;

/// For each state, with the least weight added.
pub(super) struct GrossValues(Vec<f64>);

impl GrossValues {
    /// Starts from the sizes of the present values. The offset of the `enclosure` is the least weight.
    pub fn new(enclosure: &WeightedEnclosure) -> Self {
        Self(enclosure.centre().iter().map(|value| value.head.abs() + enclosure.offset()).collect())
    }

    pub fn weights(&self) -> &[f64] {
        &self.0
    }

    /// Those a time of this `length` later, by an implicit Euler step under the frozen rows of
    /// `start`, which `resolvent` holds.
    pub fn after(
        &self,
        length: f64,
        start: &WeightedEnclosure,
        resolvent: &mut Resolvent,
    ) -> Halting<Self> {
        let (dynamics, least) = (start.dynamics(), start.offset());
        let earned = |x: usize| {
            let of_jump = |(y, rate): (usize, f64)| rate * dynamics.jump_reward(x, y).abs();
            dynamics.reward(x).abs() + start.frozen().listed(x).map(of_jump).sum::<f64>()
        };
        let sources = resolvent.placed(|x| (self.0[x] - least) / length + earned(x));
        let weights = resolvent.placed(|x| length / (SOLVER_ERROR * self.0[x]));
        let later = resolvent
            .solutions(1.0 / length + dynamics.discount_factors().drain, weights, Norm::Largest)
            .solve(&sources, None)?;
        Ok(Self((0..later.len()).map(|x| later[resolvent.place(x)].max(0.0) + least).collect()))
    }
}
