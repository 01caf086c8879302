//! What the answers so far say of the size that the next run has to resolve.

use crate::certify::Answers;
use crate::propose::effort::End;
use crate::query::{Side, distance};

/// A size is known once it is above this part of the width of its enclosure.
const KNOWN_FROM: f64 = 0.1;

/// A size that is lost in its error is taken to be this part of that error. If the error was this
/// small beside the guess already, the guess is of no use, and the size may be anything.
const BELOW_ERROR: f64 = 1e-3;
const USELESS_GUESS: f64 = 1e-6;

/// Of one side's entries that are still too wide, measured from one end.
pub(super) struct KnownSize {
    /// The least of the sizes that are known.
    least: f64,
    /// The least width among those that are lost in their error.
    lost_in: f64,
    /// Whether no run has narrowed any of them.
    is_untried: bool,
}

impl KnownSize {
    pub fn of(answers: &Answers, side: Side, end: End) -> Self {
        let mut known = Self { least: f64::INFINITY, lost_in: f64::INFINITY, is_untried: true };
        for miss in answers.misses().filter(|miss| miss.side == side) {
            let (size, width) = (distance(miss.value, end.of(miss.range)), miss.value.width());
            known.is_untried &= miss.value == miss.range;
            if size > KNOWN_FROM * width {
                known.least = known.least.min(size);
            } else {
                known.lost_in = known.lost_in.min(width.min(f64::MAX));
            }
        }
        known
    }

    /// The least size, with the help of a `guess` at the last one.
    pub fn or(&self, guess: f64) -> f64 {
        if self.is_untried {
            return guess;
        }
        let lost = match self.lost_in {
            f64::INFINITY => f64::INFINITY,
            error if error < USELESS_GUESS * guess => 0.0,
            error => BELOW_ERROR * error.min(guess),
        };
        self.least.min(lost)
    }
}
