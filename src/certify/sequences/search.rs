//! Lists the sequences, one at a time.

use std::cmp::Reverse;

use super::maximal::{Footing, Maximal};

/// A search that tries the moves with the greatest upper bounds first. If a checkpoint unwinds it,
/// it can go on from where it was.
#[derive(Default)]
pub(crate) struct DepthFirst {
    /// The beginning that is being extended. The first entry is the start, before any state.
    path: Vec<Stem>,
    has_begun: bool,
}

/// A beginning, by its last state.
struct Stem {
    state: u32,
    footing: Footing,
    /// The next states that are still to be tried, the best last.
    untried: Vec<u32>,
}

impl Stem {
    /// `time` is that of its next state.
    fn new(maximal: &Maximal, time: usize, state: u32, footing: Footing) -> Self {
        let mut moves = Vec::new();
        maximal.extend(time, state, &footing, maximal.candidates().at(time), |own, _| {
            let best = own.to.probability.most * maximal.best_future(time, own.target);
            moves.push((best, Reverse(own.target)));
        });
        moves.sort_unstable();
        Self { state, footing, untried: moves.iter().map(|&(_, Reverse(state))| state).collect() }
    }
}

impl DepthFirst {
    /// Every call must have the same `maximal`.
    pub fn next(&mut self, maximal: &Maximal) -> Option<Vec<usize>> {
        if !self.has_begun {
            self.path.push(Stem::new(maximal, 0, 0, maximal.at_start()));
            self.has_begun = true;
        }
        loop {
            let time = self.path.len().checked_sub(1)?;
            let stem = &mut self.path[time];
            let Some(&target) = stem.untried.last() else {
                self.path.pop();
                continue;
            };
            if time + 1 == maximal.trellis().times() {
                stem.untried.pop();
                let states = self.path[1..].iter().map(|stem| stem.state).chain([target]);
                return Some(states.map(|state| state as usize).collect());
            }
            let footing = maximal.after(time, stem.state, &stem.footing, target);
            let next = footing.map(|footing| Stem::new(maximal, time + 1, target, footing));
            stem.untried.pop();
            self.path.extend(next);
        }
    }
}
