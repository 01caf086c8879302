//! How far the end of a module's band can be from one member, at every time, by Lemma "Regret".
//!
//! The member's values are carried back from all times in a phase at once, and the regret with them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use super::differences::TreeBasis;
use super::ladder::Ladder;
use super::last_phase::{last_phase, regrets_without_tests};
use super::retrospect::Retrospect;
use super::spanning::spanning_tree;
use super::ticks::NEVER;
use crate::query::Side;
use crate::runtime::{Halting, Runtime};

/// The most products of intervals in the passes back through the phases, which take some seconds.
const MOST_WORK: f64 = 1e10;

/// One regret for a whole phase is that of its worst time. It may be refined to so many parts...
const PARTS: u128 = 16;

/// ...if that takes no more work than this...
const MOST_REFINING_WORK: f64 = 2e8;

/// ...and it is so many times a negligible regret, which is near the tolerance.
const WORTH_REFINING: Range<f64> = 256.0..1e6;

/// The regret of a phase in parts accrues in so many steps.
const STEPS_OF_REFINED_PHASE: u128 = 4;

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

/// The regret in each phase up to `horizon`, or in as many whole cycles as the work allows.
fn through_tests(retrospect: &Retrospect, horizon: u128) -> Halting<Vec<(u128, f64)>> {
    let (mut cycle, mut period) = (Vec::new(), 0);
    for &(length, jump) in &retrospect.ladder.cycle {
        if period < horizon {
            cycle.push((length.min(horizon), jump));
            period += length.min(horizon);
        }
    }
    let calendar = Calendar { retrospect, cycles: horizon.div_ceil(period), cycle, period };
    // A polyline keeps two boxes or more.
    let phases = calendar.cycles as f64 * calendar.cycle.len().pow(2) as f64;
    let work = 2.0 * phases * retrospect.work() as f64;
    if work > MOST_WORK * calendar.cycles as f64 {
        return Ok(Vec::new());
    }
    let (steps, negligible) = calendar.regrets(1)?;
    let worst = steps.iter().map(|step| step.1).fold(0.0, f64::max);
    if WORTH_REFINING.contains(&(worst / negligible)) && PARTS as f64 * work <= MOST_REFINING_WORK {
        return Ok(calendar.regrets(PARTS)?.0);
    }
    Ok(steps)
}

/// The phases of a module up to a horizon.
struct Calendar<'a> {
    retrospect: &'a Retrospect<'a>,
    /// The ticks in each phase that starts before the horizon, and the jump that ends it.
    cycle: Vec<(u128, Option<usize>)>,
    period: u128,
    cycles: u128,
}

impl Calendar<'_> {
    /// The regret in each of about so many `parts` of each phase, and a regret that is negligible.
    /// One pass serves a part in all cycles, since going back from a later one only takes it further.
    fn regrets(&self, parts: u128) -> Halting<(Vec<(u128, f64)>, f64)> {
        let Self { retrospect, cycle, .. } = self;
        let mut phases = BTreeMap::new();
        for &(length, _) in cycle {
            if let Entry::Vacant(entry) = phases.entry(length) {
                entry
                    .insert((last_phase(retrospect, length, parts)?, retrospect.transport(length)));
            }
        }
        let pace = parts.min(STEPS_OF_REFINED_PHASE);
        let passes: usize = cycle.iter().map(|(length, _)| phases[length].0.len()).sum();
        let boxes_of_pass = MOST_WORK / (retrospect.work() * passes) as f64;
        let mut cycles = self.cycles;
        let (mut steps, mut start, mut negligible) = (Vec::new(), 0, 0.0_f64);
        for (last, (length, _)) in cycle.iter().enumerate() {
            for (end, mut hindsight) in phases[length].0.iter().cloned() {
                let (mut turn, mut boxes) = (0, 0);
                while turn < cycles && boxes as f64 <= boxes_of_pass {
                    let earlier = if turn == 0 { &cycle[..last] } else { cycle };
                    for &(length, jump) in earlier.iter().rev() {
                        boxes += hindsight.prospect.differences.len();
                        jump.inspect(|&jump| retrospect.undo_jump(jump, &mut hindsight));
                        retrospect.undo_phase(length, &phases[&length].1, pace, &mut hindsight)?;
                    }
                    let differences = &hindsight.prospect.differences;
                    let regret = retrospect.at_start(differences, &hindsight.regrets);
                    steps.push((turn * self.period + start + end, regret));
                    turn += 1;
                }
                cycles = turn;
                negligible = negligible.max(retrospect.negligible(&hindsight.prospect.values));
            }
            start += length;
        }
        // A step holds since the end of the one before, so none may follow a gap.
        steps.retain(|&(end, _)| end <= cycles * self.period);
        steps.sort_by_key(|&(end, _)| end);
        Ok((steps, negligible))
    }
}
