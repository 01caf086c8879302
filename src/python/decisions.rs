//! Decision processes, and their policies.

use pyo3::prelude::*;

use super::answers::PyBounds;
use super::arrays::{Array, Column, column, copied};
use super::chain::PyChain;
use super::enums::PySide;
use super::options::PyOptions;
use super::query::PyQuery;
use super::signals::interruptible;
use crate::decisions::ListedChoice;
use crate::{Decisions, Policy, Side};

#[pyclass(frozen, name = "Decisions", module = "imarkov._core")]
pub(super) struct PyDecisions(Decisions);

#[pyclass(frozen, name = "Policy", module = "imarkov._core")]
pub(super) struct PyPolicy(Policy);

/// Bounds, with the policy of each side at each time.
#[pyclass(frozen, get_all, name = "DecisionBounds", module = "imarkov._core")]
pub(super) struct PyDecisionBounds {
    bounds: Py<PyBounds>,
    lower: Vec<Py<PyPolicy>>,
    upper: Vec<Py<PyPolicy>>,
}

fn numbers(array: &Array<i32>) -> impl Iterator<Item = usize> + use<> {
    copied(array).into_iter().map(|number| number as usize)
}

#[pymethods]
impl PyDecisions {
    /// Takes the state and the action of each choice, and which row of which chain it has.
    #[new]
    fn new(
        py: Python,
        states: usize,
        chains: Vec<PyRef<PyChain>>,
        owners: Array<i32>,
        actions: Array<i32>,
        sets: Array<i32>,
        rows: Array<i32>,
    ) -> PyResult<Self> {
        let set = |chain: &PyRef<PyChain>| Ok(chain.0.plain("an action")?.set.clone());
        let plain = chains.iter().map(set).collect::<PyResult<_>>()?;
        let pairs = numbers(&owners).zip(numbers(&actions));
        let places = numbers(&sets).zip(numbers(&rows));
        let choice = |((state, action), (set, row))| ListedChoice { state, action, set, row };
        let listed = pairs.zip(places).map(choice).collect();
        Ok(Self(interruptible(py, || Decisions::of(states, plain, listed))?))
    }

    /// The chain in which each state takes its entry of `actions`.
    fn under(&self, py: Python, actions: Array<i32>) -> PyResult<PyChain> {
        let policy = Policy::stationary(numbers(&actions).collect());
        Ok(PyChain(interruptible(py, || self.0.under(&policy))?))
    }

    /// The optimum of a controller whose `goal` is that side.
    fn answer(
        &self,
        py: Python,
        goal: PySide,
        query: &PyQuery,
        times: Vec<f64>,
        options: &PyOptions,
    ) -> PyResult<PyDecisionBounds> {
        let controller = match goal.into() {
            Side::Lower => self.0.minimise(),
            Side::Upper => self.0.maximise(),
        };
        let found = options.run(py, |options| query.0.optimum(&controller, &times, options))?;
        let converted = |policies: Vec<Policy>| {
            policies
                .into_iter()
                .map(|policy| Py::new(py, PyPolicy(policy)))
                .collect::<PyResult<_>>()
        };
        Ok(PyDecisionBounds {
            bounds: PyBounds::new(py, &found.bounds)?,
            lower: converted(found.lower_policies)?,
            upper: converted(found.upper_policies)?,
        })
    }
}

#[pymethods]
impl PyPolicy {
    fn piece_count(&self) -> usize {
        self.0.piece_count()
    }

    /// Each duration, with the action of each state.
    fn pieces(&self, py: Python) -> PyResult<Vec<(f64, Column<i32>)>> {
        let converted = |(duration, actions): (f64, Vec<usize>)| {
            py.check_signals()?;
            Ok((duration, column(py, actions.into_iter().map(|action| action as i32).collect())))
        };
        self.0.pieces().map(converted).collect()
    }
}
