//! Policy iteration whose stopping rule can be a certificate.
//!
//! *Evaluation* solves a policy's equations with their [slack](super::slack), so that its own rows
//! have a positive drift. *Improvement* then adopts each row whose drift may be negative. When
//! there is none, the values are a subsolution.
//!
//! The unknowns are [`Nodes`]. Each follows the row of one of its states, its *representative*, or
//! has none and keeps its value.

mod evaluation;
mod improvement;
mod reference;
mod repair;

use std::ops::ControlFlow;

use super::slack::{Mixing, Slack};
use crate::certify::residual::{Residual, Toward};
use crate::certify::unbounded::nodes::Nodes;
use crate::certify::unbounded::stopping::{Offset, StoppingProblem};
use crate::model::Dynamics;
use crate::model::policy::RowPolicy;
use crate::model::qualitative::Qualitative;
use crate::numeric::{DoubleDouble, extremes};
use crate::propose::linear::{LinearMethod, Solver};
use crate::query::Side;
use crate::runtime::{Halt, Halting, Runtime};

/// Policy iteration takes a few steps in practice; this only stops one that rounding has trapped.
pub(crate) const MOST_STEPS: usize = 1000;

/// What differs between the uses of policy iteration.
pub(crate) trait Criterion {
    /// Makes the policy fit for evaluation.
    fn prepare(&mut self, _iteration: &mut PolicyIteration) -> Halting {
        Ok(())
    }

    /// Improves the policy that has just been evaluated, and says whether to evaluate again.
    fn improve(&mut self, iteration: &mut PolicyIteration) -> Halting<ControlFlow<()>>;
}

/// Which equations the values solve. A `reference` is the node from which they are measured.
#[derive(Clone, Copy)]
enum Mode<'a> {
    /// The discounted total, with no end.
    Discounted,
    /// The total until a given value or a payoff.
    Stopping { problem: &'a StoppingProblem<'a> },
    /// The same, less an `offset` that is one more unknown.
    Metastable { problem: &'a StoppingProblem<'a>, offset: DoubleDouble, reference: Option<usize> },
    /// The bias, and the `gain` as one more unknown.
    Average { gain: DoubleDouble, reference: Option<usize> },
}

impl<'a> Mode<'a> {
    fn problem(self) -> Option<&'a StoppingProblem<'a>> {
        match self {
            Self::Stopping { problem } | Self::Metastable { problem, .. } => Some(problem),
            Self::Discounted | Self::Average { .. } => None,
        }
    }

    fn reference(self) -> Option<usize> {
        match self {
            Self::Metastable { reference, .. } | Self::Average { reference, .. } => reference,
            Self::Discounted | Self::Stopping { .. } => None,
        }
    }

    fn gain(self) -> DoubleDouble {
        if let Self::Average { gain, .. } = self { gain } else { DoubleDouble::ZERO }
    }

    /// The drifts at `values`.
    fn residual<'b>(
        self,
        dynamics: &'b Dynamics<'b>,
        side: Side,
        open_states: &[usize],
        values: &'b [DoubleDouble],
    ) -> Residual<'b> {
        match self.problem() {
            Some(_) => Residual::new(dynamics, side, values).against_gain(self.gain()),
            // Only the open states have finite values, and they may be few.
            None => {
                let finite = open_states.iter().copied();
                Residual::among(dynamics, side, values, finite).against_gain(self.gain())
            }
        }
    }
}

/// The current policy's equations, ready to solve.
struct Factorised {
    solver: Solver,
    /// With a reference node: how far each node's value falls as the extra unknown rises by 1.
    sensitivities: Vec<DoubleDouble>,
}

/// A policy and its values, for the minimised question of one side.
pub(crate) struct PolicyIteration<'a> {
    dynamics: Dynamics<'a>,
    side: Side,
    slack: Slack,
    runtime: &'a Runtime<'a>,
    mode: Mode<'a>,
    nodes: Nodes,
    policy: RowPolicy<'a>,
    /// For each node.
    representatives: Vec<Option<usize>>,
    /// For each state.
    values: Vec<DoubleDouble>,
    improvements: usize,
    plan: LinearMethod,
    /// Dropped by every method that changes the equations.
    factorised: Option<Factorised>,
    qualitative: Qualitative<'a>,
    /// Scratch space for attractors, all false between uses.
    goal: Vec<bool>,
    shortfall: Option<Halt>,
}

impl<'a> PolicyIteration<'a> {
    /// An iteration in which no state is open yet, for [`enter_component`](Self::enter_component).
    pub fn for_gains(
        dynamics: Dynamics<'a>,
        side: Side,
        slack: Slack,
        runtime: &'a Runtime<'a>,
    ) -> Self {
        let states = dynamics.model.states;
        Self {
            dynamics,
            side,
            slack,
            runtime,
            mode: Mode::Average { gain: DoubleDouble::ZERO, reference: None },
            nodes: Nodes::none(states),
            policy: RowPolicy::new(dynamics.model),
            representatives: Vec::new(),
            values: vec![f64::INFINITY.into(); states],
            improvements: 0,
            plan: LinearMethod::default(),
            factorised: None,
            qualitative: Qualitative::new(dynamics, runtime),
            goal: vec![false; states],
            shortfall: None,
        }
    }

    /// An iteration over all states, for [`optimise_discounted`](Self::optimise_discounted).
    pub fn for_discounts(
        dynamics: Dynamics<'a>,
        side: Side,
        slack: Slack,
        runtime: &'a Runtime<'a>,
    ) -> Self {
        let mut iteration =
            Self { mode: Mode::Discounted, ..Self::for_gains(dynamics, side, slack, runtime) };
        let states: Vec<usize> = (0..dynamics.model.states).collect();
        iteration.open_greedily(&states, |_| 0.0);
        iteration
    }

    /// An iteration that starts from a proper policy of `problem`.
    pub fn for_stopping(
        problem: &'a StoppingProblem<'a>,
        slack: Slack,
        runtime: &'a Runtime<'a>,
    ) -> Halting<Self> {
        let dynamics = problem.dynamics();
        let mode = if slack.mixing == Mixing::Metastable && dynamics.discount == 0.0 {
            Mode::Metastable { problem, offset: DoubleDouble::ZERO, reference: None }
        } else {
            Mode::Stopping { problem }
        };
        let mut iteration = Self {
            mode,
            nodes: problem.nodes().clone(),
            representatives: vec![None; problem.nodes().count()],
            ..Self::for_gains(dynamics, problem.side(), slack, runtime)
        };
        iteration.clear_values();
        iteration.impose_final_values(Toward::Below);
        iteration.lead_to_an_end(problem, &vec![false; problem.nodes().count()])?;
        Ok(iteration)
    }

    /// Turns to the gain of an end `component`, from a policy that heads for its least reward.
    pub fn enter_component(&mut self, component: &[usize]) -> Halting {
        let Self { dynamics, side, .. } = *self;
        let reward = |x: usize| side.sign() * dynamics.reward(x);
        // Any node will do to start the search for a reference, so the last one is kept.
        self.mode = Mode::Average { gain: DoubleDouble::ZERO, reference: self.mode.reference() };
        self.open_greedily(component, reward);
        self.clear_values();
        let least = extremes(component.iter().map(|&x| reward(x))).low;
        self.attract_to(|node| reward(component[node]) == least)
    }

    /// Starts afresh with each of `states` as a node, and the rows that are greedy for `value`.
    fn open_greedily(&mut self, states: &[usize], value: impl Fn(usize) -> f64) {
        self.nodes.open_states().iter().for_each(|&x| self.values[x] = f64::INFINITY.into());
        self.nodes.reset_to(states);
        self.representatives = states.iter().copied().map(Some).collect();
        states.iter().for_each(|&x| self.values[x] = value(x).into());
        let residual =
            self.mode.residual(&self.dynamics, self.side, self.nodes.open_states(), &self.values);
        residual.adopt_least_rows(&mut self.policy, states.iter().copied());
        self.plan = LinearMethod::default();
        self.restart(self.mode, self.dynamics.discount);
    }

    /// Keeps the policy and the values, as a start for other equations.
    fn restart(&mut self, mode: Mode<'a>, discount: f64) {
        self.mode = mode;
        self.dynamics.discount = discount;
        self.factorised = None;
        self.improvements = 0;
    }

    fn clear_values(&mut self) {
        self.nodes.open_states().iter().for_each(|&x| self.values[x] = DoubleDouble::ZERO);
    }

    /// Evaluates from below and improves in turn, until the `criterion` is content, the equations
    /// can't be solved, or `most_steps` have been taken.
    pub fn iterate(&mut self, criterion: &mut impl Criterion, most_steps: usize) -> Halting {
        for _ in 0..most_steps {
            criterion.prepare(self)?;
            if !self.evaluate(Toward::Below)? || criterion.improve(self)?.is_break() {
                return Ok(());
            }
        }
        self.shortfall = Some(Halt::WorkLimit);
        Ok(())
    }

    /// Why the iteration last gave up, if it did.
    pub fn shortfall(&self) -> Option<Halt> {
        self.shortfall
    }

    pub fn policy(&self) -> &RowPolicy<'a> {
        &self.policy
    }

    pub fn representatives(&self) -> &[Option<usize>] {
        &self.representatives
    }

    /// Each state's value less the offset, or its bias.
    pub fn values(&self) -> &[DoubleDouble] {
        &self.values
    }

    pub fn gain(&self) -> DoubleDouble {
        self.mode.gain()
    }

    pub fn offset(&self) -> Offset {
        match self.mode {
            Mode::Metastable { offset, .. } => Offset(Some(offset)),
            _ => Offset::NONE,
        }
    }

    /// Lets `node` follow the last row of a `representative`, or keep its value if it gets none.
    pub fn set_representative(&mut self, node: usize, representative: Option<usize>) {
        self.representatives[node] = representative;
        self.factorised = None;
    }

    /// Holds a `state` that is a node by itself at `value`, until it is given a row again.
    pub fn hold(&mut self, state: usize, value: DoubleDouble) {
        if let Some(node) = self.nodes.of(state) {
            self.set_representative(node, None);
            self.values[state] = value;
        }
    }

    /// The other nodes that `node` moves to, with their masses; `None` stands for a given value.
    fn transitions(&self, node: usize) -> impl Iterator<Item = (Option<usize>, f64)> + Clone {
        let row = self.representatives[node].into_iter().flat_map(|x| self.policy.row(x));
        row.map(|(y, mass)| (self.nodes.of(y), mass)).filter(move |&(to, _)| to != Some(node))
    }
}
