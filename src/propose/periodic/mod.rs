//! Candidate fixed points of a cycle of phases, from [policy iteration](iteration), and the effort
//! for a prefix.

mod accuracy;
mod anderson;
mod best_rows;
mod damping;
mod dense;
mod exits;
mod iterate;
mod iteration;
mod judge;
mod layers;
mod linear_cycle;
mod lines;
mod origins;
pub(crate) mod prefix;
pub(crate) mod proposer;
