//! A preconditioner for a chain with several time scales, on which sweeps alone would need as many
//! passes as the scales are apart. Each level is the chain of the basins of the one before.

use super::basins::{Basins, totals};
use super::occupancy::occupancy;
use crate::runtime::{Halting, Runtime};
use crate::sets::Rows;

/// A level is swept until that has had this part of the work of a sweep on the first, within these
/// numbers of sweeps.
const SWEEPING_WORK: f64 = 0.25;
const SWEEPS: [usize; 2] = [1, 16];

/// The levels below a chain.
pub(super) struct Levels {
    basins: Basins,
    /// Each state's part of the time spent in its basin.
    shares: Vec<f64>,
    /// The chain of the basins.
    rates: Rows<f64>,
    totals: Vec<f64>,
    sweeps: usize,
    below: Option<Box<Levels>>,
}

impl Levels {
    /// For the chain with these `rates`, and exits of about `exit`. `None` if no state moves.
    pub fn new(rates: &Rows<f64>, exit: f64, runtime: &Runtime) -> Halting<Option<Self>> {
        let times = occupancy(rates, &vec![1.0; rates.states()], exit, runtime)?;
        Ok(Self::below(rates, &times, rates.stored() + rates.states()))
    }

    fn below(finer: &Rows<f64>, times: &[f64], first_size: usize) -> Option<Self> {
        let basins = Basins::new(finer)?;
        let shares = basins.shares(times);
        let rates = basins.rates(finer, &shares);
        let below = Self::below(&rates, &basins.sums(|x| times[x]), first_size).map(Box::new);
        let affordable =
            SWEEPING_WORK * first_size as f64 / (rates.stored() + rates.states()) as f64;
        let sweeps = (affordable as usize / 2).clamp(SWEEPS[0], SWEEPS[1]);
        Some(Self { totals: totals(&rates), basins, shares, rates, sweeps, below })
    }

    /// Adds to `z` the correction that is constant on each basin, for the equations
    /// `(exit - Q) z = b` of the chain with the `finer` rates.
    pub fn correct(&self, finer: &Rows<f64>, exit: f64, b: &[f64], z: &mut [f64]) {
        let residuals = self.basins.sums(|x| {
            let flows: f64 = finer.iter(x).map(|(y, rate)| rate * (z[y] - z[x])).sum();
            self.shares[x] * (b[x] + flows - exit * z[x])
        });
        let mut correction = vec![0.0; residuals.len()];
        self.sweep(exit, &residuals, &mut correction);
        if let Some(below) = &self.below {
            below.correct(&self.rates, exit, &residuals, &mut correction);
            self.sweep(exit, &residuals, &mut correction);
        }
        z.iter_mut()
            .zip(&self.basins.of_state)
            .for_each(|(z, &basin)| *z += correction[basin as usize]);
    }

    /// Sweeps there and back, since the basins are in no particular order.
    fn sweep(&self, exit: f64, b: &[f64], z: &mut [f64]) {
        let states = 0..z.len();
        for x in (0..self.sweeps).flat_map(|_| states.clone().chain(states.clone().rev())) {
            let gathered = self.rates.iter(x).fold(b[x], |sum, (y, rate)| sum + rate * z[y]);
            z[x] = gathered / (self.totals[x] + exit);
        }
    }
}
