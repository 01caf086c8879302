//! The options of a query, and running long work without the GIL, so that Ctrl-C can stop it.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use pyo3::prelude::*;

use super::arrays::{Array, pairs};
use super::enums::PySide;
use crate::runtime::{Limits, Runtime};
use crate::{Law, Observer, Options, Progress, Result};

#[pyclass(frozen, name = "Law", module = "imarkov._core")]
pub(super) struct PyLaw(Law);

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
        Self { options, report }
    }
}

impl PyOptions {
    /// Runs `query`, and stops it on Ctrl-C or on an exception in `report`.
    pub(super) fn run<T: Send>(
        &self,
        py: Python,
        query: impl FnOnce(&Options) -> Result<T> + Send,
    ) -> PyResult<T> {
        let report = |py: Python, Progress { round, fraction, bounds }| {
            let Some(report) = &self.report else { return Ok(()) };
            report
                .call1(py, (round, fraction, bounds.map(|bounds| format!("{bounds:.3}"))))
                .map(drop)
        };
        observed(report, |observer| {
            py.detach(|| query(&Options { observer: Some(observer), ..self.options.clone() }))
        })
    }
}

/// Runs `job` without the GIL. Ctrl-C stops it at a [checkpoint](crate::runtime::checkpoint).
pub(super) fn interruptible<T: Send, E: Send>(
    py: Python,
    job: impl FnOnce() -> std::result::Result<T, E> + Send,
) -> PyResult<T>
where
    PyErr: From<E>,
{
    let watched = |observer: &Observer| {
        let limits = Limits { observer: Some(observer), ..Limits::default() };
        py.detach(|| Runtime::run(limits, 0, |_| job()))
    };
    Ok(observed(|_, _| Ok(()), watched)??)
}

/// Gives `job` an observer that stops it on Ctrl-C or on an exception in `report`, and raises that.
fn observed<T>(
    report: impl Fn(Python, Progress) -> PyResult<()> + Sync,
    job: impl FnOnce(&Observer) -> Result<T>,
) -> PyResult<T> {
    let raised = OnceLock::new();
    let result = job(&|progress| {
        let outcome = Python::attach(|py| py.check_signals().and_then(|()| report(py, progress)));
        let Err(error) = outcome else { return ControlFlow::Continue(()) };
        raised.get_or_init(|| error);
        ControlFlow::Break(())
    });
    raised.into_inner().map_or_else(|| Ok(result?), Err)
}
