//! Sums of rewards in exact rationals.

use dashu_ratio::RBig;
use pyo3::prelude::*;

use super::arrays::{Array, Column, column, copied};
use super::signals::interruptible;
use crate::numeric::{RoundedSum, rounded_sum};
use crate::runtime::{RATIONAL_WORK, checkpoint};
use crate::{Error, ErrorKind, Result};

/// Exact numbers, rounded to floats in each way.
#[pyclass(frozen, get_all, module = "imarkov._core")]
pub(super) struct Rounded {
    nearest: Column<f64>,
    down: Column<f64>,
    up: Column<f64>,
}

/// A fraction in hexadecimal.
pub(super) fn fraction(text: &str) -> Result<RBig> {
    RBig::from_str_radix(text, 16)
        .map_err(|_| Error::new(ErrorKind::InvalidNumber, "a weight is not a fraction"))
}

/// Each entry of the sum of `weights[i] * columns[i]`, rounded to nearest, down and up. A weight is
/// a [`fraction`].
#[pyfunction]
pub(super) fn weighted_sum(
    py: Python,
    weights: Vec<String>,
    columns: Vec<Array<f64>>,
) -> PyResult<Rounded> {
    let weights = weights.iter().map(|weight| fraction(weight)).collect::<Result<Vec<_>>>()?;
    let columns: Vec<Vec<f64>> = columns.iter().map(copied).collect();
    let length = columns.iter().map(Vec::len).min().unwrap_or(0);
    let sum_at = |x: usize| rounded_sum(weights.iter().zip(columns.iter().map(|column| column[x])));
    let states = (0..length).inspect(|_| checkpoint(RATIONAL_WORK * weights.len()));
    let sums: Vec<RoundedSum> = interruptible(py, || PyResult::Ok(states.map(sum_at).collect()))?;
    let each = |way: fn(&RoundedSum) -> f64| column(py, sums.iter().map(way).collect());
    Ok(Rounded {
        nearest: each(|sum| sum.nearest),
        down: each(|sum| sum.enclosure.low),
        up: each(|sum| sum.enclosure.high),
    })
}
