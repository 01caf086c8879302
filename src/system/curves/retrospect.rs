//! The steps by which a member's values and its regret go back in time.

use super::deviations::{Deviations, Gains};
use super::differences::{Prospect, Transport, TreeBasis};
use super::interval::{Interval, Vector, inner};
use super::ladder::{Ladder, normalised};
use super::member::ONE;
use super::polyline::Fidelity;
use super::ticks::{covering, in_steps, levels_of};
use crate::query::Side;
use crate::runtime::{Halting, Runtime};
use crate::sets::Rows;

/// About how many passes over its matrices and corners a step takes.
const PASSES_PER_STEP: usize = 12;

/// So many levels above the base, the quickest states have long settled. A long phase is cut there,
/// or what they gain just before a test would count for all of it...
const SETTLED_LEVELS: u32 = 17;

/// ...and again after each so many levels.
const LEVELS_PER_CUT: usize = 3;

/// A prospect, and no less than the regret from each state about any time that it stands for.
#[derive(Clone)]
pub(super) struct Hindsight {
    pub prospect: Prospect,
    pub regrets: Vec<f64>,
}

/// No less than each state's regret during a step, and at its start.
pub(super) struct Accrual {
    pub during: Vec<f64>,
    pub before: Vec<f64>,
    /// Whether one number stands for all states, because the search for more failed.
    pub is_crude: bool,
}

/// A member of a module, and the deviations from it towards one end of the band.
pub(super) struct Retrospect<'a> {
    pub basis: &'a TreeBasis<'a>,
    pub ladder: &'a Ladder<'a>,
    pub rates: Deviations,
    /// The share of a probability that is too little to matter.
    pub share: f64,
    pub runtime: &'a Runtime<'a>,
    root: usize,
    /// The start, as a jump from the root.
    start: Deviations,
    jumps: Vec<(Deviations, Transport)>,
}

impl<'a> Retrospect<'a> {
    /// There is none if a row has too many corners.
    pub fn new(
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
        let jump = |(rows, matrix)| Some((deviations(rows, ONE)?, basis.transport(matrix)));
        Some(Self {
            basis,
            ladder,
            rates: deviations(&module.rates, ladder.unit)?,
            share,
            runtime,
            root,
            start: Deviations::new(basis, end, ONE, start)?,
            jumps: module.jumps.iter().zip(&ladder.jumps).map(jump).collect::<Option<_>>()?,
        })
    }

    pub fn now(&self) -> Hindsight {
        Hindsight { prospect: self.basis.now(), regrets: vec![0.0; self.ladder.module.states()] }
    }

    /// The regret of the module as it starts, given that from each state.
    pub fn at_start(&self, differences: &[Vector], regrets: &[f64]) -> f64 {
        self.start.before_jump(self.root, regrets, &self.start.gains_among(differences))
    }

    /// A regret that doesn't matter beside these `values`.
    pub fn negligible(&self, values: &[Interval]) -> f64 {
        self.share * inner(&self.ladder.start, values).high
    }

    pub fn fidelity(&self, values: &[Interval]) -> Fidelity {
        Fidelity::new(self.negligible(values))
    }

    /// The work of going back by one step with one box.
    pub fn work(&self) -> usize {
        PASSES_PER_STEP * (self.ladder.module.states().pow(2) + self.rates.work())
    }

    /// The regrets in the `length` ticks before `regrets`, by Lemma "Regret step".
    pub fn accrue(&self, regrets: &[f64], gains: &Gains, length: u128, negligible: f64) -> Accrual {
        let time = in_steps(length, self.ladder.base);
        let uniform = self.rates.uniform(regrets, gains, time);
        let matters = uniform > negligible;
        match matters.then(|| self.rates.during(regrets, gains, time)).flatten() {
            Some(during) => {
                let before = self.rates.before(regrets, &during, gains, time);
                Accrual { during, before, is_crude: false }
            }
            None => {
                let during = vec![uniform; regrets.len()];
                Accrual { before: during.clone(), during, is_crude: matters }
            }
        }
    }

    /// What a phase of `length` ticks does to values.
    pub fn transport(&self, length: u128) -> Transport {
        let size = self.ladder.module.states();
        self.basis.transport(&normalised(size, |x| {
            let here = (0..size).map(|y| Interval::point(f64::from(x == y))).collect();
            levels_of(length).fold(here, |law: Vector, l| self.ladder.rung(l).matrix.after(&law))
        }))
    }

    pub fn undo_jump(&self, jump: usize, Hindsight { prospect, regrets }: &mut Hindsight) {
        let (deviations, transport) = &self.jumps[jump];
        let gains = deviations.gains_among(&prospect.differences);
        *regrets = (0..regrets.len()).map(|x| deviations.before_jump(x, regrets, &gains)).collect();
        *prospect = self.basis.before(transport, prospect);
    }

    /// Goes back through a phase of `length` ticks, which has this `transport`. The regret accrues in
    /// so many `steps` between two cuts.
    pub fn undo_phase(
        &self,
        length: u128,
        transport: &Transport,
        steps: u128,
        Hindsight { prospect, regrets }: &mut Hindsight,
    ) -> Halting {
        self.runtime.spend(self.work() * prospect.differences.len())?;
        let (top, negligible) = (covering(length), self.negligible(&prospect.values));
        let cuts =
            (self.ladder.base + SETTLED_LEVELS..top.saturating_sub(2)).step_by(LEVELS_PER_CUT);
        let mut from = None;
        for to in cuts.chain([top]) {
            let boxes = prospect.differences.iter().map(|each| match from {
                None => self.basis.during(to, each),
                Some(from) => self.basis.between(from..to, each),
            });
            let gains = self.rates.gains_among(&boxes.collect::<Vec<_>>());
            let ticks = length.min(1 << to) - from.map_or(0, |from| 1 << from);
            for step in 0..steps {
                let ticks = ticks * (step + 1) / steps - ticks * step / steps;
                *regrets = self.accrue(regrets, &gains, ticks, negligible).before;
            }
            from = Some(to);
        }
        *prospect = self.basis.before(transport, prospect);
        self.fidelity(&prospect.values).simplify(&mut prospect.differences);
        Ok(())
    }
}
