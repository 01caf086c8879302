//! Two functions on the states, in units that follow their size, so that a probability of 1e-5000
//! keeps its digits.

use crate::certify::operator::Layout;
use crate::numeric::rounding::posterior::SCALED_PRODUCT;
use crate::numeric::{Enclosure, Lanes};
use crate::query::Side;

/// The side of each of the two functions.
pub(crate) const SIDES: [Side; 2] = [Side::Lower, Side::Upper];

/// The power of two that takes every likelihood, exactly, clear of underflow and of overflow.
const LIKELIHOOD_EXPONENT: i64 = 500;

/// The largest power of two that is applied at once. A value near 1 then stays far from overflow.
const LONGEST_SHIFT: i64 = 850;

/// Encloses a function for each side, each to be minimised.
#[derive(Clone)]
pub(super) struct Scaled {
    /// With a spare last entry.
    pub lanes: Vec<Lanes>,
    /// Each function's unit, as a power of two.
    exponents: [i64; 2],
}

impl Scaled {
    /// Both functions have the unit 2 to the `exponent`.
    pub fn new(states: usize, exponent: i64, value: impl Fn(Side, usize) -> Enclosure) -> Self {
        let lanes = (0..states).map(|x| pack(SIDES.map(|side| value(side, x))));
        Self { lanes: lanes.chain([Lanes::ZERO]).collect(), exponents: [exponent; 2] }
    }

    /// The layout in which the finite-time solvers take the lanes.
    pub fn layout() -> Layout {
        Layout::new(&SIDES)
    }

    pub fn states(&self) -> usize {
        self.lanes.len() - 1
    }

    /// The function of `side` at `state`, in its unit.
    pub fn at(&self, side: Side, state: usize) -> Enclosure {
        unpack(self.lanes[state])[side as usize]
    }

    pub fn exponent(&self, side: Side) -> i64 {
        self.exponents[side as usize]
    }

    /// Takes in a proof that the function of `side` is 0 or more at `state`.
    pub fn raise_to_zero(&mut self, side: Side, state: usize) {
        let mut values = unpack(self.lanes[state]);
        values[side as usize].low = values[side as usize].low.max(0.0);
        self.lanes[state] = pack(values);
    }

    /// Takes both functions to their least products with a likelihood from `low` to `high`. See
    /// Lemma "Imprecise sensor".
    pub fn multiply(&mut self, [low, high]: [&[f64]; 2]) {
        let lift = power_of_two(LIKELIHOOD_EXPONENT);
        for ((lanes, &low), &high) in self.lanes.iter_mut().zip(low).zip(high) {
            let [low, high] = [low, high].map(|end| Lanes::splat(end * lift));
            *lanes = times(*lanes, lanes.if_below(Lanes::ZERO, high, low));
        }
        self.exponents = self.exponents.map(|exponent| exponent - LIKELIHOOD_EXPONENT);
    }

    /// Puts 0 outside `mask`, brings each function's largest size near 1, and returns what those
    /// sizes were.
    pub fn rescale(&mut self, mask: &[bool]) -> [f64; 2] {
        let mut largest = Lanes::ZERO;
        self.lanes[mask.len()] = Lanes::ZERO;
        for (lanes, &kept) in self.lanes.iter_mut().zip(mask) {
            *lanes = if kept { *lanes } else { Lanes::ZERO };
            largest = largest.max(lanes.abs());
        }
        let sizes = unpack(largest).map(Enclosure::magnitude);
        // Any whole shift would be valid, so the logarithm may round as it likes.
        let shifts = sizes.map(|size| if size > 0.0 { -size.log2() as i64 } else { 0 });
        let shifts = shifts.map(|shift| shift.clamp(-LONGEST_SHIFT, LONGEST_SHIFT));
        if shifts != [0; 2] {
            let factors = pack(shifts.map(|shift| Enclosure::point(power_of_two(shift))));
            self.lanes.iter_mut().for_each(|lanes| *lanes = times(*lanes, factors));
            self.exponents.iter_mut().zip(shifts).for_each(|(exponent, shift)| *exponent -= shift);
        }
        sizes
    }
}

fn pack([lower, upper]: [Enclosure; 2]) -> Lanes {
    Lanes([lower.low, lower.high, upper.low, upper.high])
}

fn unpack(Lanes([lower_low, lower_high, upper_low, upper_high]): Lanes) -> [Enclosure; 2] {
    [Enclosure::new(lower_low, lower_high), Enclosure::new(upper_low, upper_high)]
}

/// Exactly 2 to the `power`, which is at most [`LONGEST_SHIFT`] in size.
fn power_of_two(power: i64) -> f64 {
    let biased = power + i64::from(f64::MAX_EXP - 1);
    f64::from_bits((biased as u64) << (f64::MANTISSA_DIGITS - 1))
}

/// The product with `factors` of 0 or more, rounded outward. Underflow never costs a known sign.
/// See Lemma "Scaled product".
#[inline(always)]
fn times(lanes: Lanes, factors: Lanes) -> Lanes {
    let product = lanes * factors;
    let rounding_error = product.abs() * SCALED_PRODUCT;
    let underflow_error = lanes.abs().min(factors).if_positive(f64::MIN_POSITIVE);
    // Turned so that outward is upward, a product of a number that is 0 or less stays so.
    let upward = product * Lanes::OUTWARD + (rounding_error + underflow_error);
    Lanes::ZERO.if_below(lanes * Lanes::OUTWARD, upward, upward.min(Lanes::ZERO)) * Lanes::OUTWARD
}

/// Encloses `value` times a `factor` of 0 or more.
pub(super) fn product(value: Enclosure, factor: f64) -> Enclosure {
    unpack(times(pack([value; 2]), Lanes::splat(factor)))[0]
}

/// Encloses a `value` of 0 or more times 2 to the `power`.
pub(super) fn times_power_of_two(value: Enclosure, power: i64) -> Enclosure {
    let applied = power.clamp(-LONGEST_SHIFT, LONGEST_SHIFT);
    let Enclosure { low, high } = product(value, power_of_two(applied));
    Enclosure::new(
        if power < applied { 0.0 } else { low },
        if power > applied { f64::INFINITY } else { high },
    )
}
