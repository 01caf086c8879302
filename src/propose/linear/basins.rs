//! Merges the states whose likeliest moves lead into the same cycle. A process mixes within such a
//! basin sooner than it leaves, so the merged chain has the next slower time scale.

use crate::sets::Rows;

const UNSEEN: u32 = u32::MAX;
const ON_PATH: u32 = u32::MAX - 1;

pub(super) struct Basins {
    pub of_state: Vec<u32>,
    /// The states of each basin.
    members: Rows<()>,
}

impl Basins {
    /// `None` if that would merge nothing.
    pub fn new(rates: &Rows<f64>) -> Option<Self> {
        let states = rates.states();
        let likeliest = |x: usize| {
            moves(rates, x).fold((x, 0.0), |best, next| if next.1 > best.1 { next } else { best }).0
        };
        let likeliest: Vec<usize> = (0..states).map(likeliest).collect();
        // States that stay put, and that no likeliest move leads to, make the first basin together.
        // Apart, each would be on every level.
        let mut of_state = vec![0; states];
        for (x, &y) in likeliest.iter().enumerate().filter(|&(x, &y)| x != y) {
            (of_state[x], of_state[y]) = (UNSEEN, UNSEEN);
        }
        let mut count = u32::from(of_state.contains(&0));
        let mut path = Vec::new();
        for origin in 0..states {
            let mut x = origin;
            while of_state[x] == UNSEEN {
                of_state[x] = ON_PATH;
                path.push(x);
                x = likeliest[x];
            }
            let basin = if of_state[x] == ON_PATH { count } else { of_state[x] };
            count = count.max(basin + 1);
            path.drain(..).for_each(|x| of_state[x] = basin);
        }

        let mut membership = Rows::empty();
        for &basin in &of_state {
            membership.push(basin, ());
            membership.end_row();
        }
        let members = membership.transposed(count as usize, |_, ()| ());
        (members.states() < states).then_some(Self { of_state, members })
    }

    /// The sum of a `term` over each basin.
    pub fn sums(&self, term: impl Fn(usize) -> f64) -> Vec<f64> {
        let sum = |basin: usize| self.members.iter(basin).map(|(x, ())| term(x)).sum();
        (0..self.members.states()).map(sum).collect()
    }

    /// Each state's part of its basin's `occupancy`, which is positive.
    pub fn shares(&self, occupancy: &[f64]) -> Vec<f64> {
        let totals = self.sums(|x| occupancy[x]);
        occupancy
            .iter()
            .zip(&self.of_state)
            .map(|(own, &basin)| own / totals[basin as usize])
            .collect()
    }

    /// The rates between the basins, where each state has these `shares` of its own.
    pub fn rates(&self, rates: &Rows<f64>, shares: &[f64]) -> Rows<f64> {
        let mut merged = Rows::empty();
        let mut sums = vec![0.0; self.members.states()];
        let mut reached = Vec::new();
        for basin in 0..self.members.states() {
            for (x, ()) in self.members.iter(basin) {
                for (y, rate) in rates.iter(x) {
                    let (to, flow) = (self.of_state[y] as usize, shares[x] * rate);
                    if to != basin && flow > 0.0 {
                        reached.extend((sums[to] == 0.0).then_some(to));
                        sums[to] += flow;
                    }
                }
            }
            reached.drain(..).for_each(|to| merged.push(to as u32, std::mem::take(&mut sums[to])));
            merged.end_row();
        }
        merged
    }
}

/// The row of `x` without its self-loops.
pub(super) fn moves(rates: &Rows<f64>, x: usize) -> impl Iterator<Item = (usize, f64)> {
    rates.iter(x).filter(move |&(y, _)| y != x)
}

/// The sum of each state's rates to others.
pub(super) fn totals(rates: &Rows<f64>) -> Vec<f64> {
    let total = |x: usize| rates.iter(x).map(|(y, rate)| if y == x { 0.0 } else { rate }).sum();
    (0..rates.states()).map(total).collect()
}
