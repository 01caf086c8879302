//! Intervals cut by linear constraints: Lemma "Polytopes".
//!
//! A row's least value comes from the simplex method in exact rationals, or from a guess that is
//! verified, so no bound rests on a solver's tolerance.

mod constrained_row;
mod guess;
mod program;
mod set;
mod simplex;
mod table;
#[cfg(test)]
mod tests;
mod verified;
mod walks;

pub use set::{Constraint, Polytopes};
