//! Moves a budget of mass within one row.

use crate::numeric::{DoubleDouble, LAST_BITS};

/// Whether a ball may give mass to an entry that is 0 in its centre.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zeros {
    /// Any entry may get mass, so the ball has transitions that its centre lacks.
    MayGrow,
    /// Zeros stay zero.
    Keep,
}

impl Zeros {
    /// Whether an entry that has `mass` in the centre may get more.
    #[inline(always)]
    pub(super) fn may_receive(self, mass: f64) -> bool {
        self == Self::MayGrow || mass > 0.0
    }

    /// Whether a row with this `budget` may give mass to any state.
    pub(super) fn opens(self, budget: f64) -> bool {
        self == Self::MayGrow && budget > 0.0
    }
}

/// The budget of the [widened](crate::sets::last_bits) ball.
#[inline(always)]
pub(super) fn widened(budget: f64) -> f64 {
    let widening_error = LAST_BITS;
    budget * (1.0 + widening_error)
}

/// Moves up to `budget` from the `givers` in turn to the `receiver`. Returns the pivot: the giver
/// at which the budget ran out, if it did.
///
/// The sum is compensated, since what the pivot keeps may be far smaller than the budget.
#[inline(always)]
pub(super) fn transfer(
    row: &mut [f64],
    givers: impl Iterator<Item = usize>,
    receiver: usize,
    budget: f64,
) -> Option<usize> {
    let [mut taken, mut compensation] = [0.0; 2];
    for i in givers {
        let sum = DoubleDouble::sum(taken, row[i]);
        taken = sum.head;
        compensation += sum.tail;
        let surplus = (taken - budget) + compensation;
        if surplus >= 0.0 {
            row[i] = surplus;
            row[receiver] += budget;
            return Some(i);
        }
        row[i] = 0.0;
    }
    row[receiver] += taken + compensation;
    None
}
