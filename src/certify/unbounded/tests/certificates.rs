//! Each hypothesis of a check, broken alone by a proposal that would give a wrong bound.

use dashu_ratio::RBig;

use super::{Entry, model_of, with_runtime};
use crate::certify::unbounded::gain::{GainAndBias, GainCertificate};
use crate::certify::unbounded::reduction::{discounted_total, hitting_probability};
use crate::certify::unbounded::stopping::{Candidate, Group, Offset, StoppingProblem, add_offset};
use crate::model::{Dynamics, Model};
use crate::numeric::testing::exact;
use crate::numeric::{DoubleDouble, Enclosure};
use crate::query::Side;
use crate::sets::Time;

fn doubled(values: &[f64]) -> Vec<DoubleDouble> {
    values.iter().map(|&value| value.into()).collect()
}

/// What `values` prove about state 0 as a subsolution.
fn low_end(problem: &StoppingProblem, values: &[DoubleDouble], offset: Offset) -> f64 {
    with_runtime(|runtime| {
        let proved = problem.enclose(runtime, |certificate| {
            certificate.check_subsolution(Candidate { values, offset }, &mut |_| {}).map(drop)
        });
        proved.unwrap()[0].low
    })
}

/// What `values` prove about state 0 as a supersolution.
fn high_end(problem: &StoppingProblem, values: &[f64], representatives: &[Option<usize>]) -> f64 {
    let candidate = Candidate { values: &doubled(values), offset: Offset::NONE };
    with_runtime(|runtime| {
        let proved = problem.enclose(runtime, |certificate| {
            certificate.check_supersolution(candidate, representatives).map(drop)
        });
        proved.unwrap()[0].high
    })
}

const NO_LOW_END: f64 = f64::NEG_INFINITY;
const NO_HIGH_END: f64 = f64::INFINITY;

/// States 0 and 1 swap. State 1 may instead move to the target 2 or, three times as fast, to 3.
fn gamble() -> Model {
    let swaps = [(0, 1, 1.0), (1, 0, 1.0)];
    let leaves = [(0, 1, 1.0), (1, 2, 1.0), (1, 3, 3.0)];
    model_of(Time::Continuous, 4, &[&swaps, &leaves])
}

/// Minus the greatest probability of the target. States 0 and 1 are one node, of value -1/4.
fn best_chance(model: &Model) -> StoppingProblem<'_> {
    const TARGET: [bool; 4] = [false, false, true, false];
    let dynamics = Dynamics { stopped: Some(&TARGET), ..Dynamics::plain(model) };
    with_runtime(|runtime| hitting_probability(dynamics, &TARGET, Side::Upper, runtime)).unwrap()
}

fn with_node_at(value: f64) -> [f64; 4] {
    [value, value, -1.0, 0.0]
}

#[test]
fn values_pass_just_on_the_right_side_and_fail_just_on_the_wrong_one() {
    let model = gamble();
    let problem = best_chance(&model);
    let low = |value| low_end(&problem, &doubled(&with_node_at(value)), Offset::NONE);
    let high = |value| high_end(&problem, &with_node_at(value), &[Some(1)]);
    assert_eq!(low(-0.25 - 1e-14), -0.25 - 1e-14);
    assert_eq!(high(-0.25 + 1e-14), -0.25 + 1e-14);
    assert_eq!(low((-0.25_f64).next_up()), NO_LOW_END);
    assert_eq!(high((-0.25_f64).next_down()), NO_HIGH_END);
    let above_by_a_tail = DoubleDouble { head: -0.25, tail: 1e-40 };
    let values = [above_by_a_tail, above_by_a_tail, (-1.0).into(), 0.0.into()];
    assert_eq!(low_end(&problem, &values, Offset::NONE), NO_LOW_END);
}

#[test]
fn a_spurious_solution_in_an_end_component_is_no_supersolution() {
    // The least drift of these values is 0 in every state, by the rows that swap for ever.
    let model = gamble();
    for representative in [Some(0), Some(1), None] {
        let high = high_end(&best_chance(&model), &with_node_at(-0.9), &[representative]);
        assert_eq!(high, NO_HIGH_END);
    }
    assert_eq!(high_end(&best_chance(&model), &with_node_at(0.0), &[None]), 0.0);
}

#[test]
fn the_states_of_a_node_must_share_their_value() {
    let model = gamble();
    let high = high_end(&best_chance(&model), &[-0.9, -0.1, -1.0, 0.0], &[Some(1)]);
    assert_eq!(high, NO_HIGH_END);
}

#[test]
fn given_states_must_have_their_values() {
    let model = gamble();
    let problem = best_chance(&model);
    assert_eq!(low_end(&problem, &doubled(&[0.0; 4]), Offset::NONE), NO_LOW_END);
    assert_eq!(high_end(&problem, &[-0.9, -0.9, -1.0, -1.0], &[Some(1)]), NO_HIGH_END);
    let forbids_leaving = doubled(&[0.0, 0.0, -1.0, f64::INFINITY]);
    assert_eq!(low_end(&problem, &forbids_leaving, Offset::NONE), NO_LOW_END);
}

/// From 0 through 1 to the given value `last`, which both therefore have.
fn line(model: &Model, last: f64) -> StoppingProblem<'_> {
    StoppingProblem::new(Dynamics::plain(model), Side::Lower, vec![None, None, Some(last)], &[])
}

const LINE: [Entry; 2] = [(0, 1, 1.0), (1, 2, 1.0)];

#[test]
fn each_node_needs_a_payoff_or_a_representative_of_its_own() {
    let model = model_of(Time::Continuous, 3, &[&LINE]);
    let problem = line(&model, 0.0);
    assert_eq!(high_end(&problem, &[2.0, 1.0, 0.0], &[Some(0), Some(1)]), 2.0);
    let wrong: [&[Option<usize>]; 4] =
        [&[Some(1), Some(1)], &[None, Some(1)], &[Some(9), Some(1)], &[]];
    for representatives in wrong {
        assert_eq!(high_end(&problem, &[-5.0, 1.0, 0.0], representatives), NO_HIGH_END);
    }
}

#[test]
fn a_subsolution_must_be_below_the_payoffs() {
    // With a cost of 1 for leaving, no row has a negative drift. But staying for ever costs 0.
    let model = model_of(Time::Continuous, 2, &[&[], &[(0, 1, 1.0)]]);
    let stays = Group { states: &[0], payoff: Enclosure::ZERO };
    let given = vec![None, Some(1.0)];
    let problem = StoppingProblem::new(Dynamics::plain(&model), Side::Lower, given, &[stays]);
    assert_eq!(low_end(&problem, &doubled(&[0.5, 1.0]), Offset::NONE), NO_LOW_END);
    assert_eq!(low_end(&problem, &doubled(&[0.0, 1.0]), Offset::NONE), 0.0);
}

#[test]
fn malformed_values_prove_nothing() {
    let model = gamble();
    let problem = best_chance(&model);
    for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, f64::MIN] {
        assert_eq!(low_end(&problem, &doubled(&with_node_at(value)), Offset::NONE), NO_LOW_END);
        assert_eq!(high_end(&problem, &with_node_at(value), &[Some(1)]), NO_HIGH_END);
        let offset = Offset(Some(value.into()));
        let measured = with_node_at(-0.5).map(|value| offset.measure(value));
        assert_eq!(low_end(&problem, &measured, offset), NO_LOW_END);
    }
    // This is -1, which is a subsolution. But its head is not within a float of it.
    let unnormalised = DoubleDouble { head: 1.0, tail: -2.0 };
    let values = [unnormalised, unnormalised, (-1.0).into(), 0.0.into()];
    assert_eq!(low_end(&problem, &values, Offset::NONE), NO_LOW_END);
    assert_eq!(low_end(&problem, &[], Offset::NONE), NO_LOW_END);
}

#[test]
fn an_offset_is_refused_under_a_discount() {
    // The value is 1, and 1/2 is a subsolution.
    let model = model_of(Time::Continuous, 1, &[&[]]);
    let dynamics = Dynamics { rewards: Some(&[1.0]), discount: 1.0, ..Dynamics::plain(&model) };
    let problem = with_runtime(|runtime| discounted_total(dynamics, Side::Lower, runtime)).unwrap();
    assert_eq!(low_end(&problem, &doubled(&[0.5]), Offset::NONE), 0.5);
    assert_eq!(low_end(&problem, &doubled(&[0.5]), Offset(Some(7.0.into()))), NO_LOW_END);
}

#[test]
fn a_given_value_that_the_offset_rounds_away_is_still_bounded() {
    let model = model_of(Time::Continuous, 3, &[&LINE]);
    let offset = DoubleDouble { head: 1.0, tail: 1e-17 };
    let given = -1e-34;
    // Every state has the same remainder, so all drifts are 0, and the sum is exactly 0.
    let remainder = Offset(Some(offset)).measure(given);
    assert_eq!(remainder, -offset);
    let low = low_end(&line(&model, given), &[remainder; 3], Offset(Some(offset)));
    assert!(-1e-30 < low && low <= given);

    // No input reaches the worst case, so the margin is compared with the proof's formula.
    let size = exact(offset.head) + exact(offset.tail);
    let needed = RBig::from(2) * exact(DoubleDouble::ROUNDOFF) * (&size + &size - exact(given));
    assert!(exact(-low) >= needed);
}

#[test]
fn a_check_reports_each_row_of_negative_drift_in_one_evaluation() {
    let model = gamble();
    let candidate = Candidate { values: &doubled(&with_node_at(0.0)), offset: Offset::NONE };
    with_runtime(|runtime| {
        let mut reported = Vec::new();
        let proved = best_chance(&model).enclose(runtime, |certificate| {
            let passes = certificate.check_subsolution(candidate, &mut |violation| {
                reported.push((violation.state, violation.drift.round()));
            });
            passes.map(drop)
        });
        assert_eq!(proved.unwrap()[0], Enclosure::ANYTHING);
        assert_eq!(reported, [(1, -1.0)]);
        assert_eq!(runtime.evaluations(), 1);
    });
}

/// What one proposal proves about the gain on states 0 and 1, which earn 0 and 1. They swap at the
/// rates 1 and 2, so that gain is 1/3. State 1 may also leave for state 2.
fn gain_from(gain: DoubleDouble, bias: &[f64]) -> Enclosure {
    let stays = [(0, 1, 1.0), (1, 0, 2.0)];
    let leaves = [(0, 1, 1.0), (1, 2, 1.0)];
    let model = model_of(Time::Continuous, 3, &[&stays, &leaves]);
    let dynamics = Dynamics { rewards: Some(&[0.0, 1.0, 0.0]), ..Dynamics::plain(&model) };
    let proposal = GainAndBias { gain, bias: &doubled(bias) };
    with_runtime(|runtime| {
        let components = [vec![0, 1]];
        let mut certificate = GainCertificate::new(dynamics, Side::Lower, &components, runtime);
        certificate.bound_below(0, proposal, &mut |_| {}).unwrap();
        certificate.bound_above(0, |_| true, proposal).unwrap();
        certificate.into_gains()[0]
    })
}

#[test]
fn any_gain_and_any_bias_enclose_the_true_gain() {
    let third = RBig::ONE / RBig::from(3);
    let near = 1.0 / 3.0_f64;
    // The low bias of state 2 would reward leaving, if it counted.
    for bias in [[0.0, near, -9.0], [0.0, near.next_up(), 9.0], [0.0, 0.1, -9.0], [5.0, -5.0, 0.0]]
    {
        for gain in [near, near.next_up(), 0.0, -1e30, 1e30] {
            let found = gain_from(gain.into(), &bias);
            assert!(exact(found.low) <= third && third <= exact(found.high), "{found:?}");
        }
    }
    assert!(gain_from(near.into(), &[0.0, near, -9.0]).width() < 1e-14);
}

#[test]
fn a_malformed_gain_or_bias_leaves_the_range_of_the_rewards() {
    let range = Enclosure::new(0.0, 1.0);
    for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX] {
        assert_eq!(gain_from(value.into(), &[0.0, 0.3, 0.0]), range);
        assert_eq!(gain_from(0.3.into(), &[0.0, value, 0.0]), range);
    }
    assert_eq!(gain_from(0.3.into(), &[0.0]), range);
}

#[test]
fn each_size_in_the_formula_for_an_offset_widens_the_result() {
    for [value, offset, largest_final] in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] {
        let found = add_offset(value.into(), offset.into(), largest_final);
        let needed = RBig::from(2) * exact(DoubleDouble::ROUNDOFF);
        let sum = exact(value + offset);
        assert!(exact(found.low) <= &sum - &needed && sum + needed <= exact(found.high));
    }
}
