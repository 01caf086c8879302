//! For maximal sequences: how gaps are crossed, the ratios to prove, and the effort of the Markov
//! reading.

mod gaps;
mod ratios;
mod rounds;

pub(crate) use gaps::GapMethod;
pub(crate) use ratios::{RatioBudget, sharpen_step};
pub(crate) use rounds::narrow_states;
