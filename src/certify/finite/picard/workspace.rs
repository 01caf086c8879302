//! The operators and the memory that one side's steps reuse.

use std::array::from_fn;

use super::basis::GROUPS;
use super::path::DriftSurvey;
use crate::certify::finite::uniformisation::largest_value;
use crate::certify::operator::{Operator, Roles};
use crate::model::{Dynamics, Model};
use crate::numeric::{Lanes, vectorised};
use crate::query::Side;
use crate::runtime::Runtime;

pub(super) struct Workspace<'a> {
    pub model: &'a Model,
    pub runtime: &'a Runtime<'a>,
    /// `G`.
    pub drift: Operator<'a>,
    /// `G` without rewards, from below. Minus its bound at `-z` is at least `H z`.
    pub spread: Operator<'a>,
    /// `λ(x)`: no less than each state's exit rate plus the discount rate.
    pub rates: Vec<f64>,
    /// No larger number is given to an operator, so that none overflows.
    pub largest: f64,
    /// What the operators read, with a spare last entry, and what they write.
    pub inputs: [Vec<Lanes>; GROUPS],
    pub outputs: [Vec<Lanes>; GROUPS],
    /// What the present step has found in each state.
    pub surveys: Vec<DriftSurvey>,
    /// Where the step was halved: the piece with the widest gap. No bound needs it.
    pub bends: Vec<Bend>,
    /// `S`, the integral of its defect.
    pub defects: Vec<f64>,
    /// The two ends of its error line.
    pub line: Vec<[f64; 2]>,
    pub neighbourhood: Neighbourhood,
}

impl<'a> Workspace<'a> {
    pub fn new(dynamics: Dynamics<'a>, side: Side, runtime: &'a Runtime<'a>) -> Self {
        let model = dynamics.model;
        let states = model.states;
        let rate = |x: usize| {
            let exit = if dynamics.is_stopped(x) { 0.0 } else { model.exits[x] };
            dynamics.with_discount(exit)
        };
        let rates: Vec<f64> = (0..states).map(rate).collect();
        let roles = Roles { outward: Lanes::DOWNWARD, ..Roles::plain(side) };
        let unrewarded = Dynamics { rewards: None, jump_rewards: None, ..dynamics };
        Self {
            model,
            runtime,
            drift: Operator::new(dynamics, roles, runtime),
            spread: Operator::new(unrewarded, roles, runtime),
            largest: largest_value(rates.iter().copied().fold(0.0, f64::max)),
            rates,
            inputs: from_fn(|_| vec![Lanes::ZERO; states + 1]),
            outputs: from_fn(|_| vec![Lanes::ZERO; states]),
            surveys: vec![DriftSurvey::default(); states],
            bends: vec![Bend::default(); states],
            defects: vec![0.0; states],
            line: vec![[0.0; 2]; states],
            neighbourhood: Neighbourhood { is_listed: vec![false; states] },
        }
    }

    /// Whether an operator may be given sums of a few such `numbers`. A NaN may not.
    pub fn is_modest(&self, numbers: impl Iterator<Item = f64>) -> bool {
        let largest = self.largest;
        vectorised(
            #[inline(always)]
            || numbers.fold(true, |all, number| all & (number.abs() <= largest)),
        )
    }
}

/// A piece on which a best row changes, and the width that it has left.
#[derive(Clone, Copy, Default)]
pub(super) struct Bend {
    pub start: f64,
    pub width: f64,
}

/// Lists some states together with their neighbours.
pub(super) struct Neighbourhood {
    /// All false between calls.
    is_listed: Vec<bool>,
}

impl Neighbourhood {
    /// At least the `states`, and those that their rows read.
    pub fn with_targets(&mut self, model: &Model, states: &[u32]) -> Vec<u32> {
        self.around(model, states, |x| model.set.targets(x).iter().map(|&y| y as usize))
    }

    /// At least the `states`, and those whose rows read them.
    pub fn with_sources(&mut self, model: &Model, states: &[u32]) -> Vec<u32> {
        self.around(model, states, |x| model.predecessors().next(x))
    }

    /// In increasing order. Where mass may go anywhere, every row reads every state.
    fn around<I: Iterator<Item = usize>>(
        &mut self,
        model: &Model,
        states: &[u32],
        neighbours: impl Fn(usize) -> I,
    ) -> Vec<u32> {
        let are_many = states.len() * (model.size / model.states) >= model.states;
        if model.open || are_many {
            return (0..model.states as u32).collect();
        }
        let mut listed = Vec::new();
        for x in states.iter().map(|&x| x as usize) {
            for y in neighbours(x).chain([x]) {
                if !std::mem::replace(&mut self.is_listed[y], true) {
                    listed.push(y as u32);
                }
            }
        }
        listed.iter().for_each(|&y| self.is_listed[y as usize] = false);
        listed.sort_unstable();
        listed
    }
}
