//! Quick arithmetic on intervals, by Lemma "Quick intervals".

use std::ops::{Add, Mul, Neg, Sub};

use smallvec::SmallVec;

use crate::numeric::{Enclosure, sum_error};

/// No end lies between this and 0, so that no product underflows, and an exact 0 stays exact.
const FLOOR: f64 = 1e-120;

/// An enclosure with finite ends, whose arithmetic gives up a few bits for speed.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Interval {
    pub low: f64,
    pub high: f64,
}

/// One interval for each state.
pub(super) type Vector = SmallVec<[Interval; 4]>;

impl Interval {
    pub const ZERO: Self = Self { low: 0.0, high: 0.0 };
    pub const ONE: Self = Self { low: 1.0, high: 1.0 };
    pub const PROBABILITIES: Self = Self { low: 0.0, high: 1.0 };

    #[inline(always)]
    pub fn new(low: f64, high: f64) -> Self {
        let floored = |end: f64| match end {
            _ if end.abs() >= FLOOR => end,
            _ if end > 0.0 => FLOOR,
            _ => 0.0,
        };
        Self { low: -floored(-low), high: floored(high) }
    }

    pub fn point(value: f64) -> Self {
        Self::new(value, value)
    }

    /// The numbers that are no larger than `size`.
    #[inline(always)]
    pub fn within(size: f64) -> Self {
        Self::new(-size, size)
    }

    /// Encloses a quotient that took at most eight roundings, and didn't underflow.
    pub fn around(rounded: f64) -> Self {
        Self::outward([rounded; 2], [rounded.abs(); 2], 1)
    }

    /// Encloses two dot products, given the computed `ends` and the sums of their terms' `sizes`.
    #[inline(always)]
    pub fn outward(ends: [f64; 2], sizes: [f64; 2], terms: usize) -> Self {
        let error = sum_error(terms);
        Self::new(ends[0] - error * sizes[0], ends[1] + error * sizes[1])
    }

    /// The sum of the products of some `pairs`.
    #[inline(always)]
    pub fn dot(pairs: impl IntoIterator<Item = (Self, Self)>) -> Self {
        Self::total(pairs.into_iter().map(|(a, b)| {
            let [w, x, y, z] = [a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high];
            Self { low: least(least(w, x), least(y, z)), high: most(most(w, x), most(y, z)) }
        }))
    }

    #[inline(always)]
    pub fn total(terms: impl IntoIterator<Item = Self>) -> Self {
        let (mut ends, mut sizes, mut count) = ([0.0; 2], [0.0; 2], 0);
        for Self { low, high } in terms {
            ends = [ends[0] + low, ends[1] + high];
            sizes = [sizes[0] + low.abs(), sizes[1] + high.abs()];
            count += 1;
        }
        Self::outward(ends, sizes, count)
    }

    /// Encloses `p yes + (1 − p) no` for each `p` in it, which must be a probability.
    #[inline(always)]
    pub fn mix(self, yes: Self, no: Self) -> Self {
        let at = |p: f64| {
            let [a, b, c, d] = [p * yes.low, (1.0 - p) * no.low, p * yes.high, (1.0 - p) * no.high];
            Self::outward([a + b, c + d], [a.abs() + b.abs(), c.abs() + d.abs()], 2)
        };
        at(self.low).hull(at(self.high))
    }

    #[inline(always)]
    pub fn hull(self, other: Self) -> Self {
        Self { low: least(self.low, other.low), high: most(self.high, other.high) }
    }

    #[inline(always)]
    pub fn meet(self, other: Self) -> Self {
        Self { low: most(self.low, other.low), high: least(self.high, other.high) }
    }

    /// Its part from 0 to 1.
    #[inline(always)]
    pub fn probability(self) -> Self {
        self.meet(Self::PROBABILITIES)
    }

    #[inline(always)]
    pub fn magnitude(self) -> f64 {
        most(-self.low, self.high)
    }

    /// The distance between the ends, to one rounding.
    #[inline(always)]
    pub fn width(self) -> f64 {
        self.high - self.low
    }
}

/// As [`f64::min`], without its care for NaN.
#[inline(always)]
fn least(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn most(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The sum of the products of two vectors' entries.
pub(super) fn inner(a: &[Interval], b: &[Interval]) -> Interval {
    Interval::dot(a.iter().copied().zip(b.iter().copied()))
}

/// Widens each of `all` to hold the entry of `other`.
pub(super) fn widen(all: &mut [Interval], other: &[Interval]) {
    all.iter_mut().zip(other).for_each(|(entry, &other)| *entry = entry.hull(other));
}

/// Narrows the enclosures of a `law`, whose masses add up to 1. Otherwise the error of a mass near
/// 1 would double with each squaring.
pub(super) fn normalise(law: &mut [Interval]) {
    law.iter_mut().for_each(|mass| *mass = mass.probability());
    let largest = (0..law.len()).max_by(|&x, &y| law[x].high.total_cmp(&law[y].high)).unwrap_or(0);
    let others = Interval::total(law[..largest].iter().chain(&law[largest + 1..]).copied());
    law[largest] = law[largest].meet(Interval::ONE - others);
}

impl From<Enclosure> for Interval {
    fn from(Enclosure { low, high }: Enclosure) -> Self {
        Self::new(low, high)
    }
}

impl From<Interval> for Enclosure {
    fn from(Interval { low, high }: Interval) -> Self {
        Self::new(low, high)
    }
}

impl Add for Interval {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let ends = [self.low + other.low, self.high + other.high];
        Self::outward(ends, ends.map(f64::abs), 1)
    }
}

impl Neg for Interval {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

impl Sub for Interval {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::dot([(self, other)])
    }
}
