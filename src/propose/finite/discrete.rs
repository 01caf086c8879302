//! The steps of a discrete chain: one by one while its values change quickly, and then many at a
//! time by implicit steps.
//!
//! Those need values that are smooth in time. Values that oscillate are smooth along each residue
//! of their period, so the chain is unrolled by that.

use super::implicit::{Implicit, incoming_error};
use super::oscillation::{Layers, Pulse};
use super::stepping::step_until;
use super::work::{StepBudget, Work};
use crate::certify::finite::flow::Run;
use crate::certify::finite::integration::{DiscreteSteps, Integration};
use crate::model::unrolled::Unrolled;
use crate::runtime::{Halt, Halting};

/// The discrete steps between two looks at whether the values have mixed, which takes a pass
/// itself.
const STEPS_PER_LOOK: f64 = 32.0;

/// The single steps before the first trial of implicit ones. After a trial that doesn't get far, the
/// next *opening* is this many times as long.
const FIRST_OPENING: f64 = 256.0;
const OPENING_GROWTH: f64 = 3.0;

/// An opening shows the periods that it holds this many times.
const PERIODS_PER_OPENING: f64 = 32.0;

/// No longer period is looked for, since the search takes its square.
const LONGEST_PERIOD: usize = 10_000;

/// A trial is only made if the steps that are left would fill this many openings.
const OPENINGS_LEFT: f64 = 4.0;

/// Implicit steps may have the work of this many of them more than single steps would have taken.
const HEAD_START: f64 = 20.0;

/// The most of the values' own error that implicit steps carry as a relative one.
const MOST_INCOMING: f64 = 1e-3;

/// If no trial has succeeded by an opening of the first length, more single steps than the second
/// number aren't taken.
const LAST_OPENING: f64 = 1e7;
const MOST_SINGLE_STEPS: f64 = 1e9;

/// Takes a discrete chain to its last time.
pub(super) fn iterate<'a>(integration: &mut Integration<'a>, run: Run<'a>) -> Halting {
    let mut stepper = Stepper { steps: integration.discrete_steps(), run };
    let left = |integration: &Integration| integration.horizon() - integration.now();
    let mut opening = FIRST_OPENING;
    while left(integration) > OPENINGS_LEFT * opening && work(integration, run).is_some() {
        if opening > LAST_OPENING && left(integration) > MOST_SINGLE_STEPS {
            return Err(Halt::WorkLimit);
        }
        let period = stepper.open(integration, opening)?;
        let opened = integration.now();
        if period > 1 {
            let layers = stepper.layers(integration, period)?;
            let run = Run { focus: None, steer: try_implicit, ..run };
            integration.unroll(run, period, |layer, x| layers.guess(layer, x))?;
        } else {
            try_implicit(integration, run)?;
        }
        if integration.next_time().is_none() {
            return Ok(());
        }
        if integration.now() - opened < OPENINGS_LEFT * opening {
            opening *= OPENING_GROWTH;
        }
    }
    stepper.advance(integration, f64::INFINITY)
}

/// `None` if implicit steps can't be the cheaper.
fn work(integration: &Integration, run: Run) -> Option<Work> {
    Work::estimate(integration, integration.horizon() - integration.now(), run)
}

/// Takes implicit steps as far as they get with less work than single ones.
fn try_implicit<'a>(integration: &mut Integration<'a>, run: Run<'a>) -> Halting {
    let Some(Work { pass, step, .. }) = work(integration, run) else { return Ok(()) };
    if integration.next_time().is_none() {
        return Ok(());
    }
    let budget = StepBudget { fixed: HEAD_START * step, per_time: pass };
    let most_relative = incoming_error(integration, run).min(MOST_INCOMING) + run.effort.relative;
    Implicit::new(integration, run, most_relative)?.finish(integration, budget).map(drop)
}

/// Takes single steps, and reports the times that it passes.
struct Stepper<'a> {
    steps: DiscreteSteps<'a>,
    run: Run<'a>,
}

impl<'a> Stepper<'a> {
    /// Takes `count` steps, or as many as are left.
    fn advance(&mut self, integration: &mut Integration<'a>, count: f64) -> Halting {
        step_until(integration, self.run, integration.now() + count, |integration, time| {
            let count = (time - integration.now()).min(STEPS_PER_LOOK).ceil();
            integration.step_discretely(&mut self.steps, count as u32)
        })
    }

    /// Takes `count` steps, or as many as are left, and shows `watch` the values after each.
    fn watch(
        &mut self,
        integration: &mut Integration<'a>,
        count: usize,
        mut watch: impl FnMut(&Integration),
    ) -> Halting {
        for _ in 0..count {
            if integration.next_time().is_some() {
                integration.step_discretely(&mut self.steps, 1)?;
                integration.report();
                watch(integration);
            }
        }
        Ok(())
    }

    /// Takes about `count` steps, and returns the period that the values show at the end.
    fn open(&mut self, integration: &mut Integration<'a>, count: f64) -> Halting<usize> {
        let affordable = Unrolled::longest_period(integration.dynamics().model).min(LONGEST_PERIOD);
        let longest = ((count / PERIODS_PER_OPENING) as usize).min(affordable);
        let watched = Pulse::steps_to_show(longest);
        self.advance(integration, count - watched as f64)?;
        let mut pulse = Pulse::new(integration, self.run);
        self.watch(integration, watched, |integration| pulse.note(integration))?;
        pulse.period(longest, self.run.runtime)
    }

    /// Takes a few periods of steps, which show where the values of each residue are heading.
    fn layers(&mut self, integration: &mut Integration<'a>, period: usize) -> Halting<Layers> {
        let mut layers = Layers::new(integration.lanes().len(), period);
        self.watch(integration, layers.steps(), |integration| layers.note(integration.lanes()))?;
        Ok(layers)
    }
}
