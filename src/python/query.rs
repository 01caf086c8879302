//! Queries, from arrays.

use pyo3::prelude::*;

use super::arrays::{Array, copied};
use super::evidence::GivenEvidence;
use crate::solve::UncertainQuery;
use crate::{Accumulation, Query, Reward};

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

/// Each constructor is named after a method of the crate's chain.
#[pyclass(frozen, name = "Query", module = "imarkov._core")]
pub(super) struct PyQuery(pub UncertainQuery);

impl From<Query> for PyQuery {
    fn from(query: Query) -> Self {
        Self(UncertainQuery { rounded_down: query, rounded_up: None })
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
    fn accumulated(reward: GivenReward, until: Option<Array<bool>>, discount_rate: f64) -> Self {
        let until = until.as_ref().map(copied);
        Query::Accumulated(Accumulation { reward: reward.reward(), until, discount_rate }).into()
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

    /// Takes a query for each running phase.
    #[staticmethod]
    fn by_phase(phases: Vec<PyRef<Self>>) -> Self {
        Self(UncertainQuery::by_phase(&phases.iter().map(|phase| &phase.0).collect::<Vec<_>>()))
    }

    /// The query for a function between this one's and that of `rounded_up`.
    fn up_to(&self, rounded_up: &Self) -> Self {
        let rounded_up = Some(rounded_up.0.rounded_down.clone());
        Self(UncertainQuery { rounded_up, ..self.0.clone() })
    }
}
