//! Lets Ctrl-C through: during long work without the GIL, and from within a user's objects.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::runtime::{Limits, Runtime};
use crate::{Observer, Progress};

/// Runs `job` without the GIL. Ctrl-C stops it at a [checkpoint](crate::runtime::checkpoint).
pub(super) fn interruptible<T: Send, E: Send + Into<PyErr>>(
    py: Python,
    job: impl FnOnce() -> std::result::Result<T, E> + Send,
) -> PyResult<T> {
    let watched = |observer: &Observer| {
        let limits = Limits { observer: Some(observer), ..Limits::default() };
        py.detach(|| Runtime::run(limits, 0, |_| job()))?.map_err(Into::into)
    };
    observed(|_, _| Ok(()), watched)
}

/// `None` if a user's object has refused an operation. Ctrl-C within its code is passed on.
pub(super) fn unless_refused<T>(py: Python, outcome: PyResult<T>) -> PyResult<Option<T>> {
    match outcome {
        Err(error) if error.is_instance_of::<PyException>(py) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Gives `job` an observer that stops it on Ctrl-C or on an exception in `report`, and raises that.
pub(super) fn observed<T>(
    report: impl Fn(Python, Progress) -> PyResult<()> + Sync,
    job: impl FnOnce(&Observer) -> PyResult<T>,
) -> PyResult<T> {
    let raised = OnceLock::new();
    let result = job(&|progress| {
        let outcome = Python::attach(|py| py.check_signals().and_then(|()| report(py, progress)));
        let Err(error) = outcome else { return ControlFlow::Continue(()) };
        raised.get_or_init(|| error);
        ControlFlow::Break(())
    });
    raised.into_inner().map_or(result, Err)
}
