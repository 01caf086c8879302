//! The grid, ticks and terms of the steps of uniformisation.
//!
//! The two Poisson sums agree while one matrix is best throughout a step, and part by about
//! `h² / N` where a best row changes. So the steps decide the width, and a precise chain needs only
//! one.

use super::stepping::step_until;
use crate::certify::finite::flow::Run;
use crate::certify::finite::integration::Integration;
use crate::certify::finite::poisson::Poisson;
use crate::certify::finite::uniformisation::Uniformisation;
use crate::numeric::UNDERFLOW;
use crate::propose::grid::{Grid, Unit, end_of_step};
use crate::runtime::Halting;

/// The most ticks in one step, which keeps the table of weights small.
const MOST_TICKS: f64 = 32_768.0;

/// The fewest ticks in one step. With one, the nested sum could hardly change its rows.
const FEWEST_TICKS: usize = 2;

/// The first grid has this many steps for each standard deviation of the number of ticks, so that
/// the terms which each step takes beyond its mean add little to the work.
const STEPS_PER_DEVIATION: f64 = 0.25;

/// The first grid has no fewer and no more steps than these. Later rounds refine it if they must.
const FIRST_STEPS: [f64; 2] = [0.5, 8.0];

/// An error in a fast state soon fades, but not if it arises in a last step of several ticks. So
/// against recent errors such a grid is *mirrored*: as fine at its end as at its start. The rest of
/// it can then be this many times coarser.
const LEAST_MIRRORED_TICKS: f64 = 1.0;
const MIRRORED_GAIN: f64 = 3.0;

/// The stretch of a last step.
const LONGEST_LAST_STEP: f64 = 1.2;

/// With no ticks to spare the iterates can oscillate, and the best rows with them. So an imprecise
/// chain takes this fraction more than `λh`, up to [`MOST_SPARE_TICKS`].
const SPARE_FRACTION: f64 = 0.4;
const MOST_SPARE_TICKS: f64 = 8.0;

/// A precise chain spares only enough to cover the rounding of `λh`.
const PRECISE_SPARE_TICKS: f64 = 1e-9;

/// A step takes about this many terms however short it is, and this many more for each standard
/// deviation of its ticks.
const EXTRA_TERMS: f64 = 10.0;

/// The terms that are left out may take this part of the least error that is bearable.
const TAIL_PART: f64 = 0.1;

/// The planned steps of uniformisation over one horizon.
#[derive(Clone, Copy)]
pub(super) struct StepGrid<'a> {
    run: Run<'a>,
    /// `λ`.
    rate: f64,
    horizon: f64,
    /// The times to report.
    times: &'a [f64],
    fineness: f64,
    precise: bool,
    is_mirrored: bool,
}

impl<'a> StepGrid<'a> {
    pub fn new(integration: &Integration<'a>, run: Run<'a>, fineness: f64) -> Self {
        let precise = integration.dynamics().model.precise;
        let (rate, horizon) = (integration.rate(), integration.horizon());
        let times = integration.times();
        let plain = Self { run, rate, horizon, times, fineness, precise, is_mirrored: false };
        let are_errors_recent = run.effort.aim.is_some_and(|aim| aim.are_errors_recent);
        let has_long_steps = || rate * plain.typical_length(0.0, horizon) > LEAST_MIRRORED_TICKS;
        Self { is_mirrored: are_errors_recent && has_long_steps(), ..plain }
    }

    /// Takes steps until the time `limit` is reached, or the last time reported.
    pub fn advance(&self, integration: &mut Integration<'a>, limit: f64) -> Halting {
        let mut method = integration.uniformisation();
        step_until(integration, self.run, limit, |integration, time| {
            self.step(integration, &mut method, self.step_length(integration.now(), time), time)
        })
    }

    /// Takes one step of about this `length` toward `time`.
    pub fn step(
        &self,
        integration: &mut Integration<'a>,
        method: &mut Uniformisation<'a>,
        length: f64,
        time: f64,
    ) -> Halting {
        let now = integration.now();
        let length = length.min(MOST_TICKS / self.rate);
        let end = end_of_step(now, length, time, LONGEST_LAST_STEP);
        let effort = self.run.effort;
        let floor = effort.aim.map_or(effort.floor, |aim| {
            TAIL_PART * aim.bearable[0].floor.min(aim.bearable[1].floor)
        });
        // Each of the two sums may lose half of this step's part of the negligible error.
        let floor = floor * ((end - now) / self.horizon) / 2.0;
        integration.uniformise(method, end, self.ticks(end - now), |poisson, curvature| {
            terms(poisson, floor / curvature.max(UNDERFLOW))
        })
    }

    /// Roughly the time that the first `passes` cover. A fine grid spends many on each tick.
    pub fn time_covered_by(&self, passes: f64) -> f64 {
        let first_ticks = self.rate * self.step_length(0.0, self.horizon);
        passes / self.rate * (EXTRA_TERMS * first_ticks).min(1.0)
    }

    /// Roughly how many passes the grid takes between two times.
    pub fn passes_between(&self, start: f64, end: f64) -> f64 {
        let length = self.typical_length(start, end);
        (end - start) / length * self.passes_of_step(length)
    }

    /// The length of its steps halfway between them.
    pub fn typical_length(&self, start: f64, end: f64) -> f64 {
        self.step_length(start.midpoint(end), f64::INFINITY).min(end - start)
    }

    /// Roughly how many one step of this `length` takes.
    pub fn passes_of_step(&self, length: f64) -> f64 {
        let ticks = self.rate * length;
        ticks + EXTRA_TERMS * (ticks.sqrt() + 1.0)
    }

    /// The length of the grid's step from `now`, on the way to `time`.
    pub fn step_length(&self, now: f64, time: f64) -> f64 {
        let elapsed = self.run.elapsed;
        let (age, fineness) = if self.is_mirrored {
            ((elapsed + now).min(time - now), (self.fineness / MIRRORED_GAIN).max(1.0))
        } else {
            (elapsed + now, self.fineness)
        };
        let ticks = self.rate * (elapsed + self.horizon);
        if self.precise || ticks < UNDERFLOW {
            return MOST_TICKS / self.rate;
        }
        let [fewest, most] = FIRST_STEPS;
        let steps = (STEPS_PER_DEVIATION * ticks.sqrt()).clamp(fewest, most);
        let first_grid = Grid { ticks, steps, unit: Unit::TICK };
        let coarse = first_grid.step(self.rate * age).min(ticks);
        // The first round's steps have ended at each time to report too, and its errors show that.
        let coarse =
            if fineness > 1.0 { coarse.min(self.rate * self.spacing(now)) } else { coarse };
        // A step of `x` ticks leaves an error of about `x²` below one tick, and `x` above.
        let error = coarse.min(coarse * coarse) / fineness;
        error.max(error.sqrt()).min(MOST_TICKS) / self.rate
    }

    /// The distance between the times to report on either side of `now`, or the mean distance up to
    /// the later one if that is more. Two times may be a single float apart.
    fn spacing(&self, now: f64) -> f64 {
        let (earlier, later) = self.times.split_at(self.times.partition_point(|&time| time <= now));
        let Some(next) = later.first() else { return f64::INFINITY };
        (next - earlier.last().unwrap_or(&0.0)).max(next / (earlier.len() + 1) as f64)
    }

    fn ticks(&self, length: f64) -> usize {
        let needed = self.rate * length;
        let spare = if self.precise {
            PRECISE_SPARE_TICKS
        } else {
            (SPARE_FRACTION * needed).min(MOST_SPARE_TICKS)
        };
        ((needed + spare).ceil() as usize).max(FEWEST_TICKS)
    }
}

/// The fewest terms, from the mean on, after which the quadratic tail is at most `limit`.
fn terms(poisson: &Poisson, limit: f64) -> usize {
    poisson.tails.partition_point(|tail| tail.quadratic > limit).max(poisson.mean)
}
