//! Takes enclosures of a value through time in one model, by steps that a caller chooses.

use std::ops::Range;

use super::integration::{Arrive, Integration};
use super::moving::Motion;
use crate::certify::operator::Layout;
use crate::model::Dynamics;
use crate::numeric::Lanes;
use crate::query::{Effort, Focus};
use crate::runtime::{Halting, Runtime};

/// Chooses the steps of an integration. It must serve every lifetime and can capture nothing, so
/// what it gets from one integration can never be handed to another.
pub(crate) type Steer = for<'a> fn(&mut Integration<'a>, Run<'a>) -> Halting;

/// One run of a solver: what it computes, and how hard it tries. Only the layout bears on a bound.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub runtime: &'a Runtime<'a>,
    pub layout: Layout,
    pub steer: Steer,
    pub effort: Effort,
    /// For the lower side and the upper, where only the answer under one initial law is wanted.
    pub focus: Option<&'a [Focus<'a>; 2]>,
    /// The part of the round's progress that this run fills.
    pub progress: [f64; 2],
    /// How long the values have evolved under the same dynamics already.
    pub elapsed: f64,
}

impl Run<'_> {
    /// Part `index` of `count` runs in a row, which share the progress and the allowed error.
    pub fn part(self, index: usize, count: usize) -> Self {
        Self { effort: self.effort.shared(count), ..self.during(index..index + 1, count) }
    }

    /// The same run, for the `steps` out of `count` in its progress.
    pub fn during(self, steps: Range<usize>, count: usize) -> Self {
        let [start, end] = self.progress;
        let at = |step: usize| start + (end - start) * step as f64 / count as f64;
        Self { progress: [at(steps.start), at(steps.end)], ..self }
    }

    /// Notes that this `fraction` of the run is done.
    pub fn reach(&self, fraction: f64) {
        let [start, end] = self.progress;
        self.runtime.reach(start + (end - start) * fraction);
    }
}

/// Turns `values`, which enclose a terminal function and have a spare last entry, into enclosures
/// of the value at the last of the increasing `times`. Calls `arrive` at each time, with its index.
///
/// Lemma "Flow": whatever `run.steer` does, all that `arrive` receives is valid, and so are the
/// `values` if the result is `Ok`. After an `Err` they mean nothing.
pub(crate) fn integrate(
    run: Run,
    dynamics: Dynamics,
    values: &mut Vec<Lanes>,
    times: &[f64],
    arrive: &mut Arrive,
) -> Halting {
    let motion = Motion::new(dynamics, run.layout, values);
    let mut integration = Integration::new(&motion, run.layout, run.runtime, values, times, arrive);
    integration.report();
    if integration.next_time().is_some() {
        (run.steer)(&mut integration, run)?;
    }
    integration.finish()
}
