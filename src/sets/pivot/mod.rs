//! The kernel of every row whose entries share one limit on their mass: Lemma "Pivot".
//!
//! Such a row's least value is the greatest value of a dual in one variable, the *pivot*. That is 0
//! or one of the costs. A kind of set only supplies its dual. Any pivot may be tried, so the
//! [`search`] for one bears on no bound.

mod dual;
mod kernel;
mod search;

pub(super) use dual::{Dual, MassTest, PivotRow};
pub(super) use kernel::pivoted_bound;
