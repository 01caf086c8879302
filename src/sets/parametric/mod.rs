//! Entries that are polynomials in shared parameters, affine in each: Lemma "Corners".
//!
//! Within a row a parameter takes one value, so the row's least value lies at a corner of its own
//! parameters. Those that never multiply each other separate into groups, each a small hull. Every
//! entry's least value moves to the base, which leaves the vertices non-negative: nothing cancels
//! when a row is valued.

mod corners;
mod products;
mod row;
mod set;
mod size;
mod term;

pub use set::Parametric;
pub use term::Term;
