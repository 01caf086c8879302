//! The maximal state sequences of a hidden chain, as in `docs/methods/sequences.md`.
//!
//! A sequence is dropped only where a rival is proved to be more probable under every process. The
//! proof is a product of bounds on single moves and likelihoods. Each bound is rounded outward once,
//! to a logarithm in fixed point, and all later arithmetic is exact.

mod debts;
mod duel;
mod front;
mod gaps;
mod logarithm;
mod marginals;
mod maximal;
mod moves;
mod search;
mod start;
mod steps;
#[cfg(test)]
mod tests;
mod threats;
mod trellis;

pub(crate) use gaps::{Gaps, Runs, Sources};
pub(crate) use logarithm::Log;
pub(crate) use maximal::Maximal;
pub(crate) use moves::{MoveTable, Pair};
pub(crate) use search::DepthFirst;
pub(crate) use start::start_row;
pub(crate) use steps::{Probabilities, has_intervals, step_back, step_from};
pub(crate) use threats::Contest;
pub(crate) use trellis::{StatesByTime, Trellis};
