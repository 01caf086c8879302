//! Proposed values whose differences keep their digits, however large the values are.

use crate::error::LARGEST_VALUE;
use crate::numeric::rounding::periodic::LEVEL_ROUNDOFF;
use crate::numeric::{DoubleDouble, Enclosure};

/// The exact sum of a `base`, which many nodes may share, and an `excess`.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Level {
    pub base: DoubleDouble,
    pub excess: DoubleDouble,
}

impl Level {
    pub fn of(value: impl Into<DoubleDouble>) -> Self {
        Self { base: value.into(), excess: DoubleDouble::ZERO }
    }

    /// The same in normal form, with 0 in place of a part that the solvers can't take.
    pub(super) fn admissible(self) -> Self {
        Self { base: admissible(self.base), excess: admissible(self.excess) }
    }

    /// Encloses `self - origin`, by Lemma "Levels". It is exactly 0 if the two have the same parts.
    pub(super) fn minus(self, origin: Self) -> Enclosure {
        let (bases, excesses) = (self.base - origin.base, self.excess - origin.excess);
        let rounding_error = LEVEL_ROUNDOFF * (bases.head.abs() + excesses.head.abs());
        Enclosure::from(bases + excesses) + Enclosure::new(-rounding_error, rounding_error)
    }

    /// Roughly `self - origin`.
    pub fn beyond(self, origin: Self) -> DoubleDouble {
        (self.base - origin.base) + (self.excess - origin.excess)
    }

    pub fn enclosure(self) -> Enclosure {
        Enclosure::from(self.base) + Enclosure::from(self.excess)
    }
}

/// A `proposed` value in normal form, or 0 in place of one that the solvers can't take.
pub(super) fn admissible(proposed: DoubleDouble) -> DoubleDouble {
    let value = DoubleDouble::sum(proposed.head, proposed.tail);
    if value.head.abs() <= LARGEST_VALUE { value } else { DoubleDouble::ZERO }
}

/// Encloses a sum of floats that has been `rounded` once. Such a sum never rounds to 0.
pub(super) fn one_rounding_around(rounded: f64) -> Enclosure {
    match rounded {
        0.0 => Enclosure::ZERO,
        _ => Enclosure::new(rounded.next_down(), rounded.next_up()),
    }
}
