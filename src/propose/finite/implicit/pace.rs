//! The length of each attempt at a step, and the error allowed to it.
//!
//! Roughness, kinks and costs are errors as multiples of the allowed one.

use super::series::Following;
use crate::numeric::UNDERFLOW;

/// The least relative error that a step is asked for; rounding is not far below.
pub(super) const FINEST_STEP: f64 = 1e-13;

/// A step may have what is left of the allowed error, over this many parts and this many more for
/// each step so far. Most use well below their part.
const FIRST_PARTS: f64 = 8.0;
const MORE_PARTS: f64 = 0.5;

/// Every kink of a transient counts in what is left after it, so such a run has many more steps.
const FIRST_PARTS_IN_DECAY: f64 = 24.0;

/// At least this part of the allowed error is taken to be left.
const LEAST_LEFT: f64 = 0.1;

/// After this many attempts, and this many more for each state, the allowed error grows as this
/// power of the attempts. So every run ends.
const PATIENCE: usize = 4000;
const PATIENCE_PER_STATE: usize = 40;
const IMPATIENCE_POWER: i32 = 8;

/// It also grows by this factor with each failure after this many in a row.
const LAXITY_GROWTH: f64 = 4.0;
const MOST_FAILURES: usize = 40;

/// A step may be this many times its stride, so that no sliver is left after it.
const LONGEST_LAST_STEP: f64 = 1.05;

/// Lengths aim at this error.
const AIM: f64 = 0.7;

/// A new stride lies within these multiples of the step that suggested it.
const STRIDE_CHANGE: [f64; 2] = [0.1, 20.0];

/// A smooth step says nothing of the stride unless it is longer than this fraction of it.
const TELLING_LENGTH: f64 = 0.5;

/// Roughness is taken to grow as at least this power of the length.
const LEAST_ORDER: f64 = 2.0;

/// The error from many small kinks grows as this power of the length. Below the least it limits
/// nothing, and above it changes the length within these multiples.
const KINK_ORDER: f64 = 3.0;
const LEAST_KINKS: f64 = 0.01;
const KINK_CHANGE: [f64; 2] = [0.5, 4.0];

/// A carried error flows for the whole of the next step, so a step may be only this many times as
/// long as one that cost all that it was allowed.
const CARRYING_GROWTH: f64 = 2.0;

/// After a failure and then a step that meets no switch, the next may be this many times as long.
const RECOVERY: f64 = 64.0;

/// An attempt after a failure has a length within these multiples, unless it ends at a switch.
const RETRY_CHANGE: [f64; 2] = [0.1, 0.8];

/// One that ends at a switch is at most this fraction as long.
const LONGEST_RETRY: f64 = 0.95;

/// Why an attempt has failed.
#[derive(Clone, Copy)]
pub(super) enum Failure {
    /// A frozen row stops being the best at this fraction of the step.
    Switch(f64),
    /// Other rows are better throughout.
    WrongRows,
    /// Its polynomial is this rough.
    Rough(f64),
    /// It has many small kinks, which come to this.
    Kinked(f64),
    Unexplained,
}

/// How a step that was taken has gone.
pub(super) struct Taken {
    pub kinks: f64,
    /// Whether some frozen row had been beaten by its end.
    pub has_switched: bool,
    /// Its cost, if it left an error to carry.
    pub carrying: Option<f64>,
}

pub(super) struct Pace {
    /// The relative error allowed to all steps together.
    pub allowed: f64,
    first_parts: f64,
    degree: f64,
    patience: usize,
    attempts: usize,
    steps: usize,
    /// The length that the polynomials suit.
    stride: f64,
    /// What kinks and failures have shown of the length, apart from the stride.
    limit: f64,
    /// Why the last attempt failed, if it did.
    failure: Option<Failure>,
    failed_length: f64,
    failures_in_a_row: usize,
    /// The factor on the allowed error, which rises where no length can meet that.
    laxity: f64,
}

impl Pace {
    pub fn new(
        allowed: f64,
        following: Following,
        stride: f64,
        degree: usize,
        states: usize,
    ) -> Self {
        Self {
            allowed,
            first_parts: match following {
                Following::Decay => FIRST_PARTS_IN_DECAY,
                Following::Growth | Following::EveryState => FIRST_PARTS,
            },
            degree: degree as f64,
            patience: PATIENCE + PATIENCE_PER_STATE * states,
            attempts: 0,
            steps: 0,
            stride,
            limit: f64::INFINITY,
            failure: None,
            failed_length: 0.0,
            failures_in_a_row: 0,
            laxity: 1.0,
        }
    }

    /// The time at which the next attempt ends, on the way from `now` to `end`, and the relative
    /// error allowed to it after so much has been `spent`.
    pub fn next(&mut self, now: f64, end: f64, spent: f64) -> [f64; 2] {
        self.attempts += 1;
        let is_last = now + (LONGEST_LAST_STEP * self.stride).min(self.limit) >= end;
        let until = if is_last { end } else { (now + self.due()).max(now.next_up()) };

        let left = (self.allowed - spent).max(LEAST_LEFT * self.allowed);
        let part = left / (self.first_parts + MORE_PARTS * self.steps as f64);
        let overdue = (self.attempts as f64 / self.patience as f64).max(1.0);
        [until, part.max(FINEST_STEP) * overdue.powi(IMPATIENCE_POWER) * self.laxity]
    }

    /// The length that suits the next attempt.
    pub fn due(&self) -> f64 {
        self.stride.min(self.limit)
    }

    /// Single steps have crossed this `length`, and with it what had made attempts fail.
    pub fn note_crossing(&mut self, length: f64) {
        (self.failure, self.failures_in_a_row) = (None, 0);
        (self.stride, self.limit) = (self.stride.max(length), RECOVERY * length);
    }

    pub fn note_roughness(&mut self, length: f64, roughness: f64) {
        if roughness > 1.0 || length > TELLING_LENGTH * self.stride {
            self.stride = length * change(roughness, self.degree, STRIDE_CHANGE);
        }
    }

    pub fn note_step(&mut self, length: f64, step: Taken) {
        self.steps += 1;
        self.failures_in_a_row = 0;
        self.limit = match self.failure.take() {
            Some(Failure::Switch(_)) if step.has_switched => f64::INFINITY,
            Some(Failure::Switch(_)) => RECOVERY * length,
            _ if step.kinks > LEAST_KINKS => length * change(step.kinks, KINK_ORDER, KINK_CHANGE),
            Some(_) if !step.has_switched => RECOVERY * length,
            _ => f64::INFINITY,
        };
        if let Some(cost) = step.carrying {
            self.limit = self.limit.min(length * CARRYING_GROWTH / cost.clamp(UNDERFLOW, 1.0));
        }
    }

    /// Returns the fraction of the `length` that the next attempt may have.
    pub fn note_failure(&mut self, length: f64, failure: Failure) -> f64 {
        self.failures_in_a_row += 1;
        if self.failures_in_a_row > MOST_FAILURES {
            self.laxity *= LAXITY_GROWTH;
        }
        let is_repeated = matches!(self.failure, Some(Failure::WrongRows));
        let fraction = match failure {
            Failure::Switch(fraction) => fraction.min(LONGEST_RETRY),
            Failure::WrongRows if !is_repeated => 1.0,
            Failure::Rough(roughness) => {
                change(roughness, self.order(length, roughness), RETRY_CHANGE)
            }
            Failure::Kinked(kinks) => change(kinks, KINK_ORDER, RETRY_CHANGE),
            Failure::WrongRows | Failure::Unexplained => 0.5,
        };
        (self.limit, self.failure, self.failed_length) = (fraction * length, Some(failure), length);
        fraction
    }

    /// The power of the length by which the `roughness` goes. It is low while a step is too long to
    /// follow some transient at all, which a second failure shows.
    fn order(&self, length: f64, roughness: f64) -> f64 {
        let Some(Failure::Rough(before)) = self.failure else { return self.degree };
        let seen = (before / roughness).ln() / (self.failed_length / length).ln();
        seen.min(self.degree).max(LEAST_ORDER)
    }
}

/// The factor on a length that brings an `error` of this `order` to the aim, `within` limits.
fn change(error: f64, order: f64, [least, most]: [f64; 2]) -> f64 {
    (AIM / error.max(UNDERFLOW)).powf(1.0 / order).max(least).min(most)
}
