//! Picard steps, for stretches in which best rows keep changing.
//!
//! A step proposes the Taylor polynomial of the solution under the rows that are best at its start.
//! [`crate::certify::finite::picard`] corrects that for the rows that change, and bounds the rest.

mod linearised;
mod side;
mod stride;

use side::SideSteps;
use stride::LONGEST_TICKS;

use super::budget::ErrorBudget;
use crate::certify::finite::flow::Run;
use crate::certify::finite::integration::Integration;
use crate::runtime::{Halt, Halting};

/// One step on one side takes about as long as this many passes of uniformisation, and this many
/// entries of a row for each state.
const PASSES_PER_STEP: f64 = 7.0;
const ENTRIES_PER_STATE: f64 = 32.0;

/// The sides meet after about this many steps, or later once that is a small part of the time so
/// far. Each meeting cuts a step short.
const STEPS_PER_LEG: f64 = 16.0;
const LEG_GROWTH: f64 = 0.5;
const MOST_TICKS_PER_LEG: f64 = 32.0;

/// A leg may take this many steps beyond its passes, to find the right length.
const SPARE_STEPS: f64 = 24.0;

/// Where uniformisation needs steps of `x` ticks, Picard steps have about this many times `x^(2/3)`,
/// since their error is of the third order in place of the second.
const TYPICAL_TICKS: f64 = 0.6;

/// They never gain on a grid with longer steps than this.
const LONGEST_REPLACED_TICKS: f64 = 0.5;

/// The passes in each unit of time, in place of a grid whose steps have this `length`.
pub(super) fn expected_work_per_time(integration: &Integration, run: Run, length: f64) -> f64 {
    let ticks = integration.rate() * length;
    if ticks > LONGEST_REPLACED_TICKS {
        return f64::INFINITY;
    }
    least_work_per_time(
        integration,
        run,
        TYPICAL_TICKS * ticks.powf(2.0 / 3.0) / integration.rate(),
    )
}

/// The passes in each unit of time, if steps are as long as they may be, up to this `length`.
pub(super) fn least_work_per_time(integration: &Integration, run: Run, length: f64) -> f64 {
    let sides = run.layout.sides().len() as f64;
    sides * passes_per_step(integration) / length.min(LONGEST_TICKS / integration.rate())
}

fn passes_per_step(integration: &Integration) -> f64 {
    let model = integration.dynamics().model;
    PASSES_PER_STEP + ENTRIES_PER_STATE * model.states as f64 / model.size as f64
}

/// Picard steps for all the sides of an integration. Each side has its own lengths.
pub(super) struct Picard<'a> {
    run: Run<'a>,
    sides: Vec<SideSteps<'a>>,
}

/// How the steps between two meetings of the sides went.
pub(super) struct LegReport {
    pub passes: f64,
    /// Whether the last steps were as long as they may be, so that rows hardly change.
    pub is_calm: bool,
}

impl<'a> Picard<'a> {
    /// Starts from the present values.
    pub fn new(integration: &Integration<'a>, run: Run<'a>, first_length: f64) -> Halting<Self> {
        let starts = run.layout.sides().iter().map(|&side| Ok((side, integration.centred(side)?)));
        let (dynamics, rate) = (integration.dynamics(), integration.rate());
        let sides = run.runtime.each(starts.collect::<Halting<Vec<_>>>()?, |(side, start)| {
            SideSteps::new(dynamics, side, run.runtime, rate, first_length, start)
        })?;
        Ok(Self { run, sides })
    }

    /// The time of the next meeting on the way to `time`.
    pub fn end_of_leg(&self, integration: &Integration, time: f64) -> f64 {
        let now = integration.now();
        let step = self.sides.iter().map(|side| side.stride.usual()).fold(0.0, f64::max);
        let grown = (LEG_GROWTH * now).min(MOST_TICKS_PER_LEG / integration.rate());
        let length = grown.max(STEPS_PER_LEG * step);
        if now + (1.0 + LEG_GROWTH) * length < time { now + length } else { time }
    }

    /// Takes the integration to the time `end`. It meets a work limit if that needs more than
    /// `most_passes`, and breaks down if the errors get out of hand. That happens to values which
    /// fall far below those of the other side, since errors spread by the worst rows.
    pub fn advance(
        &mut self,
        integration: &mut Integration<'a>,
        end: f64,
        budget: &ErrorBudget,
        most_passes: f64,
    ) -> Halting<LegReport> {
        let per_step = passes_per_step(integration);
        let most_steps =
            (most_passes / (per_step * self.sides.len() as f64) + SPARE_STEPS) as usize;
        let steps =
            self.run.runtime.each(&mut self.sides, |side| side.advance(end, budget, most_steps))?;
        if self.sides.iter().any(|side| side.enclosure().now() < end) {
            return Err(Halt::WorkLimit);
        }
        if !self.sides.iter().all(|side| side.keeps_to(budget)) {
            return Err(Halt::Breakdown);
        }
        integration.adopt(&Vec::from_iter(self.sides.iter().map(SideSteps::enclosure)))?;
        let passes = per_step * steps.iter().sum::<usize>() as f64;
        Ok(LegReport { passes, is_calm: self.sides.iter().all(|side| side.stride.is_calm()) })
    }
}
