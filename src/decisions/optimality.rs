//! Proves from a policy's own values that it is optimal: Lemma "No better action".

use super::game::Game;
use crate::certify::operator::{Layout, Operator};
use crate::certify::unbounded::range_at_infinity;
use crate::error::LARGEST_VALUE;
use crate::numeric::{Enclosure, Lanes};
use crate::query::Kind;
use crate::runtime::{Halting, Runtime};
use crate::sets::Time;

impl Game<'_> {
    /// Whether the controller pulls the values away from 0, or a discount gives the equations one solution.
    pub fn is_controller_s_to_improve(&self) -> bool {
        let range = self.goal.conjugate(range_at_infinity(self.question));
        self.question.discount > 0.0 || range.low < 0.0
    }

    /// Whether the policy that `picks` these choices is optimal over unbounded time, given enclosures of its
    /// `values`. Ties, and infinite values, may keep that from being shown.
    pub fn is_optimal(
        &self,
        picks: &[u32],
        values: &[Enclosure],
        runtime: &Runtime,
    ) -> Halting<bool> {
        let (choices, dynamics) = (self.choices(), self.dynamics());
        let is_usable = |value: &Enclosure| value.magnitude() <= LARGEST_VALUE;
        if self.question.kind == Kind::Average
            || !self.is_controller_s_to_improve()
            || !values.iter().all(is_usable)
        {
            return Ok(false);
        }
        let layout = Layout::new(self.side.alone());
        let of_choice = |choice| layout.pack(|_| values[choices.owner(choice)]);
        let mut lanes: Vec<Lanes> =
            (0..choices.count()).map(of_choice).chain([Lanes::ZERO]).collect();
        let mut results = vec![Lanes::ZERO; choices.count()];
        Operator::new(dynamics, layout.roles(), runtime).bound(&mut lanes, &mut results)?;

        // With the sign of the goal, the controller minimises.
        let best = self.goal.conjugate(range_at_infinity(self.question)).low;
        let is_no_better = |choice: usize| {
            let value = self.goal.conjugate(values[choices.owner(choice)]);
            let result = Enclosure::point(
                self.goal.conjugate(layout.unpack(results[choice], self.side)).low,
            );
            let drift = match choices.time() {
                Time::Discrete => result - Enclosure::point(value.high),
                Time::Continuous => {
                    let pace = dynamics.with_discount(choices.model.exits[choice]);
                    result - Enclosure::point(pace).times(value.width())
                }
            };
            value.high <= best || drift.low >= 0.0
        };
        let mut moving = (0..choices.states).filter(|&x| !dynamics.is_stopped(x));
        Ok(moving
            .all(|x| choices.of(x).filter(|&choice| choice != picks[x] as usize).all(is_no_better)))
    }
}
