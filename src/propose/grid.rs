//! Where the steps through a finite time fall.
//!
//! Half of the steps are even, and half grow geometrically with the time to go, since the best rows
//! change most often while that is short. Time is counted in ticks: multiples of `1 / λ`, where `λ`
//! is the largest exit rate.

use crate::numeric::UNDERFLOW;

/// The stretch of the last of the [`cuts`].
const LONGEST_LAST_STEP: f64 = 1.5;

/// A span of time to count steps in.
#[derive(Clone, Copy)]
pub(crate) struct Unit {
    /// The ticks in it.
    pub ticks: f64,
    /// Its length, on the scale on which steps are wanted.
    pub length: f64,
}

impl Unit {
    /// Gives the length of a step in ticks.
    pub const TICK: Self = Self { ticks: 1.0, length: 1.0 };
}

/// A grid of about `steps` steps over a horizon of `ticks`.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub ticks: f64,
    pub steps: f64,
    pub unit: Unit,
}

impl Grid {
    /// The length of the step that starts after `elapsed` ticks.
    pub fn step(&self, elapsed: f64) -> f64 {
        // Each of the two densities integrates to 1 over the horizon.
        let even = self.unit.ticks / self.ticks;
        let geometric = self.unit.ticks / ((elapsed + 1.0) * self.ticks.ln_1p());
        2.0 * self.unit.length / (self.steps * (even + geometric))
    }
}

/// The part of a grid's steps that lie in the first `elapsed` of its `ticks`.
pub(crate) fn part_of_steps(elapsed: f64, ticks: f64) -> f64 {
    (elapsed / ticks).midpoint(elapsed.ln_1p() / ticks.ln_1p())
}

/// Where a step of this `length` from `now` ends, on the way to a `limit`. It may be `stretch` times
/// as long if that takes it there, so that no sliver is left after it.
pub(crate) fn end_of_step(now: f64, length: f64, limit: f64, stretch: f64) -> f64 {
    if now + stretch * length >= limit { limit } else { now + length }
}

/// The ends of about `steps` steps from 0 to `length`, where `rate` is the largest exit rate.
pub(crate) fn cuts(length: f64, rate: f64, steps: usize) -> Vec<f64> {
    let ticks = (rate * length).max(1.0);
    let grid = Grid { ticks, steps: steps as f64, unit: Unit { ticks, length } };
    let mut cuts = vec![0.0];
    let mut now = 0.0;
    while now < length {
        let step = grid.step(ticks * (now / length)).max(UNDERFLOW);
        now = if steps == 1 { length } else { end_of_step(now, step, length, LONGEST_LAST_STEP) };
        cuts.push(now);
    }
    cuts
}
