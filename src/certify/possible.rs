//! The states to which some process can move. See Lemma "Possible states".

use crate::model::Model;
use crate::model::transition_graph::TransitionGraph;
use crate::runtime::{Halting, Runtime};
use crate::sets::Time;

/// The transitions that some row of `model` makes.
pub(super) fn possible_transitions(model: &Model) -> TransitionGraph {
    let mut edges = Vec::new();
    for x in 0..model.states {
        let targets = model.set.targets(x);
        let mut gets_mass = vec![false; targets.len()];
        model.set.support(x, &vec![true; targets.len()], &mut gets_mass);
        let possible = targets.iter().zip(gets_mass).filter(|&(_, gets_mass)| gets_mass);
        edges.extend(possible.map(|(&y, _)| (x as u32, y)));
    }
    TransitionGraph::new(model.states, edges.iter().copied())
}

/// The ends of the paths along the `transitions` of `model` that start in `mask`, and take a
/// positive time of this `length`.
pub(super) fn after_run(
    model: &Model,
    transitions: &TransitionGraph,
    mask: &[bool],
    length: f64,
    runtime: &Runtime,
) -> Halting<Vec<bool>> {
    match model.time {
        // Any path fits in any positive time.
        Time::Continuous => Ok(transitions.reachable(mask)),
        Time::Discrete => {
            after_steps(transitions, mask, length as usize, || runtime.spend(model.size))
        }
    }
}

/// The ends of the paths of exactly `steps` from `mask`. Whole periods are skipped, once Brent's
/// method has found one.
pub(super) fn after_steps(
    transitions: &TransitionGraph,
    mask: &[bool],
    mut steps: usize,
    spend: impl Fn() -> Halting,
) -> Halting<Vec<bool>> {
    let mut now = mask.to_vec();
    let mut saved = mask.to_vec();
    let mut since_saved = 0;
    let mut save_after = 1;
    while steps > 0 {
        spend()?;
        now = transitions.successors(&now);
        steps -= 1;
        since_saved += 1;
        if now == saved {
            steps %= since_saved;
        } else if since_saved == save_after {
            saved.clone_from(&now);
            since_saved = 0;
            save_after *= 2;
        }
    }
    Ok(now)
}
