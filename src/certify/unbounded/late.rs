//! What the values at one time prove about their limit: Lemma "Limits".
//!
//! Take enclosures `A <= v <= B` at any time. The limit is at least the least expected `A` of a
//! process that may stop in any *late* state: one in an end component, or downstream of one. It is
//! at most the least expected `B` of a process that goes to an end component and waits there.

use super::proposer::Proposer;
use super::reduction::least_payoff;
use super::stopping::Group;
use crate::model::qualitative::{Qualitative, Transitions};
use crate::model::{Dynamics, Model};
use crate::numeric::{Enclosure, extremes};
use crate::runtime::{Halting, Runtime};

/// The late states of one chain.
pub(super) struct LateStates {
    /// The maximal end components.
    components: Vec<Vec<usize>>,
    /// The late states outside them.
    downstream: Vec<usize>,
}

impl LateStates {
    /// The `components` are the maximal end components of `model`.
    pub fn new(model: &Model, components: Vec<Vec<usize>>, runtime: &Runtime) -> Halting<Self> {
        let mut qualitative = Qualitative::new(Dynamics::plain(model), runtime);
        Ok(Self { downstream: qualitative.downstream_of(components.concat())?, components })
    }

    /// Encloses every limit point of each state's value, in a minimised question whose `values` at
    /// some time are given.
    pub fn enclose(
        &self,
        model: &Model,
        values: &[Enclosure],
        proposer: &impl Proposer,
        runtime: &Runtime,
    ) -> Halting<Vec<Enclosure>> {
        let mut qualitative = Qualitative::new(Dynamics::plain(model), runtime);
        let mut inside = vec![false; model.states];
        let mut groups = Vec::new();
        for states in &self.components {
            let low = extremes(states.iter().map(|&x| values[x].low)).low;
            let high = least_ceiling(states, values, &mut qualitative, &mut inside)?;
            groups.push(Group { states, payoff: Enclosure::new(low, high) });
        }
        if !self.downstream.is_empty() {
            let passing = |states| Group { states, payoff: values[states[0]] };
            groups.extend(self.downstream.chunks(1).map(passing));
            let stopping_late = least_payoff(model, &groups, proposer, runtime)?;
            groups.truncate(self.components.len());
            for group in &mut groups {
                group.payoff.low = stopping_late[group.states[0]].low;
            }
        }
        least_payoff(model, &groups, proposer, runtime)
    }
}

/// The least number such that a process can stay for ever in states of an end `component` whose
/// `values` are no greater. `inside` is scratch space, all false between uses.
fn least_ceiling(
    component: &[usize],
    values: &[Enclosure],
    qualitative: &mut Qualitative,
    inside: &mut [bool],
) -> Halting<f64> {
    let mut ceilings: Vec<f64> = component.iter().map(|&x| values[x].high).collect();
    ceilings.sort_unstable_by(f64::total_cmp);
    ceilings.dedup();
    let mut can_stay_below = |ceiling: f64| {
        component.iter().for_each(|&x| inside[x] = values[x].high <= ceiling);
        qualitative.restrict_to_safe(inside, component.iter().copied(), Transitions::All)?;
        Ok(component.iter().fold(false, |any, &x| std::mem::take(&mut inside[x]) | any))
    };
    // The whole component is safe. Usually no less is, so the search tries that first.
    let [mut first, mut safe] = [0, ceilings.len() - 1];
    let mut tried = safe.saturating_sub(1);
    while first < safe {
        if can_stay_below(ceilings[tried])? {
            safe = tried;
        } else {
            first = tried + 1;
        }
        tried = first.midpoint(safe);
    }
    Ok(ceilings[safe])
}
