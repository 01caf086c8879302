//! What a process can gain by other rows than a member's, by Lemma "Regret" and Lemma "Regret step".

use std::ops::Range;

use smallvec::SmallVec;

use super::differences::TreeBasis;
use super::interval::{Interval, Vector, inner};
use super::member::Setting;
use crate::numeric::Enclosure;
use crate::query::Side;
use crate::runtime::checkpoint;
use crate::system::tree::Expression;

/// The most uncertain parameters in the entries of one bundle.
const MOST_TIED: usize = 10;

/// The most passes over the states in search of a supersolution.
const MOST_PASSES: usize = 16;

/// A regret that has to grow is raised by this much more, so that the passes end.
const OVERSHOOT: f64 = 1.03;

/// A regret only falls in states that can be left this often in a step.
const LEAST_DECAY: f64 = 0.01;

const NEWTON_STEPS: usize = 3;

/// An entry of a row, with the state that it leads to.
type Entry<'a> = (usize, &'a Expression);

/// Entries of one row that shared parameters tie together. A row's bundles choose independently.
struct Bundle {
    /// Where its corners are among the gains.
    corners: Range<usize>,
    /// The state that each entry leads to.
    targets: Vec<usize>,
    /// Corner after corner, the value of each entry.
    rates: Vec<Interval>,
    /// The states whose differences its gains depend on.
    nodes: Vec<usize>,
    /// Corner after corner, the gain per unit of each of those differences.
    weights: Vec<Interval>,
}

/// The rows of one matrix of a module, as deviations from a member.
pub(super) struct Deviations {
    rows: Vec<Vec<Bundle>>,
    /// About the greatest sum of each row.
    exits: Vec<f64>,
}

/// No less than what each corner of each bundle gains over the member, per unit of time.
pub(super) struct Gains(Vec<f64>);

impl Gains {
    /// Narrows the gains during a step, given those at its `ends`, and those of the `bend` by which
    /// the differences can leave their chord.
    pub fn narrow(&mut self, ends: [&Self; 2], bend: &Self) {
        for (i, gain) in self.0.iter_mut().enumerate() {
            let chord = Interval::point(ends[0].0[i].max(ends[1].0[i]));
            *gain = gain.min((chord + Interval::point(bend.0[i].max(0.0))).high);
        }
    }
}

impl Deviations {
    /// The deviations towards one `end` of the band, for the matrix whose rows are `row` times `unit`.
    /// There are none if a bundle has too many corners.
    pub fn new<'a>(
        basis: &TreeBasis,
        end: Side,
        unit: Enclosure,
        row: impl Fn(usize) -> Vec<Entry<'a>>,
    ) -> Option<Self> {
        let (member, mut corners) = (&basis.ladder.setting, 0);
        let mut bundles = |x: usize| -> Option<Vec<Bundle>> {
            let bundle = |(tied, entries): (Setting, Vec<Entry>)| {
                let count = (tied.values.len() <= MOST_TIED).then(|| 1 << tied.values.len())?;
                corners += count;
                let path = |y| if end == Side::Upper { basis.path(x, y) } else { basis.path(y, x) };
                Some(Bundle::new(corners - count..corners, member, &tied, &entries, unit, path))
            };
            let entries = row(x).into_iter().filter(|&(y, _)| y != x);
            bundled(member, entries).into_iter().map(bundle).collect()
        };
        let rows =
            (0..basis.ladder.module.states()).map(&mut bundles).collect::<Option<Vec<_>>>()?;
        let exits = rows.iter().map(|row| row.iter().map(Bundle::greatest_exit).sum()).collect();
        Some(Self { rows, exits })
    }

    /// The products of intervals in one pass over all corners.
    pub fn work(&self) -> usize {
        self.rows.iter().flatten().map(|bundle| bundle.weights.len()).sum()
    }

    /// The gains while the differences lie in the convex hull of some `boxes`.
    pub fn gains_among(&self, boxes: &[Vector]) -> Gains {
        let greater = |mut all: Gains, each: Gains| {
            all.0.iter_mut().zip(each.0).for_each(|(gain, other)| *gain = gain.max(other));
            all
        };
        boxes.iter().map(|each| self.gains(each)).reduce(greater).expect("a hull has a box")
    }

    /// The gains while the member's values have these `differences`.
    pub fn gains(&self, differences: &[Interval]) -> Gains {
        let mut gains = Vec::new();
        for Bundle { nodes, weights, .. } in self.rows.iter().flatten() {
            checkpoint(weights.len());
            let differences: SmallVec<[_; 16]> = nodes.iter().map(|&x| differences[x]).collect();
            gains.extend(weights.chunks(nodes.len()).map(|each| inner(each, &differences).high));
        }
        Gains(gains)
    }

    /// No less than the fastest growth of the regret in `x`, where it is `own` and the other states
    /// have `regrets`. The second number is about the exit rate of the row that grows it so.
    fn growth(&self, x: usize, own: f64, regrets: &[f64], gains: &Gains) -> (f64, f64) {
        let mut exit = 0.0;
        let best = |Bundle { corners, targets, rates, .. }: &Bundle| {
            checkpoint(rates.len());
            let steps = targets.iter().map(|&y| regrets[y] - own);
            let corner = |(rates, &gain): (&[Interval], &f64)| {
                let term = |(rate, step): (&Interval, f64)| (rate.low * step).max(rate.high * step);
                let terms = rates.iter().zip(steps.clone()).map(term);
                let (sum, size) = terms.fold((gain, gain.abs()), |(s, m), t| (s + t, m + t.abs()));
                Interval::outward([sum; 2], [size; 2], rates.len() + 1).high
            };
            let each = rates.chunks(targets.len()).zip(&gains.0[corners.clone()]).map(corner);
            let (best, growth) =
                each.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, 0.0));
            exit +=
                rates[best * targets.len()..][..targets.len()].iter().map(|r| r.low).sum::<f64>();
            Interval::point(growth)
        };
        (Interval::total(self.rows[x].iter().map(best)).high, exit)
    }

    /// No less than the regret before a jump from `x`, given the `regrets` after it.
    pub fn before_jump(&self, x: usize, regrets: &[f64], gains: &Gains) -> f64 {
        let growth = self.growth(x, regrets[x], regrets, gains).0;
        (Interval::point(regrets[x]) + Interval::point(growth)).high.clamp(0.0, 1.0)
    }

    /// One number that is no less than any regret within a `time` before these `regrets`.
    pub fn uniform(&self, regrets: &[f64], gains: &Gains, time: Interval) -> f64 {
        let best = |bundle: &Bundle| Interval::point(greatest(&gains.0[bundle.corners.clone()]));
        let row = |bundles: &Vec<Bundle>| Interval::total(bundles.iter().map(best)).high;
        let fastest = Interval::point(self.rows.iter().map(row).fold(0.0, f64::max));
        (Interval::point(greatest(regrets)) + time * fastest).high.min(1.0)
    }

    /// No less than each state's regret within a `time` before these `regrets`, if the search ends.
    pub fn during(&self, regrets: &[f64], gains: &Gains, time: Interval) -> Option<Vec<f64>> {
        let mut bounds = regrets.to_vec();
        for _ in 0..MOST_PASSES {
            let mut is_proved = true;
            for (x, &first) in regrets.iter().enumerate().rev() {
                let growth = self.growth(x, first, &bounds, gains).0;
                let mut needed = (Interval::point(first) + time * Interval::point(growth)).high;
                if growth <= 0.0 || needed.min(1.0) <= bounds[x] {
                    continue;
                }
                if self.exits[x] * time.high > 1.0 {
                    let (growth, exit) = self.growth(x, bounds[x], &bounds, gains);
                    if growth <= 0.0 {
                        continue;
                    }
                    needed = needed.min((bounds[x] + growth / exit.abs()).next_up());
                }
                let raised = needed.max(first + OVERSHOOT * (needed - first));
                (bounds[x], is_proved) = (Interval::point(raised.min(1.0)).high, false);
            }
            if is_proved {
                return Some(bounds);
            }
        }
        None
    }

    /// No less than each state's regret a `time` before these `regrets`, given the bounds `during` it.
    pub fn before(
        &self,
        regrets: &[f64],
        during: &[f64],
        gains: &Gains,
        time: Interval,
    ) -> Vec<f64> {
        let before = |(x, &first): (usize, &f64)| {
            if during[x] > first || self.exits[x] * time.high < LEAST_DECAY {
                return during[x];
            }
            // Newton's method for a step of the implicit Euler method, and a check of the result.
            let (mut guess, mut best) = (first, first);
            for _ in 0..NEWTON_STEPS {
                let (growth, exit) = self.growth(x, guess, during, gains);
                let reached = (Interval::point(first) + time * Interval::point(growth)).high;
                best = best.min(reached.max(guess));
                let next = guess + (reached - guess) / (1.0 + time.low * exit.abs());
                if reached <= guess && guess < first || next >= first {
                    break;
                }
                guess = Interval::point((next + (OVERSHOOT - 1.0) * (first - next)).max(0.0)).high;
            }
            best
        };
        regrets.iter().enumerate().map(before).collect()
    }
}

impl Bundle {
    /// The bundle whose `entries` have the `tied` parameters. The `path` of a target lists the
    /// differences that a move to it gains, and those that it loses.
    fn new(
        corners: Range<usize>,
        member: &Setting,
        tied: &Setting,
        entries: &[Entry],
        unit: Enclosure,
        path: impl Fn(usize) -> [Vec<usize>; 2],
    ) -> Self {
        let targets: Vec<usize> = entries.iter().map(|&(y, _)| y).collect();
        let paths: Vec<_> = targets.iter().map(|&y| path(y)).collect();
        let mut nodes: Vec<usize> = paths.iter().flatten().flatten().copied().collect();
        nodes.sort_unstable();
        nodes.dedup();
        let own: Vec<_> = entries.iter().map(|(_, entry)| member.evaluate(entry)).collect();
        let (mut rates, mut weights) = (Vec::new(), Vec::new());
        for corner in 0..corners.len() {
            let corner = tied.moved(|i, range| range[corner >> i & 1]);
            let mut sums = vec![Interval::ZERO; nodes.len()];
            for ((&(_, entry), &own), [gained, lost]) in entries.iter().zip(&own).zip(&paths) {
                checkpoint(entry.monomials().len());
                if entry.parameters().all(|p| corner.value(p) == member.value(p)) {
                    rates.push(own.product_with(unit).into());
                    continue;
                }
                let rate = corner.evaluate(entry);
                rates.push(rate.product_with(unit).into());
                let change = Interval::from((rate - own).product_with(unit));
                let losses = lost.iter().map(|x| (x, -change));
                for (x, change) in gained.iter().map(|x| (x, change)).chain(losses) {
                    let sum = &mut sums[nodes.partition_point(|node| node < x)];
                    *sum = *sum + change;
                }
            }
            weights.extend(sums);
        }
        Self { corners, targets, rates, nodes, weights }
    }

    fn greatest_exit(&self) -> f64 {
        let exit = |rates: &[Interval]| rates.iter().map(|rate| rate.high).sum();
        self.rates.chunks(self.targets.len()).map(exit).fold(0.0, f64::max)
    }
}

/// The greatest of 0 and the `numbers`.
fn greatest(numbers: &[f64]) -> f64 {
    numbers.iter().copied().fold(0.0, f64::max)
}

/// The entries of a `row` in bundles that share no uncertain parameter, each with its parameters.
fn bundled<'a, 'b>(
    member: &Setting<'a>,
    row: impl Iterator<Item = Entry<'b>>,
) -> Vec<(Setting<'a>, Vec<Entry<'b>>)> {
    let mut bundles: Vec<(Setting, Vec<Entry>)> = Vec::new();
    for (y, entry) in row {
        let shares = |tied: &Setting| entry.parameters().any(|p| tied.place(p).is_some());
        let joined = bundles.extract_if(.., |(tied, _)| shares(tied));
        let entries: Vec<_> = joined.flat_map(|(_, entries)| entries).chain([(y, entry)]).collect();
        let parameters = entries.iter().flat_map(|(_, entry)| entry.parameters());
        bundles.push((Setting::lowest(member.ranges, parameters), entries));
    }
    bundles
}
