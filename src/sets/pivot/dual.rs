//! What a row's dual proves at one pivot.

use crate::numeric::rounding::sets::PIVOT_MISS_SUMS;
use crate::numeric::{Lanes, UNDERFLOW, sum_error, whole};
use crate::sets::speed::{MOST_LOSS, NEGLIGIBLE_LOSS};

/// A row whose entries share a limit.
pub(in crate::sets) trait PivotRow {
    /// The dual at `pivot`.
    fn dual(&self, costs: &[Lanes], pivot: Lanes) -> Dual;

    /// Each entry's weight if its cost is above a pivot, and if it isn't.
    fn weights(&self) -> impl Iterator<Item = [f64; 2]>;

    /// The total weight at which a `pivot` is high enough.
    fn needed(&self, pivot: Lanes) -> Lanes;
}

/// A row's dual at one pivot in each lane.
pub(in crate::sets) struct Dual {
    pub value: Lanes,
    /// The error of `value` is within `sum_error` of this, with a rounding to spare.
    pub size: Lanes,
    /// Roughly the sum of the sizes of the least row's terms. No bound needs it.
    pub terms: Lanes,
    /// The greatest size of a cost.
    pub largest_cost: Lanes,
    /// Where both hold, `value` is the least value. If one fails, the pivot should fall, or rise.
    pub is_low_enough: MassTest,
    pub is_high_enough: MassTest,
}

/// The claim that one computed mass is at most another.
#[derive(Clone, Copy)]
pub(in crate::sets) struct MassTest {
    pub smaller: Lanes,
    pub larger: Lanes,
}

impl MassTest {
    /// 1 where the claim fails by more than the relative `rounding`, and 0 elsewhere.
    #[inline(always)]
    fn fails(self, rounding: f64) -> Lanes {
        (self.larger * (1.0 + rounding)).if_below(self.smaller, Lanes::splat(1.0), Lanes::ZERO)
    }

    /// The smaller mass, or 0 where the claim holds by more than the relative `rounding`.
    #[inline(always)]
    fn mass_in_doubt(self, rounding: f64) -> Lanes {
        self.larger.if_below(self.smaller * (1.0 + rounding), self.smaller, Lanes::ZERO)
    }
}

/// What a dual proves. The last three fields are 1 or 0.
pub(in crate::sets) struct DualBound {
    /// Valid in the lanes that aren't [unsettled](Self::unsettled).
    pub bound: Lanes,
    pub(super) too_high: Lanes,
    pub(super) too_low: Lanes,
    /// The error is so large beside the least row's terms that the bound is too coarse.
    too_coarse: Lanes,
}

impl DualBound {
    /// Positive in the lanes that need another pivot or another method.
    #[inline(always)]
    pub fn unsettled(&self) -> Lanes {
        whole(self.too_high + self.too_low + self.too_coarse)
    }
}

impl Dual {
    /// The bound in the direction `outward`, for a row of so many `entries`.
    #[inline(always)]
    pub fn bound(&self, entries: usize, outward: Lanes) -> DualBound {
        let rounding = sum_error(entries);
        let in_doubt = (self.is_low_enough.mass_in_doubt(rounding))
            .max(self.is_high_enough.mass_in_doubt(rounding));
        // Where only rounding decides a test, a little mass may have to move between any two costs.
        // Like `size`, this is in units of `rounding`.
        let feasibility_error = in_doubt * self.largest_cost * (2.0 * PIVOT_MISS_SUMS);
        let size = self.size + feasibility_error;
        let rounding_error = size * rounding;
        let underflow_error = self.largest_cost.if_positive(UNDERFLOW);
        // A size that has overflowed, or is NaN, is too coarse.
        let excess = size * (1.0 / MOST_LOSS) - self.terms;
        DualBound {
            bound: whole(self.value + outward * (rounding_error + underflow_error)),
            too_high: self.is_low_enough.fails(rounding),
            too_low: self.is_high_enough.fails(rounding),
            too_coarse: excess.if_below(
                Lanes::splat(NEGLIGIBLE_LOSS),
                Lanes::ZERO,
                Lanes::splat(1.0),
            ),
        }
    }
}
