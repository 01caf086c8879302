//! Stopping problems: the least expected reward until the process enters a state of given value,
//! or chooses to stop in a node that has a payoff.
//!
//! Values are those of the minimised question, so a given `+∞` marks a state to avoid. Only this
//! folder builds such problems. Each builder cites the lemma by which a subsolution is below the
//! true value, and a supersolution above it.

use super::drifts::{Report, greatest_drift, least_drift};
use super::nodes::Nodes;
use crate::certify::residual::{Residual, Toward, is_admissible};
use crate::model::Dynamics;
use crate::numeric::rounding::unbounded::OFFSET_ROUNDOFF;
use crate::numeric::{DoubleDouble, Enclosure, extremes};
use crate::query::Side;
use crate::runtime::{Halting, Runtime};

/// States that share a node, and what a process gets if it stops there.
pub(super) struct Group<'a> {
    pub states: &'a [usize],
    pub payoff: Enclosure,
}

pub(crate) struct StoppingProblem<'a> {
    dynamics: Dynamics<'a>,
    side: Side,
    nodes: Nodes,
    /// For each state that isn't open.
    given: Vec<Option<f64>>,
    /// For each node that may stop.
    payoffs: Vec<Option<Enclosure>>,
    /// The states that have been left out. They stand as `+∞` among the given values, but no open
    /// state lists one as a target.
    ignored: Vec<usize>,
}

impl<'a> StoppingProblem<'a> {
    /// The `groups` are disjoint, and hold no state with a `given` value. Every other state without
    /// one is a node that can't stop.
    pub(super) fn new(
        dynamics: Dynamics<'a>,
        side: Side,
        given: Vec<Option<f64>>,
        groups: &[Group],
    ) -> Self {
        let merged = groups.iter().map(|group| group.states);
        let nodes = Nodes::merging(given.len(), merged, |x| given[x].is_none());
        let mut payoffs = vec![None; nodes.count()];
        for group in groups {
            if let Some(node) = nodes.of(group.states[0]) {
                payoffs[node] = Some(group.payoff);
            }
        }
        Self { dynamics, side, nodes, given, payoffs, ignored: Vec::new() }
    }

    /// The same problem without the open states to which no list of targets leads from the `starts`.
    pub(super) fn reduced_to(mut self, starts: &[bool], runtime: &Runtime) -> Halting<Self> {
        let model = self.dynamics.model;
        let mut is_needed = starts.to_vec();
        let mut pending: Vec<usize> = (0..model.states).filter(|&x| starts[x]).collect();
        while let Some(x) = pending.pop() {
            let targets = if self.given[x].is_none() { model.set.targets(x) } else { &[] };
            runtime.spend(1 + targets.len())?;
            for &y in targets {
                // Mass that may go anywhere needs every state.
                let Some(seen) = is_needed.get_mut(y as usize) else { return Ok(self) };
                pending.extend((!std::mem::replace(seen, true)).then_some(y as usize));
            }
        }
        self.ignored =
            self.nodes.open_states().iter().copied().filter(|&x| !is_needed[x]).collect();
        self.ignored.iter().for_each(|&x| self.given[x] = Some(f64::INFINITY));
        // The states of a node lead to each other, so it is kept whole or not at all.
        let kept = self.nodes.retain(|x| is_needed[x]);
        self.payoffs = kept.into_iter().map(|node| self.payoffs[node]).collect();
        Ok(self)
    }

    pub fn dynamics(&self) -> Dynamics<'a> {
        self.dynamics
    }

    pub fn side(&self) -> Side {
        self.side
    }

    pub fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    /// The value that a candidate must have in `state`, unless that is open.
    ///
    /// It is `+∞` for either infinity. An open state may list a target of value `-∞`, though no row
    /// gives that any mass, and a set promises nothing for such a cost.
    pub fn given(&self, state: usize) -> Option<f64> {
        self.given[state].map(|value| if value.is_infinite() { f64::INFINITY } else { value })
    }

    /// What `node` gets by stopping, if it may.
    pub fn payoff(&self, node: usize) -> Option<Enclosure> {
        self.payoffs[node]
    }

    /// Every given value, and both ends of every payoff.
    pub fn final_values(&self) -> impl Iterator<Item = f64> {
        let payoffs = self.payoffs.iter().flatten().flat_map(|payoff| [payoff.low, payoff.high]);
        self.given.iter().flatten().copied().chain(payoffs)
    }

    /// Encloses each state's value, as far as the candidates of `propose` pass their checks.
    pub(super) fn enclose(
        &self,
        runtime: &Runtime,
        propose: impl FnOnce(&mut StoppingCertificate) -> Halting,
    ) -> Halting<Vec<Enclosure>> {
        let known = |given: &Option<f64>| given.map_or(Enclosure::ANYTHING, Enclosure::point);
        let mut proved: Vec<Enclosure> = self.given.iter().map(known).collect();
        self.ignored.iter().for_each(|&x| proved[x] = Enclosure::ANYTHING);
        let mut certificate = StoppingCertificate { problem: self, runtime, proved };
        if self.nodes.count() > 0 {
            propose(&mut certificate)?;
        }
        Ok(certificate.proved)
    }
}

/// A number that is added to every value, so that huge values can keep their small differences.
#[derive(Clone, Copy)]
pub(crate) struct Offset(pub Option<DoubleDouble>);

impl Offset {
    pub const NONE: Self = Self(None);

    /// `value` less the offset, within one double-double rounding.
    pub fn measure(self, value: f64) -> DoubleDouble {
        match self.0 {
            Some(offset) if value.is_finite() => -offset + value,
            _ => value.into(),
        }
    }
}

/// A proposed solution of a stopping problem.
#[derive(Clone, Copy)]
pub(crate) struct Candidate<'a> {
    /// For each state, measured from the offset.
    pub values: &'a [DoubleDouble],
    pub offset: Offset,
}

/// What has been proved about a stopping problem. Only a candidate that passes a check narrows it.
pub(crate) struct StoppingCertificate<'a> {
    problem: &'a StoppingProblem<'a>,
    runtime: &'a Runtime<'a>,
    proved: Vec<Enclosure>,
}

impl<'a> StoppingCertificate<'a> {
    pub fn problem(&self) -> &'a StoppingProblem<'a> {
        self.problem
    }

    /// Takes `candidate` as a lower bound if it is a subsolution, and says whether it is: no row
    /// has a negative drift, and no node is above its payoff. See Lemma "Subsolutions".
    pub fn check_subsolution(
        &mut self,
        candidate: Candidate,
        report: &mut Report,
    ) -> Halting<bool> {
        let Some(node_values) = self.node_values(candidate) else { return Ok(false) };
        let StoppingProblem { dynamics, nodes, payoffs, .. } = self.problem;
        let residual = self.residual(candidate);
        let least =
            least_drift(dynamics.model, &residual, nodes.open_states(), self.runtime, report)?;
        let is_below_payoffs = node_values.iter().zip(payoffs).all(|(&value, payoff)| {
            payoff.is_none_or(|payoff| value <= candidate.offset.measure(payoff.low))
        });
        let is_subsolution = least >= 0.0 && is_below_payoffs;
        if is_subsolution {
            self.narrow(candidate, Toward::Below);
        }
        Ok(is_subsolution)
    }

    /// Takes `candidate` as an upper bound if it is a supersolution, and says whether it is. A node
    /// with a representative must hold that state, which must have a row of negative drift. A node
    /// without one stops, and must be no less than its payoff. See Lemma "Supersolutions".
    pub fn check_supersolution(
        &mut self,
        candidate: Candidate,
        representatives: &[Option<usize>],
    ) -> Halting<bool> {
        let Some(node_values) = self.node_values(candidate) else { return Ok(false) };
        let StoppingProblem { dynamics, nodes, payoffs, .. } = self.problem;
        let has_action = |node: usize| match representatives[node] {
            Some(x) => x < dynamics.model.states && nodes.of(x) == Some(node),
            None => payoffs[node]
                .is_some_and(|payoff| node_values[node] >= candidate.offset.measure(payoff.high)),
        };
        if representatives.len() != nodes.count() || !(0..nodes.count()).all(has_action) {
            return Ok(false);
        }
        let moving = representatives.iter().flatten().copied();
        let residual = self.residual(candidate);
        let is_supersolution =
            greatest_drift(dynamics.model, &residual, moving, self.runtime)? < 0.0;
        if is_supersolution {
            self.narrow(candidate, Toward::Above);
        }
        Ok(is_supersolution)
    }

    /// Each node's value, if `candidate` has the form that both checks need: the states of a node
    /// share one admissible value, and the other states have their given values.
    fn node_values(&self, candidate: Candidate) -> Option<Vec<DoubleDouble>> {
        let StoppingProblem { dynamics, nodes, given, .. } = self.problem;
        let Candidate { values, offset } = candidate;
        // Under a discount, adding a constant changes the drifts.
        let offset_is_valid =
            offset.0.is_none_or(|offset| is_admissible(offset) && dynamics.discount == 0.0);
        if !offset_is_valid || values.len() != given.len() {
            return None;
        }
        let keeps_given = (0..values.len())
            .all(|x| self.problem.given(x).is_none_or(|given| values[x] == offset.measure(given)));
        let mut node_values = vec![DoubleDouble::ZERO; nodes.count()];
        nodes.states_and_nodes().for_each(|(x, node)| node_values[node] = values[x]);
        let is_shared = (nodes.states_and_nodes())
            .all(|(x, node)| is_admissible(values[x]) && values[x] == node_values[node]);
        (keeps_given && is_shared).then_some(node_values)
    }

    fn residual<'b>(&self, candidate: Candidate<'b>) -> Residual<'b>
    where
        'a: 'b,
    {
        let StoppingProblem { dynamics, side, .. } = self.problem;
        Residual::new(dynamics, *side, candidate.values)
    }

    /// Moves one end of each open state's enclosure to its value in a `candidate` that has passed.
    fn narrow(&mut self, candidate: Candidate, end: Toward) {
        let finite = self.problem.final_values().filter(|value| value.is_finite());
        let largest_final = extremes(finite).hull(Enclosure::ZERO).magnitude();
        for &x in self.problem.nodes.open_states() {
            let value = match candidate.offset.0 {
                Some(offset) => add_offset(candidate.values[x], offset, largest_final),
                None => candidate.values[x].into(),
            };
            self.proved[x] = self.proved[x].meet(match end {
                Toward::Below => Enclosure::new(value.low, f64::INFINITY),
                Toward::Above => Enclosure::new(f64::NEG_INFINITY, value.high),
            });
        }
    }
}

/// Encloses `value + offset`, and allows for the rounding of given values and payoffs up to
/// `largest_final` in size when they were measured from the offset: Lemma "Offset".
pub(super) fn add_offset(
    value: DoubleDouble,
    offset: DoubleDouble,
    largest_final: f64,
) -> Enclosure {
    let final_error = OFFSET_ROUNDOFF * largest_final;
    let offset_error = OFFSET_ROUNDOFF * offset.head.abs();
    let value_error = OFFSET_ROUNDOFF * value.head.abs();
    let margin = final_error + offset_error + value_error;
    Enclosure::from(value + offset) + Enclosure::new(-margin, margin)
}
