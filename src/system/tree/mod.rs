//! What a system is made of: components, gates and rules.

mod expression;
mod local;

pub use expression::Expression;
pub(crate) use expression::{Monomial, is_uncertain};
pub(crate) use local::{Cause, LocalChain, LocalTest, Move, Timing};
