//! Proposes a policy and a reply from approximate values, in plain floats.
//!
//! Without a discount, the player who pulls the values away from 0 can lose everything by a tie, since
//! "stay" looks as good as "go". So that player switches only for a gain that is beyond the noise. The
//! other may be greedy.

mod acceleration;
mod gains;
mod sweeps;

use super::game::Game;
use crate::certify::member_matrix::MemberMatrix;
use crate::certify::unbounded::range_at_infinity;
use crate::model::dynamics::Candidates;
use crate::model::policy::{Choice, RowPolicy};
use crate::model::{Discount, Dynamics};
use crate::numeric::{Enclosure, UNIT_ROUNDOFF};
use crate::query::distance;
use crate::runtime::{Halting, Runtime};

/// Stands for an infinite value, and leaves room to multiply it by a rate.
const ENDLESS: f64 = 1e200;

/// The noise of a drift, relative to the size of its terms.
const ROUNDING_NOISE: f64 = 8.0 * UNIT_ROUNDOFF;

/// The most sweeps of value iteration in one round.
const MOST_SWEEPS: usize = 100;

/// The tolerance of the values by which strategies are first improved, relative to the user's...
const QUICK_PART: f64 = 1e-3;

/// ...and the finest that is worth asking for.
const FINEST_RTOL: f64 = 1e-13;

/// How small a gain may be that leads to a switch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scrutiny {
    /// It must matter within a few hundred moves.
    Quick,
    /// It must exceed the widths of the narrowest enclosures.
    Close,
    /// It must only exceed rounding, since the values are often better than their enclosures.
    Credulous,
}

impl Scrutiny {
    /// The tolerance of the values, given the user's.
    pub fn rtol(self, wanted: f64) -> f64 {
        if self == Self::Quick { (QUICK_PART * wanted).max(FINEST_RTOL) } else { FINEST_RTOL }
    }
}

/// Both players' strategies, and the values by which they are improved.
pub(super) struct Strategies<'a> {
    game: Game<'a>,
    dynamics: Dynamics<'a>,
    discount: Discount,
    /// The controller's choice in each state.
    pub picks: Vec<u32>,
    /// Nature's row for each choice, if it is nature who improves.
    rows: Option<RowPolicy<'a>>,
    /// For each choice, the value of its state as nature minimises it, and how far off that may be.
    values: Vec<f64>,
    doubts: Vec<f64>,
    /// Whether no strategy has been evaluated yet.
    is_unevaluated: bool,
    candidates: Candidates,
    best: Choice,
}

/// How quickly the value would rise under one row.
#[derive(Clone, Copy)]
struct RowDrift {
    value: f64,
    noise: f64,
}

impl RowDrift {
    /// Whether it is surely further in a `direction` than the `other`.
    fn beats(self, other: Self, direction: f64) -> bool {
        direction * (self.value - other.value) > self.noise + other.noise
    }
}

impl<'a> Strategies<'a> {
    /// They start from the values at time 0, and from these `picks`.
    pub fn new(game: Game<'a>, picks: Vec<u32>) -> Self {
        let dynamics = game.dynamics();
        let count = dynamics.model.states;
        let terminal = game.question.definitions[0].terminal();
        let values: Vec<f64> =
            (0..count).map(|c| terminal.map_or(0.0, |f| game.side.sign() * f[c])).collect();
        let candidates = dynamics.candidates(0..count, |choice| values[choice]);
        let (discount, doubts) = (dynamics.discount_factors(), vec![0.0; count]);
        Self {
            game,
            dynamics,
            discount,
            picks,
            rows: None,
            values,
            doubts,
            is_unevaluated: true,
            candidates,
            best: Choice::default(),
        }
    }

    /// From now on it is nature who improves, from its best rows.
    pub fn hand_to_nature(&mut self) {
        let mut rows = RowPolicy::new(self.dynamics.model);
        for choice in 0..self.values.len() {
            self.best_drift(choice);
            rows.adopt(choice, &self.best);
        }
        self.rows = Some(rows);
    }

    /// Takes in the value of each state.
    pub fn learn(&mut self, values: &[Enclosure], scrutiny: Scrutiny) {
        self.is_unevaluated = false;
        let least_doubt = scrutiny.rtol(self.game.options.rtol);
        let range = range_at_infinity(self.game.question);
        for choice in 0..self.values.len() {
            let owner = self.game.choices().owner(choice);
            let value = self.game.side.conjugate(values[owner]);
            let [low, high] = [value.low, value.high].map(|end| end.clamp(-ENDLESS, ENDLESS));
            self.values[choice] = match (low == -ENDLESS, high == ENDLESS) {
                (true, false) => high,
                (false, true) => low,
                _ => low.midpoint(high),
            };
            self.doubts[choice] = match scrutiny {
                Scrutiny::Quick => {
                    let ends = [0.0, range.low, range.high].map(|end| distance(values[owner], end));
                    (high - low).max(least_doubt * ends.into_iter().fold(ENDLESS, f64::min))
                }
                Scrutiny::Close => high - low,
                Scrutiny::Credulous => 0.0,
            };
        }
        self.candidates =
            self.dynamics.candidates(0..self.values.len(), |choice| self.values[choice]);
    }

    /// Lets the player who improves do so, and says whether it switched.
    pub fn improve(&mut self, scrutiny: Scrutiny, runtime: &Runtime) -> Halting<bool> {
        if self.rows.is_some() {
            return self.follow_gains(runtime);
        }
        let sweeps = self.sweep(runtime)?;
        let looks_closer = sweeps == MOST_SWEEPS || (sweeps == 0 && scrutiny != Scrutiny::Quick);
        Ok((looks_closer && self.follow_gains(runtime)?) || sweeps > 0)
    }

    /// The best of some choices that surely beats the one that is `held`, or else that one.
    fn best_among(
        &self,
        choices: impl Iterator<Item = (usize, RowDrift)>,
        held: (usize, RowDrift),
    ) -> (usize, RowDrift) {
        let direction = self.game.direction();
        let better = choices.filter(|(_, drift)| drift.beats(held.1, direction));
        better
            .max_by(|a, b| (direction * a.1.value).total_cmp(&(direction * b.1.value)))
            .unwrap_or(held)
    }

    /// How far a `drift` of a `choice` surely moves its value in a `direction`, or 0.
    fn gain(&self, choice: usize, drift: RowDrift, direction: f64) -> f64 {
        let excess = direction * drift.value - drift.noise;
        if excess > 0.0 {
            excess / (self.dynamics.model.exits[choice] + self.discount.drain)
        } else {
            0.0
        }
    }

    /// The policy that is greedy for the values.
    pub fn greedy_picks(&mut self) -> Vec<u32> {
        let (choices, direction) = (self.game.choices(), self.game.direction());
        let mut best_of = |x| {
            let each =
                choices.of(x).map(|choice| (direction * self.best_drift(choice).value, choice));
            each.reduce(|best, other| if other.0 > best.0 { other } else { best })
                .map_or(x, |best| best.1)
        };
        (0..choices.states).map(|x| best_of(x) as u32).collect()
    }

    /// Nature's rows if it improves them, and otherwise those that are greedy for the values.
    pub fn reply(&self) -> MemberMatrix {
        let greedy =
            self.game.reply(|from, to| self.values[to] - self.values[from], |y| self.values[y]);
        let Some(rows) = &self.rows else { return greedy };
        let mut reply = MemberMatrix::empty(self.dynamics.model);
        (0..self.values.len()).for_each(|_| reply.push_from_policy(rows, &greedy));
        reply
    }

    fn cost(&self, choice: usize, target: usize) -> f64 {
        let difference = self.values[target] - self.values[choice];
        self.discount.kept * difference
            + self.game.side.sign() * self.dynamics.jump_reward(choice, target)
    }

    /// The drift of nature's best row for a `choice`, which is left in `best`.
    fn best_drift(&mut self, choice: usize) -> RowDrift {
        let (model, mut best) = (self.dynamics.model, std::mem::take(&mut self.best));
        let cost = |target| self.cost(choice, target);
        let (least, anywhere) = self.dynamics.resolve(choice, model.states, &self.candidates, cost);
        best.minimise(model, choice, |y| if y < model.states { cost(y) } else { least }, anywhere);
        let drift = self.drift(choice, best.entries(model, choice));
        self.best = best;
        drift
    }

    fn drift(&self, choice: usize, row: impl Iterator<Item = (usize, f64)>) -> RowDrift {
        let owner = |choice| self.game.choices().owner(choice);
        let reward = self.game.side.sign() * self.dynamics.reward(choice);
        let drained = self.discount.drain * self.values[choice];
        let mut drift = RowDrift {
            value: reward - drained,
            noise: ROUNDING_NOISE * (reward.abs() + drained.abs()),
        };
        for (target, mass) in row {
            let cost = self.cost(choice, target);
            drift.value += mass * cost;
            drift.noise += mass * ROUNDING_NOISE * cost.abs();
            if owner(target) != owner(choice) {
                let size = self.values[target].abs() + self.values[choice].abs();
                drift.noise +=
                    mass * (ROUNDING_NOISE * size + self.doubts[target] + self.doubts[choice]);
            }
        }
        drift
    }
}
