//! The dual of a ball: Lemma "Dual of a ball".

use crate::numeric::Lanes;
use crate::sets::pivot::{Dual, MassTest, PivotRow};

/// One row of a ball, with the cost of its `receiver` in each lane.
pub(super) struct BallRow<'a> {
    pub masses: &'a [f64],
    pub budget: f64,
    pub receiver: Lanes,
}

impl PivotRow for BallRow<'_> {
    #[inline(always)]
    fn dual(&self, costs: &[Lanes], pivot: Lanes) -> Dual {
        let entries = self.masses.iter().zip(costs).map(
            #[inline(always)]
            |(&mass, &cost)| [Lanes::splat(mass), cost],
        );
        ball_dual(entries, Lanes::splat(self.budget), self.receiver, pivot)
    }

    #[inline(always)]
    fn weights(&self) -> impl Iterator<Item = [f64; 2]> {
        self.masses.iter().map(|&mass| [-mass, 0.0])
    }

    #[inline(always)]
    fn needed(&self, pivot: Lanes) -> Lanes {
        pivot.if_below(self.receiver, Lanes::splat(f64::INFINITY), Lanes::splat(-self.budget))
    }
}

/// The dual at `pivot`, from the mass and the cost of each of the centre's `entries`, and the cost
/// of the `receiver`.
///
/// It is `Σ z min(c, pivot) - budget (pivot - receiver)`. That is the least value if the budget
/// covers the mass above the pivot, and runs out at the pivot or has nothing more to gain.
#[inline(always)]
pub(super) fn ball_dual(
    entries: impl Iterator<Item = [Lanes; 2]>,
    budget: Lanes,
    receiver: Lanes,
    pivot: Lanes,
) -> Dual {
    let [mut sum, mut magnitude, mut largest_cost] = [Lanes::ZERO; 3];
    let [mut mass_above, mut mass_with_ties] = [Lanes::ZERO; 2];
    for [mass, cost] in entries {
        let term = mass * cost.min(pivot);
        sum += term;
        magnitude += term.abs();
        largest_cost = largest_cost.max(cost.abs());
        mass_above += pivot.if_below(cost, mass, Lanes::ZERO);
        mass_with_ties += cost.if_below(pivot, Lanes::ZERO, mass);
    }
    let moved = receiver.if_below(pivot, budget, Lanes::ZERO);
    let never = Lanes::splat(f64::INFINITY);
    Dual {
        value: sum - moved * (pivot - receiver),
        size: magnitude + moved * (pivot.abs() + receiver.abs()),
        terms: magnitude + moved * (receiver.abs() - pivot.abs()),
        largest_cost: largest_cost.max(receiver.abs()),
        is_low_enough: MassTest { smaller: moved, larger: mass_with_ties },
        is_high_enough: MassTest {
            smaller: pivot.if_below(receiver, never, mass_above),
            larger: budget,
        },
    }
}
