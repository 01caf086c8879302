//! Bounds and witnesses, as arrays.

use pyo3::prelude::*;

use super::arrays::{Column, column};
use super::enums::PyStop;
use crate::{Bounds, Enclosure, Piece, Side, Witness, Witnesses};

type Part = fn(Enclosure) -> f64;

/// The numbers of an answer: the outer end of each side's enclosures, and then their widths.
pub(super) const NUMBERS: [(Side, Part); 4] = [
    (Side::Lower, |enclosure| enclosure.low),
    (Side::Upper, |enclosure| enclosure.high),
    (Side::Lower, Enclosure::width),
    (Side::Upper, Enclosure::width),
];

fn each(py: Python, enclosures: &[Enclosure], part: Part) -> PyResult<Column<f64>> {
    const PER_LOOK: usize = 100_000;
    let mut numbers = Vec::with_capacity(enclosures.len());
    for some in enclosures.chunks(PER_LOOK) {
        numbers.extend(some.iter().copied().map(part));
        py.check_signals()?;
    }
    Ok(column(py, numbers))
}

/// The [`NUMBERS`], and how the query went.
#[pyclass(frozen, get_all, name = "Bounds", module = "imarkov._core")]
pub(super) struct PyBounds {
    lower: Column<f64>,
    upper: Column<f64>,
    lower_error: Column<f64>,
    upper_error: Column<f64>,
    converged: bool,
    stop: PyStop,
    evaluations: u64,
}

impl PyBounds {
    pub fn new(py: Python, bounds: &Bounds) -> PyResult<Py<Self>> {
        let [lower, upper, lower_error, upper_error] =
            NUMBERS.map(|(side, part)| each(py, bounds.side(side), part));
        let converted = Self {
            lower: lower?,
            upper: upper?,
            lower_error: lower_error?,
            upper_error: upper_error?,
            converged: bounds.converged,
            stop: bounds.stop().into(),
            evaluations: bounds.evaluations,
        };
        Py::new(py, converted)
    }
}

/// One matrix of a witness, in compressed sparse rows.
#[pyclass(frozen, get_all, name = "Piece", module = "imarkov._core")]
pub(super) struct PyPiece {
    /// `None` for a jump.
    duration: Option<f64>,
    offsets: Column<i64>,
    targets: Column<i32>,
    entries: Column<f64>,
}

impl PyPiece {
    fn new(py: Python, Piece { duration, matrix, .. }: Piece) -> PyResult<Py<Self>> {
        py.check_signals()?;
        let mut offsets = vec![0];
        let mut targets = Vec::new();
        let mut entries = Vec::new();
        for x in 0..matrix.states() {
            let (own_targets, own_entries) = matrix.row(x);
            targets.extend(own_targets.iter().map(|&y| y as i32));
            entries.extend(own_entries);
            offsets.push(targets.len() as i64);
        }
        let converted = Self {
            duration,
            offsets: column(py, offsets),
            targets: column(py, targets),
            entries: column(py, entries),
        };
        Py::new(py, converted)
    }
}

#[pyclass(frozen, get_all, name = "Witness", module = "imarkov._core")]
pub(super) struct PyWitness {
    pieces: Vec<Py<PyPiece>>,
    /// The two ends of its values.
    low: Column<f64>,
    high: Column<f64>,
    start: Vec<(usize, f64)>,
    converged: bool,
}

impl PyWitness {
    fn new(py: Python, witness: Witness) -> PyResult<Py<Self>> {
        let Witness { pieces, values, start, converged } = witness;
        let converted = Self {
            pieces: pieces
                .into_iter()
                .map(|piece| PyPiece::new(py, piece))
                .collect::<PyResult<_>>()?,
            low: each(py, &values, |value| value.low)?,
            high: each(py, &values, |value| value.high)?,
            start,
            converged,
        };
        Py::new(py, converted)
    }
}

/// Bounds, with the witness of each side at each time.
#[pyclass(frozen, get_all, name = "Witnessed", module = "imarkov._core")]
pub(super) struct PyWitnessed {
    bounds: Py<PyBounds>,
    lower: Vec<Option<Py<PyWitness>>>,
    upper: Vec<Option<Py<PyWitness>>>,
    /// Why the search for witnesses stopped.
    stop: PyStop,
}

impl PyWitnessed {
    pub fn new(py: Python, bounds: &Bounds, witnesses: Witnesses) -> PyResult<Self> {
        let converted = |side: Vec<Option<Witness>>| {
            let each =
                side.into_iter().map(|found| found.map(|witness| PyWitness::new(py, witness)));
            each.map(Option::transpose).collect::<PyResult<_>>()
        };
        Ok(Self {
            bounds: PyBounds::new(py, bounds)?,
            lower: converted(witnesses.lower)?,
            upper: converted(witnesses.upper)?,
            stop: witnesses.stop.into(),
        })
    }
}
