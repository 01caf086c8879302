//! Finds the least ratios of moves, where they may be above the quotients of the moves' bounds.

use super::nested::Subqueries;
use crate::certify::posterior::Record;
use crate::certify::sequences::{MoveTable, Pair, Runs, has_intervals};
use crate::error::Result;
use crate::model::Timeline;
use crate::numeric::Enclosure;
use crate::propose::sequences::{RatioBudget, sharpen_step};
use crate::query::{Law, Stop};
use crate::runtime::checkpoint;
use crate::solve::posterior::posterior_bounds;

pub(super) struct Sharpener<'a> {
    timeline: &'a Timeline,
    queries: &'a Subqueries<'a>,
    budget: RatioBudget,
}

impl<'a> Sharpener<'a> {
    pub fn new(timeline: &'a Timeline, queries: &'a Subqueries<'a>) -> Self {
        Self { timeline, queries, budget: RatioBudget::new(timeline.size()) }
    }

    /// Sharpens the row `source` of `table`, which holds the moves of a chain that starts by `law`
    /// and follows `runs`. Returns whether the row now has its least ratios.
    pub fn sharpen(
        &mut self,
        table: &mut MoveTable,
        source: usize,
        law: &Law,
        runs: &Runs,
    ) -> Result<bool> {
        checkpoint(1 + table.targets(source).len());
        let step = runs.single_step(self.timeline);
        let has_intervals = |model| law.states().iter().all(|&x| has_intervals(model, x));
        let (row, states) = (table.row(source), self.timeline.states);
        let targets = if row.rest().is_some() { states } else { table.targets(source).len() };
        // See Lemma "Least ratio".
        let are_quotients_least = targets <= 2
            || runs.count() == 0
            || law.is_precise()
                && (runs.is_precise(self.timeline) || step.is_some_and(has_intervals));
        Ok(match (step, law.states()) {
            _ if are_quotients_least => true,
            _ if self.queries.is_overdue() => false,
            (Some(model), &[state]) => sharpen_step(table, source, model, state),
            _ if !self.budget.allows(targets * (targets - 1) / 2) => false,
            _ => self.by_posteriors(table, source, law, runs)?,
        })
    }

    fn by_posteriors(
        &mut self,
        table: &mut MoveTable,
        source: usize,
        law: &Law,
        runs: &Runs,
    ) -> Result<bool> {
        let states = self.timeline.states;
        let mut targets: Vec<_> =
            table.row(source).listed().map(|(y, to)| (to.probability.most, y)).collect();
        // A posterior near 0 has more digits than one near 1, so the less likely state is asked for.
        targets.sort_unstable();
        let mut are_least = true;
        for (i, &(_, rival)) in targets.iter().enumerate() {
            for &(_, candidate) in &targets[i + 1..] {
                if !self.budget.allows(1) || self.queries.is_overdue() {
                    return Ok(false);
                }
                let f: Vec<f64> = (0..states).map(|x| f64::from(x == rival)).collect();
                let mut either = f.clone();
                either[candidate] = 1.0;
                let record = Record::of_runs(self.timeline, runs.iter(), [&either; 2]);
                let share = Some(self.budget.share());
                let found = self.queries.ask(Some(law), |options| {
                    posterior_bounds(&record, &f, &[0], options, share)
                })?;
                are_least &= found.stop() != Stop::SearchLimit;
                self.budget.spend(found.evaluations);
                let posterior = Enclosure::new(found.lower[0].low, found.upper[0].high);
                table.note_posterior(source, Pair { candidate, rival }, posterior);
            }
        }
        Ok(are_least)
    }
}
