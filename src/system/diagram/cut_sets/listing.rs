//! Lists minimal cut sets one at a time, those of the least order first.

use std::ops::Range;
use std::sync::Arc;

use super::orders::{OrderCounts, shares};
use super::terms::{SetTerm, SetTerms};

/// The cut sets that are still to come, each as a sorted list of variables.
#[derive(Debug)]
pub(crate) struct CutSetListing {
    terms: Arc<SetTerms>,
    /// The orders that haven't been begun.
    orders: Range<usize>,
    exist: OrderCounts<bool>,
    /// Each leads to at least one set.
    drafts: Vec<SetDraft>,
}

/// Some variables, to be joined by a set of a given order from each of some families.
#[derive(Debug, Clone)]
struct SetDraft {
    chosen: Vec<usize>,
    missing: Vec<(usize, usize)>,
}

impl CutSetListing {
    /// `orders` must start at the least.
    pub(super) fn new(terms: Arc<SetTerms>, orders: Range<usize>) -> Self {
        Self { terms, orders, exist: OrderCounts::default(), drafts: Vec::new() }
    }

    fn exists(&self, (family, order): (usize, usize)) -> bool {
        self.exist.get(&self.terms, family, order) == Some(&true)
    }

    /// Completes a draft in one way, and keeps a draft for each other choice.
    fn complete(&mut self, mut draft: SetDraft) -> Vec<usize> {
        while let Some((family, order)) = draft.missing.pop() {
            match self.terms.terms[family] {
                SetTerm::NoSets | SetTerm::EmptySet => {}
                SetTerm::Single(variable) => draft.chosen.push(variable),
                SetTerm::Sum { factors: factors @ [first, second], rest } => {
                    let unions = shares(&self.terms, factors, order)
                        .map(|share| vec![(second, order - share), (first, share)]);
                    let mut ways: Vec<_> =
                        [vec![(rest, order)]].into_iter().chain(unions).collect();
                    ways.retain(|parts| parts.iter().all(|&part| self.exists(part)));
                    let own = ways.pop().expect("a draft leads to a set");
                    for parts in ways {
                        let missing = [&draft.missing[..], &parts].concat();
                        self.drafts.push(SetDraft { chosen: draft.chosen.clone(), missing });
                    }
                    draft.missing.extend(own);
                }
            }
        }
        draft.chosen.sort_unstable();
        draft.chosen
    }
}

impl Iterator for CutSetListing {
    type Item = Vec<usize>;

    fn next(&mut self) -> Option<Vec<usize>> {
        while self.drafts.is_empty() {
            let whole = (self.terms.root, self.orders.next()?);
            self.exist.extend(&self.terms);
            if self.exists(whole) {
                self.drafts.push(SetDraft { chosen: Vec::new(), missing: vec![whole] });
            }
        }
        self.drafts.pop().map(|draft| self.complete(draft))
    }
}
