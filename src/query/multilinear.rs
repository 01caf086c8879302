//! Polynomials that are affine in each unknown, and their extremes, in exact rationals.

use std::collections::BTreeMap;

use dashu_ratio::RBig;
use smallvec::SmallVec;

use super::Side;
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::{RATIONAL_WORK, checkpoint};

/// The most terms that the search for the extremes of one polynomial may visit.
const MOST_VISITS: usize = 1 << 20;

/// The indices of distinct unknowns, in increasing order.
pub(super) type Monomial = SmallVec<[usize; 2]>;

/// The coefficient of each product of unknowns. None is 0.
#[derive(Clone, Default)]
pub(super) struct Multilinear(BTreeMap<Monomial, RBig>);

impl Multilinear {
    pub fn add(&mut self, monomial: Monomial, coefficient: RBig) {
        checkpoint(RATIONAL_WORK);
        let sum = match self.0.remove(&monomial) {
            Some(held) => held + coefficient,
            None => coefficient,
        };
        if !sum.is_zero() {
            self.0.insert(monomial, sum);
        }
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Monomial, &RBig)> {
        self.0.iter()
    }

    /// Each unknown, as often as it occurs.
    pub fn unknowns(&self) -> impl Iterator<Item = usize> {
        self.0.keys().flatten().copied()
    }

    /// The polynomial in the others, once an `unknown` has this `value`.
    pub fn at(&self, unknown: usize, value: &RBig) -> Self {
        let mut rest = Self::default();
        for (monomial, coefficient) in self.terms() {
            match without(monomial, unknown) {
                Some(others) => rest.add(others, coefficient * value),
                None => rest.add(monomial.clone(), coefficient.clone()),
            }
        }
        rest
    }

    /// The derivative by an `unknown`.
    pub fn slope(&self, unknown: usize) -> Self {
        let own =
            |(monomial, a): (&Monomial, &RBig)| Some((without(monomial, unknown)?, a.clone()));
        Self(self.terms().filter_map(own).collect())
    }

    /// The value on each [`Side`], where unknown `i` lies in `ranges[i]`: Lemma "Extreme amounts".
    pub fn extremes(self, ranges: &[[RBig; 2]]) -> Result<[RBig; 2]> {
        self.searched(ranges, &mut 0)
    }

    fn searched(mut self, ranges: &[[RBig; 2]], visits: &mut usize) -> Result<[RBig; 2]> {
        let constant = self.0.remove(&Monomial::new()).unwrap_or_default();
        let [mut least, mut most] = [constant.clone(), constant];
        while let Some((part, pivot)) = self.take_linked() {
            *visits += part.0.len();
            if *visits > MOST_VISITS {
                let problem = "too many parameters multiply each other in one amount; make their \
                               product a parameter of its own";
                return Err(Error::new(ErrorKind::TooLarge, problem));
            }
            let mut at =
                |side: Side| part.at(pivot, &ranges[pivot][side as usize]).searched(ranges, visits);
            let [[low, high], [other_low, other_high]] = [at(Side::Lower)?, at(Side::Upper)?];
            least += low.min(other_low);
            most += high.max(other_high);
        }
        Ok([least, most])
    }

    /// Takes out some terms that share no unknown with the rest, with the unknown that most of them have.
    /// There must be no constant term.
    fn take_linked(&mut self) -> Option<(Self, usize)> {
        let mut counts: BTreeMap<usize, usize> = BTreeMap::new();
        let (mut part, mut found) = (Self::default(), vec![self.0.pop_first()?]);
        while !found.is_empty() {
            checkpoint(self.0.len());
            found.iter().flat_map(|term| &term.0).for_each(|&i| *counts.entry(i).or_default() += 1);
            part.0.extend(found);
            let is_linked = |term: &(Monomial, RBig)| term.0.iter().any(|i| counts.contains_key(i));
            let rest: Vec<_>;
            (found, rest) = std::mem::take(&mut self.0).into_iter().partition(is_linked);
            self.0 = rest.into_iter().collect();
        }
        let (pivot, _) = counts.into_iter().max_by_key(|&(_, count)| count)?;
        Some((part, pivot))
    }
}

/// The other factors of a `monomial` that has the `unknown`.
fn without(monomial: &Monomial, unknown: usize) -> Option<Monomial> {
    let others = || monomial.iter().copied().filter(|&other| other != unknown).collect();
    monomial.contains(&unknown).then(others)
}
