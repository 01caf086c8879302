//! Cuts a product chain that is too large down to the states that matter, with a proved error.

mod region;
mod return_times;
mod stand_in;

pub(crate) use region::KeptRegion;
pub(crate) use return_times::ReturnTimes;
pub(crate) use stand_in::{Abridged, longest_return};
