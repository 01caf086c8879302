//! The two ends of a bound over the constant chains of a model, or of two that are compared.
//!
//! The least value lies in a bracket. Its outer end rises only to the least bound over a [`Cover`]
//! of the unknowns by boxes. A box has its general bound, since every constant chain in it is one
//! of its processes, or that of a polynomial. The inner end falls only to a number that is proved to
//! be no less than the value of one member. A search chooses the boxes and the members, and so
//! decides only how close the two ends get.

mod bracket;
mod ceiling;
mod cover;
mod inner;
mod lineup;
mod member;
mod mixture;
mod nested;
mod outer;
mod posed;
mod rivalry;
mod row_sums;
#[cfg(test)]
mod tests;
mod unknowns;

pub(crate) use bracket::{BestMembers, Brackets, Narrowing, Place, Subject, Tolerance};
pub(crate) use cover::{Cell, Cover, Halves};
pub(crate) use inner::Slice;
pub(crate) use lineup::{Contender, Lineup};
pub use member::{HomogeneousBounds, Member};
pub(crate) use mixture::{Mixture, WHOLE_WEIGHT};
pub(crate) use nested::Nested;
pub(crate) use outer::PolynomialBound;
pub(crate) use posed::Posed;
pub(crate) use rivalry::{Rival, Rivalry};
pub(crate) use unknowns::{Splitting, Unknowns};
