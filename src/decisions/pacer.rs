//! Chooses the steps of one march, and where it may stop.

use super::game::Game;
use super::march::{GameMarch, Progression};
use super::tracks::{LEAST_SIZE, Tracks};
use crate::certify::finite::poisson::Poisson;
use crate::numeric::{Lanes, UNIT_ROUNDOFF};
use crate::runtime::{Halting, Runtime};
use crate::sets::Time;

/// The most Poisson ticks in a step, which is also how often a policy may change within that many.
const MOST_TICKS: f64 = 4096.0;

/// Each step earns an allowance of one over so many, or over the number of steps so far.
const EXPECTED_STEPS: f64 = 64.0;

/// The relative gap that rounding adds in each tick.
const ROUNDING_GAP: f64 = 256.0 * UNIT_ROUNDOFF;

/// The part of a step's allowance for the terms that its Poisson sums leave out.
const TRUNCATION_PART: f64 = 1e-3;

/// A march looks whether it can stop once its time to go has grown by this factor, from so many ticks on.
const LOOK_AFTER: f64 = 1.25;
const FIRST_LOOK: f64 = 128.0;

/// How one march is to go.
#[derive(Clone, Copy)]
pub(super) struct Orders {
    pub tracks: Tracks,
    /// The time to go at which it is cut short.
    pub end: f64,
    /// The gap of each state may be this share of its value plus the `floor`. Without one, the greatest
    /// value so far serves.
    pub aim: f64,
    pub floor: Option<f64>,
}

/// Chooses the steps of one march.
pub(super) struct Pacer<'a> {
    game: Game<'a>,
    /// They increase, and are finite.
    times: &'a [f64],
    runtime: &'a Runtime<'a>,
    orders: Orders,
    /// The length of the next continuous step.
    length: f64,
    steps: f64,
    /// The relative gap that the steps so far may have left.
    allowance: f64,
    /// The greatest size of a value so far.
    greatest: f64,
}

impl<'a> Pacer<'a> {
    pub fn new(game: Game<'a>, times: &'a [f64], runtime: &'a Runtime<'a>, orders: Orders) -> Self {
        Self {
            game,
            times,
            runtime,
            orders,
            length: 1.0 / game.pace(),
            steps: 0.0,
            allowance: 0.0,
            greatest: 0.0,
        }
    }

    /// Calls `record` until it has kept the values at each time, which it must if they are required.
    pub fn run(
        &mut self,
        march: &mut GameMarch,
        mut record: impl FnMut(&GameMarch, &Progression, bool) -> bool,
    ) -> Halting {
        let Self { game, times, runtime, .. } = *self;
        let is_discrete = game.choices().time() == Time::Discrete;
        let mut next_look = FIRST_LOOK / game.pace();
        let mut is_decided = false;
        for &time in times {
            loop {
                let to_go = march.now.to_go;
                runtime.reach(to_go / self.last_time());
                if to_go == time && to_go > 0.0 {
                    record(march, &march.now, true);
                    break;
                } else if !std::mem::replace(&mut is_decided, true) {
                    march.decide()?;
                }
                let is_cut =
                    time > self.orders.end && to_go >= self.on_grid(self.orders.end) || time == 0.0;
                if is_cut || to_go >= next_look {
                    if record(march, &march.extrapolated(time), is_cut) {
                        break;
                    }
                    next_look = LOOK_AFTER * to_go;
                }
                if is_discrete {
                    march.take_step();
                } else if self.on_grid(time) > to_go {
                    march.now = self.step(march, self.on_grid(time.min(self.orders.end)))?;
                } else {
                    let (rows, terms) = (march.free_rows()?, terms_within(0.0));
                    record(march, &march.stepped(&march.now.values, time, &rows, terms)?, true);
                    break;
                }
                is_decided = false;
            }
        }
        Ok(())
    }

    /// The last multiple of the horizon's last bit up to `time`. Steps end on those, so their lengths are exact.
    fn on_grid(&self, time: f64) -> f64 {
        time - time % self.grid()
    }

    /// The time to go at which the march ends.
    fn last_time(&self) -> f64 {
        self.times[self.times.len() - 1].min(self.orders.end)
    }

    fn grid(&self) -> f64 {
        let last = self.last_time();
        last.next_up() - last
    }

    /// A step towards `until` that is as long as its gap allows.
    fn step(&mut self, march: &GameMarch, until: f64) -> Halting<Progression> {
        let (pace, Progression { to_go: from, values }) = (self.game.pace(), &march.now);
        let rows = march.free_rows()?;
        self.greatest = self.greatest.max(greatest_size(values));
        let gap_before = self.gap(values);
        self.length = self.length.min(MOST_TICKS / pace);
        loop {
            let end = self.on_grid((from + self.length).min(until)).max(from + self.grid());
            let length = end - from;
            let share = length / self.last_time() + 1.0 / self.steps.max(EXPECTED_STEPS);
            let earned = self.orders.aim * share / 4.0 + ROUNDING_GAP * (16.0 + pace * length);
            let room = (self.allowance - gap_before).max(0.0) + earned;
            let terms =
                terms_within(TRUNCATION_PART * earned * self.orders.floor.unwrap_or(self.greatest));
            let next = march.stepped(values, end, &rows, &terms)?;
            let mut added = self.gap(&next.values) - gap_before;
            if added > room {
                // Old gaps also grow beside values that shrink, and no shorter step helps with that.
                let closed: Vec<Lanes> =
                    values.iter().map(|v| Lanes([v[0], v[0], v[2], v[2]])).collect();
                added = added.min(self.gap(&march.stepped(&closed, end, &rows, &terms)?.values));
            }
            if added <= room || length <= self.grid() {
                // The gap of a step that has a switch in it grows as the square of its length.
                if 5.0 * added <= room + earned {
                    self.length = self.length.max(2.0 * length);
                }
                (self.allowance, self.steps) = (gap_before + room, self.steps + 1.0);
                return Ok(next);
            }
            self.length = length * (room / added).sqrt().clamp(0.125, 0.5);
        }
    }

    /// The greatest relative gap between the two ends of any of the `values`.
    fn gap(&self, values: &[Lanes]) -> f64 {
        let values = &values[..self.game.choices().states];
        let greatest = || self.greatest.max(greatest_size(values));
        let floor = self.orders.floor.unwrap_or_else(greatest).max(LEAST_SIZE);
        let gap =
            |value: &Lanes| (value[1] - value[0]).min(value[3] - value[2]) / (size(*value) + floor);
        values.iter().map(gap).fold(0.0, f64::max)
    }
}

/// How far a `value` is from the nearer of its origins.
fn size(value: Lanes) -> f64 {
    value[0].abs().min(value[2].abs())
}

fn greatest_size(values: &[Lanes]) -> f64 {
    values.iter().map(|value| value[0].abs().max(value[1].abs())).fold(0.0, f64::max)
}

/// Proposes the fewest terms of a Poisson sum that leave out no more than `allowed`, or nothing that shows.
fn terms_within(allowed: f64) -> impl Fn(&Poisson, f64) -> usize {
    /// The least share of the curvature that is worth a term.
    const FINEST: f64 = 1e-40;
    move |poisson, curvature| {
        let allowed = (allowed / curvature).max(if allowed > 0.0 { FINEST } else { UNIT_ROUNDOFF });
        poisson.tails.partition_point(|tail| tail.quadratic > allowed)
    }
}
