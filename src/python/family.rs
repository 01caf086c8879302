//! Chains whose parameters have no ranges yet.

use pyo3::prelude::*;

use super::chain::PyChain;
use super::sets::PyParametric;
use crate::Phase;
use crate::model::Family;

/// Each constructor is named after a variant of the crate's family.
#[pyclass(frozen, name = "Family", module = "imarkov._core")]
pub(super) struct PyFamily(pub Family);

#[pymethods]
impl PyFamily {
    #[staticmethod]
    fn fixed(chain: &PyChain) -> Self {
        Self(Family::Fixed(chain.0.clone()))
    }

    #[staticmethod]
    fn parametric(terms: &PyParametric, parameters: Vec<usize>) -> Self {
        Self(Family::Parametric { terms: terms.terms.clone(), parameters })
    }

    #[staticmethod]
    fn lumped(detailed: &Self, block_of: Vec<usize>) -> Self {
        Self(Family::Lumped { detailed: Box::new(detailed.0.clone()), block_of })
    }

    /// A phase is an index into `distinct` and a duration. One without a duration is a jump.
    #[staticmethod]
    fn phased(distinct: Vec<PyRef<Self>>, phases: Vec<(usize, Option<f64>)>, repeat: f64) -> Self {
        let distinct = distinct.iter().map(|family| family.0.clone()).collect();
        let phases = phases.into_iter().map(|(i, duration)| Phase::new(i, duration)).collect();
        Self(Family::Phased { distinct, phases, repeat })
    }
}
