//! Maximal state sequences.

use std::collections::HashMap;

use pyo3::prelude::*;

use super::chain::PyChain;
use super::enums::PyStop;
use super::evidence::GivenEvidence;
use super::options::PyOptions;
use super::signals::interruptible;
use crate::runtime::checkpoint;
use crate::{Chain, Evidence, Processes, Result, SequenceIter, Sequences};

#[pyclass(frozen, name = "Sequences", module = "imarkov._core")]
pub(super) struct PySequences(Sequences);

#[pyclass(name = "SequenceIterator", module = "imarkov._core")]
pub(super) struct PySequenceIterator(SequenceIter);

#[pymethods]
impl PySequences {
    /// The running phase `i` reads the observations as `records[record_of[i]]`. With one record,
    /// `record_of` is not needed.
    #[new]
    fn new(
        py: Python,
        chain: &PyChain,
        records: Vec<GivenEvidence>,
        record_of: Vec<usize>,
        markov: bool,
        options: &PyOptions,
    ) -> PyResult<Self> {
        let records: Vec<Evidence> = records.iter().map(GivenEvidence::evidence).collect();
        let processes = if markov { Processes::Markov } else { Processes::Any };
        let found = options.run(py, |options| match &records[..] {
            [evidence] => chain.0.sequences(evidence, processes, options),
            _ => chain.0.sequences(&in_force(&chain.0, &records, &record_of)?, processes, options),
        })?;
        Ok(Self(found))
    }

    #[getter]
    fn times(&self) -> Vec<f64> {
        self.0.times().to_vec()
    }

    #[getter]
    fn exact(&self) -> bool {
        self.0.is_exact()
    }

    #[getter]
    fn stop(&self) -> PyStop {
        self.0.stop().into()
    }

    /// The distinct sets of states, and the index of each time's.
    fn states(&self, py: Python) -> PyResult<(Vec<Vec<usize>>, Vec<usize>)> {
        interruptible(py, || {
            let (mut distinct, mut known) = (Vec::new(), HashMap::new());
            let index_of = |time| {
                let states: Vec<usize> = self.0.states(time).collect();
                checkpoint(states.len());
                *known.entry(states).or_insert_with_key(|states| {
                    distinct.push(states.clone());
                    distinct.len() - 1
                })
            };
            let indices = (0..self.0.times().len()).map(index_of).collect();
            PyResult::Ok((distinct, indices))
        })
    }

    fn contains(&self, py: Python, sequence: Vec<usize>) -> PyResult<bool> {
        interruptible(py, || PyResult::Ok(self.0.contains(&sequence)))
    }

    fn __iter__(&self) -> PySequenceIterator {
        PySequenceIterator(self.0.iter())
    }
}

#[pymethods]
impl PySequenceIterator {
    fn __iter__(own: PyRef<Self>) -> PyRef<Self> {
        own
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<Vec<usize>>> {
        interruptible(py, || PyResult::Ok(self.0.next()))
    }
}

/// Each observation as the phase that is in force at its time reads it.
fn in_force(chain: &Chain, records: &[Evidence], record_of: &[usize]) -> Result<Evidence> {
    let of_stage: HashMap<usize, &usize> = chain.timeline.runs().zip(record_of).collect();
    let mut evidence = Evidence::new();
    for (i, seen) in records[0].seen.iter().enumerate() {
        let record = &records[*of_stage[&chain.timeline.in_force(seen.time)?]];
        evidence.seen.push(record.seen[i].clone());
    }
    Ok(evidence)
}
