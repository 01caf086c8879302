//! Proposes ever better plans, until one attains its bound.

use super::planner::{MOST_STORED, Planner, Resolution};
use crate::certify::Subproblem;
use crate::certify::member_matrix::MemberMatrix;
use crate::certify::witness::{Horizon, Plan, ValuedSchedule, WitnessProblem, end_of};
use crate::error::LARGEST;
use crate::model::{Moment, Timeline};
use crate::numeric::Enclosure;
use crate::propose::effort::{Next, in_rounds};
use crate::propose::unbounded::stationary::stationary;
use crate::query::{Kind, Options};
use crate::runtime::{Halt, Halting};

/// The steps of the first grid in each stretch, and of the finest.
const FIRST_STEPS: usize = 8;
const MOST_STEPS: usize = 1 << 17;

/// The fraction of the tolerance that evaluating a plan may use. The plan itself needs the rest.
const EVALUATION: f64 = 0.1;

/// The fraction of the tolerance for the bounds of a stage that never ends, and for its matrix.
const FINAL_STAGE: f64 = 0.1;

/// The miss falls with the square of the steps. They grow by this much more than that predicts, and
/// by a factor between the other two.
const CAUTION: f64 = 1.5;
const LEAST_GROWTH: f64 = 2.0;
const MOST_GROWTH: f64 = 8.0;

/// A grid stalls if it keeps this fraction of the last one's miss. A coarse grid doesn't count,
/// since it may not resolve the switches yet.
const STALLED: f64 = 0.9;
const COARSE_STEPS: usize = 512;
const MOST_STALLS: usize = 3;

/// Where the bound is itself too wide, the search ends at a grid that keeps this fraction.
const STALLED_BY_BOUND: f64 = 0.5;

/// What a search for a witness came to.
pub(crate) struct Found {
    /// The candidate that misses the fewest entries of the bound, and then by the least.
    pub best: Option<ValuedSchedule>,
    /// Why the search gave up, if it did.
    pub halt: Option<Halt>,
}

pub(crate) fn find_witness(problem: WitnessProblem) -> Found {
    let mut search = WitnessSearch { problem, best: None };
    let time = problem.subproblem.time;
    let outcome = problem.runtime.look_now().and_then(|()| {
        problem.runtime.abandonable(|| match end_of(problem.timeline, time) {
            None => Ok(()),
            Some(end) if time < f64::INFINITY => search.finite(end),
            Some(_) if problem.timeline.model().is_some() => search.stationary(),
            Some(end) => search.with_final_stage(end),
        })
    });
    Found { best: search.best, halt: outcome.err() }
}

struct WitnessSearch<'a> {
    problem: WitnessProblem<'a>,
    best: Option<ValuedSchedule>,
}

/// The entry of the bound that a plan serves worst.
#[derive(Clone, Copy)]
struct Worst {
    entry: usize,
    /// The most that the plan can miss it by, over the tolerance.
    miss: f64,
}

impl Worst {
    const UNKNOWN: Self = Self { entry: 0, miss: f64::INFINITY };

    fn of(candidate: &ValuedSchedule) -> Self {
        let entries = candidate.misses().iter().enumerate();
        let worst = entries.max_by(|a, b| a.1.total_cmp(b.1));
        worst.map_or(Self::UNKNOWN, |(entry, &miss)| Self { entry, miss })
    }
}

/// The effort of one round, and what led to it.
struct GridRound {
    steps: usize,
    previous: Worst,
    stalls: usize,
}

impl WitnessSearch<'_> {
    fn finite(&mut self, end: Moment) -> Halting {
        let WitnessProblem { timeline, question, subproblem, .. } = self.problem;
        let terminal = question.at(end).terminal();
        self.refine(Planner { timeline, question, subproblem, end, terminal }, None)
    }

    /// One matrix for ever, in a plain chain.
    fn stationary(&mut self) -> Halting {
        let WitnessProblem { timeline, question, subproblem, runtime, .. } = self.problem;
        stationary(timeline, question, subproblem.side, runtime, |matrix| {
            let worst = self.consider(Plan { stretches: Vec::new(), last: matrix })?;
            Ok(worst.miss <= 1.0)
        })
    }

    /// A plan up to the stage that starts at `end` and never ends, and then the stationary witness
    /// of that stage.
    fn with_final_stage(&mut self, end: Moment) -> Halting {
        let WitnessProblem { timeline, question, subproblem, runtime, solver, .. } = self.problem;
        let final_stage = Timeline::plain(timeline.stages[end.stage].model.clone());
        let final_question = question.only(question.definition_of(end.stage, 0));
        let only = Some(subproblem.side);
        let options = Options { start: None, only, ..self.problem.options.scaled(FINAL_STAGE) };
        let Some(bounds) =
            solver(&final_stage, final_question, Horizon::Unbounded, &options, runtime)
        else {
            return Ok(());
        };
        let bound = bounds.side(subproblem.side);
        let found = find_witness(WitnessProblem {
            timeline: &final_stage,
            question: final_question,
            subproblem: Subproblem { range: bounds.ranges[0], ..subproblem },
            bound,
            options: &options,
            ..self.problem
        });
        if let Some(candidate) = &found.best {
            let values: Vec<f64> = bound.iter().map(|&value| finite(value).low).collect();
            // What is earned in a finite time doesn't show in a long-run average.
            let question =
                if question.kind == Kind::Average { question.without_rewards() } else { question };
            let planner = Planner { timeline, question, subproblem, end, terminal: Some(&values) };
            self.refine(planner, Some(&candidate.schedule().last().matrix))?;
        }
        found.halt.map_or(Ok(()), Err)
    }

    /// Tries ever finer grids, each aimed at the entry that the last one served worst. A matrix
    /// that is followed `for_ever` comes after them, if there is one.
    fn refine(&mut self, planner: Planner, for_ever: Option<&MemberMatrix>) -> Halting {
        let WitnessProblem { bound, options, runtime, subproblem, .. } = self.problem;
        let tolerance = |value: Enclosure| options.allowed(value, subproblem.range);
        let first = GridRound { steps: FIRST_STEPS, previous: Worst::UNKNOWN, stalls: 0 };
        in_rounds(runtime, first, |GridRound { steps, previous, stalls }| {
            let value = finite(bound[previous.entry]);
            let resolution = Resolution { steps, value, tolerance: tolerance(value) };
            let mut plan = planner.plan(resolution, runtime)?;
            if let Some(matrix) = for_ever {
                plan.last = matrix.clone();
            }
            let switches = plan.stretches.iter().flatten();
            let stored: usize = switches.map(|switch| switch.matrix.rows().stored()).sum();
            let worst = self.consider(plan)?;

            // No grid mends a bound that is itself too wide.
            let is_too_wide = bound[worst.entry].width() > tolerance(bound[worst.entry]);
            let is_stalled = worst.miss > STALLED * previous.miss && steps > COARSE_STEPS;
            let stalls = if is_stalled { stalls + 1 } else { 0 };
            if worst.miss <= 1.0
                || (is_too_wide && worst.miss > STALLED_BY_BOUND * previous.miss)
                || stalls >= MOST_STALLS
            {
                return Ok(Next::Done);
            }
            let growth = (CAUTION * worst.miss.sqrt()).clamp(LEAST_GROWTH, MOST_GROWTH);
            let steps = (steps as f64 * growth) as usize;
            if steps > MOST_STEPS || stored > MOST_STORED / 2 {
                return Err(Halt::WorkLimit);
            }
            Ok(Next::Round(GridRound { steps, previous: worst, stalls }))
        })
    }

    /// Evaluates `plan`, and keeps it if it is the best so far.
    fn consider(&mut self, plan: Plan) -> Halting<Worst> {
        let Some(candidate) = self.problem.evaluate(plan, EVALUATION)? else {
            return Ok(Worst::UNKNOWN);
        };
        let worst = Worst::of(&candidate);
        let rank = |candidate: &ValuedSchedule| {
            let missed = candidate.misses().iter().filter(|&&miss| miss > 1.0).count();
            (missed, Worst::of(candidate).miss)
        };
        if self.best.as_ref().is_none_or(|best| rank(&candidate) < rank(best)) {
            self.best = Some(candidate);
        }
        Ok(worst)
    }
}

/// `value` with a large number in place of an infinite end, so that it can steer a plan.
fn finite(value: Enclosure) -> Enclosure {
    let finite = |end: f64| if end.is_finite() { end } else { LARGEST.copysign(end) };
    Enclosure::new(finite(value.low), finite(value.high))
}
