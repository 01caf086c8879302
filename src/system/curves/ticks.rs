//! Times as whole numbers of ticks, which add up exactly.

use dashu_int::ops::Gcd;
use dashu_ratio::RBig;

use super::interval::Interval;
use crate::numeric::{Enclosure, power_of_two};
use crate::system::product::Explored;

/// A horizon has fewer than `2^LEVELS` ticks.
pub(super) const LEVELS: u32 = 120;

/// Longer than any horizon.
pub(super) const NEVER: u128 = 1 << LEVELS;

/// The horizons for which a tick is a normal float, with room to spare.
const HORIZONS: std::ops::Range<f64> = 1e-200..1e200;

/// The unit of time `2^exponent / divisor`. It divides the exact times between tests, so that tests of
/// several modules that come together keep doing so.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ticks {
    exponent: i32,
    /// It is odd, and a float.
    divisor: u64,
}

impl Ticks {
    /// The shortest ticks that can count up to `horizon`, for the tests of these `modules`.
    pub fn up_to<'a>(horizon: f64, modules: impl Iterator<Item = &'a Explored>) -> Option<Self> {
        let mut divisor: u64 = 1;
        for phase in modules.flat_map(|module| &module.cycle) {
            let denominator = phase.length.denominator();
            let odd = u64::try_from(denominator >> denominator.trailing_zeros()?).ok()?;
            divisor = (divisor / divisor.gcd(odd)).checked_mul(odd)?;
        }
        let bits = divisor.checked_next_power_of_two()?.ilog2();
        let exponent = (horizon.to_bits() >> 52) as i32 - 1022 - (LEVELS - bits) as i32;
        (HORIZONS.contains(&horizon) && bits <= f64::MANTISSA_DIGITS)
            .then_some(Self { exponent, divisor })
    }

    /// Encloses the time that `2^level` ticks take.
    pub fn length(self, level: u32) -> Enclosure {
        Enclosure::point(power_of_two(self.exponent + level as i32)).over(self.divisor as f64)
    }

    /// The ticks in a finite `time`, if that is a whole number. They stop at [`NEVER`].
    pub fn count(self, time: f64) -> Option<u128> {
        self.count_exactly(&RBig::try_from(time).ok()?)
    }

    /// The same for a fraction.
    pub fn count_exactly(self, time: &RBig) -> Option<u128> {
        let count =
            time * RBig::from(self.divisor) / RBig::try_from(power_of_two(self.exponent)).ok()?;
        count
            .is_int()
            .then(|| u128::try_from(count.numerator()).map_or(NEVER, |count| count.min(NEVER)))
    }

    /// Encloses the time that `count` ticks take.
    pub fn time(self, count: u128) -> Enclosure {
        enclosed(count).product_with(self.length(0))
    }
}

pub(super) fn enclosed(count: u128) -> Enclosure {
    let rounded = count as f64;
    Enclosure::new(
        if rounded as u128 > count { rounded.next_down() } else { rounded },
        if (rounded as u128) < count { rounded.next_up() } else { rounded },
    )
}

/// Encloses `count / 2^level`.
pub(super) fn in_steps(count: u128, level: u32) -> Interval {
    Interval::around(count as f64 * power_of_two(-(level as i32)))
}

/// The powers of 2 that add up to `count`, from the greatest.
pub(super) fn levels_of(count: u128) -> impl Iterator<Item = u32> {
    let mut left = count;
    std::iter::from_fn(move || left.checked_ilog2().inspect(|level| left -= 1 << level))
}

/// The lowest level whose step has at least `count` ticks.
pub(super) fn covering(count: u128) -> u32 {
    count.next_power_of_two().ilog2()
}
