//! Improves a policy by sweeps of value iteration over all states.

use super::acceleration::Acceleration;
use super::{ENDLESS, MOST_SWEEPS, RowDrift, Scrutiny, Strategies};
use crate::certify::operator::{Operator, Roles};
use crate::certify::unbounded::range_at_infinity;
use crate::numeric::{Lanes, UNIT_ROUNDOFF, extremes};
use crate::runtime::{Halting, Runtime};
use crate::sets::Time;

/// The noise of a kernel's result, relative to the value, since its terms aren't seen.
const SWEEP_NOISE: f64 = 1024.0 * UNIT_ROUNDOFF;

impl Strategies<'_> {
    /// Sweeps of value iteration, and how many of them had a switch. They are quick, and leave few switches
    /// for a later round. The first run goes on until the values settle, and the others while there are switches.
    pub(super) fn sweep(&mut self, runtime: &Runtime) -> Halting<usize> {
        let choices = self.game.choices();
        let mut operator = Operator::new(self.dynamics, Roles::plain(self.game.side), runtime);
        let mut lanes = vec![Lanes::ZERO; choices.count() + 1];
        let mut results = vec![Lanes::ZERO; choices.count()];
        let mut changes = vec![0.0; choices.states];
        let mut acceleration = self.is_unevaluated.then(Acceleration::default);
        let range = self.game.side.conjugate(range_at_infinity(self.game.question));
        let [least, greatest] = [range.low, range.high].map(|end| end.clamp(-ENDLESS, ENDLESS));
        let mut with_switches = 0;
        for _ in 0..MOST_SWEEPS {
            lanes
                .iter_mut()
                .zip(&self.values)
                .for_each(|(lanes, &value)| *lanes = Lanes::splat(value));
            operator.bound(&mut lanes, &mut results)?;
            let mut has_switched = false;
            for (x, change) in changes.iter_mut().enumerate() {
                let held = self.picks[x];
                *change = self.follow_results(x, &results);
                has_switched |= self.picks[x] != held;
            }
            with_switches += usize::from(has_switched);
            let remaining = acceleration.as_mut().and_then(|own| own.remaining(&changes));
            let reach = 1.0 + remaining.unwrap_or(0.0);
            for (x, change) in changes.iter().enumerate() {
                let value = (self.values[x] + reach * change).clamp(least, greatest);
                choices.of(x).for_each(|choice| self.values[choice] = value);
            }
            let negligible = Scrutiny::Quick.rtol(self.game.options.rtol)
                * extremes(self.values.iter().copied()).magnitude();
            let has_settled = || extremes(changes.iter().copied()).magnitude() <= negligible;
            if !has_switched && (!self.is_unevaluated || has_settled()) {
                break;
            }
        }
        Ok(with_switches)
    }

    /// Lets the controller switch in a `state`, given the operator's `results`, and gives the change of its value.
    fn follow_results(&mut self, state: usize, results: &[Lanes]) -> f64 {
        let (choices, direction) = (self.game.choices(), self.game.direction());
        let (value, held) = (self.values[state], self.picks[state] as usize);
        if self.dynamics.is_stopped(state) || value.abs() == ENDLESS {
            return 0.0;
        }
        let is_discrete = choices.time() == Time::Discrete;
        let pace = |choice: usize| {
            if is_discrete { 1.0 } else { choices.model.exits[choice] + self.discount.drain }
        };
        let doubt = 2.0 * self.doubts[state] + SWEEP_NOISE * value.abs();
        let drift = |choice: usize| {
            let change = results[choice][0] - if is_discrete { value } else { 0.0 };
            (
                choice,
                RowDrift {
                    value: change,
                    noise: pace(choice) * doubt + SWEEP_NOISE * change.abs(),
                },
            )
        };
        // Where an extrapolation has gone too far, staying put looks better than any move.
        let is_rival = |(_, own): &(usize, RowDrift)| {
            self.discount.drain > 0.0 || direction * own.value > own.noise
        };
        let (best, own) =
            self.best_among(choices.of(state).map(drift).filter(is_rival), drift(held));
        let change = match self.discount.drain > 0.0 || (self.is_unevaluated && pace(best) > 0.0) {
            true => own.value / pace(best),
            false => direction * self.gain(best, own, direction),
        };
        self.picks[state] = best as u32;
        change.clamp(-ENDLESS, ENDLESS)
    }
}
