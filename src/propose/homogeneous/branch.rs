//! Branch and bound: always split the boxes with the least bounds.

use super::bisection::{Bisected, SplitNote};
use super::bracket_search::BracketSearch;
use super::budget::Allowance;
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

/// The most work of the trial without polynomials. It is skipped unless that pays for so many queries.
const TRIAL_WORK: f64 = 5e7;
const LEAST_TRIAL_QUERIES: f64 = 4.0;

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
        let trial = self.cover_by_general_bounds(count)?;
        let is_open = |least: &Cell<_>| !self.is_closed(least.bound(), self.goal(count));
        // The trial's bound comes last, so that it doesn't hide which new boxes are the lowest.
        let outcome = match trial.least_open().is_some_and(is_open) {
            true => self.branch_with_polynomials(count),
            false => Ok(()),
        };
        self.narrowing.raise_to(&trial);
        outcome
    }

    /// A short trial on so many `unknowns`. General bounds often close the gap of one model for
    /// the work of a few polynomials, but not that of a difference.
    fn cover_by_general_bounds(&mut self, unknowns: usize) -> Halting<Cover<'a, SplitNote>> {
        let lineup = self.narrowing.lineup();
        let mut cover = self.narrowing.cover(SplitNote::new(self.outer(), unknowns, Advice::None));
        if lineup.is_difference() || self.budget.query_work * LEAST_TRIAL_QUERIES > TRIAL_WORK {
            return Ok(cover);
        }
        let limits = [
            Allowance::Work(self.budget.work() + TRIAL_WORK),
            self.budget.part_of(self.allowance, 2),
        ];
        let mut without_polynomials = Charting::new(lineup, []);
        for round in 1_usize.. {
            let is_over = limits.iter().any(|&limit| self.budget.is_past(limit));
            if is_over
                || !self.split_round(&mut cover, &mut without_polynomials, unknowns, round)?
            {
                break;
            }
        }
        Ok(cover)
    }

    fn branch_with_polynomials(&mut self, unknowns: usize) -> Halting {
        let general = self.outer();
        let (mut charting, advice) = self.first_expansion()?;
        if !S::SEARCHES_FIRST {
            self.close_on_general_bound(general)?;
        }
        let mut cover = self.narrowing.cover(SplitNote::new(general, unknowns, advice));
        for round in 1_usize.. {
            if !self.split_round(&mut cover, &mut charting, unknowns, round)? {
                break;
            }
            self.narrowing.raise_to(&cover);
        }
        Ok(())
    }

    /// Splits the least boxes of the `cover`. Says whether there were any to split.
    fn split_round(
        &mut self,
        cover: &mut Cover<'a, SplitNote>,
        charting: &mut Charting,
        unknowns: usize,
        round: usize,
    ) -> Halting<bool> {
        let Some(least) = cover.least_open() else { return Ok(false) };
        let is_refined = matches!(least.note.advice, Advice::Refine(_));
        if round >= FIRST_RESTART && round.is_power_of_two() && !is_refined {
            self.search_locally(least.ranges())?;
        }
        let goal = self.goal(unknowns);
        if cover.open_cells() * (unknowns + BOX_OVERHEAD) > MOST_RANGES || self.is_done(goal) {
            return Ok(false);
        }
        let Some(batch) = self.split_batch(cover, charting, goal)? else { return Ok(false) };
        let expanded = || batch.iter().flat_map(|each| &each.expanded);
        expanded().for_each(|each| charting.note(&each.chart, each.cost));
        self.try_lowest(expanded())?;
        let splits = batch.into_iter().map(|each| (each.halves, each.notes)).collect();
        cover.split_selected(splits, |bound| self.is_closed(bound, self.inner()));
        Ok(true)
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
