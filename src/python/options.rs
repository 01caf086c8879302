//! The options of a query, and running it without the GIL.

use std::time::Instant;

use pyo3::prelude::*;

use super::arrays::{Array, pairs};
use super::enums::PySide;
use super::signals::{interruptible, observed};
use crate::{Law, Options, Progress, Result};

#[pyclass(frozen, name = "Law", module = "imarkov._core")]
pub(super) struct PyLaw(pub Law);

#[pymethods]
impl PyLaw {
    #[new]
    fn new(states: Vec<usize>, low: Array<f64>, high: Array<f64>) -> PyResult<Self> {
        Ok(Self(Law::new(states.into_iter().zip(pairs(&low, &high)))?))
    }
}

#[pyclass(frozen, name = "Options", module = "imarkov._core")]
pub(super) struct PyOptions {
    options: Options<'static>,
    /// The time limit counts from here.
    created: Instant,
    /// Is called with the round and the fraction done.
    report: Option<Py<PyAny>>,
}

#[pymethods]
impl PyOptions {
    #[new]
    fn new(
        start: Option<PyRef<PyLaw>>,
        rtol: f64,
        atol: f64,
        only: Option<PySide>,
        threads: Option<usize>,
        max_seconds: Option<f64>,
        report: Option<Py<PyAny>>,
    ) -> Self {
        let start = start.map(|law| law.0.clone());
        let only = only.map(Into::into);
        let options = Options { start, rtol, atol, only, threads, max_seconds, observer: None };
        Self { options, created: Instant::now(), report }
    }
}

impl PyOptions {
    /// Runs `query`, and stops it on Ctrl-C or on an exception in `report`.
    pub(super) fn run<T: Send>(
        &self,
        py: Python,
        query: impl FnOnce(&Options) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.options.check_numbers()?;
        let report = |py: Python, Progress { round, fraction, bounds }| {
            let Some(report) = &self.report else { return Ok(()) };
            report
                .call1(py, (round, fraction, bounds.map(|bounds| format!("{bounds:.3}"))))
                .map(drop)
        };
        observed(report, |observer| {
            let options = Options { observer: Some(observer), ..self.options.after(self.created) };
            // This also covers what a query does before it starts a runtime of its own.
            interruptible(py, || query(&options))
        })
    }
}
