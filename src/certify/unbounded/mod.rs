//! Bounds over unbounded time, for a plain chain.
//!
//! Graph analysis reduces every question to a [stopping problem](stopping). A subsolution of that
//! is a lower bound, and a supersolution an upper one. A long-run average first needs the
//! [gain] of each end component, and a [limit] the values at some late time. The candidates come
//! from a [`Proposer`], and nothing about them is taken on trust.
//!
//! Both kinds of time are treated alike, since a discrete chain's drift is that of a continuous one
//! whose rates are its probabilities.

pub(crate) mod drifts;
pub(crate) mod equations;
pub(crate) mod gain;
mod late;
pub(crate) mod limit;
pub(crate) mod nodes;
mod proposer;
mod range;
mod reduction;
pub(crate) mod stopping;
#[cfg(test)]
mod tests;

pub(crate) use proposer::Proposer;
pub(crate) use range::{check_total_exists, range_at_infinity};
