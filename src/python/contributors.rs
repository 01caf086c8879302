//! Cut sets and importance.

use std::sync::Mutex;

use pyo3::prelude::*;

use super::answers::PyBounds;
use super::signals::interruptible;
use crate::{CutSets, Element, Importances};

fn numbers(events: &[Vec<Element>]) -> Vec<Vec<usize>> {
    events.iter().map(|elements| elements.iter().map(|element| element.0).collect()).collect()
}

#[pyclass(frozen, name = "CutSets", module = "imarkov._core")]
pub(super) struct PyCutSets(pub CutSets);

#[pyclass(frozen, name = "CutSetIterator", module = "imarkov._core")]
pub(super) struct PyCutSetIterator(Mutex<Box<dyn Iterator<Item = Vec<usize>> + Send>>);

#[pymethods]
impl PyCutSets {
    /// The nodes of each basic event.
    #[getter]
    fn events(&self) -> Vec<Vec<usize>> {
        numbers(self.0.events())
    }

    /// The number of sets, in hexadecimal digits, since it may have any size.
    #[getter]
    fn count(&self) -> String {
        format!("{:x}", self.0.family.count())
    }

    fn contains(&self, events: Vec<usize>) -> bool {
        self.0.contains(&events)
    }

    fn most_likely(
        &self,
        py: Python,
        weights: Vec<f64>,
        count: usize,
    ) -> PyResult<Vec<Vec<usize>>> {
        interruptible(py, || self.0.most_likely(&weights, count))
    }

    fn __iter__(&self) -> PyCutSetIterator {
        PyCutSetIterator(Mutex::new(Box::new(self.0.iter())))
    }
}

#[pymethods]
impl PyCutSetIterator {
    fn __iter__(own: PyRef<Self>) -> PyRef<Self> {
        own
    }

    fn __next__(&self) -> Option<Vec<usize>> {
        self.0.lock().ok()?.next()
    }
}

#[pyclass(frozen, get_all, name = "Importances", module = "imarkov._core")]
pub(super) struct PyImportances {
    events: Vec<Vec<usize>>,
    probability: Py<PyBounds>,
    birnbaum: Py<PyBounds>,
    achievement: Py<PyBounds>,
    reduction: Py<PyBounds>,
}

impl PyImportances {
    pub fn new(py: Python, found: &Importances) -> PyResult<Self> {
        Ok(Self {
            events: numbers(&found.events),
            probability: PyBounds::new(py, &found.probability)?,
            birnbaum: PyBounds::new(py, &found.birnbaum)?,
            achievement: PyBounds::new(py, &found.achievement)?,
            reduction: PyBounds::new(py, &found.reduction)?,
        })
    }
}
