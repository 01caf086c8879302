//! The quickest way to the probabilities of the moves across a gap.

use crate::certify::sequences::{Runs, has_intervals};
use crate::model::{Model, Timeline};
use crate::sets::Time;

/// Beyond so many steps most states lead to a target, and a pass over all rows is quicker.
const MOST_STEPS: f64 = 16.0;

/// The same holds if the mean row is longer than this.
const LONGEST_MEAN_ROW: usize = 16;

/// Minimising a row alone takes about as long as so many passes over it among others.
const COST_ALONE: f64 = 4.0;

pub(crate) enum GapMethod<'a> {
    /// The gap is one step of this model, whose rows are taken one by one.
    Rows(&'a Model),
    /// Each target is taken back, step by step, through the states that lead to it.
    Steps,
    /// Each target has a query.
    Queries,
}

impl<'a> GapMethod<'a> {
    pub fn for_gap(timeline: &'a Timeline, runs: &Runs) -> Self {
        let models = || runs.iter().map(|(stage, _)| &*timeline.stages[stage].model);
        let steps: f64 = runs.iter().map(|(_, length)| length).sum();
        match runs.single_step(timeline) {
            Some(model) if !is_dense(model) => Self::Rows(model),
            _ if steps <= MOST_STEPS && models().all(is_local) => Self::Steps,
            _ => Self::Queries,
        }
    }
}

fn is_local(model: &Model) -> bool {
    model.time == Time::Discrete
        && !model.open
        && model.size <= (1 + LONGEST_MEAN_ROW) * model.states
}

/// Whether a pass for each target is quicker than minimising each row for each of its entries. Rows
/// of intervals need neither.
fn is_dense(model: &Model) -> bool {
    let others = (0..model.states).filter(|&x| !has_intervals(model, x));
    let squares: f64 = others.map(|x| (model.set.targets(x).len() as f64).powi(2)).sum();
    model.states > LONGEST_MEAN_ROW
        && COST_ALONE * squares > model.states as f64 * model.size as f64
}
