//! Lumped chains, and their rows as arrays that can be pickled.

use pyo3::prelude::*;

use super::arrays::{Array, Column, column, copied};
use super::chain::PyChain;
use super::enums::PyTime;
use super::signals::interruptible;
use crate::sets::Stored;

#[pyfunction]
pub(super) fn lump(py: Python, chain: &PyChain, block_of: Vec<usize>) -> PyResult<PyChain> {
    Ok(PyChain(interruptible(py, || chain.0.lump(&block_of))?))
}

/// The arguments of [`blocks`], which are the fields of [`Stored`].
#[pyclass(frozen, get_all, module = "imarkov._core")]
pub(super) struct BlockRows {
    time: PyTime,
    merged: Column<bool>,
    row_counts: Column<u32>,
    entry_counts: Column<u32>,
    targets: Column<u32>,
    ends: Column<f64>,
}

/// The lumped set as arrays, if it can do without `chain`.
#[pyfunction]
pub(super) fn block_rows(
    py: Python,
    chain: &PyChain,
    block_of: Vec<usize>,
) -> PyResult<Option<BlockRows>> {
    let stored = interruptible(py, || Stored::of(&*chain.0.plain("lumping")?.set, &block_of))?;
    Ok(stored.map(|stored| BlockRows {
        time: stored.time.into(),
        merged: column(py, stored.merged),
        row_counts: column(py, stored.row_counts),
        entry_counts: column(py, stored.entry_counts),
        targets: column(py, stored.targets),
        ends: column(py, stored.ends.into_flattened()),
    }))
}

#[pyfunction]
pub(super) fn blocks(
    py: Python,
    time: PyTime,
    merged: Array<bool>,
    row_counts: Array<u32>,
    entry_counts: Array<u32>,
    targets: Array<u32>,
    ends: Array<f64>,
) -> PyResult<PyChain> {
    let stored = Stored {
        time: time.into(),
        merged: copied(&merged),
        row_counts: copied(&row_counts),
        entry_counts: copied(&entry_counts),
        targets: copied(&targets),
        ends: copied(&ends).as_chunks().0.to_vec(),
    };
    PyChain::build(py, || Ok(stored.restored()))
}
