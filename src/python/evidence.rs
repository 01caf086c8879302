//! Observations, from arrays.

use std::sync::Arc;

use pyo3::prelude::*;

use super::arrays::{Array, copied};
use crate::Evidence;

/// The observation at `times[i]` has the likelihood `likelihoods[seen[i]]`.
#[derive(FromPyObject)]
pub(super) struct GivenEvidence<'py> {
    /// The low ends of each, and its high ends if they differ.
    likelihoods: Vec<(Array<'py, f64>, Option<Array<'py, f64>>)>,
    times: Vec<f64>,
    seen: Vec<usize>,
}

impl GivenEvidence<'_> {
    pub fn evidence(&self) -> Evidence {
        let shared = |ends: &Array<f64>| Arc::<[f64]>::from(copied(ends));
        let both = |(low, high): &(Array<f64>, Option<Array<f64>>)| {
            let low = shared(low);
            [low.clone(), high.as_ref().map_or(low, shared)]
        };
        let likelihoods: Vec<_> = self.likelihoods.iter().map(both).collect();
        let observations = self.times.iter().zip(&self.seen);
        observations.fold(Evidence::new(), |evidence, (&time, &index)| {
            let [low, high] = likelihoods[index].clone();
            evidence.with_range(time, low, high)
        })
    }
}
