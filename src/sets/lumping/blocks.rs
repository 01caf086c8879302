//! A lumped set that no longer needs the detailed one. Each block holds the distinct rows of
//! intervals that its states come to.

use std::collections::HashSet;
use std::iter::repeat_n;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::partition::Partition;
use super::targets::BlockTargets;
use crate::numeric::{DoubleDouble, Lanes, vectorised};
use crate::runtime::checkpoint;
use crate::sets::estimate::Estimate;
use crate::sets::input::{CostRoom, OperatorInput, Request};
use crate::sets::intervals::Intervals;
use crate::sets::row_set::{IntervalRow, RowSet};
use crate::sets::rows::Rows;
use crate::sets::speed::look_ahead;
use crate::sets::time::Time;
use crate::sets::total::ANY_TOTAL;

pub(crate) struct Blocks {
    /// The rows of all blocks in turn. Their targets are blocks.
    pub(super) choices: Intervals,
    /// Where each block's rows start, and where the last one's end.
    pub(super) starts: Vec<usize>,
    /// Whether each block stands for several states.
    pub(super) merged: Vec<bool>,
    targets: BlockTargets,
}

impl Blocks {
    /// Lumps `detailed`, if all its states can list their rows.
    pub(super) fn of(detailed: &dyn RowSet, partition: &Partition) -> Option<Self> {
        let mut rows = Rows::empty();
        let mut totals = Vec::new();
        let mut starts = vec![0];
        for (block, states) in partition.states_of.iter().enumerate() {
            let mut seen = HashSet::new();
            for &x in states {
                for mut row in detailed.interval_rows(x)? {
                    checkpoint(1 + row.entries.len());
                    row.entries.iter_mut().for_each(|(y, _)| *y = partition.block(*y));
                    // Rates within a block have no effect, unless they use up a bounded total.
                    if detailed.time() == Time::Continuous && row.total == ANY_TOTAL {
                        row.entries.retain(|&(y, _)| y as usize != block);
                    }
                    let entries = added_up(&mut row);
                    let bits = entries.iter().map(|&(y, ends)| (y, ends.map(f64::to_bits)));
                    if seen.insert((bits.collect::<Vec<_>>(), row.total.map(f64::to_bits))) {
                        entries.into_iter().for_each(|(y, ends)| rows.push(y, ends));
                        rows.end_row();
                        totals.push(row.total);
                    }
                }
            }
            starts.push(rows.states());
        }
        let choices = Intervals::with_totals(detailed.time(), rows, totals);
        Some(Self::new(choices, starts, partition.merged(detailed)))
    }

    pub(super) fn new(choices: Intervals, starts: Vec<usize>, merged: Vec<bool>) -> Self {
        let counts = starts.windows(2).map(|pair| pair[1] - pair[0]);
        let block_of: Vec<usize> =
            counts.enumerate().flat_map(|(block, count)| repeat_n(block, count)).collect();
        let targets = BlockTargets::new(&block_of, |row| choices.targets(row).iter().copied());
        Self { choices, starts, merged, targets }
    }

    #[inline(always)]
    fn rows(&self, block: usize) -> Range<usize> {
        self.starts[block]..self.starts[block + 1]
    }

    fn has_one_row_a_block(&self) -> bool {
        self.choices.states() == self.states()
    }
}

/// Joins the entries with the same target, which takes one rounding. Under bounds on the total a
/// rounding could move mass to an entry far smaller than it, so there only exact sums are joined.
fn added_up(row: &mut IntervalRow) -> Vec<(u32, [f64; 2])> {
    row.entries.sort_by(|a, b| a.partial_cmp(b).expect("entries are numbers"));
    let mut entries = Vec::new();
    for same in row.entries.chunk_by(|(a, _), (b, _)| a == b) {
        let (target, _) = same[0];
        let sums = [0, 1].map(|end| same.iter().map(|(_, ends)| ends[end]).sum::<DoubleDouble>());
        if row.total == ANY_TOTAL || sums.iter().all(|sum| sum.tail == 0.0) {
            entries.push((target, sums.map(|sum| sum.head)));
        } else {
            entries.extend(same);
        }
    }
    entries.retain(|&(_, [_, high])| high > 0.0);
    entries
}

impl RowSet for Blocks {
    fn time(&self) -> Time {
        self.choices.time()
    }

    fn states(&self) -> usize {
        self.merged.len()
    }

    fn targets(&self, block: usize) -> &[u32] {
        self.targets.of_block(block)
    }

    fn minimise(&self, block: usize, costs: &[f64], row: &mut [f64]) -> Estimate {
        self.targets.minimise(&self.choices, self.rows(block), costs, row)
    }

    fn is_precise(&self) -> bool {
        self.has_one_row_a_block() && self.choices.is_precise()
    }

    fn is_merged(&self, block: usize) -> bool {
        self.merged[block]
    }

    fn support(&self, block: usize, allowed: &[bool], reached: &mut [bool]) -> bool {
        reached.fill(false);
        let mut has_row = false;
        for row in self.rows(block) {
            let positions = self.targets.positions(row);
            checkpoint(1 + positions.len());
            let own: SmallVec<[bool; 16]> =
                positions.iter().map(|&i| allowed[i as usize]).collect();
            let mut found: SmallVec<[bool; 16]> = smallvec![false; own.len()];
            if self.choices.support(row, &own, &mut found) {
                has_row = true;
                positions.iter().zip(found).for_each(|(&i, found)| reached[i as usize] |= found);
            }
        }
        has_row
    }

    fn hinted_rows(&self) -> usize {
        self.choices.hinted_rows()
    }

    /// The least of bounds on several values bounds their least, from either side.
    fn apply_block(&self, input: &OperatorInput, first: usize, out: &mut [Lanes]) {
        if self.has_one_row_a_block() {
            return self.choices.apply_block(input, first, out);
        }
        let mut room = CostRoom::default();
        vectorised(
            #[inline(always)]
            || {
                for (block, out) in (first..).zip(out) {
                    checkpoint(self.rows(block).len() * self.targets(block).len());
                    let mut least = Lanes::splat(f64::INFINITY);
                    for row in self.rows(block) {
                        look_ahead(input.values, &self.choices.rows, row);
                        let costs = input.costs(block, self.choices.targets(row));
                        least =
                            least.min(self.choices.row_bound(row, costs, input.request, &mut room));
                    }
                    *out = least;
                }
            },
        );
    }

    fn least_in_lanes(&self, block: usize, costs: &[Lanes], least: &mut [Lanes], request: Request) {
        self.targets.least_in_lanes(&self.choices, self.rows(block), costs, least, request);
    }
}
