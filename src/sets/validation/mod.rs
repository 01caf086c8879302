//! Refuses bad input, and repairs numbers that miss by rounding alone.
//!
//! A bound needs only what these checks leave true: ends are finite, non-negative and in order, and
//! the widened intervals of a row can meet the bounds on its total.

mod entries;
mod exit_rates;
mod probabilities;
mod sums;

pub(super) use entries::{check_ranges, prepare_entries};
pub(super) use exit_rates::prepare_exit_rates;
pub(crate) use probabilities::MOST_ENDS_MISS;
pub(super) use probabilities::prepare_discrete_row;
pub(crate) use probabilities::{check_widths_show, prepare_probabilities};
pub(crate) use sums::RowSums;
pub(super) use sums::shown;
