//! The time that a chain spends in each state before it ends, to about one digit in every state.
//!
//! Sweeps even the times out within each basin, and the chain of the basins then rescales them
//! (multilevel aggregation). No step subtracts, so a time of 1e-30 is as
//! accurate as one of 1. Where that is slow, as it is on a queue, elimination takes over.

use super::basins::{Basins, totals};
use super::direct::Direct;
use super::system::LinearSystem;
use crate::runtime::{Halting, Runtime};
use crate::sets::Rows;

/// No time is taken to be less than this, so that all can be divided by.
const LEAST_TIME: f64 = 1e-200;

/// The times have settled if a cycle changes none by more than this part of itself, and by no more
/// than this part of what the cycle before did.
const SETTLED_CHANGE: f64 = 0.1;
const SETTLING_RATE: f64 = 0.6;

/// Elimination is looked into after the first number of cycles, and the second is the last.
const QUICK_CYCLES: usize = 24;
const MOST_CYCLES: usize = 60;

/// Processes start in each state with its weight in `starts`, move at the `rates`, and end at the
/// rate `ending`. Returns their time in each state, times that rate. The states should come roughly
/// in the order in which they are reached.
pub(crate) fn occupancy(
    rates: &Rows<f64>,
    starts: &[f64],
    ending: f64,
    runtime: &Runtime,
) -> Halting<Vec<f64>> {
    let level = Balance::new(rates, starts.iter().map(|start| start * ending).collect(), ending);
    let mut times = vec![0.0; starts.len()];
    let mut last_change = f64::INFINITY;
    for cycle in 1..=MOST_CYCLES {
        let before = times.clone();
        level.cycle(&mut times, runtime)?;
        let changes = times.iter().zip(before).map(|(now, before)| (1.0 - before / now).abs());
        let change = changes.fold(0.0, f64::max);
        if change <= SETTLED_CHANGE.min(SETTLING_RATE * last_change).max(f64::EPSILON.sqrt()) {
            break;
        }
        last_change = change;
        if cycle == QUICK_CYCLES
            && let Some(exact) = level.eliminate(runtime)?
        {
            return Ok(exact);
        }
    }
    Ok(times)
}

/// The equations by which each state's inflow equals its outflow.
struct Balance<'a> {
    rates: &'a Rows<f64>,
    /// The same by target, with 0 for a self-loop.
    inward: Rows<f64>,
    births: Vec<f64>,
    ending: f64,
    /// The mean time of one visit to each state.
    stays: Vec<f64>,
    basins: Option<Basins>,
}

impl<'a> Balance<'a> {
    fn new(rates: &'a Rows<f64>, births: Vec<f64>, ending: f64) -> Self {
        let mut inward = rates.transposed(rates.states(), |_, rate| rate);
        inward.retain(|y, x, _| x != y);
        let stays = totals(rates).into_iter().map(|total| 1.0 / (total + ending)).collect();
        Self { rates, inward, births, ending, stays, basins: Basins::new(rates) }
    }

    fn cycle(&self, times: &mut [f64], runtime: &Runtime) -> Halting {
        let states = 0..times.len();
        for x in states.clone().chain(states.rev()) {
            let inflow =
                self.inward.iter(x).fold(self.births[x], |sum, (y, rate)| sum + rate * times[y]);
            times[x] = (inflow * self.stays[x]).max(LEAST_TIME);
        }
        runtime.spend(4 * (times.len() + self.inward.stored()))?;
        let Some(basins) = &self.basins else { return Ok(()) };

        let shares = basins.shares(times);
        let mut merged = basins.sums(|x| times[x]);
        let rates = basins.rates(self.rates, &shares);
        Balance::new(&rates, basins.sums(|x| self.births[x]), self.ending)
            .cycle(&mut merged, runtime)?;
        for ((time, share), &basin) in times.iter_mut().zip(shares).zip(&basins.of_state) {
            *time = (share * merged[basin as usize]).max(LEAST_TIME);
        }
        Ok(())
    }

    /// The exits of these equations may be negative, so elimination subtracts. It keeps a digit
    /// while the rate of ending is well above the last bit of the others.
    fn eliminate(&self, runtime: &Runtime) -> Halting<Option<Vec<f64>>> {
        let exits = self.stays.iter().zip(totals(&self.inward));
        let exits = exits.map(|(stay, inflow)| 1.0 / stay - inflow).collect();
        let system = LinearSystem { rates: self.inward.clone(), exits };
        let Some(direct) = Direct::if_faster(&system, runtime)?.filter(Direct::is_regular) else {
            return Ok(None);
        };
        let times = direct.solve(&self.births, runtime)?;
        Ok(Some(times.iter().map(|time| time.head.max(LEAST_TIME)).collect()))
    }
}
