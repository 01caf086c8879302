//! One row for each state.

use std::sync::Arc;

use super::Model;
use crate::sets::{Estimate, Scratch};

/// A row that a set has written for one state, or the empty row of a stopped state. Nothing else
/// can write one.
#[derive(Default)]
pub(crate) struct Choice {
    scratch: Scratch,
    /// The state that receives the mass that may go anywhere.
    anywhere: usize,
    owner: Option<Owner>,
    /// Whether Lemma "Least row" puts the row in its set.
    is_in_set: bool,
}

/// Whose row a choice holds.
#[derive(Clone, Copy, PartialEq)]
struct Owner {
    /// The address of the set.
    set: usize,
    state: usize,
}

impl Owner {
    #[inline(always)]
    fn new(model: &Model, state: usize) -> Option<Self> {
        Some(Self { set: Arc::as_ptr(&model.set).addr(), state })
    }
}

impl Choice {
    /// Becomes the row of `state` that is least against the `cost` of each listed target. Mass that
    /// may go anywhere goes to the state `anywhere`.
    #[inline(always)]
    pub fn minimise(
        &mut self,
        model: &Model,
        state: usize,
        cost: impl Fn(usize) -> f64,
        anywhere: usize,
    ) -> Estimate {
        self.anywhere = anywhere;
        self.owner = Owner::new(model, state);
        let least = self.scratch.minimise(&*model.set, state, cost);
        // A set promises nothing for a cost that is NaN or -∞.
        let has_valid_costs = self.scratch.costs.iter().all(|&cost| cost > f64::NEG_INFINITY);
        self.is_in_set = has_valid_costs && anywhere < model.states;
        least
    }

    /// Becomes the row of the same state when that is stopped, which has no mass.
    pub fn stop(&mut self) {
        self.scratch.row.fill(0.0);
        self.is_in_set = false;
    }

    /// The states that get mass, each with its mass. This must be a row of `state`.
    #[inline]
    pub fn entries<'a>(
        &'a self,
        model: &'a Model,
        state: usize,
    ) -> impl Iterator<Item = (usize, f64)> + Clone + 'a {
        self.listed(model, state).filter(|&(_, mass)| mass > 0.0)
    }

    /// As [`entries`](Self::entries), with those that get no mass.
    #[inline]
    pub fn listed<'a>(
        &'a self,
        model: &'a Model,
        state: usize,
    ) -> impl Iterator<Item = (usize, f64)> + Clone + 'a {
        assert!(self.owner == Owner::new(model, state), "the row is of another state or set");
        listed(model, state, &self.scratch.row, self.anywhere)
    }
}

/// For each state, a [`Choice`] that it has adopted, or else an empty row.
#[derive(Clone)]
pub(crate) struct RowPolicy<'a> {
    model: &'a Model,
    offsets: Vec<usize>,
    masses: Vec<f64>,
    /// Where each state sends the mass that may go anywhere, if the set has such mass.
    anywhere: Option<Vec<usize>>,
    is_in_set: Vec<bool>,
}

/// How a new row differs from the one it replaces.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    None,
    Masses,
    /// A transition has gone, so some states may no longer reach others.
    Support,
}

impl<'a> RowPolicy<'a> {
    /// Every row starts empty, and must be adopted before use.
    pub fn new(model: &'a Model) -> Self {
        let mut offsets = vec![0; model.states + 1];
        (0..model.states).for_each(|x| offsets[x + 1] = offsets[x] + model.set.targets(x).len());
        let anywhere = model.open.then(|| (0..model.states).collect());
        let is_in_set = vec![false; model.states];
        Self { model, masses: vec![0.0; offsets[model.states]], offsets, anywhere, is_in_set }
    }

    pub fn model(&self) -> &'a Model {
        self.model
    }

    /// The states that `state` moves to, with their masses.
    #[inline]
    pub fn row(&self, state: usize) -> impl Iterator<Item = (usize, f64)> + Clone + '_ {
        let masses = &self.masses[self.offsets[state]..self.offsets[state + 1]];
        entries(self.model, state, masses, self.receiver(state))
    }

    /// Every entry of the row of `state`, with or without mass, in the order of the set's targets.
    #[inline(always)]
    pub fn listed(&self, state: usize) -> impl Iterator<Item = (usize, f64)> + Clone + '_ {
        let masses = &self.masses[self.offsets[state]..self.offsets[state + 1]];
        listed(self.model, state, masses, self.receiver(state))
    }

    /// Whether the row of `state` is known to be one of its set. A stopped state's isn't, and nor
    /// is the empty row that a state starts with.
    pub fn is_in_set(&self, state: usize) -> bool {
        self.is_in_set[state]
    }

    /// Where `state` sends the mass that may go anywhere.
    #[inline]
    fn receiver(&self, state: usize) -> usize {
        self.anywhere.as_ref().map_or(state, |receivers| receivers[state])
    }

    /// Makes `choice` the row of `state`.
    pub fn adopt(&mut self, state: usize, choice: &Choice) -> Change {
        assert!(
            choice.owner == Owner::new(self.model, state),
            "the row is of another state or set"
        );
        self.is_in_set[state] = choice.is_in_set;
        let is_redirected = self.anywhere.as_mut().is_some_and(|receivers| {
            std::mem::replace(&mut receivers[state], choice.anywhere) != choice.anywhere
        });
        let masses = &mut self.masses[self.offsets[state]..self.offsets[state + 1]];
        let row = &choice.scratch.row;
        let vanishes = |(&old, &new): (&f64, &f64)| old > 0.0 && new == 0.0;
        let change = if is_redirected || masses.iter().zip(row).any(vanishes) {
            Change::Support
        } else if masses != row {
            Change::Masses
        } else {
            Change::None
        };
        masses.copy_from_slice(row);
        change
    }
}

/// The entries of a row of `state` that have mass.
#[inline]
pub(crate) fn entries<'a>(
    model: &'a Model,
    state: usize,
    masses: &'a [f64],
    anywhere: usize,
) -> impl Iterator<Item = (usize, f64)> + Clone + 'a {
    listed(model, state, masses, anywhere).filter(|&(_, mass)| mass > 0.0)
}

#[inline(always)]
fn listed<'a>(
    model: &'a Model,
    state: usize,
    masses: &'a [f64],
    anywhere: usize,
) -> impl Iterator<Item = (usize, f64)> + Clone + 'a {
    let states = model.states;
    let target = move |y: u32| if y as usize == states { anywhere } else { y as usize };
    model.set.targets(state).iter().zip(masses).map(move |(&y, &mass)| (target(y), mass))
}
