//! The set itself: how it is built, and which method values each row.

use std::sync::Arc;

use super::kernels::{Knapsack, independent_bound};
use super::knapsack::minimise_knapsack;
use crate::error::{Error, ErrorKind, Result, check_length};
use crate::numeric::{DoubleDouble, Lanes, vectorised};
use crate::sets::estimate::Estimate;
use crate::sets::input::{CostRoom, OperatorInput, Request};
use crate::sets::last_bits::Wanted;
use crate::sets::pivot::pivoted_bound;
use crate::sets::restriction::Restriction;
use crate::sets::row_set::{IntervalRow, RowSet, runs};
use crate::sets::rows::Rows;
use crate::sets::speed::look_ahead;
use crate::sets::time::Time;
use crate::sets::total::{ANY_TOTAL, Ends, Total};
use crate::sets::validation::{RowSums, prepare_discrete_row, prepare_entries, prepare_exit_rates};

/// Matrices whose entries each lie in an interval.
#[derive(Debug, Clone)]
pub struct Intervals {
    time: Time,
    pub(in crate::sets) rows: Rows<[f64; 2]>,
    /// The bounds on each row's total, if any row has some. In discrete time they are 1, except in
    /// a row that needs none because it is precise.
    totals: Option<Vec<[f64; 2]>>,
}

impl Intervals {
    /// Takes a `[low, high]` for each entry.
    ///
    /// In continuous time the diagonal is ignored. In discrete time an empty row is absorbing, and
    /// a precise row is rescaled if it misses 1 by no more than the rounding that its digits show.
    pub fn new(time: Time, rows: Rows<[f64; 2]>) -> Result<Self> {
        let mut rows = prepare_entries(time, rows)?;
        if time == Time::Continuous {
            return Ok(Self::independent(time, rows));
        }
        let mut totals = Vec::with_capacity(rows.states());
        let mut sums = RowSums::default();
        for x in 0..rows.states() {
            let (targets, intervals) = rows.row_mut(x);
            totals.push(prepare_discrete_row(x, targets, intervals, &mut sums)?);
        }
        sums.check_probabilities()?;
        Ok(Self::with_totals(time, rows, totals))
    }

    /// The set of one matrix.
    pub fn precise(time: Time, matrix: Rows<f64>) -> Result<Self> {
        Self::new(time, matrix.map(|entry| [entry; 2]))
    }

    /// Keeps each state's total rate within its `[low, high]`. A high end may be infinite.
    pub fn with_exit_rates(mut self, exit_rates: &[[f64; 2]]) -> Result<Self> {
        if self.time == Time::Discrete {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "exit rates apply only in continuous time",
            ));
        }
        check_length("list of exit rates", exit_rates.len(), self.states())?;
        let total = |(x, &exit): (usize, &[f64; 2])| {
            let (_, intervals) = self.rows.row_mut(x);
            prepare_exit_rates(intervals, exit).map_err(|error| error.in_state(x))
        };
        let totals = exit_rates.iter().enumerate().map(total).collect::<Result<_>>()?;
        Ok(Self::with_totals(self.time, self.rows, totals))
    }

    /// The interval of each entry.
    #[cfg(feature = "python")]
    pub(crate) fn entries(&self) -> &Rows<[f64; 2]> {
        &self.rows
    }

    /// Takes `rows` that are known to be valid, with no bounds on their totals.
    pub(in crate::sets) fn independent(time: Time, rows: Rows<[f64; 2]>) -> Self {
        Self { time, rows, totals: None }
    }

    /// Takes `rows` that are known to be valid, and able to meet their `totals`.
    pub(in crate::sets) fn with_totals(
        time: Time,
        rows: Rows<[f64; 2]>,
        totals: Vec<[f64; 2]>,
    ) -> Self {
        let has_bounds = totals.iter().any(|&total| total != ANY_TOTAL);
        Self { time, rows, totals: has_bounds.then_some(totals) }
    }

    /// The rows that a `restriction` has. Their targets may repeat, and come in any order.
    pub(in crate::sets) fn copy_of(&self, restriction: &Restriction) -> Self {
        let mut rows = Rows::blank(restriction.rows().map(|(_, targets)| targets.len()));
        for (x, (source, targets)) in restriction.rows().enumerate() {
            rows.overwrite(x, targets.iter().copied().zip(self.rows.row(source).1.iter().copied()));
        }
        let own = |totals: &Vec<_>| restriction.rows().map(|(source, _)| totals[source]).collect();
        Self { time: self.time, rows, totals: self.totals.as_ref().map(own) }
    }

    /// The same for independent rates, with one entry for each target and none for the state itself.
    /// Each end is then within one more rounding, by Lemma "Restriction".
    fn merged(&self, restriction: &Restriction) -> Self {
        let mut rows = Rows::empty();
        let mut entries = Vec::new();
        for (x, (source, targets)) in (0..).zip(restriction.rows()) {
            entries.clear();
            entries
                .extend(targets.iter().zip(self.rows.row(source).1).filter(|entry| *entry.0 != x));
            entries.sort_by_key(|entry| entry.0);
            for alike in entries.chunk_by(|a, b| a.0 == b.0) {
                let sum =
                    |end: usize| alike.iter().map(|entry| entry.1[end]).sum::<DoubleDouble>().head;
                rows.push(
                    *alike[0].0,
                    if let [(_, ends)] = alike { **ends } else { [sum(0), sum(1)] },
                );
            }
            rows.end_row();
        }
        Self::independent(self.time, rows)
    }

    #[inline(always)]
    pub(in crate::sets) fn total(&self, state: usize) -> [f64; 2] {
        self.totals.as_ref().map_or(ANY_TOTAL, |totals| totals[state])
    }

    /// Bounds the least value of a `row`, whose `costs` are each within one rounding.
    #[inline(always)]
    pub(in crate::sets) fn row_bound(
        &self,
        row: usize,
        costs: impl ExactSizeIterator<Item = Lanes>,
        request: Request,
        room: &mut CostRoom,
    ) -> Lanes {
        let (_, intervals) = self.rows.row(row);
        let total = self.total(row);
        if total == ANY_TOTAL {
            return independent_bound(costs, intervals, request.outward);
        }
        pivoted_bound(self, row, &Knapsack { intervals, total }, room.hold(costs), request)
    }
}

impl RowSet for Intervals {
    fn time(&self) -> Time {
        self.time
    }

    fn states(&self) -> usize {
        self.rows.states()
    }

    #[inline(always)]
    fn targets(&self, state: usize) -> &[u32] {
        self.rows.row(state).0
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
        let (_, intervals) = self.rows.row(state);
        let total = self.total(state);
        if total != ANY_TOTAL {
            return minimise_knapsack(intervals, total, costs, row, wanted);
        }
        for ((mass, &cost), &[low, high]) in row.iter_mut().zip(costs).zip(intervals) {
            *mass = if cost < 0.0 { high } else { low };
        }
        Estimate::dot(row, costs)
    }

    fn is_precise(&self) -> bool {
        let n = self.states();
        (0..n).all(|x| self.rows.iter(x).all(|(y, [low, high])| low == high && y < n))
    }

    fn interval_rows(&self, state: usize) -> Option<Vec<IntervalRow>> {
        let entries = self.rows.iter(state).map(|(y, ends)| (y as u32, ends)).collect();
        Some(vec![IntervalRow { entries, total: self.total(state) }])
    }

    fn restricted(&self, restriction: &Restriction) -> Option<Arc<dyn RowSet>> {
        let is_independent = self.time == Time::Continuous && self.totals.is_none();
        Some(Arc::new(if is_independent {
            self.merged(restriction)
        } else {
            self.copy_of(restriction)
        }))
    }

    /// See Lemma "Support".
    fn support(&self, state: usize, allowed: &[bool], reached: &mut [bool]) -> bool {
        let (_, intervals) = self.rows.row(state);
        let entries = || intervals.iter().zip(allowed);
        if entries().any(|(&[low, _], &allowed)| !allowed && low > 0.0) {
            return false;
        }
        let total @ [least, _] = self.total(state);
        if total != ANY_TOTAL {
            let highs = entries().filter(|&(_, &allowed)| allowed).map(|(&[_, high], _)| high);
            if Total::of_highs(Ends::Widened, highs).room(least) > 0.0 {
                return false;
            }
        }
        // The optional entries of a full row were closed, so there is room for any other.
        for (reached, (&[_, high], &allowed)) in reached.iter_mut().zip(entries()) {
            *reached = allowed && high > 0.0;
        }
        true
    }

    fn hinted_rows(&self) -> usize {
        self.totals.as_ref().map_or(0, Vec::len)
    }

    fn apply_block(&self, input: &OperatorInput, first: usize, out: &mut [Lanes]) {
        // The commonest case has a loop of its own, which is a good deal tighter.
        if self.totals.is_none() {
            return vectorised(
                #[inline(always)]
                || {
                    for (state, out) in (first..).zip(out) {
                        look_ahead(input.values, &self.rows, state);
                        let (targets, intervals) = self.rows.row(state);
                        let costs = input.costs(state, targets);
                        *out = independent_bound(costs, intervals, input.request.outward);
                    }
                },
            );
        }
        let mut room = CostRoom::default();
        vectorised(
            #[inline(always)]
            || {
                for (state, out) in (first..).zip(out) {
                    look_ahead(input.values, &self.rows, state);
                    let costs = input.costs(state, self.targets(state));
                    *out = self.row_bound(state, costs, input.request, &mut room);
                }
            },
        );
    }

    fn least_in_lanes(&self, state: usize, costs: &[Lanes], least: &mut [Lanes], request: Request) {
        let mut room = CostRoom::default();
        vectorised(
            #[inline(always)]
            || {
                for (costs, least) in runs(costs, self.targets(state).len(), least) {
                    *least = self.row_bound(state, costs.iter().copied(), request, &mut room);
                }
            },
        );
    }
}
