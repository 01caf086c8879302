//! The order in which the brackets of a query are searched. They share the members that they find.

use super::bracket_search::{BracketHistory, BracketSearch, general_tolerance, is_closed};
use super::budget::Budget;
use super::searched::Searched;
use crate::certify::homogeneous::{Brackets, Nested, Place};
use crate::propose::effort::{Next, in_rounds};
use crate::query::Options;
use crate::runtime::Halting;

/// The brackets that each pass searches even if no work is left: both sides of one entry.
const ALWAYS_SEARCHED: usize = 2;

/// A local search may take the budget that is left, divided by this. It needs little, and what it
/// finds may serve the other brackets as well.
const LOCAL_PARTS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SearchPass {
    /// Lowers the inner ends.
    Local,
    /// Raises the outer ends.
    Branching,
}

/// Narrows `brackets` until they meet the tolerance, or no method helps, or the budget is spent.
/// The search goes no further than the `last` pass.
pub(crate) fn search<S: Searched>(
    brackets: &mut Brackets<S>,
    options: &Options,
    last: SearchPass,
    nested: &Nested,
) -> Halting {
    let general = brackets.general();
    let size = brackets.lineup().size();
    let budget = Budget::new(nested, size, general.evaluations, options.max_seconds);
    let mut searches = Vec::new();
    // The member for the latest time is the best guess for the others.
    for entry in (0..general.lower.len()).rev() {
        for &side in options.sides() {
            let (place, width) = (Place { side, entry }, general.side(side)[entry].width());
            searches.push((place, BracketHistory::new(width, brackets.size_of_parts(place))));
        }
    }
    let mut passes = Passes { brackets, options, budget };
    in_rounds(nested.runtime(), SearchPass::Local, |pass| {
        passes.run(pass, &mut searches)?;
        Ok(if pass == last { Next::Done } else { Next::Round(SearchPass::Branching) })
    })?;
    if searches.iter().any(|(place, history)| passes.needs_more_budget(*place, history)) {
        return Err(budget.halt());
    }
    Ok(())
}

struct Passes<'a, 'b, S: Searched> {
    brackets: &'a mut Brackets<'b, S>,
    options: &'a Options<'a>,
    budget: Budget<'a>,
}

impl<S: Searched> Passes<'_, '_, S> {
    fn run(&mut self, pass: SearchPass, searches: &mut [(Place, BracketHistory)]) -> Halting {
        let open: Vec<_> = searches.iter_mut().filter(|(place, _)| self.is_open(*place)).collect();
        let count = open.len();
        for (done, (place, history)) in open.into_iter().enumerate() {
            if !self.is_open(*place) {
                continue;
            }
            if done >= ALWAYS_SEARCHED && self.budget.is_out_of_work() {
                history.was_cut_short = true;
                continue;
            }
            self.budget.nested().runtime().reach(done as f64 / count as f64);
            self.narrow(pass, *place, history, count - done)?;
        }
        Ok(())
    }

    /// Searches the bracket at `place`, which is the first of those that are `left` in this pass.
    fn narrow(
        &mut self,
        pass: SearchPass,
        place: Place,
        history: &mut BracketHistory,
        left: usize,
    ) -> Halting {
        let Self { options, budget, .. } = *self;
        let before = self.brackets.at(place).inner();
        let parts = if pass == SearchPass::Local { left.min(LOCAL_PARTS) } else { left };
        let allowance = budget.allowance(parts);
        let narrowing = self.brackets.narrowing(place, budget.nested());
        let whole = narrowing.lineup().whole();
        let mut search = BracketSearch { narrowing, history, options, budget, allowance };
        match pass {
            SearchPass::Local if S::SEARCHES_FIRST => search.search_locally(whole)?,
            SearchPass::Local => search.try_middle()?,
            SearchPass::Branching => search.branch()?,
        }
        let is_new = pass == SearchPass::Local || search.inner() < before;
        if is_new && self.brackets.general().lower.len() > 1 {
            let tolerance = general_tolerance(options);
            S::share(self.brackets, place, tolerance, budget.nested())?;
        }
        Ok(())
    }

    fn is_open(&self, place: Place) -> bool {
        self.brackets.at(place).member().is_none() || !self.is_closed(place)
    }

    fn is_closed(&self, place: Place) -> bool {
        let bracket = self.brackets.at(place);
        is_closed(self.options, self.brackets.subproblem(place), [bracket.outer(), bracket.inner()])
    }

    /// Whether the budget is what keeps the bracket at `place` from closing.
    fn needs_more_budget(&self, place: Place, history: &BracketHistory) -> bool {
        let bracket = self.brackets.at(place);
        history.was_cut_short
            && !self.is_closed(place)
            && !history.is_solver_gap(bracket.outer(), bracket.inner())
    }
}
