//! The bounds on one number, and what they prove about a limit.

use std::fmt::{self, Display};

use crate::numeric::Enclosure;

/// The bounds on one number. It prints as `[lower, upper]`, rounded outward to six significant
/// digits, or to as many as the precision says.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// Encloses the least value that a process in the set has.
    pub lower: Enclosure,
    /// Encloses the greatest.
    pub upper: Enclosure,
}

/// Whether a claim holds for every process in the set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It holds for all of them.
    Holds,
    /// It holds for none of them.
    Fails,
    /// The limit lies between the bounds.
    Undecided,
}

impl Answer {
    /// The guaranteed bounds: the value of every process in the set lies inside.
    pub fn guaranteed(self) -> Enclosure {
        Enclosure::new(self.lower.low, self.upper.high)
    }

    /// Whether the value is strictly below `limit`. Nothing is proved of a limit that is NaN.
    pub fn below(self, limit: f64) -> Verdict {
        verdict_below(self.guaranteed(), limit)
    }

    /// Whether the value is strictly above `limit`.
    pub fn above(self, limit: f64) -> Verdict {
        verdict_below(-self.guaranteed(), -limit)
    }

    /// The answer for a process that may start as for `self`, or as for `other`.
    pub(crate) fn or(self, other: Self) -> Self {
        let least =
            |a: Enclosure, b: Enclosure| Enclosure::new(a.low.min(b.low), a.high.min(b.high));
        Self { lower: least(self.lower, other.lower), upper: -least(-self.upper, -other.upper) }
    }
}

fn verdict_below(value: Enclosure, limit: f64) -> Verdict {
    if value.high < limit {
        Verdict::Holds
    } else if value.low >= limit {
        Verdict::Fails
    } else {
        Verdict::Undecided
    }
}

impl Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.guaranteed().fmt(f)
    }
}
