//! Explores all the states that a circuit can reach.

use super::circuit::Circuit;
use super::explored::Explored;
use super::explorer::{Explorer, Span};
use super::refinement::exchanges;
use super::schedule::cycle;
use crate::error::{Error, ErrorKind, Result};
use crate::sets::Rows;
use crate::system::tree::{Expression, LocalTest};

/// The most states of a product chain.
pub(crate) const MOST_PRODUCT_STATES: usize = 2_000_000;

/// For each state that is allowed, the most entries of the matrices, words of the states, and
/// events, on average.
const MOST_ENTRIES_EACH: usize = 30;
const MOST_WORDS_EACH: usize = 16;
const MOST_EVENTS_EACH: usize = 200;

/// How a circuit is to be explored.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Plan {
    pub span: Span,
    /// Which nodes are alike, if states that are symmetric may be merged.
    pub classes: Option<Vec<usize>>,
    /// How many parameters the tree has.
    pub parameters: usize,
}

impl Circuit {
    /// The product chain, unless it has over `most` states.
    pub fn explore(&self, plan: &Plan, most: usize) -> Result<Explored> {
        self.explore_with(&mut self.explorer(plan), plan, most)
    }

    /// The same, with the slots of each state after those of the one before.
    pub fn explore_in_detail(&self, plan: &Plan, most: usize) -> Result<(Explored, Vec<Vec<u32>>)> {
        let mut explorer = self.explorer(plan);
        let explored = self.explore_with(&mut explorer, plan, most)?;
        let own_slots = |state: u32| {
            let slots = explorer.table().slots(state);
            (0..self.nodes.len()).flat_map(|x| self.slots(x).skip(1)).map(|slot| slots[slot]).collect()
        };
        let details = (0..explored.states() as u32).map(own_slots).collect();
        Ok((explored, details))
    }

    pub(super) fn explorer(&self, plan: &Plan) -> Explorer<'_> {
        let exchanges = plan.classes.as_ref().map_or(Vec::new(), |classes| exchanges(self, classes));
        Explorer::new(self, plan.span, exchanges, plan.parameters)
    }

    fn explore_with(&self, explorer: &mut Explorer, plan: &Plan, most: usize) -> Result<Explored> {
        let mut listing = Listing::new(self, explorer)?;
        while listing.rates.states() < explorer.table().len() {
            let state = listing.rates.states() as u32;
            let row = explorer.row(state)?;
            listing.add(explorer, state, row, |target| target)?;
            let entries = listing.rates.stored() + listing.jumps.iter().map(Rows::stored).sum::<usize>();
            if explorer.table().len() > most
                || entries > most * MOST_ENTRIES_EACH
                || explorer.table().size() > most * MOST_WORDS_EACH
                || explorer.table().len() * self.events.len() > most * MOST_EVENTS_EACH
            {
                return Err(self.too_large(most));
            }
        }
        Ok(listing.finished(explorer, plan, |state| state))
    }

    pub(super) fn too_large(&self, most: usize) -> Error {
        let (first, _) = self.components().next().expect("a circuit has a component");
        let problem = format!(
            "this needs the product chain of {} and {} others, which is past the limit of {most} \
             states or of memory; ask for the probability of one event, or simplify the tree",
            self.nodes[first].title(),
            self.components().count() - 1
        );
        Error::new(ErrorKind::TooLarge, problem)
    }
}

/// The rows of the states that have been listed so far.
pub(super) struct Listing<'a> {
    circuit: &'a Circuit,
    pub start: Vec<(u32, Expression)>,
    /// The components that each distinct jump tests.
    tests: Vec<Vec<(usize, &'a LocalTest)>>,
    cycle: Vec<(f64, Option<usize>)>,
    pub rates: Rows<u32>,
    pub jumps: Vec<Rows<u32>>,
    pub events: Vec<Vec<bool>>,
}

impl<'a> Listing<'a> {
    pub fn new(circuit: &'a Circuit, explorer: &mut Explorer) -> Result<Self> {
        let all = circuit.components().flat_map(|(x, local)| local.tests.iter().map(move |test| (x, test)));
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
            (gap.duration, jump)
        });
        Ok(Self {
            circuit,
            start: explorer.start()?,
            cycle: cycle.collect(),
            rates: Rows::empty(),
            jumps: vec![Rows::empty(); distinct.len()],
            tests: distinct.iter().map(|tests| tests.iter().map(|&test| all[test]).collect()).collect(),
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
        self.events.iter_mut().zip(&self.circuit.events).for_each(|(holds, &x)| holds.push(failed[x]));
        Ok(())
    }

    pub fn finished(self, explorer: &Explorer, plan: &Plan, number: impl Fn(u32) -> u32) -> Explored {
        let Self { start, cycle, rates, jumps, events, .. } = self;
        Explored {
            expressions: explorer.expressions.clone(),
            rates,
            start: start.into_iter().map(|(state, chance)| (number(state) as usize, chance)).collect(),
            jumps,
            cycle,
            events,
            choices: explorer.next_choice as usize - plan.parameters,
        }
    }
}
