//! Decision diagrams of Boolean formulas, and bounds on their probabilities. The proofs are in
//! `docs/methods/diagrams.md`.

mod amounts;
mod chance;
mod compile;
mod construction;
mod decisions;
mod extreme;
mod formula;
mod gradient;
mod nested;
mod network;
mod order;
mod path_sum;
mod recipe;
mod rewrite;
mod search;
mod subnetwork;

pub(crate) use extreme::Extreme;
pub(crate) use formula::{Connective, Formula};
pub(crate) use nested::Diagram;
pub(crate) use subnetwork::Polarity;
