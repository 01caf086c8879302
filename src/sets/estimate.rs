//! A least value with a bound on its error.

use std::cmp::Ordering;

use crate::numeric::rounding::sets::ESTIMATE_MOVE_ROUNDING;
use crate::numeric::{DoubleDouble, Enclosure, UNDERFLOW, sum_error};

/// A computed number, and how far the exact one can be from it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The computed number.
    pub value: f64,
    /// No less than its distance to the exact number.
    pub error: f64,
}

impl Estimate {
    /// The sum of `row[i] * costs[i]`, where 0 times infinity is 0.
    ///
    /// The error also covers eight roundings in each entry of `row`. It is infinite if the terms
    /// overflow.
    pub fn dot(row: &[f64], costs: &[f64]) -> Self {
        Self::of_terms(row.iter().copied().zip(costs.iter().copied()))
    }

    /// The sum of each mass times its cost, by Lemma "Dot product".
    pub(crate) fn of_terms(terms: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let [mut value, mut magnitude] = [0.0; 2];
        let mut count = 0;
        for (mass, cost) in terms.clone().filter(|&(mass, cost)| mass != 0.0 && cost != 0.0) {
            value += mass * cost;
            magnitude += (mass * cost).abs();
            count += 1;
        }
        if count == 0 {
            return Self { value, error: 0.0 };
        }
        if !magnitude.is_finite() {
            return Self::beyond_floats(terms);
        }
        let rounding_error = sum_error(count) * magnitude;
        let underflow_error = UNDERFLOW;
        Self { value, error: rounding_error + underflow_error }
    }

    /// A sum of `terms` whose computed size isn't finite. Unless an infinite cost has mass, the
    /// terms overflowed, and nothing is known.
    #[cold]
    pub(super) fn beyond_floats(mut terms: impl Iterator<Item = (f64, f64)>) -> Self {
        if terms.any(|(mass, cost)| mass > 0.0 && cost == f64::INFINITY) {
            return Self { value: f64::INFINITY, error: 0.0 };
        }
        Self { value: 0.0, error: f64::INFINITY }
    }

    /// The end in the direction `outward`, by Lemma "Outward move".
    pub(super) fn outer_end(self, outward: f64) -> f64 {
        let move_error = ESTIMATE_MOVE_ROUNDING * (self.value.abs() + self.error);
        self.value + outward * (self.error + move_error)
    }

    pub(crate) fn enclosure(self) -> Enclosure {
        Enclosure::point(self.value) + Enclosure::new(-self.error, self.error)
    }
}

/// The candidate whose value may be least. By Lemma "Least of several", its estimate encloses the
/// least value of them all. There must be a candidate.
#[inline]
pub(super) fn least_of<T>(candidates: impl Iterator<Item = (Estimate, T)>) -> (Estimate, T) {
    let low_end = |estimate: &Estimate| DoubleDouble::sum(estimate.value, -estimate.error);
    // Only two equal infinite ends have no order.
    let order = |a: &Estimate, b: &Estimate| low_end(a).partial_cmp(&low_end(b));
    let least = candidates.min_by(|(a, _), (b, _)| order(a, b).unwrap_or(Ordering::Equal));
    least.expect("there is a candidate")
}
