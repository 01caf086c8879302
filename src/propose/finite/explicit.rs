//! Chooses the explicit steps over one horizon. A first round keeps to its grid, and a later one
//! follows the errors.

use super::adaptive::{Adaptation, AdaptiveSteps};
use super::budget::ErrorBudget;
use super::picard::expected_work_per_time;
use super::stepping::step_until;
use super::uniformisation::StepGrid;
use crate::certify::finite::flow::Run;
use crate::certify::finite::integration::Integration;
use crate::runtime::Halting;

/// Picard steps may have this many times the work of the grid that they stand in for, since to give
/// up wastes it all. But they get no more than the grid of one more round would take, which is about
/// the second number of times this round's.
const CREDIT: f64 = 2.0;
const MOST_CREDIT: f64 = 16.0;

/// They take about so many passes, and so many more for each tick, or fewer.
const TYPICAL_PASSES: f64 = 3000.0;
const TYPICAL_PASSES_PER_TICK: f64 = 10.0;

pub(super) struct Explicit<'a> {
    run: Run<'a>,
    grid: StepGrid<'a>,
    /// Roughly the passes over the whole horizon.
    passes: f64,
    /// The same for steps that meet the tolerance, which a round's grid may be too coarse for.
    needed_passes: f64,
    /// `None` if the steps keep to the grid.
    adaptation: Option<Adaptation>,
}

impl<'a> Explicit<'a> {
    /// Uniformisation alone, on the round's grid or with longer steps.
    pub fn new(integration: &Integration<'a>, run: Run<'a>) -> Self {
        let grid = StepGrid::new(integration, run, run.effort.fineness);
        let aim = run.effort.aim.filter(|_| !integration.dynamics().model.precise);
        let budget = aim.map(|aim| ErrorBudget::new(integration, run.layout, aim));
        let adaptation = budget.map(|budget| Adaptation { budget, picard_credit: None });
        let on_grid = |grid: StepGrid| grid.passes_between(0.0, integration.horizon());
        let needed = aim.map_or(grid, |aim| StepGrid::new(integration, run, aim.fineness));
        Self { run, grid, passes: on_grid(grid), needed_passes: on_grid(needed), adaptation }
    }

    /// The same with Picard steps, if those should be cheaper than a grid that meets the tolerance
    /// at once, as they do. They add `caution` times less error than should do. If they fail,
    /// so does [`advance`](Self::advance).
    pub fn with_picard_steps(&self, integration: &Integration<'a>, caution: f64) -> Option<Self> {
        let (run, budget) = (self.run, self.adaptation?.budget.stricter(caution));
        let (rate, horizon) = (integration.rate(), integration.horizon());
        let grid = StepGrid::new(integration, run, run.effort.aim?.fineness);
        let on_grid = self.needed_passes;
        let by_picard =
            horizon * expected_work_per_time(integration, run, grid.typical_length(0.0, horizon));
        let picard_credit = Some((CREDIT * on_grid).min(MOST_CREDIT * self.passes));
        let passes = by_picard.min(TYPICAL_PASSES + TYPICAL_PASSES_PER_TICK * rate * horizon);
        (by_picard < on_grid && budget.is_above_rounding()).then_some(Self {
            run,
            grid,
            passes,
            needed_passes: passes,
            adaptation: Some(Adaptation { budget, picard_credit }),
        })
    }

    pub fn passes(&self) -> f64 {
        self.passes
    }

    pub fn needed_passes(&self) -> f64 {
        self.needed_passes
    }

    /// Roughly the time that the first `passes` cover.
    pub fn time_covered_by(&self, passes: f64) -> f64 {
        self.grid.time_covered_by(passes)
    }

    /// Takes steps until the time `limit` is reached, or the last time reported.
    pub fn advance(&mut self, integration: &mut Integration<'a>, limit: f64) -> Halting {
        let Some(left) = &mut self.adaptation else { return self.grid.advance(integration, limit) };
        let mut steps = AdaptiveSteps::new(integration, self.run, self.grid, left);
        step_until(integration, self.run, limit, |integration, time| steps.step(integration, time))
    }
}
