//! Floating-point tools. The model of arithmetic and the proofs are in `docs/methods/rounding.md`.

mod confidence;
mod display;
mod double_double;
mod elementary;
mod enclosure;
mod lanes;
mod least_first;
mod rational;
pub(crate) mod rounding;
mod tails;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod units;

pub(crate) use confidence::{Risk, check_count};
pub(crate) use double_double::DoubleDouble;
pub(crate) use elementary::power_of_two;
pub use enclosure::Enclosure;
pub(crate) use enclosure::extremes;
pub(crate) use lanes::{Lanes, prefetch, vectorised, whole};
pub(crate) use least_first::LeastFirst;
pub(crate) use rational::rounded;
#[cfg(feature = "python")]
pub(crate) use rational::{RoundedSum, rounded_sum};
pub(crate) use rounding::sum_error;
pub(crate) use units::{LAST_BITS, UNDERFLOW, UNIT_ROUNDOFF};
