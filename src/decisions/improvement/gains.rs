//! Improves either player's strategy one state at a time.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::{ENDLESS, Strategies};
use crate::runtime::{Halting, Runtime};

/// A state is looked at again once a successor's value has moved by this share.
const NOTABLE_CHANGE: f64 = 0.02;

/// A round of improvement looks at each state so many times on average, apart from switches.
const VISITS: usize = 2;

impl Strategies<'_> {
    /// Improves state by state, with closer scrutiny. The values follow each gain, so that one round carries
    /// it along a corridor of states.
    pub(super) fn follow_gains(&mut self, runtime: &Runtime) -> Halting<bool> {
        let choices = self.game.choices();
        let mut queue: VecDeque<usize> = (0..choices.states).collect();
        let mut is_queued = vec![true; choices.states];
        let (mut visits_left, mut switches_left) = (VISITS * choices.states, choices.count());
        let mut has_switched = false;
        while let Some(x) = queue.pop_front() {
            is_queued[x] = false;
            if self.dynamics.is_stopped(x) || self.values[x].abs() == ENDLESS {
                continue;
            }
            runtime.spend(
                choices.of(x).map(|choice| 1 + choices.model.set.targets(choice).len()).sum(),
            )?;
            let (switched, change) = match self.rows {
                Some(_) => self.improve_rows(x),
                None => self.improve_pick(x),
            };
            has_switched |= switched;
            let is_notable = change.abs() > NOTABLE_CHANGE * self.values[x].abs();
            let value = (self.values[x] + change).clamp(-ENDLESS, ENDLESS);
            choices.of(x).for_each(|choice| self.values[choice] = value);
            visits_left = visits_left.saturating_sub(1);
            if is_notable && ((switched && switches_left > 0) || visits_left > queue.len()) {
                switches_left = switches_left.saturating_sub(switched.into());
                for source in
                    choices.model.predecessors().next(x).map(|choice| choices.owner(choice))
                {
                    if !std::mem::replace(&mut is_queued[source], true) {
                        queue.push_back(source);
                    }
                }
            }
        }
        Ok(has_switched)
    }

    /// Whether the controller switched in `state`, and what its value then gains for certain.
    fn improve_pick(&mut self, state: usize) -> (bool, f64) {
        let (direction, held) = (self.game.direction(), self.picks[state] as usize);
        let own = self.best_drift(held);
        let others = self.game.choices().of(state).filter(|&choice| choice != held);
        let others: SmallVec<[_; 8]> =
            others.map(|choice| (choice, self.best_drift(choice))).collect();
        let best = self.best_among(others.into_iter(), (held, own));
        self.picks[state] = best.0 as u32;
        (best.0 != held, direction * self.gain(best.0, best.1, direction))
    }

    /// The same for nature, against whom the controller takes the choice that loses least.
    fn improve_rows(&mut self, state: usize) -> (bool, f64) {
        let (mut has_switched, mut least) = (false, f64::INFINITY);
        for choice in self.game.choices().of(state) {
            let best = self.best_drift(choice);
            let rows = self.rows.as_ref().expect("it is nature who improves");
            let mut drift = self.drift(choice, rows.row(choice));
            if best.beats(drift, -1.0) {
                self.rows.as_mut().map(|rows| rows.adopt(choice, &self.best));
                (has_switched, drift) = (true, best);
            }
            least = least.min(self.gain(choice, drift, -1.0));
        }
        (has_switched, -least)
    }
}
