//! The states at each observed time, with bounds on the moves between them and on the likelihoods.

use std::collections::HashMap;

use super::logarithm::{Log, LogRange};
use super::moves::MoveTable;
use crate::certify::posterior::Likelihood;
use crate::numeric::Enclosure;
use crate::runtime::checkpoint;
use crate::sets::Rows;

/// Some states for each time, in increasing order.
pub(crate) struct StatesByTime(Rows<()>);

impl StatesByTime {
    pub fn new() -> Self {
        Self(Rows::empty())
    }

    /// Adds the next time, with distinct `states` in increasing order.
    pub fn push(&mut self, states: impl IntoIterator<Item = u32>) {
        states.into_iter().for_each(|x| self.0.push(x, ()));
        self.0.end_row();
        assert!(self.at(self.0.states() - 1).is_sorted_by(|a, b| a < b));
    }

    #[inline]
    pub fn at(&self, time: usize) -> &[u32] {
        self.0.row(time).0
    }

    /// Those of the time before, or none at the first.
    pub fn before(&self, time: usize) -> &[u32] {
        time.checked_sub(1).map_or(&[], |time| self.at(time))
    }

    /// The number of states, over all times.
    pub fn count(&self) -> usize {
        self.0.stored()
    }
}

/// Times count from 0. The moves to the first have the one source 0.
pub(crate) struct Trellis {
    states: usize,
    tables: Vec<MoveTable>,
    table_of: Vec<u32>,
    /// The distinct products of the likelihoods of one time, each with an entry for each state.
    likelihoods: Vec<LogRange>,
    likelihood_of: Vec<u32>,
}

impl Trellis {
    /// Each time has the index of the table that leads to it, and some `observations`.
    pub fn new<'a>(
        states: usize,
        tables: Vec<MoveTable>,
        table_of: Vec<u32>,
        observations: impl Iterator<Item = &'a [(f64, Likelihood<'a>)]>,
    ) -> Self {
        let (mut likelihoods, mut likelihood_of) = (Vec::new(), Vec::new());
        let mut known = HashMap::new();
        for together in observations {
            checkpoint(together.len());
            let key: Vec<_> = together.iter().map(|(_, ends)| ends.map(<[f64]>::as_ptr)).collect();
            let next = known.len() as u32;
            likelihood_of.push(*known.entry(key).or_insert_with(|| {
                likelihoods.extend((0..states).map(|x| {
                    checkpoint(together.len());
                    let ends =
                        together.iter().map(|(_, [low, high])| Enclosure::new(low[x], high[x]));
                    ends.fold(LogRange::ONE, |product, ends| product * LogRange::new(ends))
                }));
                next
            }));
        }
        Self { states, tables, table_of, likelihoods, likelihood_of }
    }

    pub fn states(&self) -> usize {
        self.states
    }

    pub fn times(&self) -> usize {
        self.table_of.len()
    }

    /// The moves that lead to `time`.
    #[inline]
    pub fn moves(&self, time: usize) -> &MoveTable {
        &self.tables[self.table_of[time] as usize]
    }

    #[inline]
    pub(super) fn likelihoods(&self, time: usize) -> &[LogRange] {
        &self.likelihoods[self.likelihood_of[time] as usize * self.states..][..self.states]
    }

    /// For each time in turn and each state, the greatest product of upper bounds along a sequence
    /// that ends there, before its last likelihood.
    pub fn best_pasts(&self) -> impl Iterator<Item = Vec<Log>> {
        (0..self.times()).scan(vec![Log::ONE], |before, time| {
            let moves = self.moves(time);
            checkpoint(moves.size());
            let mut best = vec![Log::ZERO; self.states];
            let mut anywhere = Log::ZERO;
            for (source, &past) in before.iter().enumerate() {
                let row = moves.row(source);
                row.listed().for_each(|(y, to)| best[y] = best[y].max(past * to.probability.most));
                anywhere =
                    row.rest().map_or(anywhere, |to| anywhere.max(past * to.probability.most));
            }
            best.iter_mut().for_each(|best| *best = anywhere.max(*best));
            *before = best.iter().zip(self.likelihoods(time)).map(|(&a, b)| a * b.most).collect();
            Some(best)
        })
    }

    /// The first time whose observations no process can meet, after those before it.
    pub fn first_impossible(&self) -> Option<usize> {
        self.best_pasts().enumerate().position(|(time, best)| {
            best.iter().zip(self.likelihoods(time)).all(|(&past, now)| past * now.most == Log::ZERO)
        })
    }
}
