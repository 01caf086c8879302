//! Probabilities that are as accurate near 1 as near 0.

use crate::numeric::Enclosure;
use crate::query::Side;

/// The range of a probability.
pub(super) const UNIT: Enclosure = Enclosure::new(0.0, 1.0);

/// An exact probability, kept with its complement. The smaller of the two floats is exact, and the
/// other is within one rounding.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Chance {
    pub yes: f64,
    pub no: f64,
}

impl Chance {
    pub fn new(probability: f64) -> Self {
        Self { yes: probability, no: 1.0 - probability }
    }

    /// A probability from the smaller of two floats: itself, or its complement. If both bound it on
    /// one side, so does the result.
    fn nearer(yes: f64, no: f64) -> Self {
        if yes <= no { Self::new(yes) } else { Self::new(no).complement() }
    }

    pub fn complement(self) -> Self {
        Self { yes: self.no, no: self.yes }
    }

    pub fn enclosure(self) -> Enclosure {
        if self.yes <= self.no {
            Enclosure::point(self.yes)
        } else {
            Enclosure::point(1.0) - Enclosure::point(self.no)
        }
    }

    /// About how much greater it is than `other`.
    pub fn above(self, other: Self) -> f64 {
        if other.yes <= 0.5 { self.yes - other.yes } else { other.no - self.no }
    }

    /// A bound on one side of a probability, by Lemma "Nearer end". Given what a false and a true
    /// outcome pay, `least` must bound the mean payoff from below.
    pub fn bounding(side: Side, mut least: impl FnMut([f64; 2]) -> f64) -> Self {
        let sign = side.sign();
        let probability = (sign * least([0.0, sign])).clamp(0.0, 1.0) + 0.0;
        if probability <= 0.5 {
            return Self::new(probability);
        }
        Self::new((-sign * least([-sign, 0.0])).clamp(0.0, 1.0) + 0.0).complement()
    }
}

/// The probabilities from one to another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Chances {
    pub low: Chance,
    pub high: Chance,
}

impl Chances {
    /// The probabilities in an enclosure.
    pub fn new(enclosure: Enclosure) -> Self {
        let Enclosure { low, high } = enclosure.meet(UNIT);
        Self { low: Chance::new(low), high: Chance::new(high) }
    }

    /// The probabilities in one enclosure whose complements are in another.
    pub fn from_either([yes, no]: [Enclosure; 2]) -> Self {
        Self { low: Chance::nearer(yes.low, no.high), high: Chance::nearer(yes.high, no.low) }
    }

    pub fn from_sides(mut end: impl FnMut(Side) -> Chance) -> Self {
        Self { low: end(Side::Lower), high: end(Side::Upper) }
    }

    pub fn end(self, side: Side) -> Chance {
        match side {
            Side::Lower => self.low,
            Side::Upper => self.high,
        }
    }

    /// One end alone.
    pub fn at(self, side: Side) -> Self {
        Self::from_sides(|_| self.end(side))
    }

    pub fn complement(self) -> Self {
        Self { low: self.high.complement(), high: self.low.complement() }
    }

    pub fn enclosure(self) -> Enclosure {
        Enclosure::new(self.low.enclosure().low, self.high.enclosure().high)
    }

    /// Encloses the probabilities, and their complements.
    pub fn either(self) -> [Enclosure; 2] {
        [self.enclosure(), self.complement().enclosure()]
    }

    pub fn is_wide(self) -> bool {
        self.low != self.high
    }

    /// No less than the distance between the ends.
    pub fn width(self) -> f64 {
        self.enclosure().width().min(self.complement().enclosure().width())
    }
}

/// The corner of a box that has these `ends`.
pub(super) fn corner(chances: &[Chances], ends: &[Side]) -> Vec<Chances> {
    chances.iter().zip(ends).map(|(range, &end)| range.at(end)).collect()
}
