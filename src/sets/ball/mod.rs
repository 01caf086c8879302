//! Rows within a distance of a centre: Lemma "Ball".
//!
//! The least row moves half the radius in mass, its *budget*, from the entries of highest cost to
//! the entry of lowest cost. A row of rates gets a self-loop that the budget can't exhaust, which
//! stands for the diagonal. Both kinds of time are then the same problem.

mod dense;
mod dual;
mod set;
mod transfer;

pub use set::Ball;
pub use transfer::Zeros;
