//! The code that affects only the width of a bound, and the time that it takes.
//!
//! Nothing here needs a proof: a wrong proposal makes [`certify`](crate::certify) return a wide
//! enclosure, never a wrong one.

mod aim;
pub(crate) mod effort;
pub(crate) mod finite;
pub(crate) mod grid;
pub(crate) mod homogeneous;
pub(crate) mod linear;
pub(crate) mod periodic;
pub(crate) mod posterior;
pub(crate) mod refinement;
pub(crate) mod scale;
pub(crate) mod scope;
pub(crate) mod sequences;
pub(crate) mod unbounded;
mod uniform;
pub(crate) mod witness;
