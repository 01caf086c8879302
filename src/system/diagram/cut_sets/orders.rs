//! How many sets of each order each family has, found one order at a time.

use std::ops::RangeInclusive;

use dashu_int::UBig;

use super::terms::{SetTerm, SetTerms};
use crate::runtime::checkpoint;

/// A number of sets, or as much of it as is needed.
pub(super) trait SetCount: Default + From<bool> {
    fn add(&mut self, count: &Self);
    fn times(&self, other: &Self) -> Self;
}

impl SetCount for UBig {
    fn add(&mut self, count: &Self) {
        *self += count;
    }

    fn times(&self, other: &Self) -> Self {
        self * other
    }
}

/// Whether there are any.
impl SetCount for bool {
    fn add(&mut self, count: &Self) {
        *self |= count;
    }

    fn times(&self, other: &Self) -> Self {
        self & other
    }
}

/// Entry `e` counts the sets of each family whose order exceeds that family's least by `e`.
#[derive(Debug, Default)]
pub(super) struct OrderCounts<T>(Vec<Vec<T>>);

impl<T: SetCount> OrderCounts<T> {
    /// Counts one more order of every family.
    pub fn extend(&mut self, terms: &SetTerms) {
        let excess = self.0.len();
        self.0.push(Vec::with_capacity(terms.terms.len()));
        for (term, orders) in terms.terms.iter().zip(&terms.orders) {
            let mut count = T::default();
            match (*term, orders) {
                (_, None) => {}
                (SetTerm::Sum { factors: [first, second], rest }, Some([least, _])) => {
                    let order = least + excess;
                    self.get(terms, rest, order).into_iter().for_each(|rest| count.add(rest));
                    for share in shares(terms, [first, second], order) {
                        checkpoint(1);
                        let both = self.get(terms, first, share).zip(self.get(
                            terms,
                            second,
                            order - share,
                        ));
                        both.into_iter()
                            .for_each(|(first, second)| count.add(&first.times(second)));
                    }
                }
                _ => count = T::from(excess == 0),
            }
            self.0[excess].push(count);
        }
    }

    /// The count of a family's sets of an order, or nothing if that is below its least.
    pub fn get(&self, terms: &SetTerms, family: usize, order: usize) -> Option<&T> {
        let [least, _] = terms.orders[family]?;
        Some(&self.0[order.checked_sub(least)?][family])
    }
}

/// The orders that the first factor's part of a union of this `order` may have.
pub(super) fn shares(terms: &SetTerms, factors: [usize; 2], order: usize) -> RangeInclusive<usize> {
    let [[first_least, first_most], [second_least, second_most]] =
        factors.map(|factor| terms.orders[factor].expect("a factor has sets"));
    // The first factor's sets aren't empty, so this range is if the order is too low.
    first_least.max(order.saturating_sub(second_most))
        ..=first_most.min(order.saturating_sub(second_least))
}
