//! What follows in no time from a change: dependencies fire, by chance and in any order.

use std::rc::Rc;

use foldhash::HashMap;

use super::circuit::{Circuit, Slots, trigger};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::checkpoint;
use crate::system::tree::{Expression, Gate, Role, Rule};

/// The most states that one cascade may pass through, and the most distinct ways in which it may
/// end.
const MOST_PASSED: usize = 100_000;
const MOST_ENDINGS: usize = 256;

/// States with their probabilities, in increasing order.
pub(super) type Lottery = Vec<(u32, Expression)>;

/// A lottery for each distinct order of the failures.
pub(super) type Endings = Rc<Vec<Lottery>>;

/// Follows the cascades in one circuit.
pub(super) struct Cascades<'a> {
    circuit: &'a Circuit,
    dependencies: Vec<usize>,
    /// Whether the order in which each node fails among others can matter: Lemma "Order".
    is_sensitive: Vec<bool>,
    passed: HashMap<Slots, Endings>,
}

impl<'a> Cascades<'a> {
    pub fn new(circuit: &'a Circuit) -> Self {
        let Circuit { nodes, links, .. } = circuit;
        let is_shared = |&unit: &usize| {
            links.users[unit].iter().filter(|&&user| nodes[user].is_spare_gate()).count() > 1
        };
        let minds_order = |&x: &usize| match nodes[x].gate() {
            Some(Gate::Spare) => nodes[x].inputs.iter().any(is_shared),
            Some(gate) => !gate.is_static(),
            None => nodes[x].is_restriction(),
        };
        Self {
            circuit,
            dependencies: (0..nodes.len()).filter(|&x| nodes[x].is_dependency()).collect(),
            is_sensitive: links.closure((0..nodes.len()).filter(minds_order)),
            passed: HashMap::default(),
        }
    }

    /// Whether nothing more happens in no time.
    pub fn is_at_rest(&self, slots: &Slots, failed: &[bool]) -> bool {
        self.live(slots).all(|x| !self.is_news(x, slots, failed))
            && self.pending(slots).next().is_none()
    }

    /// Where the cascade from a propagated state may end. `number` names each state at rest.
    pub fn follow(
        &mut self,
        slots: Slots,
        failed: Vec<bool>,
        number: &mut impl FnMut(&mut Slots, &[bool]) -> u32,
    ) -> Result<Endings> {
        self.passed.clear();
        self.endings(slots, failed, number, 0)
    }

    fn live(&self, slots: &Slots) -> impl Iterator<Item = usize> {
        self.dependencies.iter().copied().filter(|&x| slots[self.circuit.mark(x)] == 0)
    }

    /// Whether the dependency `x` has yet to notice that its trigger has changed.
    fn is_news(&self, x: usize, slots: &Slots, failed: &[bool]) -> bool {
        failed[self.circuit.nodes[x].inputs[0]] == (slots[self.circuit.slot(x)] == trigger::IDLE)
    }

    /// The slot of each firing that is due, and its dependent.
    fn pending(&self, slots: &Slots) -> impl Iterator<Item = (usize, usize)> {
        let circuit = self.circuit;
        let hit = self.live(slots).filter(move |&x| slots[circuit.slot(x)] == trigger::HIT);
        let firings = hit
            .flat_map(|x| (circuit.slot(x)..).zip(circuit.nodes[x].inputs.iter().copied()).skip(1));
        firings.filter(move |&(slot, dependent)| {
            slots[slot] == 0 && slots[circuit.mark(dependent)] == 0
        })
    }

    fn endings(
        &mut self,
        mut slots: Slots,
        mut failed: Vec<bool>,
        number: &mut impl FnMut(&mut Slots, &[bool]) -> u32,
        depth: usize,
    ) -> Result<Endings> {
        /// Each level doubles the states that are passed, or nearly.
        const DEEPEST: usize = 500;
        let drawing = self.take_sure_steps(&mut slots, &mut failed);
        if let Some(known) = self.passed.get(&slots) {
            return Ok(known.clone());
        }
        if self.passed.len() > MOST_PASSED || depth > DEEPEST {
            return Err(too_many());
        }
        let circuit = self.circuit;
        let mut endings: Vec<Lottery> = Vec::new();
        if let Some((x, chance)) = drawing {
            let [hit, missed] = [trigger::HIT, trigger::MISSED].map(|drawn| {
                let mut next = slots.clone();
                next[circuit.slot(x)] = drawn;
                self.endings(next, failed.clone(), number, depth + 1)
            });
            let (hit, missed) = (hit?, missed?);
            for (first, second) in
                hit.iter().flat_map(|first| missed.iter().map(move |second| (first, second)))
            {
                add_distinct(
                    &mut endings,
                    mixture([(chance.clone(), first), (chance.complement(), second)]),
                )?;
            }
        } else {
            for (slot, _) in self.pending(&slots).collect::<Vec<_>>() {
                let (mut next, mut after) = (slots.clone(), Vec::new());
                next[slot] = 1;
                circuit.propagate(&mut next, &mut after);
                // A firing that a restriction forbids stays due.
                if !circuit.is_forbidden(&failed, &after) {
                    for lottery in self.endings(next, after, number, depth + 1)?.iter() {
                        add_distinct(&mut endings, lottery.clone())?;
                    }
                }
            }
        }
        if endings.is_empty() {
            endings.push(vec![(number(&mut slots.clone(), &failed), 1.0.into())]);
        }
        let endings = Rc::new(endings);
        self.passed.insert(slots, endings.clone());
        Ok(endings)
    }

    /// Does all that leaves no choice. Returns a dependency that must draw, with its probability.
    fn take_sure_steps(
        &self,
        slots: &mut Slots,
        failed: &mut Vec<bool>,
    ) -> Option<(usize, &'a Expression)> {
        let circuit = self.circuit;
        loop {
            checkpoint(circuit.nodes.len());
            let mut drawing = None;
            let mut has_released = false;
            for x in
                self.live(slots).filter(|&x| self.is_news(x, slots, failed)).collect::<Vec<_>>()
            {
                match &circuit.nodes[x].role {
                    _ if slots[circuit.slot(x)] != trigger::IDLE => {
                        slots[circuit.slots(x)].fill(0);
                        has_released = true;
                    }
                    Role::Rule(Rule::Dependency(chance)) if !chance.is_one() => {
                        drawing = drawing.or(Some((x, chance)))
                    }
                    _ => slots[circuit.slot(x)] = trigger::HIT,
                }
            }
            if !has_released {
                let is_harmless = |&(_, dependent): &(usize, usize)| {
                    failed[dependent] || !self.is_sensitive[dependent]
                };
                let harmless: Vec<_> = self.pending(slots).filter(is_harmless).collect();
                if harmless.is_empty() {
                    return drawing;
                }
                harmless.into_iter().for_each(|(slot, _)| slots[slot] = 1);
            }
            circuit.propagate(slots, failed);
        }
    }
}

/// The lottery that draws one of some others, each with its weight.
pub(super) fn mixture<'a>(parts: impl IntoIterator<Item = (Expression, &'a Lottery)>) -> Lottery {
    let mut prizes: Lottery = Vec::new();
    for (weight, lottery) in parts {
        prizes.extend(lottery.iter().map(|(state, chance)| (*state, weight.clone() * chance)));
    }
    prizes.sort_by_key(|&(state, _)| state);
    let total = |alike: &[(u32, Expression)]| {
        (alike[0].0, alike.iter().map(|(_, chance)| chance.clone()).sum())
    };
    let totals = prizes.chunk_by(|a, b| a.0 == b.0).map(total);
    totals.filter(|(_, chance): &(u32, Expression)| !chance.is_zero()).collect()
}

/// One lottery whose new parameters, from `first` on, choose among the `endings`, by Lemma "Order".
/// Also returns how many those are.
pub(super) fn with_choices(endings: &[Lottery], first: u32) -> (Lottery, u32) {
    let [only] = endings else {
        let (left, right) = endings.split_at(endings.len() / 2);
        let [(left, in_left), (right, in_right)] =
            [left, right].map(|half| with_choices(half, first + 1));
        let choice = Expression::parameter(first);
        return (
            mixture([(choice.complement(), &left), (choice, &right)]),
            1 + in_left.max(in_right),
        );
    };
    (only.clone(), 0)
}

fn add_distinct(endings: &mut Vec<Lottery>, lottery: Lottery) -> Result<()> {
    if !endings.contains(&lottery) {
        endings.push(lottery);
    }
    if endings.len() > MOST_ENDINGS { Err(too_many()) } else { Ok(()) }
}

fn too_many() -> Error {
    let problem = "one failure sets off too many dependencies whose order or chance matters; let a \
                   dependency fail one gate in place of its many inputs";
    Error::new(ErrorKind::TooLarge, problem)
}
