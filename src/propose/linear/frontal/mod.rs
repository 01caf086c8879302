//! Elimination without subtraction, by the multifrontal method.
//!
//! States that have come to share their neighbours are eliminated together, in a small dense chain
//! called a *front*. What remains of it is added to the front of its first remaining state. The
//! arithmetic is that of [`elimination`](super::elimination), in blocks that a processor does
//! many times faster.

mod dense;
mod structure;

use std::sync::Arc;

use dense::DenseChain;
use structure::Front;
pub(crate) use structure::Structure;

use super::elimination::value_from_differences;
use super::system::LinearSystem;
use crate::numeric::DoubleDouble;
use crate::runtime::{Halting, Runtime};

/// A rate of the system, by its position in a front.
#[derive(Clone, Copy)]
struct Entry {
    front: u32,
    row: u32,
    column: u32,
    rate: f64,
}

/// The chain on the border of a front, once its pivots are gone.
struct BorderChain<'a> {
    states: &'a [u32],
    /// By row, each ending with an exit rate.
    rates: Vec<f64>,
}

pub(super) struct FrontalFactors {
    pub structure: Arc<Structure>,
    /// For each front, the rows of its pivots as [`DenseChain::eliminate`] leaves them, and then
    /// the rates from each state of the border into the pivots.
    entries: Vec<f64>,
    /// For each pivot, the position in its front of where it most likely goes. The exit is last.
    likeliest: Vec<u32>,
    pub is_regular: bool,
}

impl FrontalFactors {
    /// `None` if the system has a transition for which the `structure` has no room.
    pub fn new(
        system: &LinearSystem,
        structure: Arc<Structure>,
        runtime: &Runtime,
    ) -> Halting<Option<Self>> {
        let Some(rates) = locate(system, &structure) else { return Ok(None) };
        let mut rates = rates.into_iter().peekable();
        let mut entries = Vec::with_capacity(structure.stored);
        let mut likeliest = Vec::with_capacity(structure.order.len());
        let mut is_regular = true;
        let mut waiting: Vec<Vec<BorderChain>> = structure.fronts.iter().map(|_| vec![]).collect();
        let mut chain = DenseChain::default();
        let mut positions = vec![0; structure.order.len()];
        for (index, front) in structure.fronts.iter().enumerate() {
            let (pivots, width) = (front.pivots.len(), front.width());
            chain.reset(width);
            for (row, &x) in structure.order[front.pivots.clone()].iter().enumerate() {
                chain.row_mut(row)[width] = system.exits[x as usize];
            }
            while let Some(entry) = rates.next_if(|entry| entry.front as usize == index) {
                chain.row_mut(entry.row as usize)[entry.column as usize] += entry.rate;
            }
            front.members().enumerate().for_each(|(position, j)| positions[j] = position);
            for remaining in std::mem::take(&mut waiting[index]) {
                remaining.add_to(&mut chain, &positions, width);
            }

            chain.eliminate(pivots, runtime)?;

            for k in 0..pivots {
                let row = chain.row(k);
                is_regular &= row[k] > 0.0;
                likeliest.push((k + 1 + position_of_largest(&row[k + 1..])) as u32);
                entries.extend_from_slice(row);
            }
            (pivots..width).for_each(|i| entries.extend_from_slice(&chain.row(i)[..pivots]));
            if let Some(&first) = front.border.first() {
                let parent = structure.front_of[first as usize] as usize;
                waiting[parent].push(BorderChain::new(front, &chain));
            }
        }
        drop(waiting);
        Ok(Some(Self { structure, entries, likeliest, is_regular }))
    }

    /// What each state earns before it moves to a later one, by place in the order.
    fn forward(&self, b: &[f64]) -> Vec<f64> {
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let mut earned: Vec<f64> = self.structure.order.iter().map(|&x| b[x as usize]).collect();
        let mut entries = self.entries.as_slice();
        for front in &self.structure.fronts {
            let (pivots, row_length) = (front.pivots.len(), front.width() + 1);
            let (block, rest) = entries.split_at(front.stored());
            let (rows, inward) = block.split_at(pivots * row_length);
            entries = rest;
            let (own, later) = earned[front.pivots.start..].split_at_mut(pivots);
            for (k, row) in rows.chunks_exact(row_length).enumerate() {
                own[k] = (own[k] + dot(&row[..k], own)) / row[k];
            }
            for (&j, rates) in front.border.iter().zip(inward.chunks_exact(pivots)) {
                later[j as usize - front.pivots.end] += dot(rates, own);
            }
        }
        earned
    }

    /// The solution by state, with accurate differences: see [`value_from_differences`].
    pub fn solve_accurately(&self, b: &[f64]) -> Vec<DoubleDouble> {
        let earned = self.forward(b);
        let mut z = vec![DoubleDouble::ZERO; b.len()];
        // The values of a front's members, and then the 0 of the exit.
        let mut values = Vec::new();
        let mut entries = self.entries.as_slice();
        for front in self.structure.fronts.iter().rev() {
            let width = front.width();
            let (rest, block) = entries.split_at(entries.len() - front.stored());
            entries = rest;
            values.clear();
            values.extend(front.members().map(|j| z[j]).chain([DoubleDouble::ZERO]));
            for (k, i) in front.pivots.clone().enumerate().rev() {
                let row = &block[k * (width + 1)..][..=width];
                let base = values[self.likeliest[i] as usize];
                let onward = row[k + 1..width].iter().copied().zip(values[k + 1..].iter().copied());
                values[k] = value_from_differences(base, earned[i], onward, row[width]);
                z[i] = values[k];
            }
        }
        self.structure.places.iter().map(|&i| z[i as usize]).collect()
    }
}

/// The rates of the `system`, front by front. Each belongs to the front of its earlier state.
fn locate(system: &LinearSystem, structure: &Structure) -> Option<Vec<Entry>> {
    let mut entries = Vec::with_capacity(system.rates.stored());
    for (i, &x) in structure.order.iter().enumerate() {
        for (y, rate) in system.rates.iter(x as usize) {
            let j = structure.places[y] as usize;
            let front = structure.front_of[i.min(j)];
            let position = |state| structure.fronts[front as usize].position(state);
            entries.push(Entry {
                front,
                row: position(i)? as u32,
                column: position(j)? as u32,
                rate,
            });
        }
    }
    entries.sort_by_key(|entry| entry.front);
    Some(entries)
}

fn position_of_largest(probabilities: &[f64]) -> usize {
    let largest = probabilities.iter().fold(0.0, |a, &b| if b > a { b } else { a });
    probabilities.iter().position(|&probability| probability == largest).unwrap_or(0)
}

impl<'a> BorderChain<'a> {
    fn new(front: &'a Front, chain: &DenseChain) -> Self {
        let (pivots, border) = (front.pivots.len(), front.border.len());
        let mut rates = Vec::with_capacity(border * (border + 1));
        (pivots..front.width()).for_each(|i| rates.extend_from_slice(&chain.row(i)[pivots..]));
        Self { states: &front.border, rates }
    }

    /// Adds it to a `chain` that has each of its states at `positions`, and exits at `exit`.
    fn add_to(&self, chain: &mut DenseChain, positions: &[usize], exit: usize) {
        let columns: Vec<usize> =
            self.states.iter().map(|&j| positions[j as usize]).chain([exit]).collect();
        for (rates, &i) in self.rates.chunks_exact(columns.len()).zip(&columns) {
            let row = chain.row_mut(i);
            columns.iter().zip(rates).for_each(|(&j, rate)| row[j] += rate);
        }
    }
}
