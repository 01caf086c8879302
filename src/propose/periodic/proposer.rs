//! Policy iteration as the source of every candidate for a cycle.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

use super::accuracy::Accuracy;
use super::iterate::Iterate;
use super::iteration::CycleSearch;
use super::judge::Judge;
use super::linear_cycle::Sought;
use crate::certify::periodic::{CycleCertificate, CycleGain, CycleProposer, CycleRole};
use crate::numeric::Enclosure;
use crate::query::{Effort, Side};
use crate::runtime::{Halt, Halting, Runtime};

/// Tells the problems of one query apart: the side, the bits of the origin, what is sought, and the
/// nodes that are unknown.
type ProblemKey = (usize, u64, Sought, Vec<usize>);

/// What the rounds of one query leave to each other.
#[derive(Default)]
pub(crate) struct Iterates {
    by_problem: Mutex<HashMap<ProblemKey, Iterate>>,
}

/// Proposes for one round.
pub(crate) struct CyclePolicies<'a> {
    pub iterates: &'a Iterates,
    pub effort: Effort,
    /// From which the answers are measured.
    pub origin: f64,
    /// Of the answers.
    pub range: Enclosure,
    pub discounts: bool,
    pub runtime: &'a Runtime<'a>,
    /// Why one of its searches gave up, if any did.
    pub shortfall: OnceLock<Halt>,
}

impl CyclePolicies<'_> {
    fn solve(&self, side: Side, judge: Judge, period: f64) -> Halting {
        let Self { iterates, effort, origin, runtime, discounts, .. } = *self;
        let map = judge.map();
        let is_unknown = |&x: &usize| matches!(map.roles()[x], CycleRole::Unknown(_));
        let unknown = (0..map.roles().len()).filter(is_unknown).collect();
        let key = (side as usize, origin.to_bits(), judge.sought(), unknown);
        let earlier = iterates.by_problem.lock().ok().and_then(|mut all| all.remove(&key));
        let mut iterate = earlier.unwrap_or_else(|| Iterate::new(map));

        let range = side.conjugate(self.range - Enclosure::point(origin));
        let accuracy = Accuracy { runtime, discounts, effort, range, period };
        if let Some(halt) = CycleSearch::new(&mut iterate, judge, accuracy).seek_both()? {
            self.shortfall.get_or_init(|| halt);
        }
        if let Ok(mut all) = iterates.by_problem.lock() {
            all.insert(key, iterate);
        }
        Ok(())
    }
}

impl CycleProposer for CyclePolicies<'_> {
    fn solve_stopping(&self, side: Side, certificate: &mut CycleCertificate) -> Halting {
        self.solve(side, Judge::Stopping(certificate), 1.0)
    }

    fn solve_gain(&self, side: Side, gain: &mut CycleGain) -> Halting {
        let period = gain.period();
        self.solve(side, Judge::Gain(gain), period)
    }
}
