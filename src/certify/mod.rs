//! The code on which a bound depends.
//!
//! Each solver here takes proposals, such as the length of a step or a candidate solution, and
//! returns enclosures that hold whatever was proposed. The methods chapter of the manual proves the
//! lemmas that the comments cite by name.

pub(crate) mod answers;
pub(crate) mod expansion;
pub(crate) mod finite;
pub(crate) mod homogeneous;
mod law;
pub(crate) mod member_matrix;
pub(crate) mod operator;
pub(crate) mod periodic;
mod possible;
pub(crate) mod posterior;
pub(crate) mod range;
pub(crate) mod residual;
pub(crate) mod sequences;
mod subproblem;
#[cfg(test)]
mod testing;
pub(crate) mod unbounded;
pub(crate) mod witness;

pub(crate) use answers::Answers;
pub(crate) use subproblem::Subproblem;
