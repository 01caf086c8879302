//! The values that a question can take, and the same question measured from another origin.

use crate::model::JumpRewards;
use crate::numeric::{Enclosure, extremes};
use crate::query::{Definition, Kind, OwnedQuestion, Payment, Question};

impl Question<'_> {
    /// The range of the terminal values, or else of the rewards.
    pub fn value_range(&self) -> Enclosure {
        extremes(self.definitions.iter().flat_map(Definition::values).copied())
    }

    /// The range of what one jump earns.
    pub fn jump_range(&self) -> Enclosure {
        let range = |d: &Definition| d.jump_rewards().map_or(Enclosure::ZERO, JumpRewards::range);
        self.definitions.iter().map(range).fold(range(&self.definitions[0]), Enclosure::hull)
    }

    /// The range of the terminal value, or of the reward per unit of time (Lemma "Range").
    ///
    /// Its finite ends are also the origins from which Lemma "Change of origin" lets a solver
    /// measure.
    pub fn range(&self) -> Enclosure {
        let mut range = self.value_range();
        if matches!(self.kind, Kind::Expectation | Kind::HittingProbability) {
            return range;
        }
        // A discount makes the reward per unit of time approach 0, and neither it nor a payoff
        // allows any other origin. Rewards of both signs that stop have an answer far from both
        // their ends.
        let cancels = self.has_stops() && range.low < 0.0 && range.high > 0.0;
        if self.discount > 0.0 || cancels || self.payoffs.is_some() {
            range = multiples(range);
        }
        let jumps = self.jump_range();
        let low = if jumps.low < 0.0 { f64::NEG_INFINITY } else { range.low };
        Enclosure::new(low, if jumps.high > 0.0 { f64::INFINITY } else { range.high })
    }

    /// What a value in [`range`](Self::range) comes to over `time`.
    pub fn over(&self, rate: Enclosure, time: f64) -> Enclosure {
        if self.kind != Kind::Total {
            return rate;
        }
        // A jump can earn in no time at all.
        let keep = |end: f64, scaled: f64| if end.is_finite() { scaled } else { end };
        let scaled = rate.times(time);
        Enclosure::new(keep(rate.low, scaled.low), keep(rate.high, scaled.high))
    }

    /// The question with `origin` taken from every reward and payoff (Lemma "Change of origin").
    pub fn measured_from(&self, origin: f64) -> OwnedQuestion {
        let mut measured = self.with_definitions(Definition::clone);
        for definition in &mut measured.definitions {
            if let Payment::Running { rates, .. } = &mut definition.payment {
                rates.iter_mut().for_each(|rate| *rate -= origin);
            }
        }
        let payoffs = self.payoffs.map(|all| all.map(|payoff| payoff - Enclosure::point(origin)));
        OwnedQuestion { payoffs, ..measured }
    }
}

/// Every non-negative multiple of the numbers in `range`.
pub(crate) fn multiples(range: Enclosure) -> Enclosure {
    let low = if range.low < 0.0 { f64::NEG_INFINITY } else { 0.0 };
    Enclosure::new(low, if range.high > 0.0 { f64::INFINITY } else { 0.0 })
}
