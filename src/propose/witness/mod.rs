//! Processes that may come close to a bound.

mod costs;
mod planner;
mod search;

pub(crate) use planner::{Planner, Resolution};
pub(crate) use search::find_witness;
