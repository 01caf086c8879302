//! Builds a subnetwork's diagram in several orders by turns, within limits on work and memory.
//!
//! No rule foretells which order is best, and the best often takes a tenth of the steps of another.

use biodivine_lib_bdd::BddVariableSet;

use super::construction::Construction;
use super::order::orders;
use super::recipe::Recipe;
use super::subnetwork::Subnetwork;
use crate::error::{Error, ErrorKind, Result};

/// The most nodes of a diagram, over all its modules.
pub(super) const MOST_NODES: usize = 20_000_000;

/// The most steps in building a diagram, over all its modules and all orders that are tried.
const MOST_STEPS: usize = 250_000_000;

/// The most steps of one operation, whose tables are most of the memory.
const MOST_STEPS_AT_ONCE: usize = 20_000_000;

/// The most steps of one order, before its first operation and at its last. Diagrams grow toward
/// the root, so an order that is costly early on is given up.
const MOST_STEPS_OF_ORDER: [f64; 2] = [20e6, 140e6];

/// The most inputs of a subnetwork whose gates share some. The library counts them in 16 bits.
const MOST_INPUTS: usize = 65_000;

/// The most operations for one subnetwork.
const MOST_INSTRUCTIONS: usize = 2_000_000;

/// Another order is tried only once those before it have taken so many steps.
const HEAD_START: usize = 30_000;

/// An operation is put off if it takes so many times the steps of all before it.
const PATIENCE: usize = 2;

/// Once all orders have taken so many steps, only those that are furthest ahead go on.
const FINAL_FROM: usize = 8_000_000;
const FINALISTS: usize = 2;

/// The first construction to finish, if the one that has taken the fewest steps always goes next.
/// It adds all their steps to `steps`.
pub(super) fn race(subnetwork: &Subnetwork, steps: &mut usize) -> Result<Construction> {
    if subnetwork.slots.len() > MOST_INPUTS {
        return Err(too_large(format!(
            "{MOST_INPUTS} events in one module whose gates share some"
        )));
    } else if Recipe::length(subnetwork) > MOST_INSTRUCTIONS {
        return Err(too_large(format!("{MOST_INSTRUCTIONS} operations for one module")));
    }
    let variables = BddVariableSet::new_anonymous(subnetwork.slots.len() as u16);
    let mut waiting =
        orders(subnetwork).map(|order| Construction::new(subnetwork, order, &variables));
    let mut running: Vec<Construction> = Vec::new();
    while *steps <= MOST_STEPS {
        if running.iter().all(|construction| construction.steps > HEAD_START) {
            running.extend(waiting.next());
        }
        if running.iter().all(|construction| construction.steps > FINAL_FROM) {
            running.sort_by(|a, b| b.progress().total_cmp(&a.progress()));
            running.truncate(FINALISTS);
        }
        let Some(next) = (0..running.len()).min_by_key(|&at| running[at].steps) else { break };
        let construction = &mut running[next];
        let before = construction.steps;
        let most = (HEAD_START + PATIENCE * before).min(MOST_STEPS_AT_ONCE);
        let is_stuck = !construction.advance(most) && most == MOST_STEPS_AT_ONCE;
        *steps += construction.steps - before;
        if construction.is_finished() {
            return Ok(running.swap_remove(next));
        } else if is_stuck || is_hopeless(construction) {
            running.remove(next);
        }
    }
    Err(too_large(format!("{MOST_STEPS} steps to build, or on course to pass it")))
}

fn is_hopeless(construction: &Construction) -> bool {
    let ([at_first, at_last], progress) = (MOST_STEPS_OF_ORDER, construction.progress());
    let most_steps = at_first + (at_last - at_first) * progress * progress;
    construction.held > MOST_NODES || construction.steps as f64 > most_steps
}

pub(super) fn too_large(limit: String) -> Error {
    let problem = format!(
        "the tree's decision diagram is past the limit of {limit}; ask about a lower gate, or \
         leave out events that many gates share"
    );
    Error::new(ErrorKind::TooLarge, problem)
}
