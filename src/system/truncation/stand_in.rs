//! The chain of some kept states, and one more that stands in for all others: Lemma "Stand-in".

use super::region::KeptRegion;
use super::return_times::ReturnTimes;
use crate::error::Result;
use crate::model::Chain;
use crate::numeric::Enclosure;
use crate::query::Law;
use crate::system::product::{Circuit, Listing};

pub(crate) struct Abridged {
    pub chain: Chain,
    pub start: Law,
    /// The states in which the event holds: without the stand-in, and with it.
    pub failed: [Vec<bool>; 2],
}

/// The longest mean time that any process needs from the frontier to the start.
pub(crate) fn longest_return(region: &KeptRegion, times: &ReturnTimes) -> f64 {
    let from = |state| times.from(&region.explorer.local_states(state).collect::<Vec<u32>>());
    region.frontier().map(from).fold(0.0, f64::max)
}

impl Abridged {
    /// With the [`longest_return`] the stand-in leads back to the start, and without it
    /// is never left.
    pub fn new(
        circuit: &Circuit,
        region: &mut KeptRegion,
        ranges: &[[f64; 2]],
        returns: Option<f64>,
    ) -> Result<Self> {
        let stand_in = region.kept.len() as u32;
        let mut numbers = vec![stand_in; region.explorer.states()];
        (0..).zip(&region.kept).for_each(|(place, kept)| numbers[kept.state as usize] = place);
        let number = |state: u32| numbers[state as usize];
        let mut listing = Listing::new(circuit, region.start.clone())?;
        for kept in &region.kept {
            listing.add(&mut region.explorer, kept.state, kept.row.to_vec(), number)?;
        }
        let return_rate = returns.filter(|&time| 0.0 < time && time < f64::INFINITY).map(|time| {
            region.explorer.add_expression(Enclosure::point(1.0).over(time).low.into())
        });
        listing.add_stand_in(return_rate.map(|rate| (number(region.start[0].0), rate)));
        let explored = listing.finished(&region.explorer, number);
        let mut failed = [explored.mask(0), explored.mask(0)];
        failed[1][stand_in as usize] = true;
        Ok(Self { chain: explored.chain(ranges)?, start: explored.law(), failed })
    }
}
