//! Says in words what sets each state of a product chain apart.

use foldhash::HashMap;

use super::circuit::{Circuit, Slots, memory, trigger};
use crate::system::tree::{Gate, Role};

#[derive(Debug, Default)]
pub(crate) struct Remarks {
    /// Each is about one node.
    pub distinct: Vec<(usize, String)>,
    /// Those of each state, for the nodes that aren't as they are when all is new.
    pub of_states: Vec<Vec<u32>>,
    numbers: HashMap<(usize, u32), u32>,
}

impl Remarks {
    pub(super) fn add(&mut self, circuit: &Circuit, slots: &Slots) {
        let mut own = Vec::new();
        for (x, node) in circuit.nodes.iter().enumerate() {
            for (place, slot) in circuit.slots(x).skip(1).enumerate() {
                let held = slots[slot];
                let input = |place: usize| match &*circuit.nodes[node.inputs[place]].name {
                    "" => format!("input {}", place + 1),
                    name => name.to_owned(),
                };
                let is_usual = match &node.role {
                    Role::Component(local) => held == local.start[0].0,
                    Role::Gate(Gate::Spare) | Role::Rule(_) => held == 0,
                    _ => held != memory::OUT_OF_ORDER,
                };
                let words = || match &node.role {
                    Role::Component(local) => local.names[held as usize].clone(),
                    Role::Gate(Gate::Spare) if held as usize == node.inputs.len() => {
                        "exhausted".into()
                    }
                    Role::Gate(Gate::Spare) => format!("uses {}", input(held as usize)),
                    Role::Gate(_) => format!("{} out of order", input(place)),
                    _ if place > 0 => format!("has failed {}", input(place)),
                    _ if held == trigger::HIT => "triggered".into(),
                    _ => "missed".into(),
                };
                if !is_usual {
                    own.push(*self.numbers.entry((slot, held)).or_insert_with(|| {
                        self.distinct.push((x, words()));
                        self.distinct.len() as u32 - 1
                    }));
                }
            }
        }
        self.of_states.push(own);
    }
}
