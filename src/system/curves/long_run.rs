//! The long-run average under proof tests, as the average over one late cycle: Lemma "Late cycle".

use dashu_int::ops::Gcd;

use super::curve::Curve;
use super::integral::{Integral, PROBABILITIES, Quadrature, Window};
use super::module_chain::ModuleChain;
use super::ticks::Ticks;
use crate::numeric::Enclosure;
use crate::query::{Answer, Options, Query, Reward, Side};
use crate::runtime::{Halt, Halting, Runtime};
use crate::system::product::Explored;

/// A module's start may change its later probability by this share of the relative tolerance. It is
/// small, since the average itself may be.
const MEMORY_SHARE: f64 = 1e-13;

/// The most common cycles that a module may need to forget its start.
const MOST_CYCLES: u128 = 4096;

/// A common cycle may be so many times the longest of a module.
const MOST_COMMON_CYCLE: f64 = 1e4;

/// The ticks count up to so many of that longest cycle.
const SPAN_OF_TICKS: f64 = 2.0 * MOST_COMMON_CYCLE * MOST_CYCLES as f64;

/// A system without the modules that end up failed.
struct Settled<'a> {
    /// Those modules are failed from the start.
    curves: Vec<Curve>,
    /// No less than what that changes in any long-run average.
    change: Enclosure,
    /// The chains among the other modules.
    recurring: Vec<(&'a Explored, ModuleChain<'a>)>,
}

/// After so many common cycles, no probability depends on the start by more than `memory`.
struct Forgetting {
    cycles: u128,
    memory: f64,
}

impl<'a> Integral<'a> {
    /// The long-run average, as one answer. There is none if a module is too large, if the cycles of
    /// tests have no small common multiple, or if a module neither ends up failed nor forgets its start.
    pub fn long_run(&self, options: &Options, runtime: &'a Runtime<'a>) -> Option<Quadrature> {
        if self.has_large_module() {
            return None;
        }
        let negligible = MEMORY_SHARE * options.rtol.clamp(f64::EPSILON, 1.0);
        let settled = runtime.abandonable(|| self.settled(negligible, options, runtime)).ok()?;
        let late = Integral { curves: &settled.curves, ..*self };
        let (mut quadrature, memory) = if late.is_surely_failed() {
            let narrow = |_, _: &mut _, average: &mut [Enclosure]| {
                average[0] = Enclosure::point(1.0);
                Ok(())
            };
            (late.by_side(1, PROBABILITIES, options, narrow, runtime)?, Enclosure::ZERO)
        } else {
            let (window, memory) = runtime.abandonable(|| settled.late_cycle(negligible)).ok()?;
            (late.average_in(&window, options, runtime)?, memory)
        };
        let slack = (settled.change + memory).high;
        let widened =
            |value: Enclosure| (value + Enclosure::new(-slack, slack)).meet(PROBABILITIES);
        let Answer { lower, upper } = quadrature.answers[0];
        quadrature.answers[0] = Answer { lower: widened(lower), upper: widened(upper) };
        Some(quadrature)
    }

    fn settled(
        &self,
        negligible: f64,
        options: &Options,
        runtime: &'a Runtime<'a>,
    ) -> Halting<Settled<'a>> {
        let failed = || Curve::Fixed(1.0.into());
        let (mut curves, mut change, mut recurring) = (Vec::new(), Enclosure::ZERO, Vec::new());
        for curve in self.curves {
            curves.push(match curve {
                Curve::Fixed(_) => curve.clone(),
                Curve::Weibull(_) => failed(),
                Curve::Markov(module) => {
                    let chain = ModuleChain::new(module, self.ranges, options, runtime)?;
                    let working = long_run_working(module, &chain)?;
                    if working <= negligible {
                        change = change + Enclosure::point(working);
                        failed()
                    } else {
                        recurring.push((&**module, chain));
                        curve.clone()
                    }
                }
            });
        }
        Ok(Settled { curves, change, recurring })
    }

    /// Whether the modules that are failed for certain fail the system by themselves.
    fn is_surely_failed(&self) -> bool {
        let is_failed = |variable: usize| match &self.curves[variable] {
            Curve::Fixed(probability) => probability.extremes(self.ranges).values.lower.low >= 1.0,
            _ => false,
        };
        self.diagram.fold(|holds| holds, is_failed, |&own, &yes, &no| yes && (own || no))
    }

    /// The average in a `window` with one end.
    fn average_in(
        &self,
        window: &Window,
        options: &Options,
        runtime: &Runtime,
    ) -> Option<Quadrature> {
        let narrow = |side: Side, member: &mut Vec<f64>, average: &mut [Enclosure]| {
            let members = self.members(side, Some(window.ticks.time(window.ends[0]).high));
            member.clone_from(&members.values);
            let narrow = |_, found| average[0] = average[0].meet(found);
            self.refine(&members, side, window, options, runtime, narrow)
        };
        self.by_side(1, PROBABILITIES, options, narrow, runtime)
    }
}

impl Settled<'_> {
    /// A common cycle after all modules have forgotten their start, and the sum of their memories.
    fn late_cycle(&self, negligible: f64) -> Halting<(Window, Enclosure)> {
        let modules = self.recurring.iter().map(|&(module, _)| module);
        let (ticks, period) = common_cycle(modules).ok_or(Halt::WorkLimit)?;
        let (mut cycles, mut memory) = (0, Enclosure::ZERO);
        for (module, chain) in &self.recurring {
            let own = Forgetting::of(module, chain, ticks.time(period).low, negligible)?;
            (cycles, memory) = (cycles.max(own.cycles), memory + Enclosure::point(own.memory));
        }
        Ok((Window { ticks, from: cycles * period, ends: vec![(cycles + 1) * period] }, memory))
    }
}

/// No less than the part of the long run for which a `module` works.
fn long_run_working(module: &Explored, chain: &ModuleChain) -> Halting<f64> {
    let working = module.mask(0).into_iter().map(|failed| f64::from(!failed)).collect();
    let average = Query::TimeAverage(Reward::new(working));
    let bounds = chain.answer(&average, f64::INFINITY, Some(Side::Upper))?;
    Ok(bounds.upper[module.first_state()].high)
}

/// The least common multiple of the cycles of the `modules`, in ticks. Any time serves without tests.
fn common_cycle<'a>(modules: impl Iterator<Item = &'a Explored> + Clone) -> Option<(Ticks, u128)> {
    let tested = modules.filter(|module| !module.cycle.is_empty());
    let longest = tested.clone().map(Explored::period).reduce(f64::max);
    let ticks = Ticks::up_to(SPAN_OF_TICKS * longest.unwrap_or(1.0), tested.clone())?;
    let mut common = if longest.is_some() { 1 } else { ticks.count(1.0)? };
    for module in tested {
        let phases = module.cycle.iter().map(|phase| ticks.count_exactly(&phase.length));
        let own: u128 = phases.sum::<Option<_>>()?;
        common = (common / common.gcd(own)).checked_mul(own)?;
    }
    (ticks.time(common).high <= MOST_COMMON_CYCLE * longest.unwrap_or(1.0))
        .then_some((ticks, common))
}

impl Forgetting {
    /// By Lemma "Forgetting", for a common cycle that lasts at least `period`. Blocks of ever more
    /// cycles are tried for the chance of being back in the first state.
    fn of(module: &Explored, chain: &ModuleChain, period: f64, negligible: f64) -> Halting<Self> {
        let mut is_home = vec![0.0; module.mask(0).len()];
        is_home[module.start[0].0] = 1.0;
        let at_home = Query::Expectation(is_home);
        let mut best: Option<Self> = None;
        for block in (0..).map(|level| 1 << level) {
            let most = best.as_ref().map_or(MOST_CYCLES, |best| best.cycles - 1);
            if block > most {
                break;
            }
            // Halfway through a cycle, what its last tests have found is likely to be repaired.
            let bounds =
                chain.answer(&at_home, (block as f64 - 0.5) * period, Some(Side::Lower))?;
            let home = bounds.lower.iter().map(|chance| chance.low).fold(1.0, f64::min);
            let kept = (Enclosure::point(1.0) - Enclosure::point(home)).high;
            let (mut cycles, mut memory) = (0, 1.0);
            while cycles <= most && memory > negligible {
                (cycles, memory) = (cycles + block, Enclosure::point(memory).times(kept).high);
            }
            best = (cycles <= most).then_some(Self { cycles, memory }).or(best);
        }
        best.ok_or(Halt::WorkLimit)
    }
}
