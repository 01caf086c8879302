//! How far the end of a module's band can be from one member, at every time, by Lemma "Regret".
//!
//! The member's values are carried back from all times in a phase at once, and the regret with them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::differences::TreeBasis;
use super::ladder::Ladder;
use super::last_phase::{regrets_without_tests, whole_last_phase};
use super::retrospect::Retrospect;
use super::spanning::spanning_tree;
use super::ticks::NEVER;
use crate::query::Side;
use crate::runtime::{Halting, Runtime};

/// The most products of intervals in the passes back through the phases, which take some seconds.
const MOST_WORK: f64 = 1e10;

/// No less than the distance from a member to one end of the band, as a step function of time.
#[derive(Debug)]
pub(super) struct Regrets {
    at_start: f64,
    /// Each step with the time at which it ends.
    steps: Vec<(u128, f64)>,
}

impl Regrets {
    pub fn none() -> Self {
        Self { at_start: 0.0, steps: vec![(NEVER, 0.0)] }
    }

    /// The regrets up to `horizon`. A `share` of the member's probability is too little to matter.
    pub fn new(
        ladder: &Ladder,
        end: Side,
        horizon: u128,
        share: f64,
        runtime: &Runtime,
    ) -> Halting<Self> {
        let root = ladder.module.start[0].0;
        let basis = TreeBasis::new(ladder, spanning_tree(ladder, root, horizon));
        let Some(retrospect) = Retrospect::new(&basis, root, end, share, runtime) else {
            return Ok(Self { at_start: 1.0, steps: Vec::new() });
        };
        let now = retrospect.now();
        let steps = match ladder.cycle.first() {
            Some(&(length, _)) if length < horizon => through_tests(&retrospect, horizon)?,
            _ => regrets_without_tests(&retrospect, horizon)?,
        };
        Ok(Self { at_start: retrospect.at_start(&now.prospect.differences, &now.regrets), steps })
    }

    /// The greatest regret between two times. It is 1 where none is known.
    pub fn during(&self, from: u128, to: u128) -> f64 {
        if to == 0 {
            return self.at_start;
        }
        let first = self.steps.partition_point(|&(end, _)| end <= from);
        let last = self.steps.partition_point(|&(end, _)| end < to).max(first);
        let steps = self.steps.get(first..=last);
        steps.map_or(1.0, |steps| steps.iter().map(|step| step.1).fold(0.0, f64::max))
    }
}

/// The regret in each phase up to `horizon`, or none if that takes too long. One pass serves a
/// phase in all cycles, since going back from a later cycle only takes it further.
fn through_tests(retrospect: &Retrospect, horizon: u128) -> Halting<Vec<(u128, f64)>> {
    let (mut cycle, mut period) = (Vec::new(), 0);
    for &(length, jump) in &retrospect.ladder.cycle {
        if period < horizon {
            cycle.push((length.min(horizon), jump));
            period += length.min(horizon);
        }
    }
    let cycles = horizon.div_ceil(period);
    let mut vertices_left = MOST_WORK / retrospect.work() as f64;
    if 2.0 * cycles as f64 * cycle.len().pow(2) as f64 > vertices_left {
        return Ok(Vec::new());
    }
    let mut phases = BTreeMap::new();
    for &(length, _) in &cycle {
        if let Entry::Vacant(entry) = phases.entry(length) {
            entry.insert((whole_last_phase(retrospect, length)?, retrospect.transport(length)));
        }
    }
    let (mut steps, mut end) = (Vec::new(), 0);
    for (last, (length, _)) in cycle.iter().enumerate() {
        end += length;
        let mut hindsight = phases[length].0.clone();
        for turn in 0..cycles {
            let earlier = if turn == 0 { &cycle[..last] } else { &cycle };
            for &(length, jump) in earlier.iter().rev() {
                vertices_left -= hindsight.prospect.differences.len() as f64;
                if vertices_left < 0.0 {
                    return Ok(Vec::new());
                }
                jump.inspect(|&jump| retrospect.undo_jump(jump, &mut hindsight));
                retrospect.undo_phase(length, &phases[&length].1, &mut hindsight)?;
            }
            let regret = retrospect.at_start(&hindsight.prospect.differences, &hindsight.regrets);
            steps.push((turn * period + end, regret));
        }
    }
    steps.sort_by_key(|&(end, _)| end);
    Ok(steps)
}
