//! Decision diagrams of Boolean formulas, and bounds on their probabilities. The proofs are in
//! `docs/methods/diagrams.md`.

mod amounts;
mod chance;
mod compile;
mod construction;
mod cut_sets;
mod decisions;
mod descent;
mod deviation;
mod extreme;
mod formula;
mod gradient;
mod importance;
mod nested;
mod network;
mod order;
mod path_sum;
mod quota;
mod race;
mod recipe;
mod rewrite;
mod search;
mod subnetwork;
#[cfg(test)]
mod tests;

pub(crate) use cut_sets::CutSetFamily;
pub(crate) use formula::{Connective, Formula};
pub use importance::Importance;
pub(crate) use nested::Diagram;
pub(crate) use subnetwork::Polarity;
