//! The time average of a system's failure probability, by Lemma "Integral of the band".

use super::curve::{Curve, Specimen};
use super::ladder::MOST_STATES;
use super::regret::Regrets;
use super::search::Members;
use super::sweep::{Average, Sweep};
use super::ticks::Ticks;
use super::track::Track;
use crate::numeric::Enclosure;
use crate::query::{Answer, Options, Side};
use crate::runtime::{Halt, Halting, Runtime};
use crate::system::diagram::Diagram;
use crate::system::product::Explored;

pub(super) const PROBABILITIES: Enclosure = Enclosure::new(0.0, 1.0);

/// The share of the relative tolerance below which a module's regret is not worth refining.
const REGRET_SHARE: f64 = 1.0 / 4096.0;

/// The most that one pass tries to narrow an enclosure by, since its scale isn't yet known.
const NARROWING: f64 = 4096.0;

const MOST_PASSES: usize = 24;

/// Where the band is wider than the tolerance, the quadrature may add this share to the gap...
const GAP_SHARE: f64 = 1.0 / 16.0;

/// ...but no more than this relative error.
const ROUGHEST_RTOL: f64 = 1e-3;

/// A system of independent modules.
#[derive(Clone, Copy)]
pub(crate) struct Integral<'a> {
    pub diagram: &'a Diagram,
    /// One for each variable of the diagram.
    pub curves: &'a [Curve],
    /// The range of each parameter of the tree.
    pub ranges: &'a [[f64; 2]],
}

/// Bounds that hold for all processes of the product chain, and for its constant members too.
#[derive(Debug, Clone)]
pub(crate) struct Quadrature {
    /// One for each time.
    pub answers: Vec<Answer>,
    /// For the lower and the upper side, a value for each parameter. The exact result for these
    /// values lies in that side's enclosure at each time.
    pub members: [Vec<f64>; 2],
    pub halt: Option<Halt>,
}

/// The times over which some averages are taken.
pub(super) struct Window {
    pub ticks: Ticks,
    pub from: u128,
    /// They don't fall.
    pub ends: Vec<u128>,
}

impl<'a> Integral<'a> {
    /// The average up to each of the `times`. At 0 it is the probability at the start, and at
    /// infinity the bounds are vacuous. There is none if a module has over [`MOST_STATES`] states.
    pub fn average(
        &self,
        times: &[f64],
        options: &Options,
        runtime: &Runtime,
    ) -> Option<Quadrature> {
        let horizon = times.iter().copied().filter(|&t| t > 0.0 && t.is_finite()).reduce(f64::max);
        self.by_side(
            times.len(),
            PROBABILITIES,
            options,
            |side, member, enclosures| {
                let members = self.members(side, Some(horizon.unwrap_or(1.0)));
                member.clone_from(&members.values);
                self.narrow_averages(&members, side, times, options, runtime, enclosures)
            },
            runtime,
        )
    }

    pub(super) fn members(&self, side: Side, horizon: Option<f64>) -> Members<'a> {
        Members::new(self.diagram, self.curves, self.ranges, side, horizon)
    }

    pub(super) fn has_large_module(&self) -> bool {
        self.chains().any(|module| module.states() > MOST_STATES)
    }

    pub(super) fn chains(&self) -> impl Iterator<Item = &'a Explored> + Clone {
        self.curves.iter().filter_map(|curve| match curve {
            Curve::Markov(module) => Some(&**module),
            _ => None,
        })
    }

    /// So many answers within `range`. For each side, `narrow` sets the member and then narrows the
    /// enclosures.
    pub(super) fn by_side(
        &self,
        count: usize,
        range: Enclosure,
        options: &Options,
        narrow: impl Fn(Side, &mut Vec<f64>, &mut [Enclosure]) -> Halting + Sync,
        runtime: &Runtime,
    ) -> Option<Quadrature> {
        if self.has_large_module() {
            return None;
        }
        let lowest: Vec<f64> = self.ranges.iter().map(|range| range[0]).collect();
        let mut sides = [(); 2].map(|()| (lowest.clone(), vec![range; count]));
        let is_precise =
            self.curves.iter().all(|curve| curve.lowest(self.ranges).values.is_empty());
        let wanted = if is_precise { Side::Lower.alone() } else { options.sides() };
        let each = [Side::Lower, Side::Upper].into_iter().zip(&mut sides);
        let halts = runtime.each(each.filter(|(side, _)| wanted.contains(side)), |(side, own)| {
            let (member, enclosures) = own;
            Ok(runtime.abandonable(|| narrow(side, member, enclosures)).err())
        });
        let halt = halts.map_or_else(Some, |halts| halts.into_iter().flatten().last());
        if is_precise {
            sides[1] = sides[0].clone();
        }
        let [(least, lower), (greatest, upper)] = sides;
        let answers = lower.into_iter().zip(upper).map(|(lower, upper)| Answer { lower, upper });
        Some(Quadrature { answers: answers.collect(), members: [least, greatest], halt })
    }

    /// Narrows the `enclosures` of one `side` of the averages up to the `times`.
    pub(super) fn narrow_averages(
        &self,
        members: &Members<'a>,
        side: Side,
        times: &[f64],
        options: &Options,
        runtime: &Runtime,
        enclosures: &mut [Enclosure],
    ) -> Halting {
        let mut left: Vec<usize> = (0..times.len()).filter(|&i| times[i].is_finite()).collect();
        left.sort_by(|&i, &j| times[i].total_cmp(&times[j]));
        // Times that are too short for the ticks of the longest wait for their own.
        while let Some(&last) = left.last() {
            let horizon = if times[last] > 0.0 { times[last] } else { 1.0 };
            let Some(ticks) = Ticks::up_to(horizon, self.chains()) else {
                left.pop();
                continue;
            };
            let counted = |&i: &usize| Some((i, ticks.count(times[i])?));
            let (indices, ends): (Vec<usize>, Vec<u128>) = left.iter().filter_map(counted).unzip();
            left.retain(|i| counted(i).is_none());
            let narrow =
                |at: usize, found| enclosures[indices[at]] = enclosures[indices[at]].meet(found);
            self.refine(members, side, &Window { ticks, from: 0, ends }, options, runtime, narrow)?;
        }
        Ok(())
    }

    /// Sweeps a `window` with ever shorter pieces, and passes on each enclosure to `narrow`.
    pub(super) fn refine(
        &self,
        members: &Members<'a>,
        side: Side,
        window: &Window,
        options: &Options,
        runtime: &Runtime,
        mut narrow: impl FnMut(usize, Enclosure),
    ) -> Halting {
        let &Window { ticks, from, ref ends } = window;
        let horizon = ends[ends.len() - 1];
        let reference =
            self.reference(members, (ticks, horizon), REGRET_SHARE * options.rtol, runtime)?;
        let compromise = members.compromise.as_ref().map(|each| self.sweep(each, ticks, horizon));
        let compromise = compromise.transpose()?;
        let mut widths = vec![f64::INFINITY; ends.len()];
        let mut last_errors = widths.clone();
        for _ in 0..MOST_PASSES {
            let outer = reference.run(from, ends, &widths, runtime)?;
            let inner = compromise.as_ref().map(|sweep| sweep.run(from, ends, &widths, runtime));
            let inner = inner.transpose()?.unwrap_or_else(|| outer.clone());
            let (mut is_done, mut finest) = (true, f64::INFINITY);
            for at in (0..ends.len()).rev() {
                let regret = if members.is_unate { outer[at].regret } else { 1.0 };
                let found = between(side, Average { regret, ..outer[at] }, inner[at].value);
                narrow(at, found);
                let error = (outer[at].value.width() + inner[at].value.width()) / 2.0;
                let aim = aim(inner[at].value, found.width() - error, options);
                if error > aim && error < last_errors[at] / 1.5 {
                    is_done = false;
                    finest = finest.min(aim.min(widths[at] / 4.0).max(error / NARROWING));
                }
                (widths[at], last_errors[at]) = (widths[at].min(finest), error);
            }
            if is_done {
                break;
            }
        }
        Ok(())
    }

    /// The sweep of each module's best member, with its regret to within a `share` of its probability.
    pub(super) fn reference(
        &self,
        members: &Members<'a>,
        (ticks, horizon): (Ticks, u128),
        share: f64,
        runtime: &Runtime,
    ) -> Halting<Sweep<'a>> {
        let mut reference = self.sweep(&members.references, ticks, horizon)?;
        for (track, member) in reference.tracks.iter_mut().zip(&members.references) {
            let is_needed = members.is_unate && !member.setting.values.is_empty();
            if let (Track::Markov(ladder, regrets), Some(end), true) =
                (track, member.end, is_needed)
            {
                *regrets = Regrets::new(ladder, end, horizon, share, runtime)?;
            }
        }
        Ok(reference)
    }

    fn sweep(&self, members: &[Specimen<'a>], ticks: Ticks, horizon: u128) -> Halting<Sweep<'a>> {
        let each = self.curves.iter().zip(members);
        let tracks = each.map(|(curve, member)| Track::new(curve, member, ticks));
        let tracks = tracks.collect::<Option<_>>().ok_or(Halt::WorkLimit)?;
        let sweep = Sweep { diagram: self.diagram, tracks };
        if sweep.is_affordable(horizon) { Ok(sweep) } else { Err(Halt::WorkLimit) }
    }
}

/// The enclosure from the `outer` average, moved by its regret, to that of a constant member.
fn between(side: Side, outer: Average, member: Enclosure) -> Enclosure {
    let outer = side.conjugate(outer.value) - Enclosure::point(outer.regret);
    side.conjugate(Enclosure::new(outer.low, side.conjugate(member).high)).meet(PROBABILITIES)
}

/// The error that the quadrature may have in a `value`, beside a `gap` that it can't close.
fn aim(value: Enclosure, gap: f64, options: &Options) -> f64 {
    let allowed = options.allowed(value, PROBABILITIES);
    let roughest = Options { rtol: ROUGHEST_RTOL, ..options.clone() }.allowed(value, PROBABILITIES);
    // The rest of the tolerance covers the roundings in the gap and in the ends.
    (0.9 * allowed - gap).max((GAP_SHARE * gap).min(roughest.max(allowed)))
}
