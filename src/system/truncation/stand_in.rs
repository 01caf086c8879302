//! The chain of some kept states, and one more that stands in for all others: Lemma "Stand-in".

use super::region::Region;
use super::return_times::ReturnTimes;
use crate::error::Result;
use crate::model::Chain;
use crate::numeric::Enclosure;
use crate::query::Law;
use crate::system::product::{Circuit, Listing};
use crate::system::tree::Expression;

pub(crate) struct Abridged {
    pub chain: Chain,
    pub start: Law,
    /// The states in which the event holds: without the stand-in, and with it.
    pub failed: [Vec<bool>; 2],
}

/// For every process, and for one of them, the longest mean time from the frontier to the start.
pub(crate) fn longest_returns(region: &Region, times: &[ReturnTimes; 2]) -> [f64; 2] {
    region.frontier().fold([0.0; 2], |longest, state| {
        let local_states: Vec<u32> = region.explorer.local_states(state).collect();
        [0, 1].map(|i| longest[i].max(times[i].from(&local_states)))
    })
}

impl Abridged {
    /// With the two [`longest_returns`] the stand-in leads back to the start, and without them it
    /// is never left.
    pub fn new(
        circuit: &Circuit,
        region: &mut Region,
        ranges: &[[f64; 2]],
        returns: Option<[f64; 2]>,
    ) -> Result<Self> {
        let stand_in = region.kept.len() as u32;
        let mut numbers = vec![stand_in; region.explorer.states()];
        (0..).zip(&region.kept).for_each(|(place, kept)| numbers[kept.state as usize] = place);
        let number = |state: u32| numbers[state as usize];
        let mut listing = Listing::new(circuit, region.start.clone())?;
        for kept in &region.kept {
            listing.add(&mut region.explorer, kept.state, kept.row.to_vec(), number)?;
        }
        let return_rate = region.explorer.expressions.len() as u32;
        let returns = returns.filter(|&[every, one]| one > 0.0 && every.is_finite());
        listing.add_stand_in(returns.map(|_| (number(region.start[0].0), return_rate)));
        let mut explored = listing.finished(&region.explorer, number);

        let mut ranges = explored.all_ranges(ranges);
        if let Some([every, one]) = returns {
            explored.expressions.push(Expression::parameter(ranges.len() as u32));
            ranges.push([every, one.min(every)].map(|time| Enclosure::point(1.0).over(time).low));
        }
        let mut failed = [explored.mask(0), explored.mask(0)];
        failed[1][stand_in as usize] = true;
        Ok(Self { chain: explored.chain(&ranges)?, start: explored.law(), failed })
    }
}
