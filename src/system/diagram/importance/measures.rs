//! The measures of importance, from the difference and the ratio, by Lemma "Measures".

use crate::numeric::Enclosure;
use crate::query::{Answer, Side};
use crate::system::diagram::amounts::{product, reciprocal};
use crate::system::diagram::chance::Chances;
use crate::system::diagram::extreme::ChanceRange;
use crate::system::diagram::subnetwork::Polarity;

const ONE: Enclosure = Enclosure::point(1.0);

/// How much an event matters to the probability `h` of the top event, which would be `h1` if that
/// event were certain, and `h0` if it were impossible.
///
/// Each answer encloses the least and the greatest value over the ranges of all events. The ratios
/// may be infinite. They leave out the cases in which `h0` and `h1` are both 0, and are 1 if there
/// are no others. Any other `0 / 0` counts as 1.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Importance {
    /// Birnbaum's importance, `h1 - h0`.
    pub birnbaum: Answer,
    /// The risk achievement worth, `h1 / h`.
    pub achievement: Answer,
    /// The risk reduction worth, `h / h0`.
    pub reduction: Answer,
}

/// The ranges of `h1 - h0` and of `h0 / h1` for one slot.
#[derive(Debug, Clone, Copy)]
pub(super) struct Influence {
    pub difference: Answer,
    pub ratio: Answer,
}

impl Influence {
    /// Of the function on itself.
    pub const WHOLE: Self = Self { difference: within(ONE), ratio: within(Enclosure::ZERO) };

    /// Of a variable on which the function doesn't depend.
    pub const NONE: Self = Self { difference: within(Enclosure::ZERO), ratio: within(ONE) };

    /// The influence of an input of this slot's subdiagram, by Lemma "Influence". `inner` has the
    /// input's ratio, and the difference that it makes to the subdiagram.
    pub fn through(self, inner: Self, polarity: Polarity) -> Self {
        let (differences, ratios) = match polarity {
            Polarity::Positive => (Enclosure::new(0.0, 1.0), Enclosure::new(0.0, 1.0)),
            Polarity::Negative => (Enclosure::new(-1.0, 0.0), Enclosure::new(1.0, f64::INFINITY)),
            _ => (Enclosure::new(-1.0, 1.0), Enclosure::new(0.0, f64::INFINITY)),
        };
        let difference = over_corners(|outer, own| {
            let (outer, own) = (end(self.difference, outer), end(inner.difference, own));
            outer.times(own.low).hull(outer.times(own.high))
        });
        let ratio = meet(inner.ratio, within(ratios));
        let ratio = meet(ratio, within(ratio.guaranteed()));
        let is_defined = [ratio.lower, ratio.upper].iter().all(|end| end.low <= end.high);
        Self {
            difference: meet(difference, within(differences)),
            ratio: if is_defined { ratio } else { Self::NONE.ratio },
        }
    }

    /// The range of `h0 / (h0 + h1)`.
    pub fn context(self) -> ChanceRange {
        let share = |ratio: Enclosure| reciprocal(plus(ONE, reciprocal(ratio)));
        let chances = |ratio| Chances::from_either([ratio, reciprocal(ratio)].map(share));
        ChanceRange([self.ratio.lower, self.ratio.upper].map(chances))
    }

    /// The measures of a variable whose probability has this range.
    pub fn measures(self, probability: ChanceRange) -> Importance {
        // `weight + (1 - weight) ratio`, which lies between 1 and the ratio.
        let mean = |weight: Chances, ratio: Enclosure| {
            let rest = product(weight.complement().enclosure(), ratio);
            plus(weight.enclosure(), rest).meet(ratio.hull(ONE))
        };
        Importance {
            birnbaum: self.difference,
            achievement: over_corners(|own, ratio| {
                reciprocal(mean(probability.end(own), end(self.ratio, ratio)))
            }),
            reduction: over_corners(|own, ratio| {
                mean(probability.end(own).complement(), reciprocal(end(self.ratio, ratio)))
            }),
        }
    }
}

/// A range of which only an enclosure is known.
pub(super) const fn within(all: Enclosure) -> Answer {
    Answer { lower: all, upper: all }
}

/// What two answers for one range say together.
pub(super) fn meet(a: Answer, b: Answer) -> Answer {
    Answer { lower: a.lower.meet(b.lower), upper: a.upper.meet(b.upper) }
}

fn end(range: Answer, side: Side) -> Enclosure {
    [range.lower, range.upper][side as usize]
}

/// Encloses a sum of numbers that aren't negative, in which an end may be infinite.
fn plus(finite: Enclosure, other: Enclosure) -> Enclosure {
    let end = |finite: f64, other: f64| match other {
        f64::MAX.. => Enclosure::new(other, f64::INFINITY),
        _ => Enclosure::point(finite) + Enclosure::point(other),
    };
    Enclosure::new(end(finite.low, other.low).low, end(finite.high, other.high).high)
}

/// The range of a function that is monotone in each of two arguments, from its values at their ends.
fn over_corners(value: impl Fn(Side, Side) -> Enclosure) -> Answer {
    let sides = [Side::Lower, Side::Upper];
    let corners = sides.map(|first| sides.map(|second| value(first, second)));
    let extreme = |better: fn(f64, f64) -> f64| {
        let pick = |a: Enclosure, b: &Enclosure| {
            Enclosure::new(better(a.low, b.low), better(a.high, b.high))
        };
        corners.as_flattened().iter().fold(corners[0][0], pick)
    };
    Answer { lower: extreme(f64::min), upper: extreme(f64::max) }
}
