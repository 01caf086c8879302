//! Matrices that are known to come from a set.
//!
//! A set offers no test of membership, so a matrix is known to be in it only by where its rows came
//! from. The types here are made only from rows that the set itself has written, either just now
//! or when a [`RowPolicy`] adopted them.

use std::sync::Arc;

use crate::error::Result;
use crate::model::policy::{RowPolicy, entries};
use crate::model::{Dynamics, Model};
use crate::sets::{Intervals, RowSet, Rows, Scratch, Time};

/// A row that a set has written for one of its states.
#[derive(Clone, Copy)]
pub(crate) struct MemberRow<'a> {
    model: &'a Model,
    state: usize,
    masses: &'a [f64],
    /// The state that takes the mass that may go anywhere.
    anywhere: usize,
}

impl<'a> MemberRow<'a> {
    /// The row of `state` that is least against `cost`. Mass that may go anywhere goes to the best
    /// of the `candidates`, or stays.
    pub fn least(
        dynamics: &Dynamics<'a>,
        state: usize,
        candidates: &[usize],
        cost: impl Fn(usize) -> f64,
        scratch: &'a mut Scratch,
    ) -> Self {
        let model = dynamics.model;
        // A set promises nothing for a cost that is NaN or -∞.
        let cost = |target: usize| cost(target).max(f64::MIN);
        let (least_cost, anywhere) = dynamics.resolve(state, model.states, candidates, cost);
        assert!(anywhere < model.states, "a candidate is no state");
        scratch.minimise(
            &*model.set,
            state,
            |y| if y < model.states { cost(y) } else { least_cost },
        );
        Self { model, state, masses: &scratch.row, anywhere }
    }

    /// The states that get mass, each with its mass.
    pub fn entries(self) -> impl Iterator<Item = (usize, f64)> + Clone + 'a {
        entries(self.model, self.state, self.masses, self.anywhere)
    }
}

/// A matrix whose entries are each within a few roundings of one member of a set, by
/// Lemma "Member matrix". It is built row by row.
#[derive(Clone)]
pub(crate) struct MemberMatrix {
    set: Arc<dyn RowSet>,
    rows: Rows<f64>,
}

impl MemberMatrix {
    /// A matrix of the set of `model`, which has no rows yet.
    pub fn empty(model: &Model) -> Self {
        Self { set: model.set.clone(), rows: Rows::empty() }
    }

    /// The matrix of the set of `model` that is least against `cost(source, target)`.
    pub fn least(model: &Model, cost: impl Fn(usize, usize) -> f64) -> Self {
        let dynamics = Dynamics::plain(model);
        let mut scratch = Scratch::default();
        let mut matrix = Self::empty(model);
        for x in 0..model.states {
            matrix.push(MemberRow::least(&dynamics, x, &[], |y| cost(x, y), &mut scratch));
        }
        matrix
    }

    /// Adds `row`, which must be a row of the next state in the same set.
    pub fn push(&mut self, row: MemberRow) {
        assert!(Arc::ptr_eq(&self.set, &row.model.set), "the row is from another set");
        assert_eq!(row.state, self.rows.states(), "the row is of another state");
        self.append(row.entries());
    }

    /// Adds the row that `other`, a matrix of the same set, has for the next state.
    pub fn push_from(&mut self, other: &Self) {
        assert!(self.has_same_set(other), "the row is from another set");
        self.append(other.rows.iter(self.rows.states()));
    }

    /// Adds the row that `policy`, of the same set, has for the next state. If that isn't known to
    /// be in the set, as for a stopped state, it adds the row of `fallback`.
    pub fn push_from_policy(&mut self, policy: &RowPolicy, fallback: &Self) {
        assert!(Arc::ptr_eq(&self.set, &policy.model().set), "the row is from another set");
        let state = self.rows.states();
        if policy.is_in_set(state) {
            self.append(policy.row(state));
        } else {
            self.push_from(fallback);
        }
    }

    fn append(&mut self, row: impl Iterator<Item = (usize, f64)>) {
        let state = self.rows.states();
        let is_discrete = self.set.time() == Time::Discrete;
        // A rate to the state itself has no effect.
        for (target, mass) in row.filter(|&(target, _)| is_discrete || target != state) {
            self.rows.push(target as u32, mass);
        }
        self.rows.end_row();
    }

    /// Whether this is a whole matrix of the set of `model`.
    pub fn belongs_to(&self, model: &Model) -> bool {
        Arc::ptr_eq(&self.set, &model.set) && self.rows.states() == model.states
    }

    pub fn has_same_set(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.set, &other.set)
    }

    pub fn time(&self) -> Time {
        self.set.time()
    }

    pub fn rows(&self) -> &Rows<f64> {
        &self.rows
    }

    /// The set of this one matrix, whose enclosures hold for the exact member.
    pub fn into_model(self) -> Result<Arc<Model>> {
        precise_set(self.time(), self.rows)
    }

    pub fn into_rows(self) -> Rows<f64> {
        self.rows
    }
}

/// The set of one `matrix`. If that holds the rows of a [`MemberMatrix`], then every enclosure for
/// this set holds for the exact member, by Lemma "Member matrix".
pub(super) fn precise_set(time: Time, matrix: Rows<f64>) -> Result<Arc<Model>> {
    Ok(Arc::new(Model::new(Arc::new(Intervals::member(time, matrix)))?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::policy::Choice;

    #[test]
    fn a_policy_gives_only_rows_that_are_known_to_be_in_the_set() {
        let rates = Rows::new(2, [(0, 1, [1.0, 2.0])]).unwrap();
        let model = Model::new(Arc::new(Intervals::new(Time::Continuous, rates).unwrap())).unwrap();
        let slowest = MemberMatrix::least(&model, |_, _| 1.0);
        let rate_under = |policy: &RowPolicy| {
            let mut matrix = MemberMatrix::empty(&model);
            matrix.push_from_policy(policy, &slowest);
            matrix.rows().row(0).1.to_vec()
        };
        let mut policy = RowPolicy::new(&model);
        assert_eq!(rate_under(&policy), [1.0]);

        let mut choice = Choice::default();
        for (cost, anywhere, rate) in [(f64::NEG_INFINITY, 0, 1.0), (-1.0, 2, 1.0), (-1.0, 0, 2.0)]
        {
            choice.minimise(&model, 0, |_| cost, anywhere);
            policy.adopt(0, &choice);
            assert_eq!(rate_under(&policy), [rate]);
        }
        choice.stop();
        policy.adopt(0, &choice);
        assert_eq!(rate_under(&policy), [1.0]);
    }
}
