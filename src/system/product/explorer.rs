//! The moves out of each state of a circuit's product chain.

use foldhash::HashMap;

use super::cascade::{Cascades, Lottery, mixture, with_choices};
use super::circuit::{Circuit, Slots};
use super::packing::StateTable;
use super::symmetry::{Exchange, to_representative};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::checkpoint;
use crate::system::tree::{Cause, Expression, LocalTest, Node};

/// The most products of parameters in the probabilities of the first state.
const MOST_START_TERMS: usize = 200_000;

/// When a process of the chain stops.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Span {
    /// Never.
    Whole,
    /// At the first event. The states in which that holds are one.
    UntilFailure,
}

/// Gives each state at rest its number.
struct Namer<'a> {
    circuit: &'a Circuit,
    span: Span,
    writes_off: bool,
    exchanges: Vec<Exchange>,
    table: StateTable,
    /// The state that stands for all in which the process stops.
    stopped: Option<u32>,
}

impl Namer<'_> {
    fn number(&mut self, slots: &mut Slots, failed: &[bool]) -> u32 {
        if self.span == Span::UntilFailure && failed[self.circuit.events[0]] {
            return *self.stopped.get_or_insert_with(|| self.table.number(slots));
        }
        if self.writes_off {
            self.circuit.write_off(slots, failed);
        }
        to_representative(slots, &self.exchanges);
        self.table.number(slots)
    }
}

/// Numbers states and expressions as it meets them.
pub(crate) struct Explorer<'a> {
    circuit: &'a Circuit,
    namer: Namer<'a>,
    cascades: Cascades<'a>,
    has_restrictions: bool,
    pub expressions: Vec<Expression>,
    /// The number of the rate of each component's move from each state, in use or waiting.
    rates: HashMap<(usize, u32, usize, bool), u32>,
    /// The number of the next parameter that chooses an order.
    next_choice: u32,
    first_choice: u32,
}

/// The number of the expression 1.
pub(super) const CERTAIN: u32 = 0;

impl<'a> Explorer<'a> {
    /// For a tree with so many `parameters`.
    pub(super) fn new(
        circuit: &'a Circuit,
        span: Span,
        exchanges: Vec<Exchange>,
        parameters: usize,
    ) -> Self {
        let has_restrictions = circuit.has_restrictions();
        let writes_off = span == Span::UntilFailure && !has_restrictions && circuit.is_permanent();
        let table = StateTable::new(&circuit.sizes(writes_off));
        Self {
            circuit,
            namer: Namer { circuit, span, writes_off, exchanges, table, stopped: None },
            cascades: Cascades::new(circuit),
            has_restrictions,
            expressions: vec![1.0.into()],
            rates: HashMap::default(),
            next_choice: parameters as u32,
            first_choice: parameters as u32,
        }
    }

    /// How many parameters it has made to choose between orders.
    pub fn choices(&self) -> usize {
        (self.next_choice - self.first_choice) as usize
    }

    /// How many states it has met.
    pub fn states(&self) -> usize {
        self.namer.table.len()
    }

    /// The state of each component in `state`.
    pub fn local_states(&self, state: u32) -> impl Iterator<Item = u32> {
        let (circuit, slots) = (self.circuit, self.namer.table.slots(state));
        circuit.components().map(move |(x, _)| slots[circuit.slot(x)])
    }

    /// Whether the first event holds in `state`.
    pub fn is_failed(&self, state: u32) -> bool {
        self.state(state).1[self.circuit.events[0]]
    }

    pub(super) fn table(&self) -> &StateTable {
        &self.namer.table
    }

    /// A state's slots, and which nodes are failed in it.
    pub(super) fn state(&self, state: u32) -> (Slots, Vec<bool>) {
        let (mut slots, mut failed) = (self.namer.table.slots(state), Vec::new());
        self.circuit.propagate(&mut slots, &mut failed);
        (slots, failed)
    }

    /// Where the chain starts. The components that start failed do so at one instant.
    pub fn start(&mut self) -> Result<Lottery> {
        let circuit = self.circuit;
        let mut draws = vec![(Vec::new(), Expression::from(1.0))];
        for (x, local) in circuit.components() {
            let mut extended = Vec::new();
            for (changes, chance) in &draws {
                for (state, own) in local.start.iter().filter(|(_, own)| !own.is_zero()) {
                    let change = (*state != local.start[0].0).then_some((circuit.slot(x), *state));
                    let changes: Vec<(usize, u32)> =
                        changes.iter().copied().chain(change).collect();
                    extended.push((changes, affine(chance.clone() * own, &circuit.nodes[x])?));
                }
            }
            draws = extended;
            if draws.iter().map(|(_, chance)| chance.monomials().len()).sum::<usize>()
                > MOST_START_TERMS
            {
                let problem = "this needs a product chain, which can't have so many components that \
                               may be failed from the start; the limit is 11 with parameters";
                return Err(Error::new(ErrorKind::TooLarge, problem));
            }
        }
        let mut lotteries = Vec::new();
        for (changes, _) in &draws {
            let (slots, failed) = self.started_with(changes);
            lotteries.push(self.settled(slots, failed)?);
        }
        let start = mixture(draws.into_iter().map(|(_, chance)| chance).zip(&lotteries));
        start.into_iter().map(|(state, chance)| Ok((state, self.after_cascade(chance)?))).collect()
    }

    /// A `value` that the draws of dependencies have multiplied, if it is still affine.
    fn after_cascade(&self, value: Expression) -> Result<Expression> {
        let draws = |node: &&Node| node.is_dependency() && !node.parameters().is_empty();
        match self.circuit.nodes.iter().rfind(draws) {
            Some(rule) => affine(value, rule),
            None => Ok(value),
        }
    }

    /// The first state with as many of the `changes`, in their order, as the restrictions allow.
    fn started_with(&self, changes: &[(usize, u32)]) -> (Slots, Vec<bool>) {
        let circuit = self.circuit;
        let state_after = |changes: &[(usize, u32)]| {
            let (mut slots, mut failed) = (circuit.blank(), Vec::new());
            changes.iter().for_each(|&(slot, state)| slots[slot] = state);
            circuit.propagate(&mut slots, &mut failed);
            (slots, failed)
        };
        if !self.has_restrictions {
            return state_after(changes);
        }
        let (_, before) = state_after(&[]);
        let mut allowed = Vec::new();
        while let Some(&next) = changes.iter().find(|&change| {
            !allowed.contains(change)
                && !circuit
                    .is_forbidden(&before, &state_after(&[&allowed[..], &[*change]].concat()).1)
        }) {
            allowed.push(next);
        }
        state_after(&allowed)
    }

    /// Where a propagated state comes to rest, with new parameters for any orders that matter.
    fn settled(&mut self, slots: Slots, failed: Vec<bool>) -> Result<Lottery> {
        let namer = &mut self.namer;
        let endings = self
            .cascades
            .follow(slots, failed, &mut |slots, failed| namer.number(slots, failed))?;
        let (lottery, choices) = with_choices(&endings, self.next_choice);
        self.next_choice += choices;
        Ok(lottery)
    }

    /// Adds to `row` the entries for a change of `slots` at this `rate`, unless it is forbidden.
    fn add_change(
        &mut self,
        (slots, failed): (&mut Slots, &mut Vec<bool>),
        before: &[bool],
        rate: u32,
        row: &mut Vec<(u32, u32)>,
    ) -> Result<()> {
        checkpoint(self.circuit.nodes.len());
        self.circuit.propagate(slots, failed);
        if self.has_restrictions && self.circuit.is_forbidden(before, failed) {
            return Ok(());
        }
        if self.cascades.is_at_rest(slots, failed) {
            row.push((self.namer.number(slots, failed), rate));
            return Ok(());
        }
        for (target, chance) in self.settled(slots.clone(), failed.clone())? {
            let entry = match chance.is_one() {
                true => rate,
                false => self
                    .add_expression(self.after_cascade(chance * &self.expressions[rate as usize])?),
            };
            row.push((target, entry));
        }
        Ok(())
    }

    pub fn add_expression(&mut self, expression: Expression) -> u32 {
        self.expressions.push(expression);
        self.expressions.len() as u32 - 1
    }

    /// The targets of the moves out of `state`, with the numbers of their rates.
    pub fn row(&mut self, state: u32) -> Result<Vec<(u32, u32)>> {
        let mut row = Vec::new();
        if self.namer.stopped == Some(state) {
            return Ok(row);
        }
        let circuit = self.circuit;
        let (slots, failed) = self.state(state);
        let in_use = circuit.in_use(&slots);
        let mut free_crews = circuit.links.crews.unwrap_or(usize::MAX);
        let (mut next, mut after) = (Vec::new(), Vec::new());
        for (x, local) in circuit.components().filter(|&(x, _)| slots[circuit.mark(x)] == 0) {
            let from = slots[circuit.slot(x)];
            for (index, each) in local.moves[from as usize].iter().enumerate() {
                if each.cause == Cause::Repair {
                    let Some(left) = free_crews.checked_sub(1) else { continue };
                    free_crews = left;
                }
                let dormancy =
                    local.dormancy.as_ref().filter(|_| each.cause == Cause::Failure && !in_use[x]);
                if dormancy.is_some_and(Expression::is_zero) {
                    continue;
                }
                let key = (x, from, index, dormancy.is_some());
                let rate = self.rates.get(&key).copied().unwrap_or_else(|| {
                    let rate =
                        dormancy.map_or(each.rate.clone(), |factor| each.rate.clone() * factor);
                    let number = self.add_expression(rate);
                    self.rates.insert(key, number);
                    number
                });
                next.clone_from(&slots);
                next[circuit.slot(x)] = each.target;
                self.add_change((&mut next, &mut after), &failed, rate, &mut row)?;
            }
        }
        row.retain(|&(target, _)| target != state);
        Ok(row)
    }

    /// Where `tests` of some components at one instant send `state`, with the numbers of the
    /// probabilities.
    pub fn tested(&mut self, state: u32, tests: &[(usize, &LocalTest)]) -> Result<Vec<(u32, u32)>> {
        let circuit = self.circuit;
        let mut row = Vec::new();
        if self.namer.stopped != Some(state) {
            let (mut slots, failed) = self.state(state);
            for &(x, test) in tests {
                if slots[circuit.mark(x)] == 0 {
                    slots[circuit.slot(x)] = test.targets[slots[circuit.slot(x)] as usize];
                }
            }
            self.add_change((&mut slots, &mut Vec::new()), &failed, CERTAIN, &mut row)?;
        }
        if row.is_empty() {
            row.push((state, CERTAIN));
        }
        Ok(row)
    }
}

/// Refuses a `value` in which the draw of this `node` has made a parameter multiply itself.
fn affine(value: Expression, node: &Node) -> Result<Expression> {
    if value.is_affine() {
        return Ok(value);
    }
    let problem = format!(
        "{}: this needs the product chain, in which one parameter can't be the probability of two \
         things at one instant; give each component and dependency a parameter of its own",
        node.title()
    );
    Err(Error::new(ErrorKind::Unsupported, problem))
}
