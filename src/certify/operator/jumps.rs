//! The rows that earn jump rewards, which change the costs that a set's kernel gets.

use super::terms::JumpCosts;
use crate::model::Dynamics;
use crate::numeric::{Lanes, vectorised};
use crate::sets::{CostRoom, OperatorInput, Rows, look_ahead};

/// The targets and the rewards of each row that has some. The other rows are empty.
pub(super) struct RewardedRows(Rows<f64>);

impl RewardedRows {
    pub fn new(dynamics: &Dynamics) -> Self {
        let model = dynamics.model;
        let mut rows = Rows::empty();
        for x in 0..model.states {
            if dynamics.has_jump_rewards(x) {
                for &y in model.set.targets(x) {
                    let is_named = (y as usize) < model.states;
                    rows.push(y, if is_named { dynamics.jump_reward(x, y as usize) } else { 0.0 });
                }
            }
            rows.end_row();
        }
        Self(rows)
    }

    #[inline(always)]
    pub fn has(&self, state: usize) -> bool {
        !self.0.row(state).0.is_empty()
    }

    /// The least rows of the states from `first` on, which all have rewards. Mass that may go
    /// anywhere goes to the cheapest of the `candidates` and the state itself.
    ///
    /// Rows are non-negative, so moving each cost outward past its rounding moves the least value
    /// outward too.
    pub fn bound(
        &self,
        dynamics: &Dynamics,
        input: &OperatorInput,
        costs: &JumpCosts,
        candidates: &[usize],
        first: usize,
        out: &mut [Lanes],
    ) {
        let model = dynamics.model;
        let mut room = CostRoom::default();
        vectorised(
            #[inline(always)]
            || {
                for (x, out) in (first..).zip(out) {
                    look_ahead(input.values, &self.0, x);
                    let centre = input.centre(x);
                    let mut anywhere = Lanes::splat(f64::INFINITY);
                    for &y in candidates.iter().chain(model.open.then_some(&x)) {
                        let reward = dynamics.jump_reward(x, y);
                        anywhere = anywhere.min(costs.bound(input.values[y] - centre, reward));
                    }
                    let (targets, rewards) = self.0.row(x);
                    let row = room.slots(targets.len());
                    for ((cost, &y), &reward) in row.iter_mut().zip(targets).zip(rewards) {
                        *cost = match y as usize {
                            y if y == model.states => anywhere,
                            y => costs.bound(input.values[y] - centre, reward),
                        };
                    }
                    let least = std::slice::from_mut(out);
                    model.set.least_in_lanes(x, row, least, input.request);
                }
            },
        );
    }
}
