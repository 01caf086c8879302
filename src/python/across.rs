//! A query at many points of a grid, and the answers that it has found.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use numpy::PyReadonlyArray2;
use pyo3::exceptions::{PyBaseException, PyMemoryError};
use pyo3::prelude::*;

use super::answers::NUMBERS;
use super::arrays::{Array, Column, column};
use super::enums::PyStop;
use super::family::PyFamily;
use super::homogeneous::PyHomogeneous;
use super::options::PyOptions;
use super::query::{PyParameter, PyQuery};
use crate::{Bounds, Error, Options, Parameter, ParameterGrid, Result, Stop, UncertainQuery};

/// What gives a chain for each choice of ranges.
#[derive(FromPyObject)]
enum Varied<'py> {
    General(PyRef<'py, PyFamily>),
    Homogeneous(PyRef<'py, PyHomogeneous>),
}

/// What stands for each parameter of a query at one point.
type Changes = HashMap<Parameter, Parameter>;

/// The outcomes so far, in the order in which they came.
#[derive(Default)]
struct Outcomes {
    answered: Vec<i64>,
    /// The [`NUMBERS`] of each answered point in turn.
    numbers: Vec<f64>,
    evaluations: u64,
    unconverged: usize,
    /// The distinct reasons of the unconverged.
    stops: Vec<Stop>,
    failures: Vec<(usize, Error)>,
}

impl Outcomes {
    fn add(&mut self, point: usize, bounds: &Bounds) {
        self.answered.push(point as i64);
        for (side, part) in NUMBERS {
            self.numbers.extend(bounds.side(side).iter().copied().map(part));
        }
        self.evaluations += bounds.evaluations;
        if !bounds.converged {
            self.unconverged += 1;
            if !self.stops.contains(&bounds.stop()) {
                self.stops.push(bounds.stop());
            }
        }
    }
}

/// The fields of [`Outcomes`].
#[pyclass(frozen, get_all, name = "Outcomes", module = "imarkov._core")]
pub(super) struct PyOutcomes {
    answered: Column<i64>,
    numbers: Column<f64>,
    evaluations: u64,
    unconverged: usize,
    stops: Vec<PyStop>,
    failures: Vec<(usize, Py<PyBaseException>)>,
}

/// Points to be answered. It holds their outcomes, so that an exception loses none.
#[pyclass(frozen, name = "Batch", module = "imarkov._core")]
pub(super) struct PyBatch {
    grid: ParameterGrid,
    /// The grid's axis for each parameter of the chain.
    axis_of: Vec<usize>,
    /// The same for those of the query that the grid varies.
    axis_in_query: HashMap<Parameter, usize>,
    points: Vec<usize>,
    outcomes: Mutex<Outcomes>,
}

#[pymethods]
impl PyBatch {
    /// An axis has a row for each range. Each side of a point's answer will have so many `entries`.
    #[new]
    fn new(
        axes: Vec<PyReadonlyArray2<f64>>,
        axis_of: Vec<usize>,
        axis_in_query: Vec<(PyRef<PyParameter>, usize)>,
        points: Array<i64>,
        entries: usize,
    ) -> PyResult<Self> {
        let ranges = |axis: &PyReadonlyArray2<f64>| {
            axis.as_array().outer_iter().map(|ends| [ends[0], ends[1]]).collect()
        };
        let grid = ParameterGrid::new(axes.iter().map(ranges).collect())?;
        let points: Vec<usize> = points.as_array().iter().map(|&point| point as usize).collect();
        let mut outcomes = Outcomes::default();
        let numbers = (points.len() * NUMBERS.len()).saturating_mul(entries);
        outcomes.numbers.try_reserve_exact(numbers).map_err(|_| {
            PyMemoryError::new_err(format!(
                "there is no room for {numbers} numbers; give an initial law, or fewer points"
            ))
        })?;
        let axis_in_query =
            axis_in_query.iter().map(|(own, axis)| (own.0.clone(), *axis)).collect();
        Ok(Self { grid, axis_of, axis_in_query, points, outcomes: outcomes.into() })
    }

    fn answer(
        &self,
        py: Python,
        varied: Varied,
        query: &PyQuery,
        times: Vec<f64>,
        options: &PyOptions,
    ) -> PyResult<()> {
        match varied {
            Varied::General(family) => {
                let family = &family.0;
                self.run(py, query, options, |ranges, (query, _), options| {
                    query.answer(&family.chain(ranges)?, &times, options)
                })
            }
            Varied::Homogeneous(model) => {
                let model = &model.0;
                self.run(py, query, options, |ranges, (query, changes), options| {
                    let own = |(old, &[low, high]): (&Parameter, &[f64; 2])| {
                        changes
                            .get(old)
                            .map_or_else(|| Parameter::new(low, high), |new| Ok(new.clone()))
                    };
                    let parameters = model.parameters().iter().zip(ranges).map(own);
                    let model = model.with_parameters(&parameters.collect::<Result<Vec<_>>>()?)?;
                    Ok(model.answer_uncertain(query, &times, options)?.bounds)
                })
            }
        }
    }

    /// Hands over the outcomes so far.
    fn take(&self, py: Python) -> PyOutcomes {
        let Outcomes { answered, numbers, evaluations, unconverged, stops, failures } =
            std::mem::take(&mut *self.outcomes());
        let raised = |(point, error): (usize, Error)| (point, PyErr::from(error).into_value(py));
        PyOutcomes {
            answered: column(py, answered),
            numbers: column(py, numbers),
            evaluations,
            unconverged,
            stops: stops.into_iter().map(Into::into).collect(),
            failures: failures.into_iter().map(raised).collect(),
        }
    }
}

impl PyBatch {
    fn outcomes(&self) -> MutexGuard<'_, Outcomes> {
        self.outcomes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps what `solve` gives for the ranges of the chain's parameters, and the query, at each point.
    fn run(
        &self,
        py: Python,
        query: &PyQuery,
        options: &PyOptions,
        solve: impl Fn(&[[f64; 2]], (&UncertainQuery, &Changes), &Options) -> Result<Bounds> + Sync,
    ) -> PyResult<()> {
        let at_point = |on_axes: &[[f64; 2]], options: &Options| {
            let changed = |(old, &axis): (&Parameter, &usize)| {
                let [low, high] = on_axes[axis];
                Ok((old.clone(), Parameter::new(low, high)?))
            };
            let changes = self.axis_in_query.iter().map(changed).collect::<Result<_>>()?;
            let ranges: Vec<_> = self.axis_of.iter().map(|&axis| on_axes[axis]).collect();
            solve(&ranges, (&query.0.replacing(&changes)?, &changes), options)
        };
        let keep = |point: usize, outcome: Result<Bounds>| match outcome {
            Ok(bounds) => self.outcomes().add(point, &bounds),
            Err(error) => self.outcomes().failures.push((point, error)),
        };
        options.run(py, |options| self.grid.each_of(&self.points, options, at_point, keep))?;
        // A Ctrl-C since the last look would otherwise be raised before the outcomes are taken.
        py.check_signals()
    }
}
