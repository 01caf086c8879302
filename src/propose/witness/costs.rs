//! What each row of a set is worth at given values, and so which matrix is best.

use crate::certify::member_matrix::{MemberMatrix, MemberRow};
use crate::model::Dynamics;
use crate::numeric::{Lanes, UNDERFLOW, UNIT_ROUNDOFF};
use crate::query::Side;
use crate::sets::{Scratch, Time};

/// A row gives way only to one that is better by this many times the rounding of their values.
const CLEAR_IMPROVEMENT: f64 = 2.0;

/// The cost of each transition at one moment.
pub(super) struct Costs<'a> {
    dynamics: Dynamics<'a>,
    side: Side,
    /// The value of each state, after the discount of a step.
    values: Vec<f64>,
}

/// The sum of a row's masses times their costs, and roughly its rounding error.
#[derive(Default)]
struct RowValue {
    sum: f64,
    noise: f64,
}

impl<'a> Costs<'a> {
    pub fn new(dynamics: Dynamics<'a>, side: Side, values: &[Lanes]) -> Self {
        let kept = dynamics.discount_factors().kept;
        let middle = |&Lanes([one_end, other_end, ..]): &Lanes| kept * one_end.midpoint(other_end);
        Self {
            dynamics,
            side,
            values: values[..dynamics.model.states].iter().map(middle).collect(),
        }
    }

    /// The best matrix. A row of `held` stays unless another is clearly better.
    pub fn best_matrix(&self, held: Option<&MemberMatrix>) -> MemberMatrix {
        let dynamics = &self.dynamics;
        let states = 0..dynamics.model.states;
        let candidates = dynamics.candidates(states.clone(), |y| self.values[y]);
        let mut matrix = MemberMatrix::empty(dynamics.model);
        let mut scratch = Scratch::default();
        for x in states {
            let best = MemberRow::least(dynamics, x, &candidates, |y| self.of(x, y), &mut scratch);
            let stays = |held: &&MemberMatrix| {
                let new = self.of_row(x, best.entries());
                let old = self.of_row(x, held.rows().iter(x));
                let margin = CLEAR_IMPROVEMENT * (new.noise + old.noise);
                dynamics.is_stopped(x) || old.sum <= new.sum + margin + UNDERFLOW
            };
            match held.filter(stays) {
                Some(held) => matrix.push_from(held),
                None => matrix.push(best),
            }
        }
        matrix
    }

    /// How much `new` gains over `old`, summed over the states.
    pub fn gain(&self, old: &MemberMatrix, new: &MemberMatrix) -> f64 {
        let of_row = |x: usize, matrix: &MemberMatrix| self.of_row(x, matrix.rows().iter(x)).sum;
        (0..self.values.len()).map(|x| of_row(x, old) - of_row(x, new)).sum()
    }

    fn of(&self, x: usize, y: usize) -> f64 {
        (self.values[y] - self.centre(x)) + self.side.sign() * self.dynamics.jump_reward(x, y)
    }

    fn of_row(&self, x: usize, entries: impl Iterator<Item = (usize, f64)>) -> RowValue {
        entries.fold(RowValue::default(), |row, (y, mass)| {
            let cost = self.of(x, y);
            RowValue {
                sum: row.sum + mass * cost,
                noise: row.noise + mass * (cost.abs() + self.centre(x).abs()) * UNIT_ROUNDOFF,
            }
        })
    }

    /// The value that a transition from `x` gives up.
    fn centre(&self, x: usize) -> f64 {
        if self.dynamics.model.time == Time::Continuous { self.values[x] } else { 0.0 }
    }
}
