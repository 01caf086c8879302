//! The loops over the cells of a large table. The package reads what is left, each distinct cell
//! once.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashMapExt};
use numpy::PyReadonlyArrayDyn;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyString};

use super::arrays::{Array, Column, column};
use super::signals::unless_refused;

/// Longer numbers, and exponents of more digits, may be beyond the range of a float.
const MOST_DIGITS: usize = 30;
const MOST_EXPONENT_DIGITS: usize = 2;

struct Plain {
    value: f64,
    /// The decimal point or comma, or 0.
    mark: u8,
    /// Whether the mark could also separate thousands, as in 1,234.
    is_doubtful: bool,
}

fn plain(text: &str) -> Option<Plain> {
    let text = text.trim_ascii();
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, Some(exponent.trim_start_matches(['-', '+']))),
        None => (unsigned, None),
    };
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let fits = |digits: &str, most: usize| {
        digits.len() <= most && digits.bytes().all(|byte| byte.is_ascii_digit())
    };
    if !(fits(whole, MOST_DIGITS)
        && fits(fraction, MOST_DIGITS)
        && fits(exponent.unwrap_or(""), MOST_EXPONENT_DIGITS))
    {
        return None;
    }
    let mark = mantissa.as_bytes().get(whole.len()).copied().unwrap_or(0);
    let value = if mark == b',' { text.replace(',', ".").parse() } else { text.parse() }.ok()?;
    let could_group = (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    Some(Plain {
        value,
        mark,
        is_doubtful: could_group && fraction.len() == 3 && exponent.is_none(),
    })
}

#[pyclass(frozen, get_all, module = "imarkov._core")]
pub(super) struct ScannedNumbers {
    /// Each cell's value, or NaN if it is no plain number.
    values: Column<f64>,
    /// Its decimal mark, and whether that is doubtful.
    marks: Column<u8>,
    is_doubtful: Column<bool>,
}

#[pyfunction]
pub(super) fn scan_numbers(py: Python, cells: Array<Py<PyAny>>) -> PyResult<ScannedNumbers> {
    let read = |cell: &Py<PyAny>| {
        let cell = cell.bind(py);
        if cell.is_exact_instance_of::<PyFloat>() || cell.is_exact_instance_of::<PyInt>() {
            return Some(Plain { value: cell.extract().ok()?, mark: 0, is_doubtful: false });
        }
        plain(cell.cast::<PyString>().ok()?.to_str().ok()?)
    };
    let other = || Plain { value: f64::NAN, mark: 0, is_doubtful: false };
    let scan = |cell| py.check_signals().map(|()| read(cell).unwrap_or_else(other));
    let found: Vec<Plain> = cells.as_array().into_iter().map(scan).collect::<PyResult<_>>()?;
    Ok(ScannedNumbers {
        values: column(py, found.iter().map(|number| number.value).collect()),
        marks: column(py, found.iter().map(|number| number.mark).collect()),
        is_doubtful: column(py, found.iter().map(|number| number.is_doubtful).collect()),
    })
}

/// Cells of different types differ, though True equals 1. One that has no hash equals no other.
fn key_of<'py>(cell: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    if cell.is_instance_of::<PyString>() || cell.is_exact_instance_of::<PyInt>() {
        Ok(cell.clone())
    } else if unless_refused(cell.py(), cell.hash())?.is_some() {
        (cell.get_type(), cell).into_bound_py_any(cell.py())
    } else {
        (cell.as_ptr() as usize,).into_bound_py_any(cell.py())
    }
}

#[pyclass(frozen, get_all, module = "imarkov._core")]
pub(super) struct DistinctCells {
    /// The position of the first of each distinct cell.
    firsts: Column<i64>,
    /// Which of those each cell is.
    codes: Column<i64>,
}

#[pyfunction]
pub(super) fn distinct_cells(
    py: Python,
    cells: PyReadonlyArrayDyn<Py<PyAny>>,
) -> PyResult<DistinctCells> {
    let by_value = PyDict::new(py);
    let mut firsts = Vec::new();
    let mut codes = Vec::new();
    // Most equal cells are one object, and its address is quicker to look up than its text.
    let mut by_address = HashMap::new();
    for (at, cell) in (0..).zip(cells.as_array()) {
        py.check_signals()?;
        let code = match by_address.entry(cell.as_ptr()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let key = key_of(cell.bind(py))?;
                *new.insert(match by_value.get_item(&key)? {
                    Some(code) => code.extract()?,
                    None => {
                        by_value.set_item(key, firsts.len())?;
                        firsts.push(at);
                        firsts.len() as i64 - 1
                    }
                })
            }
        };
        codes.push(code);
    }
    Ok(DistinctCells { firsts: column(py, firsts), codes: column(py, codes) })
}

/// Moves the decimal point of each value by `places`, so that 0.7% is the float nearest to 0.007.
#[pyfunction]
pub(super) fn shift_point(py: Python, values: Array<f64>, places: i32) -> PyResult<Column<f64>> {
    let shifted = |value: f64| {
        let text = format!("{value:e}");
        let (digits, exponent) = text.split_once('e')?;
        format!("{digits}e{}", exponent.parse::<i32>().ok()? + places).parse().ok()
    };
    let shift = |&value: &f64| py.check_signals().map(|()| shifted(value).unwrap_or(value));
    Ok(column(py, values.as_array().iter().map(shift).collect::<PyResult<_>>()?))
}
