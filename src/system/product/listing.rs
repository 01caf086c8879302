//! Collects the rows of a product chain, state by state.

use super::circuit::Circuit;
use super::explored::{CyclePhase, Explored};
use super::explorer::{CERTAIN, Explorer};
use super::schedule::cycle;
use crate::error::Result;
use crate::sets::Rows;
use crate::system::tree::{Expression, LocalTest};

/// The rows of the states that have been listed so far.
pub(crate) struct Listing<'a> {
    circuit: &'a Circuit,
    start: Vec<(u32, Expression)>,
    /// The components that each distinct jump tests.
    pub tests: Vec<Vec<(usize, &'a LocalTest)>>,
    cycle: Vec<CyclePhase>,
    pub rates: Rows<u32>,
    pub jumps: Vec<Rows<u32>>,
    pub events: Vec<Vec<bool>>,
}

impl<'a> Listing<'a> {
    pub fn new(circuit: &'a Circuit, start: Vec<(u32, Expression)>) -> Result<Self> {
        let all = circuit
            .components()
            .flat_map(|(x, local)| local.tests.iter().map(move |test| (x, test)));
        let all: Vec<(usize, &LocalTest)> = all.collect();
        let mut distinct: Vec<Vec<usize>> = Vec::new();
        let gaps = cycle(&all.iter().map(|(_, test)| &test.timing).collect::<Vec<_>>())?;
        let cycle = gaps.into_iter().map(|gap| {
            let jump = (!gap.tests.is_empty()).then(|| {
                distinct.iter().position(|held| *held == gap.tests).unwrap_or_else(|| {
                    distinct.push(gap.tests);
                    distinct.len() - 1
                })
            });
            CyclePhase { length: gap.length, jump }
        });
        Ok(Self {
            circuit,
            start,
            cycle: cycle.collect(),
            rates: Rows::empty(),
            jumps: vec![Rows::empty(); distinct.len()],
            tests: distinct
                .iter()
                .map(|tests| tests.iter().map(|&test| all[test]).collect())
                .collect(),
            events: vec![Vec::new(); circuit.events.len()],
        })
    }

    /// Adds the explorer's `state` with its `row` of rates. Each target gets a new `number`.
    pub fn add(
        &mut self,
        explorer: &mut Explorer,
        state: u32,
        row: Vec<(u32, u32)>,
        number: impl Fn(u32) -> u32,
    ) -> Result<()> {
        let add_row = |rows: &mut Rows<u32>, mut row: Vec<(u32, u32)>| {
            row.iter_mut().for_each(|entry| entry.0 = number(entry.0));
            row.sort_unstable();
            row.into_iter().for_each(|(target, entry)| rows.push(target, entry));
            rows.end_row();
        };
        add_row(&mut self.rates, row);
        for (rows, tests) in self.jumps.iter_mut().zip(&self.tests) {
            add_row(rows, explorer.tested(state, tests)?);
        }
        let (_, failed) = explorer.state(state);
        self.events
            .iter_mut()
            .zip(&self.circuit.events)
            .for_each(|(holds, &x)| holds.push(failed[x]));
        Ok(())
    }

    /// Adds a state that stands for others, in which no event holds and no test does anything.
    pub fn add_stand_in(&mut self, row: impl IntoIterator<Item = (u32, u32)>) {
        let state = self.rates.states() as u32;
        row.into_iter().for_each(|(target, rate)| self.rates.push(target, rate));
        self.rates.end_row();
        for rows in &mut self.jumps {
            rows.push(state, CERTAIN);
            rows.end_row();
        }
        self.events.iter_mut().for_each(|holds| holds.push(false));
    }

    pub fn finished(self, explorer: &Explorer, number: impl Fn(u32) -> u32) -> Explored {
        let Self { start, cycle, rates, jumps, events, .. } = self;
        Explored {
            expressions: explorer.expressions.clone(),
            rates,
            start: start
                .into_iter()
                .map(|(state, chance)| (number(state) as usize, chance))
                .collect(),
            jumps,
            cycle,
            events,
            choices: explorer.choices(),
        }
    }
}
