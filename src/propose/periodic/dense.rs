//! Where a small, precise chain is after some time. Nothing is subtracted, so a rare transition is as
//! accurate as a common one.

use crate::sets::{Rows, Time};

/// A continuous time is cut into so many steps for each tick of the fastest clock, or more.
const STEPS_PER_TICK: f64 = 65_536.0;

/// A transition matrix, row after row.
pub(super) struct DenseMatrix {
    states: usize,
    entries: Vec<f64>,
}

impl DenseMatrix {
    /// The transitions over a `length` of time, or that many steps. Self-loops in `rows` are
    /// ignored.
    pub fn after(rows: &Rows<f64>, time: Time, length: f64) -> Self {
        let leaving = |x: usize| rows.iter(x).filter(|&(y, _)| y != x).map(|(_, mass)| mass).sum();
        let states = rows.states();
        let fastest = (0..states).map(leaving).fold(0.0, f64::max);
        let steps = match time {
            Time::Discrete => length,
            Time::Continuous => ((fastest * length).max(1.0) * STEPS_PER_TICK).log2().ceil().exp2(),
        };
        let mut entries = vec![0.0; states * states];
        for (x, row) in entries.chunks_mut(states).enumerate() {
            rows.iter(x).for_each(|(y, mass)| row[y] += mass * (length / steps));
            row[x] = match time {
                Time::Discrete if rows.iter(x).next().is_some() => row[x],
                _ => 1.0 - leaving(x) * (length / steps),
            };
        }
        Self { states, entries }.power(steps)
    }

    pub fn row(&self, state: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.entries[state * self.states..][..self.states].iter().copied().enumerate()
    }

    /// The `exponent` is a whole number from 1.
    fn power(&self, exponent: f64) -> Self {
        if exponent <= 1.0 {
            return Self { entries: self.entries.clone(), ..*self };
        }
        let half = self.power((exponent / 2.0).floor());
        let even = half.times(&half);
        if exponent % 2.0 == 0.0 { even } else { even.times(self) }
    }

    /// Each row is scaled to sum to 1, since every squaring would double its error.
    fn times(&self, other: &Self) -> Self {
        let mut entries = vec![0.0; self.entries.len()];
        for (x, row) in entries.chunks_mut(self.states).enumerate() {
            for (y, mass) in self.row(x).filter(|&(_, mass)| mass > 0.0) {
                row.iter_mut()
                    .zip(other.row(y))
                    .for_each(|(entry, (_, next))| *entry += mass * next);
            }
            let total: f64 = row.iter().sum();
            row.iter_mut().for_each(|entry| *entry /= total);
        }
        Self { entries, ..*self }
    }
}
