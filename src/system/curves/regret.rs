//! How far the end of a module's band can be from one member, at every time, by Lemma "Regret".
//!
//! The member's values are carried back from all times in a phase at once, and the regret with them.

use std::collections::BTreeMap;

use super::deviations::{Deviations, Gains};
use super::differences::{Prospect, Transport, TreeBasis};
use super::interval::{Interval, Vector, inner, widen};
use super::ladder::{Ladder, normalised};
use super::spanning::spanning_tree;
use super::ticks::{LEVELS, NEVER, in_steps, levels_of};
use crate::query::Side;
use crate::runtime::{Halting, Runtime};
use crate::sets::Rows;

/// The most products of intervals in the passes back through the phases, which take some seconds.
const MOST_WORK: f64 = 1e10;

/// About how many passes over its matrices and corners a phase takes.
const PASSES_PER_PHASE: usize = 12;

/// The most steps that are tried within the last phase. After that each is twice the one before.
const MOST_STEPS: usize = 4000;

/// A step may add this many times the regret that the values at its end would.
const LOOSENESS: f64 = 1.5;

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
        let Some(passes) = Retrospect::new(&basis, root, end, share, runtime) else {
            return Ok(Self { at_start: 1.0, steps: Vec::new() });
        };
        let first = passes.now();
        let at_start = passes.at_start(&first.prospect.differences, &first.regrets);
        let steps = match ladder.cycle.first() {
            Some(&(length, _)) if length < horizon => passes.through_tests(horizon)?,
            _ => passes.last_phase(horizon)?.0,
        };
        Ok(Self { at_start, steps })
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

/// A prospect, and no less than the regret from each state about any time that it stands for.
#[derive(Clone)]
struct Hindsight {
    prospect: Prospect,
    regrets: Vec<f64>,
}

/// What the passes back in time need.
struct Retrospect<'a> {
    basis: &'a TreeBasis<'a>,
    ladder: &'a Ladder<'a>,
    root: usize,
    /// The start, as a jump from the root.
    start: Deviations,
    rates: Deviations,
    jumps: Vec<(Deviations, Transport)>,
    share: f64,
    runtime: &'a Runtime<'a>,
}

impl<'a> Retrospect<'a> {
    fn new(
        basis: &'a TreeBasis<'a>,
        root: usize,
        end: Side,
        share: f64,
        runtime: &'a Runtime<'a>,
    ) -> Option<Self> {
        let (ladder, module) = (basis.ladder, basis.ladder.module);
        let deviations = |rows: &Rows<u32>, unit| {
            let entry = |(y, entry): (usize, u32)| (y, &module.expressions[entry as usize]);
            Deviations::new(basis, end, unit, |x| rows.iter(x).map(entry).collect())
        };
        let start = |x| module.start.iter().filter(|_| x == root).map(|(y, p)| (*y, p)).collect();
        let jump = |(rows, matrix)| Some((deviations(rows, 1.0)?, basis.transport(matrix)));
        Some(Self {
            basis,
            ladder,
            root,
            start: Deviations::new(basis, end, 1.0, start)?,
            rates: deviations(&module.rates, ladder.unit)?,
            jumps: module.jumps.iter().zip(&ladder.jumps).map(jump).collect::<Option<_>>()?,
            share,
            runtime,
        })
    }

    fn now(&self) -> Hindsight {
        Hindsight { prospect: self.basis.now(), regrets: vec![0.0; self.ladder.module.states()] }
    }

    /// The regret of the module as it starts, given that from each state.
    fn at_start(&self, differences: &[Interval], regrets: &[f64]) -> f64 {
        self.start.before_jump(self.root, regrets, &self.start.gains(differences))
    }

    fn negligible(&self, prospect: &Prospect) -> f64 {
        self.share * inner(&self.ladder.start, &prospect.values).high
    }

    /// The work of going back by one step.
    fn work(&self) -> usize {
        PASSES_PER_PHASE * (self.ladder.module.states().pow(2) + self.rates.work())
    }

    /// The regrets within `length` ticks before `regrets`. Where the search for them fails, the
    /// error holds a cruder bound.
    fn grown(
        &self,
        regrets: &[f64],
        gains: &Gains,
        length: u128,
        negligible: f64,
    ) -> Result<Vec<f64>, Vec<f64>> {
        let time = in_steps(length, self.ladder.base);
        let uniform = self.rates.uniform(regrets, gains, time);
        let crude = vec![uniform; regrets.len()];
        if uniform <= negligible {
            return Ok(crude);
        }
        self.rates.during(regrets, gains, time).ok_or(crude)
    }

    /// Goes back from all times up to `length`, with no test on the way. It gives their regrets if
    /// the module starts then, and one hindsight for them all.
    fn last_phase(&self, length: u128) -> Halting<(Vec<(u128, f64)>, Hindsight)> {
        let Hindsight { mut prospect, mut regrets } = self.now();
        let mut all = prospect.differences.clone();
        let (mut steps, mut tried) = (Vec::new(), 0);
        let (mut elapsed, mut level) = (0, (self.ladder.base + 8).min(LEVELS));
        while elapsed < length {
            self.runtime.spend(self.work())?;
            tried += 1;
            level = level.min(covering(length - elapsed));
            let earlier = self.basis.before(self.basis.step(level), &prospect);
            let during = self.basis.during(level, &prospect.differences);
            let negligible = self.negligible(&earlier);
            let over_step = |differences: &Vector| {
                self.grown(&regrets, &self.rates.gains(differences), 1 << level, negligible)
            };
            let added = |grown: &[f64]| grown[self.root] - regrets[self.root];
            let fraction = 1.0 / (1.0 + elapsed as f64 / (1u128 << level) as f64);
            let bearable = fraction * (negligible + regrets[self.root] / 8.0);
            let is_tight = |grown: &Vec<f64>| {
                let is_real = |least: Vec<f64>| added(grown) <= LOOSENESS * added(&least);
                added(grown) <= bearable || over_step(&earlier.differences).is_ok_and(is_real)
            };
            let grown = over_step(&during);
            if level > 0 && tried < MOST_STEPS && !grown.as_ref().is_ok_and(is_tight) {
                level -= 1;
                continue;
            }
            (prospect, regrets) = (earlier, grown.unwrap_or_else(|crude| crude));
            (elapsed, level) = (elapsed + (1 << level), (level + 1).min(LEVELS));
            steps.push((elapsed, self.at_start(&during, &regrets)));
            widen(&mut all, &during);
        }
        let values = self.ladder.rung(covering(length)).range.clone();
        Ok((steps, Hindsight { prospect: Prospect { values, differences: all }, regrets }))
    }

    /// The regret in each phase up to `horizon`, or none if that takes too long. One pass serves a
    /// phase in all cycles, since going back from a later cycle only takes it further.
    fn through_tests(&self, horizon: u128) -> Halting<Vec<(u128, f64)>> {
        let mut elapsed = 0;
        let mut ends = Vec::new();
        for &(length, _) in &self.ladder.cycle {
            if elapsed < horizon {
                elapsed += length.min(horizon - elapsed);
                ends.push(elapsed);
            }
        }
        let (cycle, period) = (&self.ladder.cycle[..ends.len()], elapsed);
        let cycles = horizon.div_ceil(period);
        if cycles as f64 * (cycle.len().pow(2) * self.work()) as f64 > MOST_WORK {
            return Ok(Vec::new());
        }
        let mut phases = BTreeMap::new();
        for &(length, _) in cycle {
            if let std::collections::btree_map::Entry::Vacant(entry) = phases.entry(length) {
                entry.insert((self.last_phase(length.min(horizon))?.1, self.whole_phase(length)));
            }
        }
        let mut steps = Vec::new();
        for (last, &end) in ends.iter().enumerate() {
            let mut hindsight = phases[&cycle[last].0].0.clone();
            for turn in 0..cycles {
                for before in 1..=if turn == 0 { last } else { cycle.len() } {
                    self.runtime.spend(self.work())?;
                    let phases_back = if turn == 0 { last } else { cycle.len() };
                    let (length, jump) = cycle[phases_back - before];
                    jump.inspect(|&jump| self.undo_jump(jump, &mut hindsight));
                    self.undo_phase(length, &phases[&length].1, &mut hindsight);
                }
                let regret = self.at_start(&hindsight.prospect.differences, &hindsight.regrets);
                steps.push((turn * period + end, regret));
            }
        }
        // Of steps that end together, all but the first have no length.
        steps.sort_by_key(|&(end, _)| end);
        Ok(steps)
    }

    fn whole_phase(&self, length: u128) -> Transport {
        let size = self.ladder.module.states();
        self.basis.transport(&normalised(size, |x| {
            let here = (0..size).map(|y| Interval::point(f64::from(x == y))).collect();
            levels_of(length).fold(here, |law: Vector, l| self.ladder.rung(l).matrix.after(&law))
        }))
    }

    fn undo_jump(&self, jump: usize, Hindsight { prospect, regrets }: &mut Hindsight) {
        let (deviations, transport) = &self.jumps[jump];
        let gains = deviations.gains(&prospect.differences);
        *regrets = (0..regrets.len()).map(|x| deviations.before_jump(x, regrets, &gains)).collect();
        *prospect = self.basis.before(transport, prospect);
    }

    fn undo_phase(&self, length: u128, transport: &Transport, hindsight: &mut Hindsight) {
        let Hindsight { prospect, regrets } = hindsight;
        let gains = self.rates.gains(&self.basis.during(covering(length), &prospect.differences));
        let grown = self.grown(regrets, &gains, length, self.negligible(prospect));
        *regrets = grown.unwrap_or_else(|crude| crude);
        *prospect = self.basis.before(transport, prospect);
    }
}

/// The lowest level whose step has at least `length` ticks.
fn covering(length: u128) -> u32 {
    length.next_power_of_two().ilog2()
}
