//! Numbers whose products are exact, and never underflow. See Lemma "Logarithms".

use std::f64::consts::{LOG2_E, SQRT_2};
use std::ops::{Div, Mul};

use crate::numeric::rounding::posterior::LOGARITHM_MOVE;
use crate::numeric::{Enclosure, power_of_two};

/// The bits of a logarithm that follow its point.
const FRACTION_BITS: i32 = 60;

/// A power of two that takes every subnormal number to a normal one.
const LIFT: i32 = 64;

/// After so many terms the series is below the last bit.
const TERMS: u32 = 11;

/// A number of 0 or more, held as its logarithm to the base 2, in fixed point.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Log(pub(super) i128);

impl Log {
    pub const ZERO: Self = Self(i128::MIN);
    pub const ONE: Self = Self(0);

    /// No more than a finite `value`, or 0 if that isn't positive.
    pub fn below(value: f64) -> Self {
        Self::moved(value, -1.0)
    }

    /// No less than a finite `value`, and 0 only if that isn't positive.
    pub fn above(value: f64) -> Self {
        Self::moved(value, 1.0)
    }

    fn moved(value: f64, outward: f64) -> Self {
        if value <= 0.0 {
            return Self::ZERO;
        }
        let (exponent, fraction) = split(value);
        let z = (fraction - 1.0) / (fraction + 1.0);
        let series =
            (0..TERMS).rev().fold(0.0, |sum, k| sum * (z * z) + 1.0 / f64::from(2 * k + 1));
        let fixed = |logarithm: f64| i128::from((logarithm * power_of_two(FRACTION_BITS)) as i64);
        let rounding_error = LOGARITHM_MOVE;
        let whole = i128::from(exponent) << FRACTION_BITS;
        Self(whole + fixed(2.0 * LOG2_E * z * series) + fixed(outward * rounding_error))
    }

    /// Roughly the logarithm to the base 2, for proposals. That of 0 is finite.
    pub fn bits(self) -> f64 {
        const ROUGH_BITS: i32 = 20;
        let rough =
            (self.0 >> (FRACTION_BITS - ROUGH_BITS)).clamp(i64::MIN.into(), i64::MAX.into());
        rough as i64 as f64 * power_of_two(-ROUGH_BITS)
    }
}

/// A positive `value` as exactly a power of two times a number from `1/√2` to `√2`.
fn split(value: f64) -> (i32, f64) {
    const SHIFT: u32 = f64::MANTISSA_DIGITS - 1;
    let lift = if value < f64::MIN_POSITIVE { LIFT } else { 0 };
    let bits = (value * power_of_two(lift)).to_bits();
    let exponent = (bits >> SHIFT) as i32 - (f64::MAX_EXP - 1) - lift;
    let fraction = f64::from_bits(bits & ((1 << SHIFT) - 1) | 1f64.to_bits());
    if fraction < SQRT_2 { (exponent, fraction) } else { (exponent + 1, fraction / 2.0) }
}

impl Mul for Log {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        if self == Self::ZERO || other == Self::ZERO { Self::ZERO } else { Self(self.0 + other.0) }
    }
}

impl Div for Log {
    type Output = Self;

    /// The divisor must be positive.
    #[inline]
    fn div(self, divisor: Self) -> Self {
        debug_assert_ne!(divisor, Self::ZERO);
        self * Self(-divisor.0)
    }
}

/// Bounds on a probability, on a likelihood, or on a product of those.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LogRange {
    pub least: Log,
    /// It is 0 only if the number always is.
    pub most: Log,
}

impl LogRange {
    pub const ONE: Self = Self { least: Log::ONE, most: Log::ONE };

    pub fn new(ends: Enclosure) -> Self {
        Self { least: Log::below(ends.low), most: Log::above(ends.high) }
    }

    /// The same for a probability, whose ends may be anything.
    pub fn of_probability(ends: Enclosure) -> Self {
        Self::new(ends.meet(Enclosure::new(0.0, 1.0)))
    }
}

impl Mul for LogRange {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self { least: self.least * other.least, most: self.most * other.most }
    }
}

/// The greatest of some numbers, or 0 if there are none.
#[inline]
pub(super) fn greatest(numbers: impl IntoIterator<Item = Log>) -> Log {
    numbers.into_iter().fold(Log::ZERO, Log::max)
}
