//! Searches among the homogeneous chains of a model, or of two that are compared.
//!
//! Every side, time and start state has a bracket of its own. A first pass lowers the inner ends,
//! by a [compass search](compass) over the parameters and by [Frank-Wolfe](frank_wolfe) steps over
//! the rows. A second raises the outer ends by [branch and bound](branch).

mod active_set;
mod adjoint;
mod bisection;
mod bracket_search;
mod branch;
mod budget;
mod charting;
mod compass;
mod euler;
mod expanding;
mod frank_wolfe;
mod objective;
mod passes;
mod rivals;
mod searched;
mod spacing;
mod starts;
#[cfg(test)]
mod tests;

pub(crate) use bracket_search::{general_tolerance, parts_tolerance};
pub(crate) use branch::SPLITTING;
pub(crate) use budget::size_for_threads;
pub(crate) use passes::{SearchPass, search};
pub(crate) use searched::Searched;
