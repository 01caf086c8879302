//! Elimination without subtraction in one dense front.

use std::ops::Range;

use crate::numeric::{Lanes, vectorised};
use crate::runtime::{Halting, Runtime};

/// The pivots whose effect on the later rows is applied in one pass.
const PANEL: usize = 24;

/// A tile of this many rows and groups of lanes stays in the registers during such a pass.
const TILE_ROWS: usize = 4;
const TILE_GROUPS: usize = 2;
const TILE_COLUMNS: usize = TILE_GROUPS * Lanes::COUNT;

/// This many multiplications in a tile take about as long as one transition in a sparse pass.
const MULTIPLICATIONS_PER_TRANSITION: usize = 16;

/// The rates among some states, by row. Each row ends with the state's exit rate. The diagonal
/// collects the loops that elimination creates, and is never read.
#[derive(Default)]
pub(super) struct DenseChain {
    states: usize,
    /// The distance between rows. Both they and their number are padded with zeros to whole tiles.
    stride: usize,
    entries: Vec<f64>,
}

impl DenseChain {
    /// Becomes a chain of so many `states`, with no rates.
    pub fn reset(&mut self, states: usize) {
        self.states = states;
        self.stride = states + TILE_COLUMNS;
        self.entries.clear();
        self.entries.resize((states + TILE_ROWS - 1) * self.stride, 0.0);
    }

    pub fn row(&self, state: usize) -> &[f64] {
        &self.entries[state * self.stride..][..=self.states]
    }

    pub fn row_mut(&mut self, state: usize) -> &mut [f64] {
        &mut self.entries[state * self.stride..][..=self.states]
    }

    /// Eliminates the first states, as many as `pivots`.
    ///
    /// Each of their rows then has its total rate on the diagonal, and to the right of that its
    /// probabilities of moving on and of exiting. Below the diagonal are the rates into it at the
    /// time of its elimination. The other rows and columns are the chain that remains.
    pub fn eliminate(&mut self, pivots: usize, runtime: &Runtime) -> Halting {
        for start in (0..pivots).step_by(PANEL) {
            let panel = start..pivots.min(start + PANEL);
            let multiplications = panel.len() * (self.states - start).pow(2);
            runtime.spend(1 + multiplications / MULTIPLICATIONS_PER_TRANSITION)?;
            vectorised(
                #[inline(always)]
                || {
                    self.eliminate_among(panel.clone());
                    self.bypass(panel);
                },
            );
        }
        Ok(())
    }

    /// Finishes the rows of the `panel`.
    #[inline(always)]
    fn eliminate_among(&mut self, panel: Range<usize>) {
        let Self { states, stride, .. } = *self;
        for i in panel.clone() {
            let (earlier, rest) = self.entries.split_at_mut(i * stride);
            let row = &mut rest[..=states];
            for k in panel.start..i {
                let rate = row[k];
                add_multiple(&mut row[k + 1..], rate, &earlier[k * stride + k + 1..]);
            }
            let total = sum(&row[i + 1..]);
            row[i] = total;
            row[i + 1..].iter_mut().for_each(|rate| *rate /= total);
        }
    }

    /// Sends each later state's rates into the `panel` on to where they lead.
    #[inline(always)]
    fn bypass(&mut self, panel: Range<usize>) {
        let Self { states, stride, .. } = *self;
        let (finished, later) = self.entries.split_at_mut(panel.end * stride);
        let onward = &finished[panel.start * stride..];
        let mut inward = [Lanes::ZERO; PANEL];
        let inward = &mut inward[..panel.len()];
        let tile_rows = (states - panel.end).div_ceil(TILE_ROWS);
        for rows in later.chunks_exact_mut(TILE_ROWS * stride).take(tile_rows) {
            // One lane for each row of the tile.
            for (done, k) in panel.clone().enumerate() {
                let direct = Lanes(std::array::from_fn(|i| rows[i * stride + k]));
                let through = inward[..done].iter().zip(onward.chunks_exact(stride));
                inward[done] = through.fold(direct, |sum, (&rates, row)| sum + rates * row[k]);
                (0..TILE_ROWS).for_each(|i| rows[i * stride + k] = inward[done][i]);
            }
            for column in (panel.end..=states).step_by(TILE_COLUMNS) {
                let mut tile = [[Lanes::ZERO; TILE_GROUPS]; TILE_ROWS];
                for (rates, row) in inward.iter().zip(onward.chunks_exact(stride)) {
                    let groups = row[column..column + TILE_COLUMNS].as_chunks().0;
                    for (i, sums) in tile.iter_mut().enumerate() {
                        for (sum, &group) in sums.iter_mut().zip(groups) {
                            *sum += Lanes(group) * rates[i];
                        }
                    }
                }
                for (i, sums) in tile.iter().enumerate() {
                    let groups = rows[i * stride + column..][..TILE_COLUMNS].as_chunks_mut().0;
                    for (group, &sum) in groups.iter_mut().zip(sums) {
                        *group = (Lanes(*group) + sum).0;
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn add_multiple(row: &mut [f64], rate: f64, onward: &[f64]) {
    row.iter_mut().zip(onward).for_each(|(entry, probability)| *entry += rate * probability);
}

#[inline(always)]
fn sum(terms: &[f64]) -> f64 {
    let (groups, rest) = terms.as_chunks();
    let sums = groups.iter().fold(Lanes::ZERO, |sums, &group| sums + Lanes(group));
    sums.total() + rest.iter().sum::<f64>()
}
