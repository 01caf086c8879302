//! Observations, from arrays.

use std::sync::Arc;

use pyo3::prelude::*;

use super::arrays::{Array, copied};
use crate::Evidence;

/// The observation at `times[i]` has the likelihood `likelihoods[seen[i]]`.
#[derive(FromPyObject)]
pub(super) struct GivenEvidence<'py> {
    likelihoods: Vec<Array<'py, f64>>,
    times: Vec<f64>,
    seen: Vec<usize>,
}

impl GivenEvidence<'_> {
    pub fn evidence(&self) -> Evidence {
        let likelihoods: Vec<Arc<[f64]>> =
            self.likelihoods.iter().map(|each| copied(each).into()).collect();
        let observations = self.times.iter().zip(&self.seen);
        observations.fold(Evidence::new(), |evidence, (&time, &index)| {
            evidence.with(time, likelihoods[index].clone())
        })
    }
}
