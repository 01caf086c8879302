//! NumPy arrays and sparse matrices, on their way in and out.

use numpy::{Element, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::signals::interruptible;
use crate::model::graph::Graph;
use crate::{Result, Rows};

/// An array that comes from Python.
pub(super) type Array<'py, T> = PyReadonlyArray1<'py, T>;

/// An array that is handed to Python.
pub(super) type Column<T> = Py<PyArray1<T>>;

/// Data is copied before the GIL is released, since another thread could then change it.
pub(super) fn copied<T: Element + Copy>(array: &Array<T>) -> Vec<T> {
    array.as_array().to_vec()
}

pub(super) fn column<T: Element>(py: Python, values: Vec<T>) -> Column<T> {
    PyArray1::from_vec(py, values).unbind()
}

/// The entries of two arrays, side by side.
pub(super) fn pairs(first: &Array<f64>, second: &Array<f64>) -> Vec<[f64; 2]> {
    first.as_array().iter().zip(second.as_array()).map(|(&a, &b)| [a, b]).collect()
}

/// The stable order that sorts entries by their `sources`, which are among so many `states`.
#[pyfunction]
pub(super) fn order_by_source(
    py: Python,
    sources: Array<u32>,
    states: usize,
) -> PyResult<Column<usize>> {
    let sources = copied(&sources);
    let order = interruptible(py, || {
        let entries_of = Graph::new(states, sources.iter().copied().zip(0..));
        PyResult::Ok((0..states).flat_map(|x| entries_of.next(x)).collect())
    })?;
    Ok(column(py, order))
}

/// The low and the high end of each of some intervals.
#[derive(FromPyObject)]
pub(super) struct Ends<'py> {
    low: Array<'py, f64>,
    high: Array<'py, f64>,
}

impl Ends<'_> {
    pub fn intervals(&self) -> Vec<[f64; 2]> {
        pairs(&self.low, &self.high)
    }
}

/// Where the entries of compressed sparse rows are.
#[derive(FromPyObject)]
pub(super) struct Pattern<'py> {
    pub offsets: Array<'py, i64>,
    targets: Array<'py, i32>,
}

impl Pattern<'_> {
    pub fn rows<T>(&self, entries: Vec<T>) -> Result<Rows<T>> {
        let offsets = self.offsets.as_array().iter().map(|&offset| offset as usize).collect();
        let targets = self.targets.as_array().iter().map(|&y| y as u32).collect();
        Rows::compressed(offsets, targets, entries)
    }
}

/// A precise matrix.
#[derive(FromPyObject)]
pub(super) struct Matrix<'py> {
    pub pattern: Pattern<'py>,
    pub entries: Array<'py, f64>,
}

impl Matrix<'_> {
    pub fn rows(&self) -> Result<Rows<f64>> {
        self.pattern.rows(copied(&self.entries))
    }
}
