//! Builds a fault tree, one element at a time. Elements are numbered in that order.

use pyo3::prelude::*;

use super::chain::PyChain;
use super::options::PyLaw;
use super::signals::interruptible;
use crate::numeric::DoubleDouble;
use crate::system::Monomial;
use crate::{
    Channels, Component, Element, Expression, FaultTree, Gate, ProofTest, Rows, Rule, Ties,
};

/// Each product's parameters, and its coefficient in two parts.
type Products = Vec<(Vec<u32>, f64, f64)>;

#[derive(FromPyObject)]
enum Quantity {
    Products(Products),
    Number(f64),
}

impl From<Quantity> for Expression {
    fn from(quantity: Quantity) -> Self {
        let monomial = |(parameters, head, tail): (Vec<u32>, f64, f64)| Monomial {
            parameters: parameters.into(),
            coefficient: DoubleDouble::sum(head, tail),
        };
        match quantity {
            Quantity::Products(products) => Self::of(products.into_iter().map(monomial).collect()),
            Quantity::Number(value) => value.into(),
        }
    }
}

#[derive(FromPyObject)]
struct GivenChannels {
    needed: usize,
    size: usize,
    undetected: Quantity,
    detected: Quantity,
    beta: Quantity,
    beta_detected: Quantity,
    repair: Option<Quantity>,
    tests: Vec<(f64, f64, Quantity)>,
    is_staggered: bool,
    probability: Quantity,
    dormancy: Quantity,
    stages: usize,
}

#[pyclass(name = "FaultTree", module = "imarkov._core")]
pub(super) struct PyFaultTree(pub FaultTree);

pub(super) fn elements(numbers: Vec<usize>) -> Vec<Element> {
    numbers.into_iter().map(Element).collect()
}

/// The gate of the Python class with this name.
pub(super) fn gate_of(kind: &str, needed: usize, is_strict: bool) -> Option<Gate> {
    let ties = if is_strict { Ties::OutOfOrder } else { Ties::InOrder };
    Some(match kind {
        "And" => Gate::And,
        "Or" => Gate::Or,
        "AtLeast" => Gate::AtLeast(needed),
        "Negation" => Gate::Not,
        "Xor" => Gate::Xor,
        "PriorityAnd" => Gate::PriorityAnd(ties),
        "PriorityOr" => Gate::PriorityOr(ties),
        "Spare" => Gate::Spare,
        _ => return None,
    })
}

impl PyFaultTree {
    fn add(&mut self, name: &str, component: impl Into<Component>) -> PyResult<()> {
        Ok(self.0.component(name, component).map(drop)?)
    }
}

#[pymethods]
impl PyFaultTree {
    #[new]
    fn new(ranges: Vec<[f64; 2]>) -> PyResult<Self> {
        let mut tree = FaultTree::new();
        ranges.into_iter().try_for_each(|[low, high]| tree.parameter(low, high).map(drop))?;
        Ok(Self(tree))
    }

    /// Adds one more parameter, and returns its number.
    fn parameter(&mut self, low: f64, high: f64) -> PyResult<usize> {
        self.0.parameter(low, high)?;
        Ok(self.0.ranges.len() - 1)
    }

    fn channels(&mut self, py: Python, name: &str, given: GivenChannels) -> PyResult<()> {
        let test = |(every, offset, coverage): (f64, f64, Quantity)| ProofTest {
            every,
            offset,
            coverage: coverage.into(),
        };
        let channels = Channels {
            needed: given.needed,
            count: given.size,
            undetected: given.undetected.into(),
            detected: given.detected.into(),
            beta: given.beta.into(),
            beta_detected: given.beta_detected.into(),
            repair: given.repair.map(Into::into),
            tests: given.tests.into_iter().map(test).collect(),
            is_staggered: given.is_staggered,
            probability: given.probability.into(),
            dormancy: given.dormancy.into(),
            stages: given.stages,
        };
        if channels.count == 1 {
            return self.add(name, channels);
        }
        interruptible(py, || self.0.component(name, channels).map(drop))
    }

    fn weibull(&mut self, name: &str, shape: f64, scale: Quantity) -> PyResult<()> {
        self.add(name, Component::Weibull { shape, scale: scale.into() })
    }

    fn rates(
        &mut self,
        py: Python,
        name: &str,
        transitions: Vec<(usize, usize, Quantity)>,
        start: Vec<(usize, f64)>,
        failed: Vec<bool>,
    ) -> PyResult<()> {
        interruptible(py, || {
            let rates = Rows::new(
                failed.len(),
                transitions.into_iter().map(|(x, y, rate)| (x, y, rate.into())),
            )?;
            let start = start.into_iter().map(|(x, chance)| (x, chance.into())).collect();
            self.0.component(name, Component::Rates { rates, start, failed }).map(drop)
        })
    }

    fn chain(
        &mut self,
        name: &str,
        chain: &PyChain,
        start: &PyLaw,
        failed: Vec<bool>,
    ) -> PyResult<()> {
        self.add(name, Component::Chain { chain: chain.0.clone(), start: start.0.clone(), failed })
    }

    /// Adds a gate or a rule, whose `kind` is the name of its Python class.
    fn combine(
        &mut self,
        name: &str,
        kind: &str,
        inputs: Vec<usize>,
        needed: usize,
        is_strict: bool,
        probability: Quantity,
    ) -> PyResult<()> {
        let inputs = elements(inputs);
        Ok(match (gate_of(kind, needed, is_strict), kind) {
            (Some(gate), _) => self.0.gate(name, gate, &inputs).map(drop),
            (None, "Dependency") => {
                self.0.rule(name, Rule::Dependency(probability.into()), &inputs)
            }
            (None, "InSequence") => self.0.rule(name, Rule::InSequence, &inputs),
            (None, _) => self.0.rule(name, Rule::Exclusive, &inputs),
        }?)
    }
}
