//! The monomials in some variables up to a degree, numbered by increasing degree.

use std::ops::Range;

use foldhash::HashMap;
use smallvec::SmallVec;

/// One variable of a monomial.
#[derive(Clone, Copy)]
pub(super) struct Power {
    pub variable: usize,
    pub exponent: usize,
    /// The number of the monomial whose exponent is one less.
    pub lowered: usize,
}

/// The constant has the number 0, and variable `i` the number `i + 1`.
pub(crate) struct Monomials {
    variables: usize,
    /// The number of the first monomial of each degree, and then their count.
    starts: Vec<usize>,
    powers: Vec<SmallVec<[Power; 4]>>,
    /// For each monomial, its product with each of the first ones, as far as the degree allows.
    products: Vec<Vec<u32>>,
}

/// How many monomials in so many `variables` have at most this `degree`.
pub(crate) fn monomial_count(variables: usize, degree: usize) -> f64 {
    (1..=degree).fold(1.0, |count, k| count * (variables + k) as f64 / k as f64)
}

impl Monomials {
    /// The `degree` is at least 1.
    pub fn new(variables: usize, degree: usize) -> Self {
        // A monomial is the sorted list of its factors.
        let mut factors: Vec<Vec<usize>> = vec![Vec::new()];
        let mut starts = vec![0, 1];
        for lower in 0..degree {
            for shorter in starts[lower]..starts[lower + 1] {
                for variable in factors[shorter].last().copied().unwrap_or(0)..variables {
                    factors.push([&factors[shorter][..], &[variable]].concat());
                }
            }
            starts.push(factors.len());
        }
        let numbers: HashMap<&[usize], usize> =
            factors.iter().enumerate().map(|(number, own)| (&own[..], number)).collect();
        let powers_of = |own: &Vec<usize>| {
            let power = |run: &[usize]| {
                let mut lowered = own.clone();
                lowered.remove(own.partition_point(|&variable| variable < run[0]));
                Power { variable: run[0], exponent: run.len(), lowered: numbers[&lowered[..]] }
            };
            own.chunk_by(|a, b| a == b).map(power).collect()
        };
        let powers: Vec<SmallVec<[Power; 4]>> = factors.iter().map(powers_of).collect();

        let mut products = vec![(0..factors.len() as u32).collect::<Vec<_>>()];
        products.resize(variables + 1, vec![0; starts[degree]]);
        for (number, own) in (0..).zip(&powers) {
            own.iter().for_each(|power| products[power.variable + 1][power.lowered] = number);
        }
        for (own, list) in powers.iter().zip(&factors).skip(variables + 1) {
            let Power { variable, lowered, .. } = own[0];
            let fitting = &products[lowered][..starts[degree - list.len() + 1]];
            let raised = fitting.iter().map(|&number| products[variable + 1][number as usize]);
            products.push(raised.collect());
        }
        Self { variables, starts, powers, products }
    }

    pub fn variables(&self) -> usize {
        self.variables
    }

    pub fn degree(&self) -> usize {
        self.starts.len() - 2
    }

    pub fn count(&self) -> usize {
        self.powers.len()
    }

    /// How many products of two monomials are within the degree.
    pub fn pairs(&self) -> usize {
        self.products.iter().map(Vec::len).sum()
    }

    pub(super) fn of_degree(&self, degree: usize) -> Range<usize> {
        self.starts[degree]..self.starts[degree + 1]
    }

    pub(super) fn degree_of(&self, monomial: usize) -> usize {
        self.powers[monomial].iter().map(|power| power.exponent).sum()
    }

    pub(super) fn powers(&self, monomial: usize) -> &[Power] {
        &self.powers[monomial]
    }

    /// The product of `monomial` with each of the first monomials. That with any later one is past
    /// the degree.
    pub(super) fn products(&self, monomial: usize) -> &[u32] {
        &self.products[monomial]
    }
}
