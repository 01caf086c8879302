//! The levels at which to try the generalised Bayes rule, and the effort of its backward passes.

mod accuracy;
mod bisection;
mod cuts;
mod filter;
mod passes;
mod rounds;
mod secants;

pub(crate) use rounds::narrow_all;
