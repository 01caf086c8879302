//! Splits delimited text into cells, so that a million rows cost no Python code each.
//!
//! Spaces may stand around a quoted cell, as people type it, and a stray quote is refused, since it
//! would swallow rows. The `csv` crate does neither.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};
use pyo3::prelude::*;
use pyo3::types::PyString;
use smallvec::SmallVec;

use super::arrays::{Column, column};
use super::refusal::on_line;

struct Splitter<'a> {
    rest: &'a str,
    delimiter: u8,
    line: i32,
}

impl<'a> Splitter<'a> {
    /// The text up to the next delimiter or line end.
    fn bare(&mut self) -> &'a str {
        let ends_cell = |byte: u8| byte == self.delimiter || byte == b'\n' || byte == b'\r';
        let cell;
        let end = self.rest.bytes().position(ends_cell).unwrap_or(self.rest.len());
        (cell, self.rest) = self.rest.split_at(end);
        cell
    }

    /// The next cell, and whether its quotes, if it has any, are in order.
    fn cell(&mut self) -> (Cow<'a, str>, bool) {
        self.rest = self.rest.trim_start_matches(' ');
        let Some(mut inside) = self.rest.strip_prefix('"') else {
            return (self.bare().into(), true);
        };
        let mut cell = String::new();
        loop {
            let Some((part, after)) = inside.split_once('"') else {
                return (self.bare().into(), false);
            };
            cell.push_str(part);
            match after.strip_prefix('"') {
                Some(more) => inside = more,
                None => {
                    self.rest = after;
                    break;
                }
            }
            cell.push('"');
        }
        self.line += cell.matches('\n').count() as i32;
        let trailing = self.bare().trim_matches(' ');
        ((cell + trailing).into(), trailing.is_empty())
    }

    /// Passes a delimiter and returns true, or passes the end of the row.
    fn continues_row(&mut self) -> bool {
        let is_delimiter = self.rest.as_bytes().first() == Some(&self.delimiter);
        let length = if self.rest.starts_with("\r\n") { 2 } else { self.rest.len().min(1) };
        self.rest = &self.rest[length..];
        self.line += i32::from(!is_delimiter);
        is_delimiter
    }
}

/// The cells' objects. Names repeat, and share one.
struct Texts {
    objects: Vec<Py<PyAny>>,
    /// Short keys are held in place, which saves a wait for memory in each search.
    known: HashMap<SmallVec<[u8; 16]>, usize>,
}

impl Texts {
    fn number(&mut self, py: Python, cell: &str) -> usize {
        // Decimals seldom repeat, and aren't worth the search.
        let is_decimal = cell.starts_with(|c: char| c.is_ascii_digit())
            && cell.bytes().any(|byte| matches!(byte, b'.' | b',' | b'e' | b'E'));
        if !is_decimal {
            if let Some(&number) = self.known.get(cell.as_bytes()) {
                return number;
            }
            self.known.insert(cell.as_bytes().into(), self.objects.len());
        }
        self.objects.push(PyString::new(py, cell).into_any().unbind());
        self.objects.len() - 1
    }
}

#[pyclass(frozen, get_all, module = "imarkov._core")]
pub(super) struct SplitRows {
    /// The cells of all rows in turn.
    cells: Column<Py<PyAny>>,
    /// Each row's number of cells, and its line.
    widths: Column<i64>,
    lines: Column<i32>,
}

/// Splits up to `most_rows` rows. The first `title_rows` may have stray quotes.
#[pyfunction]
pub(super) fn split_rows(
    py: Python,
    text: &str,
    delimiter: char,
    title_rows: usize,
    most_rows: usize,
) -> PyResult<SplitRows> {
    let mut splitter = Splitter { rest: text, delimiter: delimiter as u8, line: 1 };
    let mut cells = Vec::new();
    let mut widths = Vec::new();
    let mut lines = Vec::new();
    let mut texts = Texts { objects: Vec::new(), known: HashMap::new() };
    while !splitter.rest.is_empty() && widths.len() < most_rows {
        py.check_signals()?;
        let first = cells.len();
        let line = splitter.line;
        loop {
            let (cell, is_sound) = splitter.cell();
            if !is_sound && widths.len() >= title_rows {
                return Err(on_line(line, "a quote isn't closed; look for a stray one"));
            }
            cells.push(texts.number(py, &cell));
            if !splitter.continues_row() {
                break;
            }
        }
        widths.push((cells.len() - first) as i64);
        lines.push(line);
    }
    let object = |&i: &usize| py.check_signals().map(|()| texts.objects[i].clone_ref(py));
    let cells = column(py, cells.iter().map(object).collect::<PyResult<_>>()?);
    Ok(SplitRows { cells, widths: column(py, widths), lines: column(py, lines) })
}
