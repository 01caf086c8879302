//! Branch and bound: always split the boxes with the least bounds.
//!
//! A general bound falls short only because each row picks its own values, so a box is split across
//! the unknown for which that loses most. Splitting one in which all rows agree doesn't raise the
//! bound, so a monotone one is never split. Once a box is small enough for a polynomial to do about
//! as well, that takes over, and chooses the splits too.

use super::bracket_search::BracketSearch;
use super::expanding::{ExpandedBox, Expansions};
use super::searched::Searched;
use super::spacing::{fraction_of, point_at};
use crate::certify::homogeneous::{Cell, Cover, Halves, Splitting, Tolerance};
use crate::runtime::Halting;

pub(crate) const SPLITTING: Splitting = Splitting {
    // With more, there are too many boxes to close a gap.
    most_intervals: 16,
    // A row that only rounding keeps from one point is best left as it was given.
    least_width: 1e-12,
};

/// The boxes split side by side. It doesn't depend on the threads, so neither does the result.
const BATCH: usize = 16;

/// The most ranges that all open boxes may hold, where each box has the overhead of a few more.
const MOST_RANGES: usize = 20_000_000;
const BOX_OVERHEAD: usize = 4;

/// No unknown is split finer than this fraction of its range.
const FINEST: f64 = 1e-9;

/// A local search starts from the least box in this round, and whenever the rounds have doubled.
const FIRST_RESTART: usize = 4;

/// A rise is slight if each unknown would need this many such to close the gap. It may then be
/// noise, or hidden behind a second place that is just as low.
const SLIGHT_RISES: usize = 16;

/// No further unknown is tried once a rise is this fraction of what the next one promises.
const GOOD_ENOUGH: f64 = 0.7;

/// A box is bounded to this fraction of the gap that it has to close, with an `rtol` of at most the
/// second number. The gap counts as at most so many tolerances.
const BOX_FRACTION: f64 = 0.02;
const COARSEST_RTOL: f64 = 1e-3;
const MOST_TOLERANCES: f64 = 1e3;

/// The lowest point of a polynomial is tried if it promises this fraction of the allowed gap.
const WORTH_TRYING: f64 = 0.1;

/// What is known of how to split a box.
#[derive(Clone)]
struct SplitNote {
    /// What splitting each unknown is expected to add to the general bound. It is infinite until
    /// that has been tried.
    rises: Vec<f64>,
    /// The unknown that its polynomial would have split.
    advice: Option<usize>,
}

/// The halves of one box, with what their expansions gave.
struct Bisected<'a> {
    halves: Halves<'a>,
    rises: Vec<f64>,
    expanded: [Option<ExpandedBox<'a>>; 2],
}

impl<'a, S: Searched> BracketSearch<'a, S> {
    /// Raises the outer end until it meets the inner one, or the allowance is spent.
    pub fn branch(&mut self) -> Halting {
        let lineup = self.narrowing.lineup();
        // One matrix attains the general bound of independent rows, so they needn't be split.
        let count =
            if self.is_stationary() { lineup.parameters().len() } else { lineup.whole().len() };
        if self.is_done(self.goal(count)) {
            return Ok(());
        }
        let (mut expansions, whole) = self.first_expansion()?;
        self.try_lowest(whole.iter())?;
        let advice = whole.and_then(|whole| whole.advice);
        let mut cover =
            self.narrowing.cover(SplitNote { rises: vec![f64::INFINITY; count], advice });
        for round in 1_usize.. {
            let Some(least) = cover.least_open() else { break };
            if round >= FIRST_RESTART && round.is_power_of_two() && least.note.advice.is_none() {
                self.search_locally(least.ranges())?;
            }
            let goal = self.goal(count);
            if cover.open_cells() * (count + BOX_OVERHEAD) > MOST_RANGES || self.is_done(goal) {
                break;
            }
            let Some(batch) = self.split_batch(&mut cover, &expansions, goal)? else { break };
            let expanded = || batch.iter().flat_map(|each| each.expanded.iter().flatten());
            expansions.note(expanded());
            self.try_lowest(expanded())?;
            let with_notes = |Bisected { halves, rises, expanded }| {
                let advice = expanded.map(|half| half.and_then(|half| half.advice));
                (halves, advice.map(|advice| SplitNote { rises: rises.clone(), advice }))
            };
            let splits = batch.into_iter().map(with_notes).collect();
            cover.split_selected(splits, |bound| self.is_closed(bound, self.inner()));
            self.narrowing.raise_to(&cover);
        }
        Ok(())
    }

    /// How far splitting so many of the unknowns can raise the outer end.
    fn goal(&self, unknowns: usize) -> f64 {
        let least_slice = self.history.least_slice;
        let is_capped = unknowns == self.narrowing.lineup().parameters().len()
            && !self.is_closed(least_slice, self.inner());
        if is_capped { least_slice } else { self.inner() }
    }

    fn is_done(&mut self, goal: f64) -> bool {
        self.is_closed(self.outer(), goal) || self.is_solver_gap(goal) || self.runs_out()
    }

    /// Looks for a member where one of the `boxes` is likeliest to have a better one.
    fn try_lowest<'b>(&mut self, boxes: impl Iterator<Item = &'b ExpandedBox<'b>>) -> Halting {
        let enough = self.inner() - WORTH_TRYING * self.allowed_gap(self.inner());
        let lowest = boxes.filter_map(ExpandedBox::lowest).filter(|lowest| lowest.value < enough);
        match lowest.min_by(|a, b| a.likely_value.total_cmp(&b.likely_value)) {
            Some(lowest) => self.search_locally(&lowest.ranges),
            None => Ok(()),
        }
    }

    /// Selects the least boxes whose bounds fall short of `goal`, and finds the halves of each.
    /// `None` if there is no such box, or one is too small to split.
    fn split_batch(
        &self,
        cover: &mut Cover<'a, SplitNote>,
        expansions: &Expansions,
        goal: f64,
    ) -> Halting<Option<Vec<Bisected<'a>>>> {
        let falls_short = |cell: &Cell<_>| !self.is_closed(cell.bound(), goal);
        while cover.selected().len() < BATCH && cover.least_open().is_some_and(falls_short) {
            cover.select_least();
        }
        if cover.selected().is_empty() {
            return Ok(None);
        }
        let may_try = self.may_try(expansions);
        let split = |selected: usize| {
            let cell = &cover.selected()[selected];
            let advised = cell.note.advice.and_then(|unknown| self.halve(cover, selected, unknown));
            let may_expand = may_try || advised.is_some();
            let found = match advised {
                Some(halves) => Some((halves, cell.note.rises.clone())),
                None => self.best_halves(cover, selected, goal)?,
            };
            let Some((mut halves, rises)) = found else { return Ok(None) };
            let mut expanded = [None, None];
            for (i, expanded) in expanded.iter_mut().enumerate() {
                let half = &halves.cells()[i];
                if may_expand && !self.is_closed(half.bound(), goal) {
                    *expanded = self.expanded(expansions, half.ranges(), [half.bound(), goal])?;
                }
                if let Some(ExpandedBox { proved: Ok(proved), .. }) = expanded {
                    halves.raise(proved);
                }
            }
            Ok(Some(Bisected { halves, rises, expanded }))
        };
        let splits = self.budget.nested().runtime().each(0..cover.selected().len(), split)?;
        Ok(splits.into_iter().collect())
    }

    /// The part of an `unknown`'s whole range that a `cell` has.
    fn width(&self, cell: &Cell<SplitNote>, unknown: usize) -> f64 {
        let whole = self.narrowing.lineup().whole()[unknown];
        let [low, high] = cell.ranges()[unknown].map(|end| fraction_of(whole, end));
        high - low
    }

    /// Cuts the `selected` box in the middle of an `unknown`, unless that is too narrow.
    fn halve(
        &self,
        cover: &Cover<'a, SplitNote>,
        selected: usize,
        unknown: usize,
    ) -> Option<Halves<'a>> {
        let cell = &cover.selected()[selected];
        let middle = point_at(cell.ranges()[unknown], 0.5);
        cover.halve(selected, unknown, middle).filter(|_| self.width(cell, unknown) > FINEST)
    }

    /// The halves of the `selected` box that raise its general bound most, as far as a few trials
    /// tell, and the rises that those leave.
    fn best_halves(
        &self,
        cover: &Cover<'a, SplitNote>,
        selected: usize,
        goal: f64,
    ) -> Halting<Option<(Halves<'a>, Vec<f64>)>> {
        let cell = &cover.selected()[selected];
        let mut rises = cell.note.rises.clone();
        let mut order: Vec<usize> =
            (0..rises.len()).filter(|&i| self.width(cell, i) > FINEST).collect();
        order.sort_by(|&i, &j| rises[j].total_cmp(&rises[i]));
        let gap = goal - cell.bound();
        let slight = gap.min(f64::MAX) / (SLIGHT_RISES * order.len().max(1)) as f64;
        let tolerance = self.box_tolerance(gap, goal);

        let mut trials: Vec<(usize, Halves)> = Vec::new();
        let mut greatest = 0.0;
        for i in order {
            if greatest > slight && greatest >= GOOD_ENOUGH * rises[i] {
                break;
            }
            if let Some(mut halves) = self.halve(cover, selected, i) {
                self.narrowing.bound_generally(&mut halves, tolerance)?;
                rises[i] = (halves.bound() - cell.bound()).max(0.0);
                greatest = rises[i].max(greatest);
                trials.push((i, halves));
            }
        }
        // Where no trial tells, the widest unknown is split.
        let merit = |i: usize| if greatest > slight { rises[i] } else { self.width(cell, i) };
        let best = trials.into_iter().max_by(|a, b| merit(a.0).total_cmp(&merit(b.0)));
        Ok(best.map(|(i, halves)| {
            // What a box loses is about proportional to its width.
            rises[i] /= 2.0;
            (halves, rises)
        }))
    }

    /// A box that is a wide `gap` below `goal` needs no more digits than it takes to see that.
    fn box_tolerance(&self, gap: f64, goal: f64) -> Tolerance {
        let tolerances = gap / self.allowed_gap(goal);
        let tolerances = if tolerances > 1.0 { tolerances.min(MOST_TOLERANCES) } else { 1.0 };
        self.tolerance(
            (BOX_FRACTION * self.options.rtol * tolerances).min(COARSEST_RTOL),
            tolerances,
        )
    }
}
