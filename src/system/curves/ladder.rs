//! How one member of a module moves in each step of `2^level` ticks, by Lemma "Ladder".

use std::cell::OnceCell;

use super::interval::{Interval, Vector, normalise, widen};
use super::member::{ONE, Setting, generator, over_box, range_of, stochastic};
use super::square::{Powers, Square};
use super::ticks::{LEVELS, Ticks, in_steps};
use crate::numeric::Enclosure;
use crate::system::product::{CyclePhase, Explored};

/// The most states of a module. The work grows as their cube.
pub(crate) const MOST_STATES: usize = 400;

/// No exit rate times the base step is above this, so series converge, in differences too.
const BASE_RATE: f64 = 1.0 / 2048.0;

/// One step of a member.
pub(super) struct Rung {
    pub matrix: Square,
    /// From each state, the mean of the failure probability over the step.
    pub mean: Vector,
    /// From each state, all failure probabilities during the step.
    pub range: Vector,
}

/// A member of a module, with its steps.
pub(super) struct Ladder<'a> {
    pub module: &'a Explored,
    pub setting: Setting<'a>,
    /// Up to this level a step is a series, and above it a square.
    pub base: u32,
    /// The length of the base step.
    pub unit: Enclosure,
    /// The rates, times the base step.
    pub generator: Square,
    pub jumps: Vec<Square>,
    /// The ticks in each phase, and the jump that ends it.
    pub cycle: Vec<(u128, Option<usize>)>,
    pub start: Vector,
    /// 1 in the failed states, and 0 in the others.
    pub failed: Vector,
    powers: Powers,
    rungs: Vec<OnceCell<Box<Rung>>>,
}

impl<'a> Ladder<'a> {
    /// There is none if the module is too large, or too quick for the `ticks`.
    pub fn new(module: &'a Explored, setting: &Setting<'a>, ticks: Ticks) -> Option<Self> {
        if module.states() > MOST_STATES {
            return None;
        }
        let greatest = |expression| over_box(expression, |p| range_of(setting.ranges, p)).high;
        let greatest: Vec<f64> = module.expressions.iter().map(greatest).collect();
        let exit_rate = |x| module.rates.iter(x).map(|(_, entry)| greatest[entry as usize]).sum();
        let rate = (0..module.states()).map(exit_rate).fold(0.0, f64::max);
        let base =
            (0..=LEVELS).rev().find(|&level| rate * ticks.length(level).high <= BASE_RATE)?;
        let unit = ticks.length(base);
        let phase = |phase: &CyclePhase| Some((ticks.count_exactly(&phase.length)?, phase.jump));
        let generator = generator(&module.rates, &setting.entries(module, unit));
        let chances = setting.entries(module, ONE);
        Some(Self {
            module,
            setting: setting.clone(),
            base,
            unit,
            jumps: module.jumps.iter().map(|jump| stochastic(jump, &chances)).collect(),
            cycle: module.cycle.iter().map(phase).collect::<Option<_>>()?,
            start: setting.start(module),
            failed: module.events[0].iter().map(|&failed| Interval::point(failed.into())).collect(),
            powers: Powers::new(&generator),
            generator,
            rungs: (0..=LEVELS).map(|_| OnceCell::new()).collect(),
        })
    }

    /// About how many phases end by `horizon`.
    pub fn phases_until(&self, horizon: u128) -> f64 {
        let period: f64 = self.cycle.iter().map(|&(length, _)| length as f64).sum();
        self.cycle.len() as f64 * horizon as f64 / period.max(1.0)
    }

    pub fn rung(&self, level: u32) -> &Rung {
        self.rungs[level as usize].get_or_init(|| {
            Box::new(if level > self.base { self.doubled(level - 1) } else { self.summed(level) })
        })
    }

    fn summed(&self, level: u32) -> Rung {
        let step = in_steps(1 << level, self.base).probability();
        let matrix = self.powers.exponential(step);
        let during = self.powers.exponential(step.hull(Interval::ZERO));
        Rung {
            matrix: normalised(matrix.size(), |x| matrix.row(x)),
            mean: probabilities(self.powers.mean(step).apply(&self.failed)),
            range: probabilities(during.apply(&self.failed)),
        }
    }

    fn doubled(&self, level: u32) -> Rung {
        let Rung { matrix, mean, range } = self.rung(level);
        let halves = mean.iter().zip(matrix.apply(mean));
        let mut later = probabilities(matrix.apply(range));
        widen(&mut later, range);
        Rung {
            matrix: normalised(matrix.size(), |x| matrix.after(&matrix.row(x))),
            mean: probabilities(halves.map(|(&a, b)| Interval::point(0.5).mix(a, b))),
            range: later,
        }
    }
}

pub(super) fn probabilities(values: impl IntoIterator<Item = Interval>) -> Vector {
    values.into_iter().map(Interval::probability).collect()
}

/// The stochastic matrix with these rows.
pub(super) fn normalised(size: usize, row: impl Fn(usize) -> Vector) -> Square {
    Square::from_rows(size, |x| {
        let mut row = row(x);
        normalise(&mut row);
        row
    })
}
