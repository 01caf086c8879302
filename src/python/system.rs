//! Systems of components, and their product chains as arrays.

use std::collections::HashMap;

use pyo3::prelude::*;

use super::answers::PyBounds;
use super::arrays::{Column, column};
use super::contributors::{PyCutSets, PyImportances};
use super::enums::PyMeasure;
use super::options::PyOptions;
use super::signals::interruptible;
use super::tree::{PyFaultTree, elements, gate_of};
use crate::system::Matrices;
use crate::{Element, Gate, Parametric, System, SystemBounds, Term};

#[pyclass(frozen, name = "System", module = "imarkov._core")]
pub(super) struct PySystem(pub System);

#[pyclass(frozen, get_all, name = "SystemBounds", module = "imarkov._core")]
pub(super) struct PySystemBounds {
    pub bounds: Py<PyBounds>,
    pub lower_parameters: Vec<Option<Vec<f64>>>,
    pub upper_parameters: Vec<Option<Vec<f64>>>,
}

/// The arguments of a `Parametric`.
#[pyclass(frozen, get_all, name = "Terms", module = "imarkov._core")]
pub(super) struct PyTerms {
    offsets: Column<i64>,
    targets: Column<i32>,
    first: Column<f64>,
    second: Column<f64>,
    indices: Column<i64>,
    monomials: Vec<Vec<u32>>,
}

#[pyclass(frozen, get_all, name = "Product", module = "imarkov._core")]
pub(super) struct PyProduct {
    /// The first has the rates, and the others are jumps.
    matrices: Vec<Py<PyTerms>>,
    /// The index of each phase's matrix, and its duration unless it is a jump.
    phases: Vec<(usize, Option<f64>)>,
    repeat: f64,
    /// How many parameters from 0 to 1 follow those of the tree.
    choices: usize,
    first_state: usize,
    failed: Vec<Column<bool>>,
    /// Words about single nodes, and those that hold in each state but the one before time 0.
    remarks: Vec<(usize, String)>,
    remarks_of_states: Vec<Vec<u32>>,
}

impl PyTerms {
    fn new(py: Python, Parametric { terms, .. }: Parametric) -> PyResult<Py<Self>> {
        let (mut offsets, mut targets, mut indices) = (vec![0], Vec::new(), Vec::new());
        let (mut first, mut second, mut monomials) = (Vec::new(), Vec::new(), Vec::new());
        let mut known = HashMap::new();
        for x in 0..terms.states() {
            py.check_signals()?;
            let (own_targets, own_terms) = terms.row(x);
            for (&target, term) in own_targets.iter().zip(own_terms) {
                let Term::Product { coefficient, correction, parameters } = term else { continue };
                targets.push(target as i32);
                first.push(*coefficient);
                second.push(*correction);
                indices.push(*known.entry(parameters).or_insert_with(|| {
                    monomials.push(parameters.clone());
                    monomials.len() as i64 - 1
                }));
            }
            offsets.push(targets.len() as i64);
        }
        let converted = Self {
            offsets: column(py, offsets),
            targets: column(py, targets),
            first: column(py, first),
            second: column(py, second),
            indices: column(py, indices),
            monomials,
        };
        Py::new(py, converted)
    }
}

#[pymethods]
impl PySystem {
    #[new]
    fn new(py: Python, tree: &mut PyFaultTree, top: usize, crews: Option<usize>) -> PyResult<Self> {
        let tree = std::mem::take(&mut tree.0);
        interruptible(py, || {
            let system = System::new(tree, Element(top))?;
            crews.map_or(Ok(system.clone()), |crews| system.with_crews(crews)).map(Self)
        })
    }

    fn with_ranges(&self, ranges: Vec<[f64; 2]>) -> PyResult<Self> {
        Ok(Self(self.0.with_ranges(&ranges)?))
    }

    fn with_event(&self, kind: &str, inputs: Vec<usize>, needed: usize) -> PyResult<(Self, usize)> {
        let gate = gate_of(kind, needed, false).unwrap_or(Gate::Spare);
        let (system, event) = self.0.with_event(gate, &elements(inputs))?;
        Ok((Self(system), event.0))
    }

    fn homogeneous(&self) -> Self {
        Self(self.0.homogeneous())
    }

    fn answer(
        &self,
        py: Python,
        measure: PyMeasure,
        event: usize,
        times: Vec<f64>,
        options: &PyOptions,
    ) -> PyResult<PySystemBounds> {
        let SystemBounds { bounds, lower_parameters, upper_parameters, .. } = options
            .run(py, |options| self.0.answer(measure.into(), Element(event), &times, options))?;
        Ok(PySystemBounds {
            bounds: PyBounds::new(py, &bounds)?,
            lower_parameters,
            upper_parameters,
        })
    }

    fn cut_sets(
        &self,
        py: Python,
        event: usize,
        max_order: Option<usize>,
        options: &PyOptions,
    ) -> PyResult<PyCutSets> {
        options
            .run(py, |options| self.0.cut_sets(Element(event), max_order, options))
            .map(PyCutSets)
    }

    fn importance(
        &self,
        py: Python,
        event: usize,
        time: f64,
        options: &PyOptions,
    ) -> PyResult<PyImportances> {
        PyImportances::new(
            py,
            &options.run(py, |options| self.0.importance(Element(event), time, options))?,
        )
    }

    fn product(&self, py: Python, events: Vec<usize>) -> PyResult<PyProduct> {
        let (explored, remarks, Matrices { terms, phases, repeat }) = interruptible(py, || {
            let (explored, remarks) = self.0.product(&elements(events))?;
            let matrices = explored.matrices(|parameter| parameter);
            crate::Result::Ok((explored, remarks, matrices))
        })?;
        Ok(PyProduct {
            matrices: terms
                .into_iter()
                .map(|terms| PyTerms::new(py, terms))
                .collect::<PyResult<_>>()?,
            phases: phases.iter().map(|phase| (phase.matrix, phase.duration)).collect(),
            repeat,
            choices: explored.choices,
            first_state: explored.first_state(),
            failed: (0..explored.events.len())
                .map(|event| column(py, explored.mask(event)))
                .collect(),
            remarks: remarks.distinct,
            remarks_of_states: remarks.of_states,
        })
    }
}
