//! From each kind of question to a stopping problem.
//!
//! Graph analysis gives their values to the states where those are 0, 1 or infinite, and merges
//! the end components in which a process can stay at no loss. Either would allow spurious
//! solutions.
//!
//! Where the size of the answer is minimised, such components are among the zeros, and
//! Lemma "Rising values" applies. Where it is maximised they remain, and Lemma "Falling values"
//! does.

use super::proposer::Proposer;
use super::stopping::{Group, StoppingProblem};
use crate::model::qualitative::{Qualitative, Transitions, complement};
use crate::model::{Dynamics, Model};
use crate::numeric::{Enclosure, extremes};
use crate::query::Side;
use crate::runtime::{Halting, Runtime};

/// The probability of stopping in `target`: Lemma "Hitting probabilities".
pub(super) fn hitting_probability<'a>(
    dynamics: Dynamics<'a>,
    target: &[bool],
    side: Side,
    runtime: &Runtime,
) -> Halting<StoppingProblem<'a>> {
    let mut qualitative = Qualitative::new(dynamics, runtime);
    let one = side.sign();
    match side {
        Side::Lower => {
            let mut prob0e = complement(target.to_vec());
            qualitative.restrict_to_safe(&mut prob0e, 0..target.len(), Transitions::All)?;
            let prob1a = complement(qualitative.may_reach(prob0e.clone())?);
            Ok(StoppingProblem::new(dynamics, side, given_values(&prob0e, &prob1a, one), &[]))
        }
        Side::Upper => {
            let prob0a = complement(qualitative.may_reach(target.to_vec())?);
            let prob1e = qualitative.can_reach_surely(target)?;
            merging_end_components(dynamics, side, given_values(&prob0a, &prob1e, one), runtime)
        }
    }
}

/// An undiscounted total whose rewards are never negative once `side` has given them its sign:
/// Lemma "Least totals".
pub(super) fn least_total<'a>(
    dynamics: Dynamics<'a>,
    side: Side,
    runtime: &Runtime,
) -> Halting<StoppingProblem<'a>> {
    let states = dynamics.model.states;
    let mut qualitative = Qualitative::new(dynamics, runtime);
    let mut zero: Vec<bool> = (0..states).map(|x| dynamics.reward(x) == 0.0).collect();
    qualitative.restrict_to_safe(&mut zero, 0..states, Transitions::WithoutJumpReward)?;
    let infinite = complement(qualitative.can_reach_surely(&zero)?);
    Ok(StoppingProblem::new(dynamics, side, given_values(&zero, &infinite, f64::INFINITY), &[]))
}

/// An undiscounted total whose rewards are never positive once `side` has given them its sign, so
/// that its size is maximised: Lemma "Greatest totals".
pub(super) fn greatest_total<'a>(
    dynamics: Dynamics<'a>,
    side: Side,
    runtime: &Runtime,
) -> Halting<StoppingProblem<'a>> {
    let mut qualitative = Qualitative::new(dynamics, runtime);
    let earns_for_ever = earning_in_end_components(dynamics, &mut qualitative)?;
    let zero = never_earning(dynamics, &mut qualitative)?;
    let infinite = qualitative.may_reach(earns_for_ever)?;
    let given = given_values(&zero, &infinite, f64::NEG_INFINITY);
    merging_end_components(dynamics, side, given, runtime)
}

/// A discounted total, with rewards of any sign: Lemma "Discounted totals".
pub(super) fn discounted_total<'a>(
    dynamics: Dynamics<'a>,
    side: Side,
    runtime: &Runtime,
) -> Halting<StoppingProblem<'a>> {
    let zero = never_earning(dynamics, &mut Qualitative::new(dynamics, runtime))?;
    let given = zero.into_iter().map(|is_zero| is_zero.then_some(0.0)).collect();
    Ok(StoppingProblem::new(dynamics, side, given, &[]))
}

/// Encloses, from each state, the least expected payoff of the group in which a process stops.
/// The `groups` include every maximal end component. See Lemma "Payoffs alone".
pub(super) fn least_payoff(
    model: &Model,
    groups: &[Group],
    proposer: &impl Proposer,
    runtime: &Runtime,
) -> Halting<Vec<Enclosure>> {
    let range = extremes(groups.iter().flat_map(|group| [group.payoff.low, group.payoff.high]));
    if groups.iter().all(|group| group.payoff == range) || !range.magnitude().is_finite() {
        return Ok(vec![range; model.states]);
    }
    let given = vec![None; model.states];
    let problem = StoppingProblem::new(Dynamics::plain(model), Side::Lower, given, groups);
    let found = problem.enclose(runtime, |certificate| proposer.solve_stopping(certificate))?;
    let mut found: Vec<Enclosure> = found.into_iter().map(|value| value.meet(range)).collect();
    narrow_by_graph(model, groups, &mut found, runtime)?;
    Ok(found)
}

/// Narrows the least payoffs `found` where a process can only get the worst payoff, or can be sure
/// of the best, however many jumps that takes. The graph is only searched if that could help.
fn narrow_by_graph(
    model: &Model,
    groups: &[Group],
    found: &mut [Enclosure],
    runtime: &Runtime,
) -> Halting {
    let worst = extremes(groups.iter().map(|group| group.payoff.low)).high;
    let best = extremes(groups.iter().map(|group| group.payoff.high)).low;
    let paying = |is_such: &dyn Fn(Enclosure) -> bool| {
        let mut marked = vec![false; model.states];
        let such = groups.iter().filter(|group| is_such(group.payoff));
        such.flat_map(|group| group.states).for_each(|&x| marked[x] = true);
        marked
    };
    let mut qualitative = Qualitative::new(Dynamics::plain(model), runtime);
    if found.iter().any(|value| value.low < worst && worst <= value.high) {
        let may_do_better = qualitative.may_reach(paying(&|payoff| payoff.low < worst))?;
        for (value, _) in found.iter_mut().zip(may_do_better).filter(|each| !each.1) {
            value.low = value.low.max(worst);
        }
    }
    if found.iter().any(|value| value.low <= best && best < value.high) {
        let is_sure = qualitative.can_reach_surely(&paying(&|payoff| payoff.high == best))?;
        for (value, _) in found.iter_mut().zip(is_sure).filter(|each| each.1) {
            value.high = value.high.min(best);
        }
    }
    Ok(())
}

/// 0 on the states that are `zero`, and `value` on those that are `extreme`.
fn given_values(zero: &[bool], extreme: &[bool], value: f64) -> Vec<Option<f64>> {
    let given = |x: usize| if zero[x] { Some(0.0) } else { extreme[x].then_some(value) };
    (0..zero.len()).map(given).collect()
}

/// The problem in which each maximal end component of the open states is a node that may stop for
/// 0.
fn merging_end_components<'a>(
    dynamics: Dynamics<'a>,
    side: Side,
    given: Vec<Option<f64>>,
    runtime: &Runtime,
) -> Halting<StoppingProblem<'a>> {
    let open = (0..given.len()).filter(|&x| given[x].is_none()).collect();
    let components = Qualitative::new(dynamics, runtime).end_components(open)?;
    let groups: Vec<Group> =
        components.iter().map(|states| Group { states, payoff: Enclosure::ZERO }).collect();
    Ok(StoppingProblem::new(dynamics, side, given, &groups))
}

/// The states from which no process earns anything.
fn never_earning(dynamics: Dynamics, qualitative: &mut Qualitative) -> Halting<Vec<bool>> {
    let states = dynamics.model.states;
    let examples = dynamics.candidates(0..states, |_| 0);
    let earns =
        |x: usize| Ok(dynamics.reward(x) != 0.0 || qualitative.may_earn(x, |_| true, &examples)?);
    let earning = (0..states).map(earns).collect::<Halting<_>>()?;
    Ok(complement(qualitative.may_reach(earning)?))
}

/// The states that lie in a maximal end component, and can earn something by a row that stays in
/// it.
fn earning_in_end_components(
    dynamics: Dynamics,
    qualitative: &mut Qualitative,
) -> Halting<Vec<bool>> {
    let states = dynamics.model.states;
    let moving = (0..states).filter(|&x| !dynamics.is_stopped(x)).collect();
    let mut earning = vec![false; states];
    let mut inside = vec![false; states];
    for component in qualitative.end_components(moving)? {
        let examples = dynamics.candidates(component.iter().copied(), |_| 0);
        component.iter().for_each(|&x| inside[x] = true);
        for &x in &component {
            earning[x] =
                dynamics.reward(x) != 0.0 || qualitative.may_earn(x, |y| inside[y], &examples)?;
        }
        component.iter().for_each(|&x| inside[x] = false);
    }
    Ok(earning)
}
