//! Homogeneous chains, and the best members that a search finds.

use std::collections::HashMap;
use std::sync::Arc;

use pyo3::prelude::*;

use super::answers::PyBounds;
use super::arrays::{Column, column};
use super::chain::PyChain;
use super::options::PyOptions;
use super::query::{PyParameter, PyQuery};
use super::sets::PyParametric;
use super::signals::interruptible;
use crate::{Homogeneous, HomogeneousBounds, Member, Parameter, Phase, UnknownMatrix};

/// Stands for the index of a member where none was found.
const NOT_FOUND: i64 = -1;

pub(super) fn unwrapped(parameters: &[PyRef<PyParameter>]) -> Vec<Parameter> {
    parameters.iter().map(|parameter| parameter.0.clone()).collect()
}

#[pyclass(frozen, name = "UnknownMatrix", module = "imarkov._core")]
pub(super) struct PyUnknownMatrix(UnknownMatrix);

#[pymethods]
impl PyUnknownMatrix {
    #[staticmethod]
    fn parametric(
        py: Python,
        terms: &PyParametric,
        parameters: Vec<PyRef<PyParameter>>,
    ) -> PyResult<Self> {
        let parameters = unwrapped(&parameters);
        interruptible(py, || UnknownMatrix::of_terms(terms.terms.clone(), &parameters)).map(Self)
    }

    #[staticmethod]
    fn within(py: Python, chain: &PyChain) -> PyResult<Self> {
        interruptible(py, || UnknownMatrix::within(&chain.0)).map(Self)
    }

    fn renumbered(&self, py: Python, order: Vec<usize>) -> PyResult<Self> {
        interruptible(py, || self.0.renumbered(&order)).map(Self)
    }
}

#[pyclass(frozen, name = "Member", module = "imarkov._core")]
pub(super) struct PyMember(Arc<Member>);

#[pymethods]
impl PyMember {
    #[getter]
    fn chain(&self) -> PyChain {
        PyChain(self.0.chain().clone())
    }

    #[getter]
    fn parameter_values(&self) -> Vec<f64> {
        self.0.parameter_values().to_vec()
    }
}

#[pyclass(frozen, get_all, name = "HomogeneousBounds", module = "imarkov._core")]
pub(super) struct PyHomogeneousBounds {
    bounds: Py<PyBounds>,
    /// The distinct members.
    members: Vec<Py<PyMember>>,
    /// For each entry of a side, the index of its best member.
    lower_members: Column<i64>,
    upper_members: Column<i64>,
}

#[pyclass(frozen, name = "Homogeneous", module = "imarkov._core")]
pub(super) struct PyHomogeneous(pub Homogeneous);

#[pymethods]
impl PyHomogeneous {
    /// Runs each of the `matrices` for its duration. Members list the `parameters` in this order.
    #[new]
    fn new(
        py: Python,
        parameters: Vec<PyRef<PyParameter>>,
        matrices: Vec<PyRef<PyUnknownMatrix>>,
        durations: Vec<Option<f64>>,
        repeat: f64,
    ) -> PyResult<Self> {
        let phase = |(matrix, duration): (&PyRef<PyUnknownMatrix>, _)| {
            Phase::new(matrix.0.clone(), duration)
        };
        let phases: Vec<_> = matrices.iter().zip(durations).map(phase).collect();
        let parameters = unwrapped(&parameters);
        interruptible(py, || Homogeneous::phased_with(&parameters, &phases, repeat)).map(Self)
    }

    fn answer(
        &self,
        py: Python,
        query: &PyQuery,
        times: Vec<f64>,
        options: &PyOptions,
    ) -> PyResult<PyHomogeneousBounds> {
        let HomogeneousBounds { bounds, lower_members: lower, upper_members: upper } =
            options.run(py, |options| self.0.answer_uncertain(&query.0, &times, options))?;
        let mut distinct = Vec::new();
        let mut known = HashMap::new();
        let mut index_of = |member: &Option<Arc<Member>>| {
            let Some(member) = member else { return NOT_FOUND };
            *known.entry(Arc::as_ptr(member)).or_insert_with(|| {
                distinct.push(PyMember(member.clone()));
                distinct.len() as i64 - 1
            })
        };
        Ok(PyHomogeneousBounds {
            bounds: PyBounds::new(py, &bounds)?,
            lower_members: column(py, lower.iter().map(&mut index_of).collect()),
            upper_members: column(py, upper.iter().map(&mut index_of).collect()),
            members: distinct
                .into_iter()
                .map(|member| Py::new(py, member))
                .collect::<PyResult<_>>()?,
        })
    }
}
