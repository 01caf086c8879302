//! Bounds on what is left of a mean time to failure after a horizon, by Lemma "Tail of a mean time".

use super::curve::{Curve, Specimen};
use super::module_chain::ModuleChain;
use super::weibull::WeibullLaw;
use crate::numeric::Enclosure;
use crate::query::{Accumulation, Bounds, Options, Query, Reward};
use crate::runtime::{Halting, Runtime};
use crate::system::diagram::Diagram;
use crate::system::product::Explored;

/// How quickly the survival of a module falls, if it is never repaired once it has failed.
#[derive(Debug, Clone, Copy)]
pub(super) enum Decay {
    /// It survives for ever with a positive probability.
    Lasting,
    /// It has failed from the start.
    Failed,
    Weibull(WeibullLaw),
    /// From any state at any time, its mean time to failure is at most this, which may be infinite.
    Within(f64),
}

impl Decay {
    /// The decay of one `member` of a module.
    pub fn of_member(
        curve: &Curve,
        member: &Specimen,
        options: &Options,
        runtime: &Runtime,
    ) -> Halting<Self> {
        let Curve::Markov(module) = curve else {
            let member = Specimen { end: None, ..member.clone() };
            return Self::of_all(curve, &member, options, runtime);
        };
        // Only the module's own parameters are read, and its choices become ordinary ones.
        let mut ranges = module.all_ranges(member.setting.ranges);
        member.setting.values.iter().for_each(|&(p, value)| ranges[p as usize] = [value; 2]);
        Self::of_chain(
            &Explored { choices: 0, ..Explored::clone(module) },
            &ranges,
            options,
            runtime,
        )
    }

    /// It is `Lasting` only if that holds at the end of the band that `reference` stands for. For
    /// the lower end, each other decay holds for all processes.
    pub fn of_all(
        curve: &Curve,
        reference: &Specimen,
        options: &Options,
        runtime: &Runtime,
    ) -> Halting<Self> {
        Ok(match curve {
            Curve::Fixed(probability) => match reference.probability(probability) {
                Enclosure { low: 1.0.., .. } => Self::Failed,
                Enclosure { high: ..1.0, .. } => Self::Lasting,
                _ => Self::Within(f64::INFINITY),
            },
            Curve::Weibull(life) => Self::Weibull(life.life(reference.scale(&life.scale))),
            Curve::Markov(module) => {
                Self::of_chain(module, reference.setting.ranges, options, runtime)?
            }
        })
    }

    fn of_chain(
        module: &Explored,
        ranges: &[[f64; 2]],
        options: &Options,
        runtime: &Runtime,
    ) -> Halting<Self> {
        let failed = module.mask(0);
        let time = Accumulation::of(Reward::new(vec![1.0; failed.len()])).until(failed);
        let chain = ModuleChain::new(module, ranges, options, runtime)?;
        let Bounds { lower, upper, .. } =
            chain.answer(&Query::Accumulated(time), f64::INFINITY, None)?;
        if lower[module.first_state()].low == f64::INFINITY {
            return Ok(Self::Lasting);
        }
        let longest = upper.iter().map(|time| time.high).fold(0.0, f64::max);
        let phases = module.cycle.iter().map(|phase| Enclosure::point(phase.duration().next_up()));
        Ok(Self::Within(
            phases.fold(Enclosure::point(longest), std::ops::Add::add).without_nan().high,
        ))
    }

    fn after(self, time: f64) -> Survival {
        let (chance, left) = match self {
            Self::Lasting | Self::Within(f64::INFINITY) => (1.0, f64::INFINITY),
            Self::Failed | Self::Within(0.0) => (0.0, 0.0),
            Self::Weibull(life) => life.outlasting(time),
            Self::Within(mean) => {
                let exponent = Enclosure::point(1.0) - Enclosure::point(time).over(mean);
                (exponent.exp().high.min(1.0), 2.0 * mean)
            }
        };
        Survival { chance, integral: product(left, chance) }
    }
}

/// No less than a falling probability of survival at some time, and than its integral from then on.
#[derive(Debug, Clone, Copy)]
struct Survival {
    chance: f64,
    integral: f64,
}

/// No less than the integral from `time` on of the probability that the system works.
pub(super) fn tail(diagram: &Diagram, decays: &[Decay], time: f64) -> f64 {
    let sum = |a: f64, b: f64| (Enclosure::point(a) + Enclosure::point(b)).without_nan().high;
    let constant = |failed| if failed { Decay::Failed } else { Decay::Lasting }.after(time);
    let branch = |own: &Survival, if_failed: &Survival, if_working: &Survival| {
        let both =
            product(own.integral, if_working.chance).min(product(if_working.integral, own.chance));
        let chance = sum(product(own.chance, if_working.chance), if_failed.chance);
        Survival {
            chance: chance.min(if_working.chance),
            integral: sum(both, if_failed.integral).min(if_working.integral),
        }
    };
    diagram.fold(constant, |variable| decays[variable].after(time), branch).integral
}

/// Whether the system works for ever if its lasting modules do.
pub(super) fn is_lasting(diagram: &Diagram, decays: &[Decay]) -> bool {
    let has_failed = |variable: usize| !matches!(decays[variable], Decay::Lasting);
    !diagram.fold(|holds| holds, has_failed, |&own, &yes, &no| if own { yes } else { no })
}

fn product(amount: f64, chance: f64) -> f64 {
    Enclosure::point(amount).times(chance).high
}
