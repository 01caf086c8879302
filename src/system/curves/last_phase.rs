//! Going back from a time to the last test before it, for all such times at once.

use super::deviations::Gains;
use super::differences::Prospect;
use super::interval::{Vector, widen};
use super::polyline::{Fidelity, segment};
use super::retrospect::{Accrual, Hindsight, Retrospect};
use super::ticks::{LEVELS, covering};
use crate::runtime::Halting;

/// The most steps that are tried. After that each is twice the one before.
const MOST_STEPS: usize = 6000;

/// A step may add this many times the regret that the values at its start would...
const LOOSENESS: f64 = 1.5;

/// ...and each doubling of the time about this share of the regret so far.
const CREEP: f64 = 0.25;

/// The regret of a module about each time up to `horizon`, if no test comes before it.
pub(super) fn regrets_without_tests(
    retrospect: &Retrospect,
    horizon: u128,
) -> Halting<Vec<(u128, f64)>> {
    let starts = retrospect.ladder.module.start.iter().map(|&(x, _)| x).collect();
    let mut march = March::new(retrospect, starts, None);
    let mut steps = Vec::new();
    while march.elapsed < horizon {
        let (boxes, regrets) = march.step(horizon)?;
        steps.push((march.elapsed, retrospect.at_start(&boxes, &regrets)));
    }
    Ok(steps)
}

/// Cuts a phase of `length` ticks into about so many `parts`. It gives the end of each, and one
/// hindsight at the start of the phase about all its times.
pub(super) fn last_phase(
    retrospect: &Retrospect,
    length: u128,
    parts: u128,
) -> Halting<Vec<(u128, Hindsight)>> {
    let values = &retrospect.ladder.rung(covering(length)).range;
    let fidelity = retrospect.fidelity(values);
    let mut march = March::new(retrospect, (0..values.len()).collect(), Some(fidelity));
    let mut all = Vec::new();
    while march.elapsed < length {
        let end = length.min(march.elapsed + length.div_ceil(parts));
        let mut differences = march.hindsight.prospect.differences.clone();
        let mut regrets = vec![0.0_f64; values.len()];
        while march.elapsed < end {
            let ([first, last], during) = march.step(end)?;
            differences.last_mut().into_iter().for_each(|vertex| widen(vertex, &first));
            differences.push(last);
            regrets.iter_mut().zip(during).for_each(|(regret, other)| *regret = regret.max(other));
        }
        fidelity.simplify(&mut differences);
        let prospect = Prospect { values: values.clone(), differences };
        all.push((length.min(march.elapsed), Hindsight { prospect, regrets }));
    }
    Ok(all)
}

/// Steps back from one time, which are as long as keeps the bounds tight.
struct March<'a> {
    retrospect: &'a Retrospect<'a>,
    /// The states whose regrets matter.
    watched: Vec<usize>,
    /// How thin the boxes of the steps have to be, if they go further back.
    fidelity: Option<Fidelity>,
    /// It has one box.
    hindsight: Hindsight,
    /// The gains in that box.
    gains: Gains,
    elapsed: u128,
    level: u32,
    tried: usize,
}

impl<'a> March<'a> {
    fn new(retrospect: &'a Retrospect, watched: Vec<usize>, fidelity: Option<Fidelity>) -> Self {
        let (hindsight, level) = (retrospect.now(), retrospect.ladder.base);
        let gains = retrospect.rates.gains_among(&hindsight.prospect.differences);
        Self { retrospect, watched, fidelity, hindsight, gains, elapsed: 0, level, tried: 0 }
    }

    /// Takes a step towards `end`. It gives two boxes whose convex hull holds the differences during
    /// the step, by Lemma "Polyline", and no less than the regrets during it.
    fn step(&mut self, end: u128) -> Halting<([Vector; 2], Vec<f64>)> {
        let Retrospect { basis, rates, runtime, .. } = self.retrospect;
        let prospect = &self.hindsight.prospect;
        self.level = self.level.min(covering(end - self.elapsed));
        loop {
            runtime.spend(self.retrospect.work())?;
            self.tried += 1;
            let is_forced = self.level == 0 || self.tried >= MOST_STEPS;
            let earlier = basis.before(basis.step(self.level), prospect);
            let [first, last] = [prospect, &earlier].map(|end| &end.differences[0]);
            let (during, bend) = (basis.during(self.level, first), basis.bend(self.level, first));
            let boxes = segment([first, last], &bend, &during);
            if is_forced || self.fidelity.is_none_or(|fidelity| fidelity.is_thin(&boxes, last)) {
                let (mut gains, last_gains) = (rates.gains(&during), rates.gains(last));
                gains.narrow([&self.gains, &last_gains], &rates.gains(&bend));
                let accrual = self.accrue(&gains, &earlier);
                if is_forced || self.is_tight(&accrual, &earlier, &last_gains) {
                    self.hindsight = Hindsight { prospect: earlier, regrets: accrual.before };
                    self.gains = last_gains;
                    self.elapsed += 1 << self.level;
                    self.level = (self.level + 1).min(LEVELS);
                    return Ok((boxes, accrual.during));
                }
            }
            self.level -= 1;
        }
    }

    fn accrue(&self, gains: &Gains, earlier: &Prospect) -> Accrual {
        let negligible = self.retrospect.negligible(&earlier.values);
        self.retrospect.accrue(&self.hindsight.regrets, gains, 1 << self.level, negligible)
    }

    /// Whether a step to `earlier` adds little regret that isn't there with the `gains` at that time.
    fn is_tight(&self, accrual: &Accrual, earlier: &Prospect, gains: &Gains) -> bool {
        let regrets = &self.hindsight.regrets;
        let fraction = 1.0 / (1.0 + self.elapsed as f64 / (1u128 << self.level) as f64);
        let negligible = self.retrospect.negligible(&earlier.values);
        let is_near = |real: &[f64]| {
            self.watched.iter().all(|&x| {
                let negligible = negligible.max(self.retrospect.share * earlier.values[x].high);
                let bearable = fraction * (negligible + CREEP * regrets[x]);
                accrual.during[x] - regrets[x] <= bearable + LOOSENESS * (real[x] - regrets[x])
            })
        };
        !accrual.is_crude && (is_near(regrets) || is_near(&self.accrue(gains, earlier).during))
    }
}
