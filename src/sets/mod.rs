//! Sets of rate or transition matrices, and the one trait through which solvers see them.
//!
//! Each kind of set has a file or a folder, and a lemma in `docs/methods/sets.md`. A set is fixed
//! once it is built: [`validation`] refuses or repairs the given numbers, and [`last_bits`] says
//! which set they then stand for. What [`speed`] decides changes no bound's validity.

mod alternatives;
mod ball;
mod estimate;
mod hints;
mod hulls;
mod input;
mod intervals;
mod last_bits;
mod lumping;
mod parametric;
mod pivot;
mod polytopes;
mod restricted;
mod restriction;
mod row_set;
mod rows;
mod speed;
#[cfg(test)]
pub(crate) mod tests;
mod time;
mod total;
mod union;
mod validation;

pub(crate) use alternatives::Alternatives;
pub use ball::{Ball, Zeros};
pub use estimate::Estimate;
pub(crate) use hints::Hints;
pub use hulls::Hulls;
pub(crate) use input::{CostRoom, OperatorInput, Request};
pub use intervals::Intervals;
pub(crate) use intervals::minimise_knapsack;
pub(crate) use last_bits::{Wanted, clamp_probability, holding_decimals};
#[cfg(feature = "python")]
pub(crate) use lumping::Stored;
pub(crate) use lumping::lumped;
pub use parametric::{Parametric, Term};
pub use polytopes::{Constraint, Polytopes};
pub(crate) use restricted::restricted;
pub(crate) use restriction::Restriction;
pub use row_set::RowSet;
pub(crate) use row_set::Scratch;
pub use rows::{ANYWHERE, Rows};
pub(crate) use speed::look_ahead;
pub use time::Time;
pub(crate) use validation::{MOST_ENDS_MISS, RowSums, check_widths_show, prepare_probabilities};
