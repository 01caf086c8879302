//! Finds the influence of each slot, from the root down, and shares out the work.

use super::cofactors::{Cofactors, paired};
use super::measures::{Importance, Influence, meet};
use super::survey::survey;
use crate::numeric::Enclosure;
use crate::query::{Answer, Options};
use crate::runtime::Runtime;
use crate::system::diagram::chance::{Chance, Chances};
use crate::system::diagram::decisions::NodeTable;
use crate::system::diagram::extreme::ChanceRange;
use crate::system::diagram::gradient::with_slopes;
use crate::system::diagram::nested::{Diagram, Subdiagram};
use crate::system::diagram::quota::Quota;

/// The nodes that may be passed for the first bounds from the inputs' cofactors, unless the query
/// has a time limit. An input for which none are left has only the survey's bounds.
const FIRST_WORK: usize = 2_500_000_000;

/// The share of that work which one subdiagram may use, so that those below it get some.
const FIRST_SHARE: f64 = 0.9;

/// About how many passes build the cofactors of an input and find their first bounds.
const FIRST_PASSES: usize = 70;

/// The most nodes in the diagram of an input's cofactors.
const MOST_PAIRS: usize = 10_000_000;

/// The nodes that all searches may pass. With a time limit, they run again with more.
const SEARCH_WORK: usize = 300_000_000;
const SEARCH_GROWTH: usize = 8;

/// Most searches leave much of their share of that work, so each may have this many times as much.
const OVERBOOKING: f64 = 2.0;

/// The share of the relative tolerance for one search, as errors add up through the modules.
const SLACK_SHARE: f64 = 0.05;

/// A search needn't be more accurate than this, which rounding alone may prevent.
const LEAST_SLACK: f64 = 1e-12;

impl Diagram {
    /// The importance of each variable, if each is a constant between its exact least and greatest
    /// value.
    pub fn importance(
        &self,
        variables: &[Answer],
        options: &Options,
        runtime: &Runtime,
    ) -> Vec<Importance> {
        let has_time = options.max_seconds.is_some();
        let mut work = SEARCH_WORK;
        let mut all: Option<Vec<Importance>> = None;
        loop {
            let mut appraisal = Appraisal {
                first: Quota::new(if has_time { usize::MAX } else { FIRST_WORK }, runtime),
                searches: Quota::new(work, runtime),
                demand: self.subdiagrams.iter().map(demand).sum(),
                slack: (SLACK_SHARE * options.rtol).max(LEAST_SLACK),
                negligible: SLACK_SHARE * options.atol,
            };
            let mut found = self.importance_within(variables, options, &mut appraisal);
            for (new, old) in found.iter_mut().zip(all.iter().flatten()) {
                new.birnbaum = meet(new.birnbaum, old.birnbaum);
                new.achievement = meet(new.achievement, old.achievement);
                new.reduction = meet(new.reduction, old.reduction);
            }
            if !has_time || !appraisal.searches.has_run_short || runtime.look_now().is_err() {
                return found;
            }
            (all, work) = (Some(found), work.saturating_mul(SEARCH_GROWTH));
        }
    }

    fn importance_within(
        &self,
        variables: &[Answer],
        options: &Options,
        appraisal: &mut Appraisal,
    ) -> Vec<Importance> {
        let is_needed = |slot, _| slot != self.root();
        let slots = appraisal
            .searches
            .lending(0.5, |quota| self.ranges(variables, is_needed, options, quota));
        let mut influences = vec![Influence::NONE; self.root()];
        influences.push(Influence::WHOLE);
        for (index, subdiagram) in self.subdiagrams.iter().enumerate().rev() {
            let outer = influences[self.variables + index];
            let inner =
                appraisal.of_inputs(subdiagram, outer.context(), &subdiagram.gather(&slots.ranges));
            for (&slot, inner) in subdiagram.slots.iter().zip(inner) {
                influences[slot] = outer.through(inner, self.polarities[slot]);
            }
        }
        let own = influences.iter().zip(slots.ranges).take(self.variables);
        own.map(|(influence, range)| influence.measures(range)).collect()
    }
}

/// The work that is left, and what it must be enough for.
struct Appraisal<'a> {
    first: Quota<'a>,
    searches: Quota<'a>,
    /// The [`demand`] of the inputs that are still to come.
    demand: usize,
    slack: f64,
    /// An error that doesn't matter, however small the value.
    negligible: f64,
}

impl Appraisal<'_> {
    /// For each input, the difference that it makes to the subdiagram, and its ratio.
    fn of_inputs(
        &mut self,
        subdiagram: &Subdiagram,
        context: ChanceRange,
        inputs: &[ChanceRange],
    ) -> Vec<Influence> {
        let (decisions, nodes) = (&subdiagram.decisions, subdiagram.decisions.nodes.len());
        let whole: Vec<Chances> = inputs.iter().map(|input| input.whole()).collect();
        let mut all = survey(decisions, context.whole(), &whole);
        // No search can undo the errors in the ends of the inputs.
        let slack = self.slack + inputs.iter().map(|input| input.relative_error()).sum::<f64>();
        self.first.lending(FIRST_SHARE, |first| {
            for input in by_priority(decisions, &whole) {
                let share = (OVERBOOKING * nodes as f64 / self.demand as f64).min(0.5);
                self.demand -= nodes;
                let Influence { difference, ratio } = &mut all[input];
                let is_difference_wide = error(difference.guaranteed(), slack) > self.negligible;
                let is_ratio_wide = error(ratio.guaranteed(), slack) > 0.0;
                if !(is_difference_wide || is_ratio_wide)
                    || first.spend(FIRST_PASSES, nodes).is_err()
                {
                    continue;
                }
                let Some(pairs) = paired(decisions, input, MOST_PAIRS) else { continue };
                if is_difference_wide {
                    let alone = Cofactors::new(&pairs, Influence::WHOLE.context(), inputs);
                    let found =
                        self.searches.lending(share / 2.0, |quota| alone.difference(slack, quota));
                    *difference = meet(*difference, found);
                }
                if is_ratio_wide {
                    let (placed, known) =
                        (Cofactors::new(&pairs, context, inputs), ratio.guaranteed());
                    let found =
                        self.searches.lending(share, |quota| placed.ratio(known, slack, quota));
                    *ratio = meet(*ratio, found);
                }
            }
        });
        all
    }
}

/// The inputs, from the one that adds most to the probability while all are at their upper ends.
fn by_priority(decisions: &NodeTable, inputs: &[Chances]) -> Vec<usize> {
    let highs: Vec<Chance> = inputs.iter().map(|input| input.high).collect();
    let (_, slopes) = with_slopes(decisions, &highs);
    let weight = |input: usize| slopes[input].abs() * highs[input].yes;
    let mut order: Vec<usize> = (0..inputs.len()).collect();
    order.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)));
    order
}

/// A subdiagram's claim on the work of the searches.
fn demand(subdiagram: &Subdiagram) -> usize {
    subdiagram.decisions.nodes.len() * subdiagram.slots.len()
}

/// By how much an enclosure is wider than a relative `slack` allows.
fn error(Enclosure { low, high }: Enclosure, slack: f64) -> f64 {
    high - low - slack * low.abs().min(high.abs())
}
