//! A plan of matrices that comes close to a bound at a finite time.
//!
//! The value is integrated backward, and each step of a grid takes the matrix that is best at its
//! middle. That loses about the square of the step at each change of a best row, and nothing in
//! discrete time.

use crate::certify::Subproblem;
use crate::certify::finite::flow::{Run, integrate};
use crate::certify::member_matrix::{MemberMatrix, MemberRow};
use crate::certify::operator::{Layout, shifted};
use crate::certify::witness::{Plan, Switch};
use crate::model::{Dynamics, Moment, Timeline};
use crate::numeric::{Enclosure, Lanes, UNDERFLOW, UNIT_ROUNDOFF};
use crate::propose::effort::{End, steered_run};
use crate::propose::grid::cuts;
use crate::query::{Effort, Question, Side};
use crate::runtime::{Halting, Runtime};
use crate::sets::{Scratch, Time};

/// Past this many states and entries in all its matrices, a plan stops changing within a stretch.
pub(super) const MOST_STORED: usize = 30_000_000;

/// What a matrix takes beyond its states and entries, counted in entries.
const MATRIX_OVERHEAD: usize = 100;

/// The discrete steps in one call of the solver, which needs a list of them all.
const STEPS_AT_ONCE: f64 = 4096.0;

/// The relative error of the values from which rows are chosen lies between these. Rounding rules
/// out less, and with more the rows would be chosen by noise.
const LEAST_RELATIVE_ERROR: f64 = 1e-12;
const MOST_RELATIVE_ERROR: f64 = 1e-4;

/// An absolute error of this fraction of a step's tolerance can't change a row that matters.
const NEGLIGIBLE: f64 = 1e-3;

/// A row gives way only to one that is better by this many times the rounding of their values.
const CLEAR_IMPROVEMENT: f64 = 2.0;

/// Plans the stretches up to the moment `end`.
#[derive(Clone, Copy)]
pub(crate) struct Planner<'a> {
    pub timeline: &'a Timeline,
    pub question: Question<'a>,
    pub subproblem: Subproblem,
    pub end: Moment,
    /// The values at `end`, unless they are 0.
    pub terminal: Option<&'a [f64]>,
}

/// How finely a plan is made.
pub(crate) struct Resolution {
    /// The steps in each continuous stretch.
    pub steps: usize,
    /// About the value to be attained.
    pub value: Enclosure,
    /// How close to that value the plan should come.
    pub tolerance: f64,
}

impl Planner<'_> {
    /// A plan whose last matrix is the one that is best for an instant at the end.
    pub fn plan(&self, resolution: Resolution, runtime: &Runtime) -> Halting<Plan> {
        let Self { timeline, end, .. } = *self;
        let Subproblem { side, range, .. } = self.subproblem;
        let nearest = End::nearest(resolution.value, range);
        let origin = nearest.of(self.question.range());
        let measured = self.question.measured_from(origin);
        let question = Question { earns: self.question.earns, ..measured.question() };
        let layout = Layout::new(side.alone());
        let mut values = shifted(layout, self.terminal, origin, timeline.states);
        let run = steered_run(runtime, layout, resolution.effort(nearest.of(range)));

        let definition = question.definition_of(end.stage, end.cycle);
        let at_end = timeline.dynamics(question, timeline.running_stage(end.stage), definition);
        let last = best_matrix(&at_end, side, &values, None);

        let mut stretches = Vec::new();
        let mut stored = 0;
        for stretch in timeline.stretches(question, [Moment::default(), end]) {
            stretch.pay(layout, &mut values);
            let mut switches = Switches {
                dynamics: stretch.dynamics,
                side,
                list: Vec::new(),
                stored: &mut stored,
            };
            let run = stretch.part_of(run);
            match stretch.dynamics.model.time {
                Time::Discrete => switches.discrete(run, &mut values, stretch.length)?,
                Time::Continuous => {
                    switches.continuous(run, &mut values, stretch.length, resolution.steps)?;
                }
            }
            stretches.push(switches.list);
        }
        Ok(Plan { stretches, last })
    }
}

impl Resolution {
    /// The effort for values that are measured from `origin`.
    fn effort(&self, origin: f64) -> Effort {
        let steps = self.steps as f64;
        let size = (self.value.low - origin).abs();
        Effort {
            fineness: steps,
            aim: None,
            relative: (self.tolerance / size / steps)
                .clamp(LEAST_RELATIVE_ERROR, MOST_RELATIVE_ERROR),
            floor: (NEGLIGIBLE * self.tolerance / steps).max(UNDERFLOW),
        }
    }
}

/// The switches of one stretch so far, the latest in time first.
struct Switches<'a> {
    dynamics: Dynamics<'a>,
    side: Side,
    list: Vec<Switch>,
    /// The size of all the matrices of the plan.
    stored: &'a mut usize,
}

impl Switches<'_> {
    /// Takes `values` back through `length` steps, each with its best matrix.
    fn discrete(&mut self, run: Run, values: &mut Vec<Lanes>, length: f64) -> Halting {
        let dynamics = self.dynamics;
        let mut done = 0.0;
        while done < length {
            let count = (length - done).min(STEPS_AT_ONCE);
            let times: Vec<f64> = (0..=count as usize).map(|i| i as f64).collect();
            integrate(run, dynamics, values, &times, &mut |i, values| {
                if times[i] < count {
                    self.choose(done + times[i], values);
                }
            })?;
            done += count;
            // Once all states have one value, any matrix will do for the steps before.
            let states = &values[..dynamics.model.states];
            if dynamics.only_mixes() && states.iter().all(|value| *value == states[0]) {
                break;
            }
        }
        Ok(())
    }

    /// Takes `values` back through the time `length`, on a grid of about `steps` steps.
    fn continuous(
        &mut self,
        run: Run,
        values: &mut Vec<Lanes>,
        length: f64,
        steps: usize,
    ) -> Halting {
        let dynamics = self.dynamics;
        let fastest = dynamics.model.largest_exit_rate() + dynamics.discount;
        let cuts = cuts(length, fastest, if dynamics.model.precise { 1 } else { steps });
        let middles = cuts.windows(2).map(|step| step[0].midpoint(step[1]));
        let times: Vec<f64> = middles.chain([length]).collect();
        // The solver may report a time again, when it goes back to take another method.
        let mut next_step = 0;
        integrate(run, dynamics, values, &times, &mut |i, values| {
            if i == next_step && i + 1 < cuts.len() {
                next_step += 1;
                self.choose(cuts[i], values);
            }
        })
    }

    /// Covers the step that ends with `time_to_go` left, by the matrix that is best at `values`.
    fn choose(&mut self, time_to_go: f64, values: &[Lanes]) {
        let held = self.list.last().map(|switch| &switch.matrix);
        if held.is_some() && *self.stored >= MOST_STORED {
            return;
        }
        let matrix = best_matrix(&self.dynamics, self.side, values, held);
        if held.is_none_or(|held| held.rows() != matrix.rows()) {
            *self.stored += matrix.rows().stored() + matrix.rows().states() + MATRIX_OVERHEAD;
            self.list.push(Switch { time_to_go, matrix });
        }
    }
}

/// The sum of a row's masses times their costs, and roughly its rounding error.
#[derive(Default)]
struct RowValue {
    sum: f64,
    noise: f64,
}

/// The matrix that is best at `values`. A row of `held` stays unless another is clearly better.
fn best_matrix(
    dynamics: &Dynamics,
    side: Side,
    values: &[Lanes],
    held: Option<&MemberMatrix>,
) -> MemberMatrix {
    let model = dynamics.model;
    let kept = dynamics.discount_factors().kept;
    let value = |y: usize| {
        let [one_end, other_end, ..] = values[y].0;
        kept * one_end.midpoint(other_end)
    };
    let candidates = dynamics.candidates(0..model.states, value);
    let mut matrix = MemberMatrix::empty(model);
    let mut scratch = Scratch::default();
    for x in 0..model.states {
        let centre = if model.time == Time::Continuous { value(x) } else { 0.0 };
        let cost = |y: usize| (value(y) - centre) + side.sign() * dynamics.jump_reward(x, y);
        let add = |row: RowValue, (y, mass): (usize, f64)| RowValue {
            sum: row.sum + mass * cost(y),
            noise: row.noise + mass * (cost(y).abs() + centre.abs()) * UNIT_ROUNDOFF,
        };
        let best = MemberRow::least(dynamics, x, &candidates, cost, &mut scratch);
        let stays = |held: &&MemberMatrix| {
            let new = best.entries().fold(RowValue::default(), add);
            let old = held.rows().iter(x).fold(RowValue::default(), add);
            let margin = CLEAR_IMPROVEMENT * (new.noise + old.noise);
            dynamics.is_stopped(x) || old.sum <= new.sum + margin + UNDERFLOW
        };
        match held.filter(stays) {
            Some(held) => matrix.push_from(held),
            None => matrix.push(best),
        }
    }
    matrix
}
