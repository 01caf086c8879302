//! Branch and bound: always split the boxes with the least general bounds.
//!
//! A box's bound falls short only because each row picks its own values, so a box is split across
//! the unknown for which that loses most. Splitting one in which all rows agree doesn't raise the
//! bound, so a monotone one is never split.

use super::bracket_search::BracketSearch;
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

/// What splitting each unknown of a box is expected to add to its bound. It is infinite until that
/// has been tried.
type Rises = Vec<f64>;

impl<'a> BracketSearch<'a> {
    /// Raises the outer end until it meets the inner one, or the allowance is spent.
    pub fn branch(&mut self) -> Halting {
        let unknowns = self.narrowing.unknowns();
        // One matrix attains the general bound of independent rows, so they needn't be split.
        let count =
            if self.is_stationary() { unknowns.parameters() } else { unknowns.whole().len() };
        let mut cover = self.narrowing.cover(vec![f64::INFINITY; count]);
        for round in 1_usize.. {
            let Some(least) = cover.least_open() else { break };
            if round >= FIRST_RESTART && round.is_power_of_two() {
                self.search_locally(least.ranges())?;
            }
            let least_slice = self.history.least_slice;
            let is_capped =
                count == unknowns.parameters() && !self.is_closed(least_slice, self.inner());
            let goal = if is_capped { least_slice } else { self.inner() };
            if self.is_closed(self.outer(), goal)
                || self.is_solver_gap(goal)
                || cover.open_cells() * (count + BOX_OVERHEAD) > MOST_RANGES
                || self.runs_out()
            {
                break;
            }
            let Some(splits) = self.split_batch(&mut cover, goal)? else { break };
            cover.split_selected(splits, |bound| self.is_closed(bound, self.inner()));
            self.narrowing.raise_to(&cover);
        }
        Ok(())
    }

    /// Selects the least boxes whose bounds fall short of `goal`, and finds the halves of each.
    /// `None` if there is no such box, or one is too small to split.
    fn split_batch(
        &self,
        cover: &mut Cover<Rises>,
        goal: f64,
    ) -> Halting<Option<Vec<(Halves<'a>, Rises)>>> {
        let falls_short = |cell: &Cell<Rises>| !self.is_closed(cell.bound(), goal);
        while cover.selected().len() < BATCH && cover.least_open().is_some_and(falls_short) {
            cover.select_least();
        }
        if cover.selected().is_empty() {
            return Ok(None);
        }
        let split = |selected: usize| self.best_halves(cover, selected, goal);
        let splits = self.budget.nested().runtime().each(0..cover.selected().len(), split)?;
        Ok(splits.into_iter().collect())
    }

    /// The halves of the `selected` box that raise its bound most, as far as a few trials tell.
    fn best_halves(
        &self,
        cover: &Cover<Rises>,
        selected: usize,
        goal: f64,
    ) -> Halting<Option<(Halves<'a>, Rises)>> {
        let cell = &cover.selected()[selected];
        let whole = self.narrowing.unknowns().whole();
        let middle = |i: usize| point_at(cell.ranges()[i], 0.5);
        let width = |i: usize| {
            let [low, high] = cell.ranges()[i].map(|end| fraction_of(whole[i], end));
            high - low
        };
        let is_divisible = |&i: &usize| {
            let [low, high] = cell.ranges()[i];
            width(i) > FINEST && low < middle(i) && middle(i) < high
        };
        let mut rises = cell.note.clone();
        let mut order: Vec<usize> = (0..rises.len()).filter(is_divisible).collect();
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
            if let Some(halves) = self.narrowing.halve(cover, selected, i, middle(i), tolerance)? {
                rises[i] = (halves.bound() - cell.bound()).max(0.0);
                greatest = rises[i].max(greatest);
                trials.push((i, halves));
            }
        }
        // Where no trial tells, the widest unknown is split.
        let merit = |i: usize| if greatest > slight { rises[i] } else { width(i) };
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
        self.tolerance((BOX_FRACTION * self.settings.options.rtol * tolerances).min(COARSEST_RTOL))
    }
}
