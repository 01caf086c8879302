//! A polynomial in the unknowns that lies below the value of every constant chain in a box.
//!
//! A general bound lets each row pick its own values, and so falls short by an amount of the first
//! order in the width of the box. Here the value from each state is a polynomial, whose coefficients
//! are its derivatives at the centre. A step of the chain multiplies polynomials, and takes from the
//! constant term all that the degree leaves out. Steps are monotone, so the result stays below the
//! value, and at the degree `k` it falls short by an amount of the order `k + 1`.

mod blueprint;
mod chart;
mod course;
mod enclosed;
mod expandable;
mod expander;
mod kept_states;
mod least;
mod minorant;
mod monomials;
mod routes;
mod step;
#[cfg(test)]
mod tests;
mod transfer;
mod unending;

pub(crate) use blueprint::Blueprint;
pub(crate) use chart::{Addend, Chart};
pub(crate) use enclosed::EnclosedPolynomial;
pub(crate) use expandable::Expandable;
pub(crate) use expander::ExpansionEffort;
pub(crate) use least::{LeastEffort, LeastOfMinorant};
pub(crate) use minorant::{Expanded, Minorant, NoMinorant};
pub(crate) use monomials::{Monomials, monomial_count};
pub(crate) use routes::{PayoffEnds, RowTerms, Specification};
