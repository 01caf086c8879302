//! Times as whole numbers of ticks, which add up exactly.

use super::interval::Interval;
use crate::numeric::{Enclosure, power_of_two};

/// A horizon has fewer than `2^LEVELS` ticks.
pub(super) const LEVELS: u32 = 120;

/// Longer than any horizon.
pub(super) const NEVER: u128 = 1 << LEVELS;

/// The horizons for which a tick is a normal float, with room to spare.
const HORIZONS: std::ops::Range<f64> = 1e-200..1e200;

/// A unit of time that is a power of 2.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ticks {
    exponent: i32,
}

impl Ticks {
    /// The shortest ticks that can count up to `horizon`.
    pub fn up_to(horizon: f64) -> Option<Self> {
        let exponent = (horizon.to_bits() >> 52) as i32 - 1022 - LEVELS as i32;
        HORIZONS.contains(&horizon).then_some(Self { exponent })
    }

    /// The time that `2^level` ticks take.
    pub fn length(self, level: u32) -> f64 {
        power_of_two(self.exponent + level as i32)
    }

    /// The ticks in `time`, if that is a whole number. They stop at [`NEVER`].
    pub fn count(self, time: f64) -> Option<u128> {
        let count = (time / self.length(0)).min(NEVER as f64);
        (time == 0.0 || (count >= 1.0 && count.fract() == 0.0)).then_some(count as u128)
    }

    /// Encloses the time that `count` ticks take.
    pub fn time(self, count: u128) -> Enclosure {
        enclosed(count).times(self.length(0))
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
