//! The expectation of `f` at one time, given evidence, as in `docs/methods/posterior.md`.
//!
//! Let `g(μ)` be the least expectation of `(f - μ)` times all the likelihoods. By the generalised
//! Bayes rule, `g(μ) >= 0` proves that the lower posterior is at least `μ`, and `g(μ) < 0` that it
//! is less. The upper one uses `-f`. No probability of the evidence is ever divided by, so it may
//! be 0, or 1e-5000.
//!
//! `g(μ)` comes from a message that passes backward through the record. The caller proposes the
//! levels `μ`, where a pass ends, and how each run is cut. Only a proved sign moves a bracket.

mod brackets;
mod message;
mod record;
mod scaled;
mod schedule;
mod signs;
#[cfg(test)]
mod tests;
mod trial;

pub(crate) use brackets::{Impossible, PosteriorBrackets};
pub(crate) use record::{Likelihood, Link, Record};
pub(crate) use scaled::SIDES;
pub(crate) use schedule::{Cutting, Passage, Remains, SignProof};
pub(crate) use signs::clock_rate;
pub(crate) use trial::{BayesRule, Probe, Spans};
