//! What can be asked of the minimal cut sets.

use std::ops::Range;
use std::sync::Arc;

use dashu_int::UBig;
use foldhash::HashSet;

use super::likely::most_likely;
use super::listing::CutSetListing;
use super::orders::OrderCounts;
use super::terms::SetTerms;
use crate::error::{Error, ErrorKind, Result};
use crate::system::diagram::nested::Diagram;

/// The most counts that are kept to count the sets up to an order.
const MOST_COUNTS: usize = 50_000_000;

/// The minimal cut sets of a function, up to an order: the minimal sets of variables at which it is
/// true while all others are false.
#[derive(Debug, Clone)]
pub(crate) struct CutSetFamily {
    terms: Arc<SetTerms>,
    /// From the least order of a set to past the greatest that is kept.
    orders: Range<usize>,
    count: UBig,
}

impl Diagram {
    /// The minimal cut sets with at most `max_order` variables.
    pub fn cut_sets(&self, max_order: Option<usize>) -> Result<CutSetFamily> {
        let terms = SetTerms::new(self)?;
        let all = terms.orders[terms.root].map_or(0..0, |[least, most]| least..most + 1);
        let orders = all.start..all.end.min(max_order.unwrap_or(usize::MAX).saturating_add(1));
        let count = if orders == all { count_all(&terms) } else { count(&terms, orders.clone())? };
        Ok(CutSetFamily { terms: Arc::new(terms), orders, count })
    }
}

impl CutSetFamily {
    /// The exact number of sets.
    pub fn count(&self) -> &UBig {
        &self.count
    }

    /// Whether these variables are one of the sets.
    pub fn contains(&self, variables: &[usize]) -> bool {
        let given: HashSet<usize> = variables.iter().copied().collect();
        // The greatest order of each family's sets that lie within the given one.
        let single = |variable| given.contains(&variable).then_some(1);
        let within = self
            .terms
            .fold([None, Some(0)], single, |[a, b], &rest| a.zip(*b).map(|(a, b)| a + b).max(rest));
        self.orders.contains(&given.len()) && within[self.terms.root] == Some(given.len())
    }

    /// The sets, those of the least order first.
    pub fn iter(&self) -> CutSetListing {
        CutSetListing::new(self.terms.clone(), self.orders.clone())
    }

    /// Up to `count` sets, by falling product of their variables' `weights`. Products that differ
    /// only by rounding may come in either order.
    pub fn most_likely(&self, weights: &[f64], count: usize) -> Vec<Vec<usize>> {
        let max_order = self.orders.clone().next_back();
        max_order.map_or_else(Vec::new, |order| most_likely(&self.terms, order, weights, count))
    }
}

fn count_all(terms: &SetTerms) -> UBig {
    let mut counts =
        terms.fold([UBig::ZERO, UBig::ONE], |_| UBig::ONE, |[a, b], rest| a * b + rest);
    counts.swap_remove(terms.root)
}

/// The number of sets of these `orders`, which start at the least.
fn count(terms: &SetTerms, orders: Range<usize>) -> Result<UBig> {
    if orders.len().saturating_mul(terms.terms.len()) > MOST_COUNTS {
        let highest = orders.start + MOST_COUNTS / terms.terms.len() - 1;
        let problem = format!(
            "the cut sets of this tree can be counted only up to the order {highest}, or all \
             together; lower max_order, or leave it out"
        );
        return Err(Error::new(ErrorKind::TooLarge, problem));
    }
    let (mut counts, mut total) = (OrderCounts::<UBig>::default(), UBig::ZERO);
    for order in orders {
        counts.extend(terms);
        total += counts.get(terms, terms.root, order).unwrap_or(&UBig::ZERO);
    }
    Ok(total)
}
