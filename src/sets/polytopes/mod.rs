//! Intervals cut by linear constraints: Lemma "Polytopes".
//!
//! A row's least value comes from the simplex method in exact rationals, so no bound rests on a
//! solver's tolerance.

mod constrained_row;
mod guess;
mod program;
mod set;
mod simplex;
mod table;
mod walks;

pub use set::{Constraint, Polytopes};
