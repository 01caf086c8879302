//! Bounds on the importance of each variable, over a box of independent constants.
//!
//! Let `h0` and `h1` be the probability of the function while a variable is false, and true. Every
//! measure follows from their difference and their ratio, which are found for each slot from the
//! root down.

mod cofactors;
mod influence;
mod measures;
mod ratio;
mod survey;

pub use measures::Importance;
