//! Comparisons of two models.

use std::collections::HashMap;

use pyo3::prelude::*;

use super::answers::PyBounds;
use super::enums::PyMeasure;
use super::homogeneous::{PyHomogeneous, unwrapped};
use super::options::{PyLaw, PyOptions};
use super::query::{PyParameter, PyQuery};
use super::system::{PySystem, PySystemBounds};
use crate::{Comparison, Design, Element, compare};

#[pyclass(frozen, name = "Design", module = "imarkov._core")]
pub(super) struct PyDesign(Design);

#[pymethods]
impl PyDesign {
    #[staticmethod]
    fn of_chain(model: &PyHomogeneous, query: &PyQuery, start: Option<&PyLaw>) -> Self {
        let design = Design::new(&model.0, query.0.clone());
        Self(match start {
            Some(law) => design.starting(law.0.clone()),
            None => design,
        })
    }

    #[staticmethod]
    fn of_system(
        system: &PySystem,
        measure: PyMeasure,
        event: usize,
        parameters: Vec<PyRef<PyParameter>>,
    ) -> PyResult<Self> {
        Ok(Self(system.0.design(measure.into(), Element(event), &unwrapped(&parameters))?))
    }

    /// This design minus the `old` one. Each point has a value for each of the `listed` parameters,
    /// which is its low end if neither design has it.
    fn minus(
        &self,
        py: Python,
        old: &Self,
        listed: Vec<PyRef<PyParameter>>,
        times: Vec<f64>,
        options: &PyOptions,
    ) -> PyResult<PySystemBounds> {
        let Comparison { bounds, parameters, lower_parameters, upper_parameters } =
            options.run(py, |options| compare(&self.0, &old.0, &times, options))?;
        let places: HashMap<_, usize> = parameters.iter().zip(0..).collect();
        let as_listed = |point: Vec<f64>| {
            let value = |own: &PyRef<PyParameter>| {
                places.get(&own.0).map_or(own.0.range()[0], |&place| point[place])
            };
            listed.iter().map(value).collect()
        };
        let [lower_parameters, upper_parameters] = [lower_parameters, upper_parameters]
            .map(|side| side.into_iter().map(|point| point.map(as_listed)).collect());
        Ok(PySystemBounds {
            bounds: PyBounds::new(py, &bounds)?,
            lower_parameters,
            upper_parameters,
        })
    }
}
