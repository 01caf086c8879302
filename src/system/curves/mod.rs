//! The failure probabilities of independent modules over time, and the integral of the system's.
//!
//! The inner end of an answer is the integral for one constant member. The outer end adds each
//! module's regret: how much better any process can do than its best member. The proofs are in
//! `docs/methods/quadrature.md`. No bound depends on `search` or `spanning`, which only propose.

mod curve;
mod decay;
mod deviations;
mod differences;
mod highest;
mod integral;
mod interval;
mod ladder;
mod last_phase;
mod long_run;
mod mean_time;
mod member;
mod module_chain;
mod polyline;
mod profile;
mod regret;
mod retrospect;
mod search;
mod spanning;
mod square;
mod sweep;
#[cfg(test)]
mod tests;
mod ticks;
mod track;
mod untied;
mod weibull;

pub(crate) use curve::Curve;
pub(crate) use highest::highest_chance;
pub(crate) use integral::{Integral, Quadrature};
pub(crate) use ladder::MOST_STATES as MOST_CURVE_STATES;
pub(crate) use untied::Untied;
pub(crate) use weibull::Weibull;
