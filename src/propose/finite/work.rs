//! Estimates of the work of each method, in nanoseconds on a typical processor. No clock is read,
//! so the choice between methods is the same on every run.

use crate::certify::finite::flow::Run;
use crate::certify::finite::horizon::FiniteHorizon;
use crate::certify::finite::integration::Integration;
use crate::model::Model;
use crate::numeric::UNIT_ROUNDOFF;
use crate::sets::Time;

/// One pass over the rows: a fixed part, and a part for each state and transition.
const PASS: f64 = 60.0;
const PASS_PER_ENTRY: f64 = 1.5;

/// One check of an implicit step with the work around it, for each degree of its polynomial: a
/// fixed part, a part for each state, and a part for each state and transition.
const CHECK: f64 = 150.0;
const CHECK_PER_STATE: f64 = 6.0;
const CHECK_PER_ENTRY: f64 = 0.6;

/// A step of a typical degree, with its linear equations, has the work of this many checks.
const TYPICAL_DEGREE: usize = 7;
const CHECKS_PER_STEP: f64 = 6.0;

/// The implicit steps over a horizon: a fixed number, and more for each factor e in its ticks. In
/// an imprecise chain without a focus there are more for each state and transition, since every
/// change of a best row matters.
const STEPS: f64 = 8.0;
const STEPS_PER_LOG_TICKS: f64 = 3.0;
const STEPS_PER_ENTRY: f64 = 2.0;

/// Implicit steps that seem the dearer are still tried if the first number of them take less work
/// than one pass for each tick, or the second less than all of uniformisation.
const FEWEST_STEPS: f64 = 16.0;
const MANY_STEPS: f64 = 500.0;

/// The relative error that the roundings of one pass add.
const ROUNDING_PER_PASS: f64 = 8.0 * UNIT_ROUNDOFF;

/// Where more passes than this would spoil the tolerance by their rounding alone, their work counts
/// [`ROUNDING_PENALTY`] times, since implicit steps round far less.
const MANY_PASSES: f64 = 1e4;
const ROUNDING_PENALTY: f64 = 30.0;

/// A leg of more ticks than this is stiff. Both its sides take about this many steps.
const STIFF_TICKS: f64 = 2000.0;
const TYPICAL_STEPS: f64 = 80.0;

/// A user notices this much work.
const LONG: f64 = 2e7;

/// The work of both methods over one horizon.
pub(super) struct Work {
    /// One pass of uniformisation.
    pub pass: f64,
    /// All its passes.
    pub all_passes: f64,
    /// The same, with any penalty for their rounding.
    pub explicit: f64,
    /// One implicit step on each side.
    pub step: f64,
    /// All implicit steps.
    pub implicit: f64,
}

impl Work {
    /// `None` if implicit steps can't be cheaper than so many `passes`.
    pub fn estimate(integration: &Integration, passes: f64, run: Run) -> Option<Self> {
        let model = integration.dynamics().model;
        let pass = PASS + PASS_PER_ENTRY * model.size as f64;
        let all_passes = passes * pass;
        let rounding_dominates =
            passes * ROUNDING_PER_PASS > run.effort.relative && passes > MANY_PASSES;
        let explicit = if rounding_dominates { all_passes * ROUNDING_PENALTY } else { all_passes };

        let sides = run.layout.sides().len() as f64;
        let step = sides * CHECKS_PER_STEP * check_work(model, TYPICAL_DEGREE);
        let ticks = integration.rate() * integration.horizon();
        let all_switches_matter = !model.precise && run.focus.is_none();
        let switches = if all_switches_matter { STEPS_PER_ENTRY * model.size as f64 } else { 0.0 };
        let implicit = step * (STEPS + STEPS_PER_LOG_TICKS * ticks.ln_1p() + switches);
        // A fine grid is a sign of switches, which would make trials of implicit steps fail too.
        let is_worth_trials = FEWEST_STEPS * step < ticks * pass || MANY_STEPS * step < explicit;
        (implicit < explicit || is_worth_trials).then_some(Self {
            pass,
            all_passes,
            explicit,
            step,
            implicit,
        })
    }
}

/// Whether a question is long enough to wait for, and stiff enough that a few implicit steps answer
/// it roughly in a small part of the time.
pub(crate) fn repays_a_rough_round(horizon: &FiniteHorizon) -> bool {
    let timeline = horizon.timeline();
    let Some(&end) = horizon.moments().last().filter(|_| timeline.time == Time::Continuous) else {
        return false;
    };
    let legs = (1 + timeline.spans_before(end)) as f64;
    let step = timeline.models().map(|model| check_work(model, TYPICAL_DEGREE)).fold(0.0, f64::max);
    let is_long = legs * TYPICAL_STEPS * CHECKS_PER_STEP * step > LONG;
    is_long && timeline.most_jumps(end) > STIFF_TICKS * legs
}

/// The work of one check of a polynomial of this `degree`.
pub(super) fn check_work(model: &Model, degree: usize) -> f64 {
    degree as f64
        * (CHECK + CHECK_PER_STATE * model.states as f64 + CHECK_PER_ENTRY * model.size as f64)
}

/// The work that implicit steps may have, which grows with the time that they reach.
#[derive(Clone, Copy)]
pub(super) struct StepBudget {
    pub fixed: f64,
    pub per_time: f64,
}

impl StepBudget {
    pub fn of(fixed: f64) -> Self {
        Self { fixed, per_time: 0.0 }
    }

    pub fn by(self, time: f64) -> f64 {
        self.fixed + self.per_time * time
    }

    pub fn shared(self, count: usize) -> Self {
        Self { fixed: self.fixed / count as f64, per_time: self.per_time / count as f64 }
    }
}
