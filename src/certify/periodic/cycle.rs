//! Phases that repeat for ever: the states that a query visits, which argument answers it, and the
//! way from what is proved about each side to the answers.

use super::gain::{CycleGain, enclose_gain};
use super::graph::CycleGraph;
use super::paths::LateJumps;
use super::reduction::Reduction;
use super::stopping::{CycleCertificate, EndComponent};
use crate::certify::Answers;
use crate::certify::operator::Layout;
use crate::certify::unbounded::range_at_infinity;
use crate::error::{LARGEST, LARGEST_VALUE};
use crate::model::Timeline;
use crate::model::timeline::Stage;
use crate::model::transition_graph::TransitionGraph;
use crate::numeric::{Enclosure, extremes};
use crate::query::question::Outcome;
use crate::query::{Kind, Question, Side};
use crate::runtime::{Halt, Halting, Runtime};

/// Every transition that one of the `stages` lists, except from the states where the process stops
/// under every definition.
pub(super) fn listed_transitions(stages: &[Stage], question: Question) -> TransitionGraph {
    let states = stages[0].model.states;
    let always_stops = |x: usize| question.definitions.iter().all(|each| each.is_stopped(x));
    let listed = |x: usize| {
        let targets = stages.iter().flat_map(move |stage| stage.model.set.targets(x));
        targets.map(move |&y| (x as u32, y))
    };
    TransitionGraph::new(states, (0..states).filter(|&x| !always_stops(x)).flat_map(listed))
}

/// Narrows the `answers` from the states that are `covered` to `origin` plus what was `found`,
/// which has a vector for each side, or one for both.
pub(super) fn record(
    answers: &mut Answers,
    origin: f64,
    found: &[Vec<Enclosure>],
    covered: &[bool],
) {
    answers.record(0, Enclosure::point(origin), |side, x| {
        if covered[x] { found[side as usize % found.len()][x] } else { Enclosure::ANYTHING }
    });
}

/// Finds candidates for one `side`, and hands them to a certificate's checks. Whatever it does, the
/// certificate holds only what has been proved.
pub(crate) trait CycleProposer: Sync {
    /// Proposes a subsolution and a supersolution.
    fn solve_stopping(&self, side: Side, certificate: &mut CycleCertificate) -> Halting;

    /// Proposes biases for one end component.
    fn solve_gain(&self, side: Side, gain: &mut CycleGain) -> Halting;
}

/// A question at infinity about phases that repeat for ever. Its answers are those from the end of
/// the prefix, if [`Division`](super::Division) finds one.
pub(crate) struct Cycle<'a> {
    timeline: &'a Timeline,
    question: Question<'a>,
    transitions: TransitionGraph,
    /// The nodes that a process may visit. No other node's value reaches a start.
    domain: Vec<bool>,
    runtime: &'a Runtime<'a>,
}

impl<'a> Cycle<'a> {
    /// `starts` marks the states whose answers are wanted.
    pub fn new(
        timeline: &'a Timeline,
        question: Question<'a>,
        starts: &[bool],
        runtime: &'a Runtime<'a>,
    ) -> Self {
        let transitions = listed_transitions(&timeline.stages, question);
        let mut domain = transitions.reachable(starts);
        domain.extend(question.payoffs.iter().flatten().map(|_| true));
        Self { timeline, question, transitions, domain, runtime }
    }

    /// Narrows `answers` by what the candidates of `proposer` prove. An average is measured from
    /// `origin`, which may be any number, by Lemma "Gain of a cycle".
    pub fn narrow(
        &self,
        origin: f64,
        answers: &mut Answers,
        proposer: &impl CycleProposer,
    ) -> Halting {
        self.check_scale()?;
        let is_average = self.question.kind == Kind::Average;
        // The finite-time solvers could overflow on larger rewards.
        let origin = if is_average && origin.abs() <= LARGEST { origin } else { 0.0 };
        let sides =
            Layout::new(answers.options.sides()).merged_if(self.timeline.is_precise()).sides();
        let is_open =
            |side: Side| sides.len() == 1 || answers.misses().any(|miss| miss.side == side);
        let outcomes = self.runtime.each(sides, |&side| {
            Ok(self.runtime.abandonable(|| match is_open(side) {
                false => Ok(Vec::new()),
                true if is_average => self.average(side, origin, proposer),
                true => self.total(side, proposer),
            }))
        })?;
        let on_side = |(&side, outcome): (&Side, &Halting<Vec<Enclosure>>)| {
            let minimised = |x: usize| outcome.as_ref().ok()?.get(x).copied();
            let value = |x: usize| minimised(x).map_or(Enclosure::ANYTHING, |v| side.conjugate(v));
            (0..self.domain.len()).map(value).collect()
        };
        let found: Vec<Vec<Enclosure>> = sides.iter().zip(&outcomes).map(on_side).collect();
        record(answers, origin, &found, &self.domain);
        outcomes.into_iter().try_for_each(|outcome| outcome.map(drop))?;
        self.runtime.look_now()
    }

    /// Encloses a total or a hitting probability from each node, in the minimised question.
    fn total(&self, side: Side, proposer: &impl CycleProposer) -> Halting<Vec<Enclosure>> {
        let graph = self.graph(self.question);
        let reduction = Reduction::new(&graph, &self.domain)?;
        let range = range_at_infinity(self.question);
        let problem = match self.question.kind {
            Kind::HittingProbability => reduction.hitting_probability(self.target(), side),
            Kind::Total if self.question.discount > 0.0 => reduction.discounted_total(side, range),
            Kind::Total if side.conjugate(range).low == 0.0 => reduction.least_total(side),
            Kind::Total if side.conjugate(range).high == 0.0 => reduction.greatest_total(side),
            // There may be no limit.
            _ => Err(Halt::Breakdown),
        };
        problem?.enclose(&graph, |certificate| proposer.solve_stopping(side, certificate))
    }

    /// The same for a long-run average less `origin`. A process stops in an end component for its
    /// gain.
    fn average(
        &self,
        side: Side,
        origin: f64,
        proposer: &impl CycleProposer,
    ) -> Halting<Vec<Enclosure>> {
        let measured = self.question.measured_from(origin);
        let earning = self.graph(measured.question());
        let scale = (self.question.range() - Enclosure::point(origin), self.timeline.period());
        let with_gain = |nodes: Vec<usize>| {
            let propose = |gain: &mut CycleGain| proposer.solve_gain(side, gain);
            let payoff = enclose_gain(&earning, side, &nodes, scale, propose)?;
            Ok(EndComponent { nodes, payoff })
        };
        let components =
            earning.end_components(&self.domain, LateJumps::Ignored)?.into_iter().map(with_gain);
        let components = components.collect::<Halting<_>>()?;
        let moving = self.graph(self.question.without_rewards());
        let problem = Reduction::new(&moving, &self.domain)?.least_payoff(components)?;
        problem.enclose(&moving, |certificate| proposer.solve_stopping(side, certificate))
    }

    /// The nodes at which the target has been reached for good.
    fn target(&self) -> Vec<bool> {
        let Some(outcomes) = self.question.payoffs else {
            return self.question.definitions[0]
                .values()
                .iter()
                .map(|&value| value > 0.0)
                .collect();
        };
        let mut target = vec![false; self.timeline.states + outcomes.len()];
        target[self.timeline.states + Outcome::Reached as usize] = true;
        target
    }

    fn graph<'g>(&'g self, question: Question<'g>) -> CycleGraph<'g> {
        CycleGraph::new(self.timeline, question, &self.transitions, self.runtime)
    }

    /// Gives up if the jumps of one cycle could earn more than the finite-time solvers take.
    fn check_scale(&self) -> Halting {
        let exits = self.timeline.stages.iter().map(|stage| stage.model.largest_exit_rate());
        let jumps = extremes(exits).high * self.timeline.period();
        let most = jumps * self.question.jump_range().magnitude();
        if most > LARGEST_VALUE { Err(Halt::Breakdown) } else { Ok(()) }
    }
}
