//! An interval for each entry, and perhaps one for each row's total.

mod allowed;
mod confidence;
mod contamination;
mod estimation;
mod kernels;
mod knapsack;
mod member;
mod relative;
mod set;

pub(crate) use knapsack::minimise_knapsack;
pub use set::Intervals;
