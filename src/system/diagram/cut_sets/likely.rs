//! Finds the cut sets with the greatest products of weights, by a best-first search.

use std::collections::BTreeMap;

use super::terms::{SetTerm, SetTerms};
use crate::runtime::checkpoint;

/// The cost of a weight of 0. It exceeds that of any other weight many times over, and is finite.
const COST_OF_ZERO: f64 = 1e6;

/// Some variables, to be joined by a set from each of some families.
#[derive(Clone)]
struct LikelyDraft {
    chosen: Vec<usize>,
    missing: Vec<usize>,
    /// By how much its cheapest set costs more than the cheapest of all.
    regret: f64,
    least_order: usize,
}

/// Up to `count` sets of at most `max_order`, by falling product of their `weights`.
pub(super) fn most_likely(
    terms: &SetTerms,
    max_order: usize,
    weights: &[f64],
    count: usize,
) -> Vec<Vec<usize>> {
    let cost = |variable: usize| (-weights[variable].ln()).min(COST_OF_ZERO);
    let costs = terms.fold([f64::INFINITY, 0.0], cost, |[a, b], rest| rest.min(a + b));
    let least_order = |family: usize| terms.orders[family].map(|[least, _]| least);
    let Some(least) = least_order(terms.root).filter(|&least| least <= max_order) else {
        return Vec::new();
    };
    let whole = LikelyDraft {
        chosen: Vec::new(),
        missing: vec![terms.root],
        regret: 0.0,
        least_order: least,
    };
    // Among equal regrets the newest comes first, so that ties don't widen the search.
    let mut drafts = BTreeMap::from([((0, usize::MAX), whole)]);
    let (mut age, mut found) = (usize::MAX, Vec::new());
    while found.len() < count
        && let Some((_, mut draft)) = drafts.pop_first()
    {
        let Some(family) = draft.take_variables(terms) else {
            draft.chosen.sort_unstable();
            found.push(draft.chosen);
            continue;
        };
        let SetTerm::Sum { factors, rest } = terms.terms[family] else { continue };
        checkpoint(1 + draft.chosen.len());
        let others = draft.least_order - least_order(family).unwrap_or(0);
        for parts in [&[rest][..], &factors] {
            let order = parts.iter().map(|&part| least_order(part)).sum::<Option<usize>>();
            let Some(order) = order.filter(|order| others + order <= max_order) else { continue };
            let mut next = LikelyDraft { least_order: others + order, ..draft.clone() };
            next.regret += parts.iter().map(|&part| costs[part]).sum::<f64>() - costs[family];
            next.missing.extend(parts.iter().rev());
            age -= 1;
            drafts.insert((next.regret.to_bits(), age), next);
        }
    }
    found
}

impl LikelyDraft {
    /// Takes in the missing families that leave no choice, up to one that does, which it returns.
    fn take_variables(&mut self, terms: &SetTerms) -> Option<usize> {
        loop {
            let family = self.missing.pop()?;
            match terms.terms[family] {
                SetTerm::NoSets | SetTerm::EmptySet => {}
                SetTerm::Single(variable) => self.chosen.push(variable),
                SetTerm::Sum { factors, rest } if terms.orders[rest].is_none() => {
                    self.missing.extend(factors.iter().rev());
                }
                SetTerm::Sum { .. } => return Some(family),
            }
        }
    }
}
