//! How much error the steps through one horizon may have gathered by each time.
//!
//! An error is measured by its *share*: its ratio to what is bearable in a value of that size.

use crate::certify::finite::integration::Integration;
use crate::certify::operator::Layout;
use crate::numeric::{UNDERFLOW, UNIT_ROUNDOFF};
use crate::propose::grid::part_of_steps;
use crate::query::{Bearable, ErrorAim, Side};

/// This share is free from the start, since errors often fade or stay in a few states.
const OPENING_SHARE: f64 = 0.45;

/// This much more becomes free along the horizon.
const GRADUAL_SHARE: f64 = 0.3;

/// The greatest error, and their mean, are tolerated up to this many times the level.
const CEILING: f64 = 2.0;
const MEAN_CEILING: f64 = 1.25;

/// One step may use this part of what is free in a state.
const STEP_PART: f64 = 0.5;

/// Where nothing is, it may still use this part of what has become free since the state's row last
/// changed, over at most so many steps.
const LEAST_PART: f64 = 0.5;
const MOST_SAVED_STEPS: f64 = 8.0;

/// A margin may take this part of what becomes free during a step.
const MARGIN_PART: f64 = 0.15;

/// No step can be expected to lose less to rounding than these parts of a value, once and for each
/// tick, or less than this to underflow.
const STEP_ROUNDING: f64 = 4.0 * UNIT_ROUNDOFF;
const TICK_ROUNDING: f64 = 256.0 * UNIT_ROUNDOFF;
const STEP_UNDERFLOW: f64 = 1e6 * UNDERFLOW;

/// The bearable error must cover the rounding of this many steps, if they are to follow it.
const FEWEST_ROUNDED_STEPS: f64 = 500.0;

#[derive(Clone, Copy)]
pub(super) struct ErrorBudget {
    aim: ErrorAim,
    layout: Layout,
    /// `λ`.
    rate: f64,
    horizon: f64,
    /// A size that no value will exceed, or 0 if none is known.
    far_end: f64,
    /// The share that is left of the errors from before this horizon.
    inherited: f64,
}

/// The shares of all states' errors.
#[derive(Clone, Copy, Default)]
pub(super) struct Shares {
    pub greatest: f64,
    /// Errors spread as they age, so this is about what will last of them.
    pub mean: f64,
}

impl ErrorBudget {
    /// It must [`follow`](Self::follow) the present errors before it can judge a step.
    pub fn new(integration: &Integration, layout: Layout, aim: ErrorAim) -> Self {
        let (rate, horizon) = (integration.rate(), integration.horizon());
        let sizes =
            integration.mixing_envelope().map(|[least, greatest]| least.abs().max(greatest.abs()));
        let far_end = sizes.map_or(0.0, |sizes| sizes[0]);
        Self { aim, layout, rate, horizon, far_end, inherited: f64::INFINITY }
    }

    /// A budget that is so many `times` less, for answers that can bear the same.
    pub fn stricter(self, times: f64) -> Self {
        let bearable = self.aim.bearable.map(|old| old.with_errors(|error| error / times));
        let aim = ErrorAim { bearable, strictness: self.aim.strictness * times, ..self.aim };
        Self { aim, ..self }
    }

    /// How many times less the budget is than what the answers can bear.
    pub fn strictness(&self) -> f64 {
        self.aim.strictness
    }

    /// Whether rounding leaves room for many steps.
    pub fn is_above_rounding(&self) -> bool {
        let relative = |&side: &Side| self.aim.bearable[side as usize].relative;
        let rounding =
            FEWEST_ROUNDED_STEPS * STEP_ROUNDING + self.rate * self.horizon * TICK_ROUNDING;
        self.layout.sides().iter().all(|side| relative(side) > rounding)
    }

    /// The shares of the errors at the time reached.
    pub fn shares(&self, integration: &Integration) -> Shares {
        let mut shares = Shares::default();
        for &side in self.layout.sides() {
            let errors =
                integration.values(side).map(|value| (value.high, (value.high - value.low) / 2.0));
            let own = self.shares_on(side, errors);
            shares = Shares {
                greatest: shares.greatest.max(own.greatest),
                mean: shares.mean.max(own.mean),
            };
        }
        shares
    }

    /// The same for the `values` of one side, each with its error.
    pub fn shares_on(&self, side: Side, values: impl Iterator<Item = (f64, f64)>) -> Shares {
        let bearable = self.aim.bearable[side as usize];
        let (mut greatest, mut sum, mut states) = (0.0, 0.0, 0.0);
        for (value, error) in values {
            let share = error / bearable.at(value, self.far_end);
            greatest = if greatest > share { greatest } else { share };
            (sum, states) = (sum + share, states + 1.0);
        }
        Shares { greatest, mean: sum / states }
    }

    /// The share that errors may have at `time`. The gradual part comes as the steps of a grid do.
    pub fn level(&self, time: f64) -> f64 {
        let passed = part_of_steps(self.rate * time, self.rate * self.horizon);
        self.inherited + OPENING_SHARE + GRADUAL_SHARE * passed
    }

    /// How many times what is tolerated at `time` the `shares` are.
    pub fn overdraft(&self, shares: Shares, time: f64) -> f64 {
        (shares.greatest / CEILING).max(shares.mean / MEAN_CEILING) / self.level(time)
    }

    /// Inherited errors that have faded leave no room for new ones.
    pub fn follow(&mut self, shares: Shares) {
        self.inherited = self.inherited.min(shares.greatest);
    }

    /// How many times what it may a step between two times has added, from shares `before` to
    /// those `after`.
    pub fn excess(&self, [start, end]: [f64; 2], before: Shares, after: Shares) -> f64 {
        let gradual = self.level(end) - self.level(start);
        let free = (self.level(end) - before.greatest).max(gradual);
        let free_for_all = free.min(gradual + STEP_PART * OPENING_SHARE);
        ((after.greatest - before.greatest) / free)
            .max((after.mean - before.mean) / free_for_all)
            .max(0.0)
    }

    /// What a step on one side between two times may add in each state, if rows change in this
    /// `bent_part` of the states.
    pub fn step(&self, side: Side, [start, end]: [f64; 2], bent_part: f64) -> StepAllowance {
        let level = self.level(end);
        let gradual = level - self.level(start);
        StepAllowance {
            bearable: self.aim.bearable[side as usize],
            far_end: self.far_end,
            level,
            least: LEAST_PART * gradual * bent_part.recip().min(MOST_SAVED_STEPS),
            margin: MARGIN_PART * gradual,
            rounding: STEP_ROUNDING + self.rate * (end - start) * TICK_ROUNDING,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct StepAllowance {
    bearable: Bearable,
    far_end: f64,
    /// Three shares, and a part of the value.
    level: f64,
    least: f64,
    margin: f64,
    rounding: f64,
}

impl StepAllowance {
    /// What a state is allowed, if it has this `value` and this `error` already.
    #[inline(always)]
    pub fn of(&self, value: f64, error: f64) -> Allowed {
        let bearable = self.bearable.at(value, self.far_end);
        let free = STEP_PART * (self.level * bearable - error);
        let least = self.least * bearable;
        let rounding = self.rounding * value.abs() + STEP_UNDERFLOW;
        Allowed {
            error: rounding + if free > least { free } else { least },
            margin: self.margin * bearable,
        }
    }
}

pub(super) struct Allowed {
    /// The new error that the state may get.
    pub error: f64,
    /// What may be added to its error for the sake of speed.
    pub margin: f64,
}
