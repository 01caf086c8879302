//! What a process can gain by other rows than a member's, by Lemma "Regret" and Lemma "Regret step".

use std::ops::Range;

use super::differences::TreeBasis;
use super::interval::Interval;
use super::member::Setting;
use crate::query::Side;
use crate::runtime::checkpoint;
use crate::system::tree::Expression;

/// The most uncertain parameters in the entries of one bundle.
const MOST_TIED: usize = 10;

/// The most passes over the states in search of a supersolution.
const MOST_PASSES: usize = 16;

/// A regret that has to grow is raised by this much more, so that the passes end.
const OVERSHOOT: f64 = 1.03;

/// Entries of one row that shared parameters tie together. A row's bundles choose independently.
struct Bundle {
    /// Indices of transitions.
    entries: Range<usize>,
    /// Indices of gains.
    corners: Range<usize>,
    /// Corner after corner, the value of each entry.
    rates: Vec<Interval>,
    /// The same, less the member's values.
    changes: Vec<Interval>,
}

/// The rows of one matrix of a module, as deviations from a member.
pub(super) struct Deviations {
    rows: Vec<Vec<Bundle>>,
    /// The state that each transition leads to.
    targets: Vec<usize>,
    /// The differences to add and to subtract, for what each transition gains.
    paths: Vec<[Vec<usize>; 2]>,
    corners: usize,
    /// About the greatest sum of each row.
    exits: Vec<f64>,
}

/// No less than what each corner of each bundle gains over the member, per unit of time.
pub(super) struct Gains(Vec<f64>);

impl Deviations {
    /// The deviations towards one `end` of the band, for the matrix whose rows are `row` times `unit`.
    /// There are none if a bundle has too many corners.
    pub fn new<'a>(
        basis: &TreeBasis,
        end: Side,
        unit: f64,
        row: impl Fn(usize) -> Vec<(usize, &'a Expression)>,
    ) -> Option<Self> {
        let member = &basis.ladder.setting;
        let mut all =
            Self { rows: vec![], targets: vec![], paths: vec![], corners: 0, exits: vec![] };
        for x in 0..basis.ladder.module.states() {
            let mut bundles = Vec::new();
            for (tied, entries) in bundled(member, row(x).into_iter().filter(|&(y, _)| y != x)) {
                if tied.values.len() > MOST_TIED {
                    return None;
                }
                bundles.push(all.bundle(member, &tied, &entries, unit));
                for (y, _) in entries {
                    all.targets.push(y);
                    all.paths.push(match end {
                        Side::Lower => basis.path(y, x),
                        Side::Upper => basis.path(x, y),
                    });
                }
            }
            all.exits.push(bundles.iter().map(Bundle::greatest_exit).sum());
            all.rows.push(bundles);
        }
        Some(all)
    }

    /// The next bundle, whose `entries` have the `tied` parameters.
    fn bundle(
        &mut self,
        member: &Setting,
        tied: &Setting,
        entries: &[(usize, &Expression)],
        unit: f64,
    ) -> Bundle {
        let (mut rates, mut changes) = (Vec::new(), Vec::new());
        let count = 1 << tied.values.len();
        let own: Vec<_> = entries.iter().map(|(_, entry)| member.evaluate(entry)).collect();
        for corner in 0..count {
            let corner = tied.moved(|i, range| range[corner >> i & 1]);
            for (&(_, entry), &own) in entries.iter().zip(&own) {
                checkpoint(entry.monomials().len());
                let is_own = entry.parameters().all(|p| corner.value(p) == member.value(p));
                let rate = if is_own { own } else { corner.evaluate(entry) };
                rates.push(rate.times(unit).into());
                changes.push(if is_own { Interval::ZERO } else { (rate - own).times(unit).into() });
            }
        }
        self.corners += count;
        let entries = self.targets.len()..self.targets.len() + entries.len();
        Bundle { entries, corners: self.corners - count..self.corners, rates, changes }
    }

    /// The products of intervals in one pass over all corners.
    pub fn work(&self) -> usize {
        self.rows.iter().flatten().map(|bundle| bundle.rates.len()).sum()
    }

    /// The gains while the member's values have these `differences`.
    pub fn gains(&self, differences: &[Interval]) -> Gains {
        let along = |[added, subtracted]: &[Vec<usize>; 2]| {
            let subtracted = subtracted.iter().map(|&x| -differences[x]);
            Interval::total(added.iter().map(|&x| differences[x]).chain(subtracted))
        };
        let worths: Vec<Interval> = self.paths.iter().map(along).collect();
        let mut gains = Vec::with_capacity(self.corners);
        for Bundle { entries, changes, .. } in self.rows.iter().flatten() {
            checkpoint(changes.len());
            let worths = worths[entries.clone()].iter().copied();
            let gain =
                |changes: &[Interval]| Interval::dot(worths.clone().zip(changes.iter().copied()));
            gains.extend(changes.chunks(entries.len()).map(|changes| gain(changes).high));
        }
        Gains(gains)
    }

    /// No less than the fastest growth of the regret in `x`, where it is `own` and the other states
    /// have `regrets`. The second number is about the exit rate of the row that grows it so.
    fn growth(&self, x: usize, own: f64, regrets: &[f64], gains: &Gains) -> (f64, f64) {
        let mut exit = 0.0;
        let best = |Bundle { entries, corners, rates, .. }: &Bundle| {
            checkpoint(rates.len());
            let steps = self.targets[entries.clone()].iter().map(|&y| regrets[y] - own);
            let corner = |(rates, &gain): (&[Interval], &f64)| {
                let term = |(rate, step): (&Interval, f64)| (rate.low * step).max(rate.high * step);
                let terms = rates.iter().zip(steps.clone()).map(term);
                let (sum, size) = terms.fold((gain, gain.abs()), |(s, m), t| (s + t, m + t.abs()));
                Interval::outward([sum; 2], [size; 2], rates.len() + 1).high
            };
            let each = rates.chunks(entries.len()).zip(&gains.0[corners.clone()]).map(corner);
            let (best, growth) =
                each.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, 0.0));
            exit +=
                rates[best * entries.len()..][..entries.len()].iter().map(|r| r.low).sum::<f64>();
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
}

impl Bundle {
    fn greatest_exit(&self) -> f64 {
        let exit = |rates: &[Interval]| rates.iter().map(|rate| rate.high).sum();
        self.rates.chunks(self.entries.len()).map(exit).fold(0.0, f64::max)
    }
}

/// The greatest of 0 and the `numbers`.
fn greatest(numbers: &[f64]) -> f64 {
    numbers.iter().copied().fold(0.0, f64::max)
}

/// The entries of a `row` in bundles that share no uncertain parameter, each with its parameters.
fn bundled<'a, 'b>(
    member: &Setting<'a>,
    row: impl Iterator<Item = (usize, &'b Expression)>,
) -> Vec<(Setting<'a>, Vec<(usize, &'b Expression)>)> {
    let mut bundles: Vec<(Setting, Vec<(usize, &Expression)>)> = Vec::new();
    for (y, entry) in row {
        let shares = |tied: &Setting| entry.parameters().any(|p| tied.place(p).is_some());
        let joined = bundles.extract_if(.., |(tied, _)| shares(tied));
        let entries: Vec<_> = joined.flat_map(|(_, entries)| entries).chain([(y, entry)]).collect();
        let parameters = entries.iter().flat_map(|(_, entry)| entry.parameters());
        bundles.push((Setting::lowest(member.ranges, parameters), entries));
    }
    bundles
}
