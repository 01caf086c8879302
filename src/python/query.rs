//! Queries, from arrays.

use std::sync::Arc;

use pyo3::prelude::*;

use super::arrays::{Array, Column, column, copied};
use super::evidence::GivenEvidence;
use super::exact::fraction;
use super::signals::interruptible;
use crate::query::{Multiplier, Summand};
use crate::{Accumulation, Parameter, Query, Reward, Side, UncertainQuery};

#[pyclass(frozen, name = "Parameter", module = "imarkov._core")]
pub(super) struct PyParameter(pub Parameter);

#[pymethods]
impl PyParameter {
    #[new]
    fn new(low: f64, high: f64) -> PyResult<Self> {
        Ok(Self(Parameter::new(low, high)?))
    }
}

/// What some jumps earn.
#[derive(FromPyObject)]
enum Jumps<'py> {
    Between { sources: Array<'py, bool>, targets: Array<'py, bool>, amount: f64 },
    Listed { sources: Array<'py, i32>, targets: Array<'py, i32>, amounts: Array<'py, f64> },
}

/// What some actions of some states earn: in place of their state's rate, or else on reaching `targets`.
#[derive(FromPyObject)]
struct ActionAmounts<'py> {
    states: Array<'py, i32>,
    actions: Array<'py, i32>,
    targets: Option<Array<'py, i32>>,
    amounts: Array<'py, f64>,
}

/// A phase that is a jump, and what it earns in place of the usual reward.
#[derive(FromPyObject)]
struct JumpPhase<'py> {
    phase: usize,
    jumps: Vec<Jumps<'py>>,
}

#[derive(FromPyObject)]
struct GivenReward<'py> {
    rates: Array<'py, f64>,
    jumps: Vec<Jumps<'py>>,
    jump_phases: Vec<JumpPhase<'py>>,
    by_action: Vec<ActionAmounts<'py>>,
}

impl GivenReward<'_> {
    fn reward(&self) -> Reward {
        let states = self.rates.as_array().len();
        let mut reward = with_jumps(copied(&self.rates), &self.jumps);
        for JumpPhase { phase, jumps } in &self.jump_phases {
            reward = reward.with_jump_phase(*phase, with_jumps(vec![0.0; states], jumps));
        }
        for ActionAmounts { states, actions, targets, amounts } in &self.by_action {
            let choices = copied(states).into_iter().zip(copied(actions));
            let listed = choices
                .zip(copied(amounts))
                .map(|((x, a), amount)| (x as usize, a as usize, amount));
            reward = match targets {
                None => reward.with_actions(listed),
                Some(targets) => reward.with_outcomes(
                    listed
                        .zip(copied(targets))
                        .map(|((x, a, amount), y)| (x, a, y as usize, amount)),
                ),
            };
        }
        reward
    }
}

fn with_jumps(rates: Vec<f64>, jumps: &[Jumps]) -> Reward {
    jumps.iter().fold(Reward::new(rates), |reward, jumps| match jumps {
        Jumps::Between { sources, targets, amount } => {
            reward.with_jumps(copied(sources), copied(targets), *amount)
        }
        Jumps::Listed { sources, targets, amounts } => {
            let listed = copied(sources).into_iter().zip(copied(targets)).zip(copied(amounts));
            reward.with_transitions(listed.map(|((x, y), amount)| (x as usize, y as usize, amount)))
        }
    })
}

/// A reward times a weight, some parameters, some ranges, and one minus some ranges.
#[derive(FromPyObject)]
struct GivenSummand<'py> {
    weight: String,
    parameters: Vec<PyRef<'py, PyParameter>>,
    ranges: Vec<PyRef<'py, PyParameter>>,
    complements: Vec<PyRef<'py, PyParameter>>,
    reward: GivenReward<'py>,
}

impl GivenSummand<'_> {
    fn summand(&self) -> PyResult<Summand> {
        let factors = (self.parameters.iter().map(|own| Multiplier::Parameter(own.0.clone())))
            .chain(self.complements.iter().map(|own| Multiplier::Complement(own.0.clone())))
            .chain(self.ranges.iter().map(|own| Multiplier::Range(own.0.clone())));
        let reward = Arc::new(self.reward.reward());
        Ok(Summand { weight: fraction(&self.weight)?, factors: factors.collect(), reward })
    }
}

/// Each constructor is named after a method of the crate's chain.
#[pyclass(frozen, name = "Query", module = "imarkov._core")]
pub(super) struct PyQuery(pub UncertainQuery);

impl From<Query> for PyQuery {
    fn from(query: Query) -> Self {
        Self(query.into())
    }
}

#[pymethods]
impl PyQuery {
    #[staticmethod]
    fn expectation(f: Array<f64>) -> Self {
        Query::Expectation(copied(&f)).into()
    }

    #[staticmethod]
    fn hitting_probability(target: Array<bool>, avoid: Option<Array<bool>>) -> Self {
        Query::HittingProbability { target: copied(&target), avoid: avoid.as_ref().map(copied) }
            .into()
    }

    #[staticmethod]
    fn accumulated(
        reward: GivenReward,
        until: Option<Array<bool>>,
        discount_rate: f64,
        discount_factor: Option<f64>,
    ) -> Self {
        let (reward, until) = (reward.reward(), until.as_ref().map(copied));
        Query::Accumulated(Accumulation { reward, until, discount_rate, discount_factor }).into()
    }

    #[staticmethod]
    fn time_average(reward: GivenReward) -> Self {
        Query::TimeAverage(reward.reward()).into()
    }

    #[staticmethod]
    fn joint_expectation(f: Array<f64>, times: Vec<f64>) -> Self {
        Query::JointExpectation { function: copied(&f), times }.into()
    }

    #[staticmethod]
    fn posterior(f: Array<f64>, evidence: GivenEvidence) -> Self {
        Query::Posterior { function: copied(&f), evidence: evidence.evidence() }.into()
    }

    /// The query with the second parameter of each pair in the place of the first.
    fn replacing(&self, py: Python, pairs: Vec<[PyRef<PyParameter>; 2]>) -> PyResult<Self> {
        let changes = pairs.iter().map(|[old, new]| (old.0.clone(), new.0.clone())).collect();
        interruptible(py, || self.0.replacing(&changes)).map(Self)
    }

    /// Takes a query for each running phase.
    #[staticmethod]
    fn by_phase(phases: Vec<PyRef<Self>>) -> PyResult<Self> {
        let phases: Vec<_> = phases.iter().map(|phase| &phase.0).collect();
        Ok(Self(UncertainQuery::by_phase(&phases)?))
    }

    /// The query whose function or reward has the `summands` too.
    fn plus(&self, py: Python, summands: Vec<GivenSummand>) -> PyResult<Self> {
        let summands = summands.iter().map(GivenSummand::summand).collect::<PyResult<Vec<_>>>()?;
        interruptible(py, || self.0.with_summands(&summands)).map(Self)
    }

    /// The least and the greatest of each of `size` rates in a sum, rounded outward.
    #[staticmethod]
    fn extremes(
        py: Python,
        size: usize,
        summands: Vec<GivenSummand>,
    ) -> PyResult<(Column<f64>, Column<f64>)> {
        let Self(sum) = Self::from(Query::Expectation(vec![0.0; size])).plus(py, summands)?;
        let [least, most] = [sum.ends(Side::Lower)[0], sum.ends(Side::Upper)[1]].map(Query::payoff);
        Ok((column(py, least?.rates), column(py, most?.rates)))
    }
}
