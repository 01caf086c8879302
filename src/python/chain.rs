//! Chains, and what they answer.

use pyo3::prelude::*;

use super::answers::{PyBounds, PyWitnessed};
use super::arrays::{Array, Column, column, copied};
use super::enums::PySide;
use super::options::PyOptions;
use super::query::PyQuery;
use super::signals::interruptible;
use crate::{Chain, Phase, Result, RowSet};

#[pyclass(frozen, name = "Chain", module = "imarkov._core")]
pub(super) struct PyChain(pub Chain);

#[pyclass(frozen, get_all, name = "PhaseEnd", module = "imarkov._core")]
pub(super) struct PyPhaseEnd {
    time: f64,
    just_before: f64,
}

impl PyChain {
    /// The chain of a `set` that is built without the GIL.
    pub fn build<S: RowSet + 'static>(
        py: Python,
        set: impl FnOnce() -> Result<S> + Send,
    ) -> PyResult<Self> {
        Ok(Self(interruptible(py, || Chain::new(set()?))?))
    }
}

#[pymethods]
impl PyChain {
    fn operator(
        &self,
        py: Python,
        side: PySide,
        f: Array<f64>,
        options: &PyOptions,
    ) -> PyResult<Column<f64>> {
        let f = copied(&f);
        Ok(column(py, options.run(py, |options| self.0.operator(side.into(), &f, options))?))
    }

    fn answer(
        &self,
        py: Python,
        query: &PyQuery,
        times: Vec<f64>,
        options: &PyOptions,
    ) -> PyResult<Py<PyBounds>> {
        let bounds = options.run(py, |options| query.0.answer(&self.0, &times, options))?;
        PyBounds::new(py, &bounds)
    }

    fn witnessed(
        &self,
        py: Python,
        query: &PyQuery,
        times: Vec<f64>,
        options: &PyOptions,
    ) -> PyResult<PyWitnessed> {
        let (bounds, witnesses) =
            options.run(py, |options| query.0.witnessed(&self.0, &times, options))?;
        PyWitnessed::new(py, &bounds, witnesses)
    }

    fn check_witnessed(&self, query: &PyQuery, times: Vec<f64>) -> PyResult<()> {
        Ok(self.0.check_witnessed(query.0.shape(), &times)?)
    }

    fn is_ergodic(&self, py: Python, options: &PyOptions) -> PyResult<bool> {
        options.run(py, |options| self.0.is_ergodic(options))
    }

    fn duration(&self) -> f64 {
        self.0.duration()
    }

    /// The first ends of phases up to `until`, at `most` so many.
    fn phase_ends(&self, until: f64, most: usize) -> PyResult<Vec<PyPhaseEnd>> {
        if until > self.0.duration() {
            self.0.timeline.locate(until)?;
        }
        let ends = self.0.phase_ends().take_while(|end| end.just_before <= until).take(most);
        Ok(ends.map(|end| PyPhaseEnd { time: end.time, just_before: end.just_before }).collect())
    }

    /// For each state, one of the `marked` that some process can reach from it, or else −1.
    fn reached_among(&self, py: Python, marked: Array<bool>) -> PyResult<Column<i32>> {
        let (model, marked) = (self.0.plain("a search")?, copied(&marked));
        let reached = interruptible(py, || PyResult::Ok(model.reached_among(&marked)))?;
        Ok(column(py, reached.into_iter().map(|state| state.map_or(-1, |x| x as i32)).collect()))
    }

    fn joint_entries(&self, count: usize) -> PyResult<usize> {
        Ok(self.0.joint_entries(count)?)
    }
}

/// Runs each of the `chains` for its duration. One without a duration is a jump.
#[pyfunction]
pub(super) fn phased(
    chains: Vec<PyRef<PyChain>>,
    durations: Vec<Option<f64>>,
    repeat: f64,
) -> PyResult<PyChain> {
    let phase = |(chain, duration): (&PyRef<PyChain>, _)| Phase::new(chain.0.clone(), duration);
    let phases: Vec<Phase> = chains.iter().zip(durations).map(phase).collect();
    Ok(PyChain(Chain::phased(&phases, repeat)?))
}
