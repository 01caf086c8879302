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

/// Where Picard steps fail, the grid is at most this many times finer than its round's.
const MOST_FALLBACK: f64 = 256.0;

/// Where rows keep changing, these steps take about so many passes, and so many more for each tick.
const TYPICAL_PASSES: f64 = 3000.0;
const TYPICAL_PASSES_PER_TICK: f64 = 10.0;

pub(super) struct Explicit<'a> {
    run: Run<'a>,
    grid: StepGrid<'a>,
    /// Roughly the passes over the whole horizon.
    passes: f64,
    /// `None` if the steps keep to the grid.
    adaptation: Option<Adaptation>,
}

impl<'a> Explicit<'a> {
    pub fn new(integration: &Integration, run: Run<'a>) -> Self {
        let (rate, horizon) = (integration.rate(), integration.horizon());
        let grid = StepGrid::new(integration, run, run.effort.fineness);
        let passes = grid.passes_between(0.0, horizon);
        let on_grid = Self { run, grid, passes, adaptation: None };
        let Some(aim) = run.effort.aim.filter(|_| !integration.dynamics().model.precise) else {
            return on_grid;
        };
        let budget = ErrorBudget::new(integration, run.layout, aim);

        // Picard steps meet the tolerance at once, so they stand in for a grid that would.
        let fine = StepGrid::new(integration, run, aim.fineness);
        let on_fine_grid = fine.passes_between(0.0, horizon);
        let by_picard =
            horizon * expected_work_per_time(run, rate, fine.typical_length(0.0, horizon));
        if !(by_picard < on_fine_grid && budget.is_above_rounding()) {
            return Self {
                adaptation: Some(Adaptation { budget, picard_credit: None }),
                ..on_grid
            };
        }
        let fallback = aim.fineness.min(MOST_FALLBACK * run.effort.fineness);
        Self {
            run,
            grid: StepGrid::new(integration, run, fallback),
            passes: by_picard.min(TYPICAL_PASSES + TYPICAL_PASSES_PER_TICK * rate * horizon),
            adaptation: Some(Adaptation { budget, picard_credit: Some(on_fine_grid) }),
        }
    }

    pub fn passes(&self) -> f64 {
        self.passes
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
