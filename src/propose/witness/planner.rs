//! A plan of matrices that comes close to a bound at a finite time.
//!
//! The value is integrated backward, and the best matrix is found in the middle of each step of a
//! grid. Where it changes, the switch is placed by interpolation, which loses about the fourth
//! power of the step if only one row changes. Discrete steps need a grid only if there are many.

use super::costs::Costs;
use crate::certify::Subproblem;
use crate::certify::finite::flow::{Run, integrate};
use crate::certify::member_matrix::MemberMatrix;
use crate::certify::operator::{Layout, shifted};
use crate::certify::witness::{Plan, Switch};
use crate::model::{Dynamics, Moment, Timeline};
use crate::numeric::{Enclosure, Lanes, UNDERFLOW};
use crate::propose::effort::{End, steered_run};
use crate::propose::grid::cuts;
use crate::query::{Effort, Question, Side};
use crate::runtime::{Halting, Runtime};
use crate::sets::Time;

/// Past this many states and entries in all its matrices, a plan stops changing within a stretch.
pub(super) const MOST_STORED: usize = 30_000_000;

/// What a matrix takes beyond its states and entries, counted in entries.
const MATRIX_OVERHEAD: usize = 100;

/// The discrete steps in one call of the solver, which needs a list of them all.
const STEPS_AT_ONCE: f64 = 4096.0;

/// A longer stretch goes on a grid after its first call, until a step of the grid would have fewer
/// steps than the first of these. Past the second, a plan has no room for a matrix in each step.
const LEAST_STEPS_IN_GRID_STEP: f64 = 128.0;
const MOST_SINGLE_STEPS: f64 = 262_144.0;

/// The relative error of the values from which rows are chosen lies between these. Rounding rules
/// out less, and with more the rows would be chosen by noise.
const LEAST_RELATIVE_ERROR: f64 = 1e-12;
const MOST_RELATIVE_ERROR: f64 = 1e-4;

/// An absolute error of this fraction of a step's tolerance can't change a row that matters.
const NEGLIGIBLE: f64 = 1e-3;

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
    /// The steps of the grid in each stretch that has one.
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
        let last = Costs::new(at_end, side, &values).best_matrix(None);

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
            let single_steps = resolution.single_steps(stretch.dynamics.model.time, stretch.length);
            switches.step_by_step(run, &mut values, single_steps)?;
            if single_steps < stretch.length {
                let span = [single_steps, stretch.length];
                switches.on_grid(run, &mut values, span, resolution.steps)?;
            }
            stretches.push(switches.list);
        }
        Ok(Plan { stretches, last })
    }
}

impl Resolution {
    /// How much of a stretch of this `length` is planned step by step, from its end.
    fn single_steps(&self, time: Time, length: f64) -> f64 {
        let most = (LEAST_STEPS_IN_GRID_STEP * self.steps as f64).min(MOST_SINGLE_STEPS);
        match time {
            Time::Continuous => 0.0,
            Time::Discrete if length <= most => length,
            Time::Discrete => length.min(STEPS_AT_ONCE),
        }
    }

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
    fn step_by_step(&mut self, run: Run, values: &mut Vec<Lanes>, length: f64) -> Halting {
        let dynamics = self.dynamics;
        let mut done = 0.0;
        while done < length {
            let count = (length - done).min(STEPS_AT_ONCE);
            let times: Vec<f64> = (0..=count as usize).map(|i| i as f64).collect();
            // The solver may report a time again, when it goes back to take another method.
            let mut next_step = 0;
            integrate(run, dynamics, values, &times, &mut |i, values| {
                if i == next_step && times[i] < count {
                    next_step += 1;
                    self.choose(&Costs::new(dynamics, self.side, values), |_, _| done + times[i]);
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

    /// Takes `values` back from the time to go `done` to `all`, on a grid of about `steps` steps.
    fn on_grid(
        &mut self,
        run: Run,
        values: &mut Vec<Lanes>,
        [done, all]: [f64; 2],
        steps: usize,
    ) -> Halting {
        let dynamics = self.dynamics;
        let length = all - done;
        let is_discrete = dynamics.model.time == Time::Discrete;
        let as_time = |time: f64| if is_discrete { time.floor() } else { time };
        let fastest = dynamics.model.largest_exit_rate() + dynamics.discount;
        let steps = if dynamics.model.precise { 1 } else { steps };
        let mut cuts: Vec<f64> = cuts(length, fastest, steps).into_iter().map(as_time).collect();
        cuts.dedup();
        let middles = cuts.windows(2).map(|step| as_time(step[0].midpoint(step[1])));
        let times: Vec<f64> = middles.chain([length]).collect();
        let mut next_step = 0;
        let mut previous: Option<Costs> = None;
        integrate(run, dynamics, values, &times, &mut |i, values| {
            if i == next_step && i + 1 < cuts.len() {
                next_step += 1;
                let costs = Costs::new(dynamics, self.side, values);
                self.choose(&costs, |old, new| {
                    let Some(previous) = &previous else { return done };
                    let gains = [previous, &costs].map(|costs| costs.gain(old, new));
                    let even = break_even([times[i - 1], times[i]], gains);
                    done + if is_discrete { even.ceil() } else { even }
                });
                previous = Some(costs);
            }
        })
    }

    /// Switches to the matrix that is best at `costs`, if it is new. `place` takes the matrix that
    /// was held and the new one, and gives the time to go at the switch.
    fn choose(&mut self, costs: &Costs, place: impl FnOnce(&MemberMatrix, &MemberMatrix) -> f64) {
        let held = self.list.last().map(|switch| &switch.matrix);
        if held.is_some() && *self.stored >= MOST_STORED {
            return;
        }
        let matrix = costs.best_matrix(held);
        let time_to_go = match held {
            None => 0.0,
            Some(held) if held.rows() == matrix.rows() => return,
            Some(held) => place(held, &matrix),
        };
        *self.stored += matrix.rows().stored() + matrix.rows().states() + MATRIX_OVERHEAD;
        self.list.push(Switch { time_to_go, matrix });
    }
}

/// Where a gain that is linear in time passes 0, given its values at two `times`. It is after the
/// first, and no later than the second.
fn break_even([first, second]: [f64; 2], [before, after]: [f64; 2]) -> f64 {
    let share = before / (before - after);
    let share = if share.is_nan() { 0.5 } else { share };
    (first + share * (second - first)).max(first.next_up()).min(second)
}
