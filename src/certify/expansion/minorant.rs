//! A polynomial that lies below a value on a box.

use std::sync::Arc;

use super::chart::Chart;
use super::monomials::Monomials;
use super::step::{add_multiple, lower_by, norm};
use crate::numeric::rounding::homogeneous::polynomial_error;
use crate::numeric::{Enclosure, UNDERFLOW};

/// Why a box has no polynomial.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NoMinorant {
    /// It would take more work than the effort allows.
    TooMuchWork,
    /// Its terms grow past all use, as they may on a wide box.
    Diverged,
}

pub(crate) type Expanded<T> = Result<T, NoMinorant>;

pub(crate) struct Minorant {
    pub(super) monomials: Arc<Monomials>,
    pub(super) coefficients: Vec<f64>,
    roughness: Vec<f64>,
}

impl Minorant {
    pub(super) fn new(coefficients: Vec<f64>, chart: &Chart) -> Expanded<Self> {
        let monomials = chart.monomials.clone();
        let mut roughness = vec![0.0; monomials.variables()];
        let degree = monomials.degree();
        for monomial in monomials.of_degree(degree) {
            for power in monomials.powers(monomial) {
                let part = power.exponent as f64 / degree as f64;
                roughness[power.variable] += part * coefficients[monomial].abs();
            }
        }
        let is_finite = norm(&coefficients).is_finite();
        is_finite.then_some(Self { monomials, coefficients, roughness }).ok_or(NoMinorant::Diverged)
    }

    /// Below any value that is at least `bound`.
    pub fn constant(bound: f64, chart: &Chart) -> Expanded<Self> {
        let mut coefficients = vec![0.0; chart.monomials.count()];
        coefficients[0] = bound;
        Self::new(coefficients, chart)
    }

    /// Below the sum of the values of one or more `parts`, which are all of one chart.
    pub fn sum(mut parts: Vec<Self>) -> Self {
        let mut sum = parts.swap_remove(0);
        for part in parts {
            assert!(Arc::ptr_eq(&sum.monomials, &part.monomials), "the charts differ");
            let size = norm(&sum.coefficients) + norm(&part.coefficients);
            add_multiple(&mut sum.coefficients, 1.0, &part.coefficients);
            add_multiple(&mut sum.roughness, 1.0, &part.roughness);
            let rounding_error = polynomial_error(0) * size;
            lower_by(&mut sum.coefficients, rounding_error);
        }
        sum
    }

    /// Below the value times a `factor` that isn't negative.
    pub fn times(mut self, factor: f64) -> Self {
        self.coefficients.iter_mut().chain(&mut self.roughness).for_each(|each| *each *= factor);
        let rounding_error = polynomial_error(0) * norm(&self.coefficients);
        lower_by(&mut self.coefficients, rounding_error + UNDERFLOW);
        self
    }

    /// Adds to the roughness a `loss` that grows with the value itself.
    pub(super) fn blame_on_slopes(&mut self, loss: f64) {
        let per_size = loss / norm(&self.coefficients).max(f64::MIN_POSITIVE);
        for (roughness, slope) in self.roughness.iter_mut().zip(&self.coefficients[1..]) {
            *roughness += per_size * slope.abs();
        }
    }

    /// For each variable, its part in the terms of the highest degree. What the degree leaves out
    /// is shared in much the same way.
    pub fn roughness(&self) -> &[f64] {
        &self.roughness
    }
}

/// No more than a `polynomial` anywhere on the box. It may not be a number.
pub(super) fn least_value(polynomial: &[f64]) -> f64 {
    let spread = norm(&polynomial[1..]);
    let rounding_error = polynomial_error(polynomial.len()) * spread;
    (Enclosure::point(polynomial[0]) - Enclosure::point(spread + rounding_error)).low
}
