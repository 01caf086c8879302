//! From arrays to the chain of each kind of set.

use std::sync::Arc;

use pyo3::prelude::*;

use super::arrays::{Array, Column, Ends, Matrix, Pattern, column, copied, pairs};
use super::chain::PyChain;
use super::enums::PyTime;
use super::signals::interruptible;
use crate::sets::RowSums;
use crate::{
    Ball, Chain, Constraint, Enclosure, Hulls, Intervals, Parametric, Polytopes, Result, Term,
    Zeros,
};

/// Building a set takes time for each term, and up to twice as long for each factor in a product.
const FEW_TERMS: usize = 500;
const FEW_FACTORS: usize = 8;

#[derive(FromPyObject)]
pub(super) struct GivenConstraint {
    state: usize,
    weights: Vec<(usize, f64)>,
    bound: f64,
}

#[pyfunction]
pub(super) fn intervals(
    py: Python,
    time: PyTime,
    pattern: Pattern,
    ends: Ends,
    exit_rates: Option<Ends>,
    constraints: Vec<GivenConstraint>,
) -> PyResult<PyChain> {
    let rows = pattern.rows(ends.intervals())?;
    let exit_rates = exit_rates.as_ref().map(Ends::intervals);
    let set = move || {
        let set = Intervals::new(time.into(), rows)?;
        match exit_rates {
            Some(exit_rates) => set.with_exit_rates(&exit_rates),
            None => Ok(set),
        }
    };
    if constraints.is_empty() {
        return PyChain::build(py, set);
    }
    let own = |GivenConstraint { state, weights, bound }| Constraint { state, weights, bound };
    let constraints: Vec<Constraint> = constraints.into_iter().map(own).collect();
    PyChain::build(py, || Polytopes::new(set()?, &constraints))
}

#[pyfunction]
#[pyo3(signature = (time, centre, radii, *, keep_zeros))]
pub(super) fn ball(
    py: Python,
    time: PyTime,
    centre: Matrix,
    radii: Array<f64>,
    keep_zeros: bool,
) -> PyResult<PyChain> {
    let centre = centre.rows()?;
    let radii = copied(&radii);
    let zeros = if keep_zeros { Zeros::Keep } else { Zeros::MayGrow };
    PyChain::build(py, || Ball::new(time.into(), centre, &radii, zeros))
}

#[pyfunction]
pub(super) fn contamination(py: Python, centre: Matrix, epsilon: Array<f64>) -> PyResult<PyChain> {
    let centre = centre.rows()?;
    let epsilon = copied(&epsilon);
    PyChain::build(py, || Intervals::contamination(centre, &epsilon))
}

#[pyfunction]
pub(super) fn vertices(py: Python, time: PyTime, matrices: Vec<Matrix>) -> PyResult<PyChain> {
    let matrices = matrices.iter().map(Matrix::rows).collect::<Result<_>>()?;
    PyChain::build(py, || Hulls::new(time.into(), matrices))
}

/// Counts, with what else is known of the chain.
#[derive(FromPyObject)]
pub(super) struct Observed<'py> {
    counts: Matrix<'py>,
    /// Without it the counts are of discrete steps.
    time_spent: Option<Array<'py, f64>>,
    absorbing: Array<'py, bool>,
    allowed: Option<Pattern<'py>>,
}

impl Observed<'_> {
    fn allowed(&self) -> Result<Option<Vec<(usize, usize)>>> {
        let pairs = |pattern: &Pattern| {
            let stored = pattern.offsets.as_array().last().map_or(0, |&last| last as usize);
            let rows = pattern.rows(vec![(); stored])?;
            Ok((0..rows.states()).flat_map(|x| rows.iter(x).map(move |(y, ())| (x, y))).collect())
        };
        self.allowed.as_ref().map(pairs).transpose()
    }
}

#[pyfunction]
pub(super) fn estimated(py: Python, observed: Observed, strength: f64) -> PyResult<PyChain> {
    let (counts, allowed) = (observed.counts.rows()?, observed.allowed()?);
    let time_spent = observed.time_spent.as_ref().map(copied);
    let absorbing = copied(&observed.absorbing);
    PyChain::build(py, || {
        let set = match time_spent {
            Some(time_spent) => Intervals::estimated_rates(counts, &time_spent, strength),
            None => Intervals::estimated_probabilities(counts, strength),
        };
        let set = set?.with_absorbing(&absorbing)?;
        match allowed {
            Some(allowed) => set.with_allowed(&allowed),
            None => Ok(set),
        }
    })
}

/// The offsets and the targets of a confidence set's entries, and their low and high ends.
#[pyfunction]
#[expect(clippy::type_complexity)]
pub(super) fn confidence_intervals(
    py: Python,
    observed: Observed,
    confidence: f64,
) -> PyResult<(Column<i64>, Column<i32>, Column<f64>, Column<f64>)> {
    let (counts, allowed) = (observed.counts.rows()?, observed.allowed()?);
    let time_spent = observed.time_spent.as_ref().map(copied);
    let (absorbing, allowed) = (copied(&observed.absorbing), allowed.as_deref());
    let set = interruptible(py, || match time_spent {
        Some(time_spent) => Intervals::confidence_rates(&counts, &time_spent, confidence, allowed),
        None => Intervals::confidence_probabilities(&counts, confidence, &absorbing, allowed),
    })?;
    let (mut offsets, mut targets, mut low, mut high) = (vec![0], vec![], vec![], vec![]);
    for x in 0..counts.states() {
        for (y, ends) in set.entries().iter(x) {
            targets.push(y as i32);
            low.push(ends[0]);
            high.push(ends[1]);
        }
        offsets.push(targets.len() as i64);
    }
    Ok((column(py, offsets), column(py, targets), column(py, low), column(py, high)))
}

#[pyfunction]
pub(super) fn poisson_interval(count: f64, exposure: f64, confidence: f64) -> PyResult<(f64, f64)> {
    let rate = Enclosure::poisson_rate(count, exposure, confidence)?;
    Ok((rate.low, rate.high))
}

/// A state whose rates miss their `diagonal` by more than rounding explains, if there is one.
#[pyfunction]
pub(super) fn unbalanced_state(rates: Matrix, diagonal: Array<f64>) -> PyResult<Option<usize>> {
    let entries = rates.entries.as_slice()?;
    let diagonal = diagonal.as_slice()?;
    let fastest = diagonal.iter().fold(0.0, |fastest, exit| exit.abs().max(fastest));
    let mut sums = RowSums::default();
    for (x, span) in rates.pattern.offsets.as_slice()?.windows(2).enumerate() {
        let row = &entries[span[0] as usize..span[1] as usize];
        sums.add_rates(x, row.iter().copied(), diagonal[x], fastest);
    }
    Ok(sums.unexplained().map(|miss| miss.state))
}

#[pyclass(frozen, name = "Parametric", module = "imarkov._core")]
pub(super) struct PyParametric {
    pub terms: Arc<Parametric>,
    /// Whether a set is built sooner than the GIL changes hands.
    is_quick: bool,
}

#[pymethods]
impl PyParametric {
    /// Each term has a `first` and a `second` number, and an index into `monomials`. The numbers
    /// are the parts of its coefficient, or with a negative index the ends of an interval.
    #[new]
    fn new(
        time: PyTime,
        pattern: Pattern,
        first: Array<f64>,
        second: Array<f64>,
        indices: Array<i64>,
        monomials: Vec<Vec<u32>>,
    ) -> PyResult<Self> {
        let term = |(numbers, &index): ([f64; 2], &i64)| match monomials.get(index as usize) {
            Some(parameters) => {
                let [coefficient, correction] = numbers;
                Term::Product { coefficient, correction, parameters: parameters.clone() }
            }
            None => Term::Interval(numbers),
        };
        let terms = pairs(&first, &second).into_iter().zip(indices.as_array()).map(term);
        let rows = pattern.rows(terms.collect())?;
        let is_quick = rows.stored() < FEW_TERMS
            && monomials.iter().filter(|m| m.len() > 1).flatten().count() < FEW_FACTORS;
        Ok(Self { terms: Arc::new(Parametric::new(time.into(), rows)), is_quick })
    }

    fn chain(&self, py: Python, ranges: Vec<[f64; 2]>) -> PyResult<PyChain> {
        if self.is_quick {
            return Ok(PyChain(Chain::new(self.terms.set(&ranges)?)?));
        }
        PyChain::build(py, || self.terms.set(&ranges))
    }
}
