//! States that each have the rows of several others: Lemma "Alternatives".

use std::ops::Range;
use std::sync::Arc;

use super::estimate::{Estimate, least_of};
use super::input::Request;
use super::last_bits::Wanted;
use super::row_set::{RowSet, runs};
use super::rows::Rows;
use super::time::Time;
use crate::numeric::Lanes;

/// The set of a state is the convex hull of some rows' sets, each of which has entries of its own. It
/// is built state by state, and each state needs at least one source.
pub(crate) struct Alternatives {
    time: Time,
    sets: Vec<Arc<dyn RowSet>>,
    /// Where the hints of each set start, and at last their number.
    first_hints: Vec<usize>,
    /// Those of state `x` are `sources[first_sources[x]..first_sources[x + 1]]`.
    sources: Vec<SourceRow>,
    first_sources: Vec<usize>,
    targets: Rows<()>,
}

/// A row of one of the sets, and where its entries stand among those of its state.
struct SourceRow {
    set: u32,
    row: u32,
    entries: Range<u32>,
}

impl Alternatives {
    /// The `time` may differ from that of the `sets`, whose masses are then read in it.
    pub fn new(time: Time, sets: Vec<Arc<dyn RowSet>>) -> Self {
        let mut first_hints = vec![0];
        sets.iter().for_each(|set| {
            first_hints.push(first_hints[first_hints.len() - 1] + set.hinted_rows())
        });
        let (sources, first_sources) = (Vec::new(), vec![0]);
        Self { time, sets, first_hints, sources, first_sources, targets: Rows::empty() }
    }

    /// Adds a `row` of a `set` to the next state, with a new `target` for each that it lists. Two states
    /// that took one row would share its hint.
    pub fn push(&mut self, set: usize, row: usize, target: impl Fn(u32) -> u32) {
        let own = &self.sources[self.first_sources[self.first_sources.len() - 1]..];
        let first = own.last().map_or(0, |source| source.entries.end);
        let listed = self.sets[set].targets(row);
        listed.iter().for_each(|&y| self.targets.push(target(y), ()));
        let entries = first..first + listed.len() as u32;
        self.sources.push(SourceRow { set: set as u32, row: row as u32, entries });
    }

    pub fn end_state(&mut self) {
        self.first_sources.push(self.sources.len());
        self.targets.end_row();
    }

    /// The set, the row and the entries of each source of a `state`.
    #[inline(always)]
    fn sources(&self, state: usize) -> impl Iterator<Item = (usize, usize, Range<usize>)> {
        let own = &self.sources[self.first_sources[state]..self.first_sources[state + 1]];
        own.iter().map(|SourceRow { set, row, entries }| {
            (*set as usize, *row as usize, entries.start as usize..entries.end as usize)
        })
    }
}

impl RowSet for Alternatives {
    fn time(&self) -> Time {
        self.time
    }

    fn states(&self) -> usize {
        self.targets.states()
    }

    fn targets(&self, state: usize) -> &[u32] {
        self.targets.row(state).0
    }

    fn minimise(&self, state: usize, costs: &[f64], row: &mut [f64]) -> Estimate {
        self.minimise_for(Wanted::Row, state, costs, row)
    }

    fn minimise_for(
        &self,
        wanted: Wanted,
        state: usize,
        costs: &[f64],
        row: &mut [f64],
    ) -> Estimate {
        let (least, kept) = least_of(self.sources(state).map(|(set, source, entries)| {
            let (costs, row) = (&costs[entries.clone()], &mut row[entries.clone()]);
            (self.sets[set].minimise_for(wanted, source, costs, row), entries)
        }));
        row[..kept.start].fill(0.0);
        row[kept.end..].fill(0.0);
        least
    }

    fn is_precise(&self) -> bool {
        self.sources.len() == self.states() && self.sets.iter().all(|set| set.is_precise())
    }

    fn support(&self, state: usize, allowed: &[bool], reached: &mut [bool]) -> bool {
        let mut has_row = false;
        for (set, source, entries) in self.sources(state) {
            let reached = &mut reached[entries.clone()];
            if self.sets[set].support(source, &allowed[entries], reached) {
                has_row = true;
            } else {
                reached.fill(false);
            }
        }
        has_row
    }

    fn is_merged(&self, state: usize) -> bool {
        self.sources(state).any(|(set, source, _)| self.sets[set].is_merged(source))
    }

    fn hinted_rows(&self) -> usize {
        self.first_hints[self.sets.len()]
    }

    fn least_in_lanes(&self, state: usize, costs: &[Lanes], least: &mut [Lanes], request: Request) {
        let length = self.targets(state).len();
        let mut own = [Lanes::ZERO];
        for (costs, least) in runs(costs, length, least) {
            *least = Lanes::splat(f64::INFINITY);
            for (set, source, entries) in self.sources(state) {
                let first_hint = request.first_hint + self.first_hints[set];
                let request = Request { first_hint, ..request };
                self.sets[set].least_in_lanes(source, &costs[entries], &mut own, request);
                *least = least.min(own[0]);
            }
        }
    }
}
