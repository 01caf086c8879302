//! Branch and bound: always split the boxes with the least bounds.

use super::bisection::{Bisected, SplitNote};
use super::bracket_search::BracketSearch;
use super::charting::Charting;
use super::expanding::Advice;
use super::searched::Searched;
use crate::certify::homogeneous::{Cell, Cover, Splitting};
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

/// A local search starts from the least box in this round, and whenever the rounds have doubled.
const FIRST_RESTART: usize = 4;

/// The general bound of a difference is found again if the gap is at most so many times its error.
const NEARLY_CLOSED: f64 = 20.0;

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
        let general = self.outer();
        let (mut charting, advice) = self.first_expansion()?;
        if !S::SEARCHES_FIRST {
            self.close_on_general_bound(general)?;
        }
        let mut cover =
            self.narrowing.cover(SplitNote { general, rises: vec![f64::INFINITY; count], advice });
        for round in 1_usize.. {
            let Some(least) = cover.least_open() else { break };
            let is_refined = matches!(least.note.advice, Advice::Refine(_));
            if round >= FIRST_RESTART && round.is_power_of_two() && !is_refined {
                self.search_locally(least.ranges())?;
            }
            let goal = self.goal(count);
            if cover.open_cells() * (count + BOX_OVERHEAD) > MOST_RANGES || self.is_done(goal) {
                break;
            }
            let Some(batch) = self.split_batch(&mut cover, &charting, goal)? else { break };
            let expanded = || batch.iter().flat_map(|each| &each.expanded);
            expanded().for_each(|each| charting.note(&each.chart, each.cost));
            self.try_lowest(expanded())?;
            let splits = batch.into_iter().map(|each| (each.halves, each.notes)).collect();
            cover.split_selected(splits, |bound| self.is_closed(bound, self.inner()));
            self.narrowing.raise_to(&cover);
        }
        Ok(())
    }

    /// The `general` bound of the whole may be exact, if no polynomial has raised it. A corner then
    /// attains it, and only its own error is left.
    fn close_on_general_bound(&mut self, general: f64) -> Halting {
        let is_open = |search: &Self| !search.is_closed(search.outer(), search.inner());
        if is_open(self) && self.outer() == general {
            self.search_corners()?;
        }
        if is_open(self)
            && self.inner() - self.outer() <= NEARLY_CLOSED * self.history.general_width
        {
            self.narrowing.raise_generally(self.member_tolerance())?;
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

    /// Selects the least boxes whose bounds fall short of `goal`, and finds the halves of each.
    /// `None` if there is no such box, or one is too small to split.
    fn split_batch(
        &self,
        cover: &mut Cover<'a, SplitNote>,
        charting: &Charting,
        goal: f64,
    ) -> Halting<Option<Vec<Bisected<'a>>>> {
        let falls_short = |cell: &Cell<_>| !self.is_closed(cell.bound(), goal);
        while cover.selected().len() < BATCH && cover.least_open().is_some_and(falls_short) {
            cover.select_least();
        }
        if cover.selected().is_empty() {
            return Ok(None);
        }
        let may_try = charting.may_try(self.budget.work());
        let split = |selected: usize| self.bisected((cover, selected), (charting, may_try), goal);
        let splits = self.budget.nested().runtime().each(0..cover.selected().len(), split)?;
        Ok(splits.into_iter().collect())
    }
}
