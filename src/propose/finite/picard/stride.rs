//! The lengths of one side's Picard steps.
//!
//! A change of row costs little if the step ends soon after it. So where one change is too strong
//! for the usual length, only that step is cut short.

use crate::propose::grid::end_of_step;

/// The ticks of the longest step. Beyond that a straight line overshoots the errors of fast states.
pub(super) const LONGEST_TICKS: f64 = 1.5;

/// The stretch of a last step.
const LONGEST_LAST_STEP: f64 = 1.15;

/// Steps aim at this part of the error that they may add.
const SAFETY: f64 = 0.6;

/// A step's error grows as the cube of its length. It varies widely from one step to the next, so
/// the usual length follows it by a smaller power.
const ORDER: f64 = 3.0;
const SLUGGISH_ORDER: f64 = 6.0;

/// No length is changed by more than these factors at once.
const LEAST_FACTOR: f64 = 0.05;
const MOST_FACTOR: f64 = 2.0;

/// A step that is tried again is at most this part of what it was.
const LONGEST_RETRY: f64 = 0.9;

/// After an excess that no change of row explains, it is at most the second part.
const HOPELESS_EXCESS: f64 = 1e9;
const HOPELESS_RETRY: f64 = 0.25;

/// After a step has been cut, the usual length is at most this many times what was left of it.
const REBOUND: f64 = 1.5;

/// So many steps of the greatest length in a row are a calm.
const CALM_STEPS: usize = 4;

/// The steps have stalled once so many in a row have been below this part of the greatest length. No change
/// of row needs that for long.
const MOST_TINY_STEPS: usize = 12;
const TINY_PART: f64 = 1e-7;

pub(super) struct Stride {
    usual: f64,
    longest: f64,
    /// The length of the next step, if the last was rejected.
    cut: Option<f64>,
    longest_in_a_row: usize,
    tiny_in_a_row: usize,
}

impl Stride {
    /// `rate` is `λ`.
    pub fn new(first_length: f64, rate: f64) -> Self {
        let longest = LONGEST_TICKS / rate;
        Self {
            usual: first_length.min(longest),
            longest,
            cut: None,
            longest_in_a_row: 0,
            tiny_in_a_row: 0,
        }
    }

    pub fn usual(&self) -> f64 {
        self.usual
    }

    pub fn is_calm(&self) -> bool {
        self.longest_in_a_row >= CALM_STEPS
    }

    pub fn has_stalled(&self) -> bool {
        self.tiny_in_a_row >= MOST_TINY_STEPS
    }

    /// Where the next step from `now` ends, on the way to the time `limit`.
    pub fn end(&self, now: f64, limit: f64) -> f64 {
        match self.cut {
            Some(length) => (now + length).min(limit),
            None => end_of_step(now, self.usual, limit, LONGEST_LAST_STEP),
        }
    }

    /// Learns from a step of this `length` that has added `excess` times the error that it may,
    /// and whose polynomial has left out `roughness` times what it may.
    pub fn accept(&mut self, length: f64, excess: f64, roughness: f64) {
        let excess = excess.max(if roughness > 1.0 { SAFETY * roughness } else { 0.0 });
        let suited = length * factor(excess, SLUGGISH_ORDER);
        // A step that was cut short says nothing against a longer one.
        let was_cut = self.cut.take().is_some() || (length < self.usual && excess < SAFETY);
        self.usual = if was_cut { suited.max(self.usual) } else { suited }.min(self.longest);
        self.count();
    }

    /// Learns from one that would have added too much. Each of its `bends` is the part of the step
    /// before a row changes, and the excess in that state.
    pub fn reject(&mut self, length: f64, excess: f64, bends: impl Iterator<Item = (f64, f64)>) {
        // The error grows as the square of the time after a late change.
        let ending =
            |(start, excess): (f64, f64)| start + (1.0 - start) * factor(excess, ORDER - start);
        let bends = bends.filter(|&(_, excess)| excess > 1.0);
        let part =
            bends.map(ending).reduce(f64::min).unwrap_or(factor(excess, ORDER)).min(LONGEST_RETRY);
        let part = if excess > HOPELESS_EXCESS { part.min(HOPELESS_RETRY) } else { part };
        self.cut = Some(part * length);
        self.usual = self.usual.min(REBOUND * part * length);
        self.count();
    }

    fn count(&mut self) {
        let in_a_row = |count: usize, goes_on: bool| if goes_on { count + 1 } else { 0 };
        let is_longest = self.usual == self.longest && self.cut.is_none();
        self.longest_in_a_row = in_a_row(self.longest_in_a_row, is_longest);
        self.tiny_in_a_row = in_a_row(self.tiny_in_a_row, self.usual < TINY_PART * self.longest);
    }
}

/// The factor on a length that makes up for an `excess` of this `order`.
fn factor(excess: f64, order: f64) -> f64 {
    (SAFETY / excess).powf(order.recip()).clamp(LEAST_FACTOR, MOST_FACTOR)
}
