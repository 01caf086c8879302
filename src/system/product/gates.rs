//! What each gate does when its inputs change.

use super::circuit::{Circuit, Slots, memory, trigger};
use crate::system::tree::{Gate, Role, Rule, Ties};

impl Circuit {
    /// Lets every gate react to its inputs, from the components up, and says which nodes are then
    /// failed. Where spare gates want one spare at the same instant, the earlier one gets it.
    pub(super) fn propagate(&self, slots: &mut Slots, failed: &mut Vec<bool>) {
        failed.clear();
        for (x, node) in self.nodes.iter().enumerate() {
            let is_failed = slots[self.mark(x)] != 0 || {
                let by_itself = match &node.role {
                    Role::Component(local) => local.failed[slots[self.slot(x)] as usize],
                    Role::Gate(gate) => self.react(x, *gate, slots, failed),
                    _ => false,
                };
                let has_fired =
                    |&(rule, place): &(usize, usize)| slots[self.slot(rule) + place] != 0;
                by_itself || self.links.dependencies[x].iter().any(has_fired)
            };
            failed.push(is_failed);
        }
    }

    fn react(&self, x: usize, gate: Gate, slots: &mut Slots, failed: &[bool]) -> bool {
        let inputs = &self.nodes[x].inputs;
        let failures = || inputs.iter().filter(|&&input| failed[input]).count();
        let own = self.slot(x)..self.slots(x).end;
        match gate {
            Gate::And => inputs.iter().all(|&input| failed[input]),
            Gate::Or => inputs.iter().any(|&input| failed[input]),
            Gate::AtLeast(needed) => failures() >= needed,
            Gate::Not => !failed[inputs[0]],
            Gate::Xor => failures() % 2 == 1,
            Gate::PriorityAnd(ties) => priority_and(&mut slots[own], |i| failed[inputs[i]], ties),
            Gate::PriorityOr(ties) => priority_or(&mut slots[own], |i| failed[inputs[i]], ties),
            Gate::Spare => {
                if self.unit_in_use(x, slots).is_none_or(|unit| failed[unit]) {
                    let is_free = |&unit: &usize| !failed[unit] && !self.is_taken(unit, slots);
                    slots[own.start] =
                        inputs.iter().position(is_free).unwrap_or(inputs.len()) as u32;
                }
                self.unit_in_use(x, slots).is_none()
            }
        }
    }

    /// The input that the spare gate `x` uses.
    pub(super) fn unit_in_use(&self, x: usize, slots: &Slots) -> Option<usize> {
        let unit = self.nodes[x].inputs.get(slots[self.slot(x)] as usize).copied();
        unit.filter(|_| slots[self.mark(x)] == 0)
    }

    fn is_taken(&self, unit: usize, slots: &Slots) -> bool {
        let uses = |&user: &usize| {
            self.nodes[user].is_spare_gate() && self.unit_in_use(user, slots) == Some(unit)
        };
        self.links.users[unit].iter().any(uses)
    }

    /// Which nodes are in use, and not waiting.
    pub(super) fn in_use(&self, slots: &Slots) -> Vec<bool> {
        let Self { nodes, links, .. } = self;
        let mut in_use = vec![true; nodes.len()];
        for x in (0..nodes.len()).rev().filter(|&x| links.can_wait[x]) {
            let uses = |&user: &usize| match nodes[user].is_spare_gate() {
                true => in_use[user] && self.unit_in_use(user, slots) == Some(x),
                false => in_use[user] && links.can_wait[user],
            };
            in_use[x] = links.users[x].iter().any(uses);
        }
        in_use
    }

    /// Whether going from the failures `before` to those `after` breaks a restriction.
    pub(super) fn is_forbidden(&self, before: &[bool], after: &[bool]) -> bool {
        let fails = |x: usize| after[x] && !before[x];
        self.nodes.iter().any(|node| match node.role {
            Role::Rule(Rule::InSequence) => {
                node.inputs.windows(2).any(|pair| fails(pair[1]) && !after[pair[0]])
            }
            Role::Rule(Rule::Exclusive) => {
                node.inputs.iter().any(|&x| fails(x))
                    && node.inputs.iter().filter(|&&x| after[x]).count() > 1
            }
            _ => false,
        })
    }

    /// Whether the priority gate `x` can't fail unless an input recovers.
    pub(super) fn is_fail_safe(&self, x: usize, slots: &Slots) -> bool {
        let own = &slots[self.slot(x)..self.slots(x).end];
        let is_overtaken =
            || own[0] == memory::WORKING && own.iter().any(|&held| held != memory::WORKING);
        match self.nodes[x].gate() {
            Some(Gate::PriorityAnd(_)) => own.contains(&memory::OUT_OF_ORDER),
            Some(Gate::PriorityOr(_)) => own[0] == memory::OUT_OF_ORDER || is_overtaken(),
            _ => false,
        }
    }

    /// Whether the failure of the trigger of the dependency `x` has spared its dependents.
    pub(super) fn has_missed(&self, x: usize, slots: &Slots) -> bool {
        self.nodes[x].is_dependency() && slots[self.slot(x)] == trigger::MISSED
    }
}

/// An input is out of order from when it is failed without the one on its left, until it recovers.
fn priority_and(held: &mut [u32], is_failed: impl Fn(usize) -> bool, ties: Ties) -> bool {
    for i in (0..held.len()).rev() {
        let is_tie = || held[i] == memory::WORKING && held[i - 1] == memory::WORKING;
        let is_early = i > 0 && (!is_failed(i - 1) || (ties == Ties::OutOfOrder && is_tie()));
        held[i] = match is_failed(i) {
            false => memory::WORKING,
            true if is_early => memory::OUT_OF_ORDER,
            true => held[i].max(memory::IN_ORDER),
        };
    }
    held.iter().all(|&held| held == memory::IN_ORDER)
}

/// The first input is out of order if another is failed when it fails, until it recovers.
fn priority_or(held: &mut [u32], is_failed: impl Fn(usize) -> bool, ties: Ties) -> bool {
    let is_earlier =
        |i: usize| is_failed(i) && (ties == Ties::OutOfOrder || held[i] != memory::WORKING);
    held[0] = match is_failed(0) {
        false => memory::WORKING,
        true if held[0] == memory::WORKING && (1..held.len()).any(is_earlier) => {
            memory::OUT_OF_ORDER
        }
        true => held[0].max(memory::IN_ORDER),
    };
    for (i, held) in held.iter_mut().enumerate().skip(1) {
        *held = if is_failed(i) { memory::IN_ORDER } else { memory::WORKING };
    }
    held[0] == memory::IN_ORDER
}
