//! Each query through the Rust API, against closed forms and published values.

use std::ops::ControlFlow;

use imarkov::{
    Accumulation, Bounds, Chain, Enclosure, Error, Homogeneous, Intervals, Law, Options, Parameter,
    Parametric, Phase, Query, Reward, Rows, Side, Term, Time, UnknownMatrix,
};

const EVER: &[f64] = &[f64::INFINITY];

fn chain(time: Time, states: usize, entries: &[(usize, usize, [f64; 2])]) -> Chain {
    let rows = Rows::new(states, entries.iter().copied()).unwrap();
    Chain::new(Intervals::new(time, rows).unwrap()).unwrap()
}

/// Erreygers and De Bock 2017.
fn healthy_and_sick() -> Chain {
    chain(Time::Continuous, 2, &[(0, 1, [1.0 / 52.0, 3.0 / 52.0]), (1, 0, [0.5, 2.0])])
}

fn from_first() -> Options<'static> {
    Options { start: Some(Law::state(0)), ..Options::default() }
}

/// The expected values are themselves rounded, by less than the slack here.
#[track_caller]
fn assert_encloses(bounds: imarkov::Result<Bounds>, lower: f64, upper: f64) {
    let bounds = bounds.unwrap();
    let holds = |found: Enclosure, exact: f64| {
        found.low <= exact * (1.0 + 1e-14) && exact * (1.0 - 1e-14) <= found.high
    };
    assert!(
        bounds.converged && holds(bounds.lower[0], lower) && holds(bounds.upper[0], upper),
        "{bounds:?}"
    );
}

fn two_state(leave: f64, back: f64, time: f64) -> f64 {
    leave / (leave + back) * -(-(leave + back) * time).exp_m1()
}

#[test]
fn two_states_follow_their_closed_form_at_short_stiff_and_infinite_horizons() {
    for time in [1e-9, 1.0, 1e12, f64::INFINITY] {
        let sick = healthy_and_sick().expectation(&[0.0, 1.0], &[time], &from_first());
        assert_encloses(sick, two_state(1.0 / 52.0, 2.0, time), two_state(3.0 / 52.0, 0.5, time));
    }
}

#[test]
fn nine_digits_of_two_states_take_at_most_500_evaluations() {
    let options = Options { rtol: 0.0, atol: 1e-9, ..Options::default() };
    let bounds = healthy_and_sick().expectation(&[0.0, 1.0], &[1.0], &options).unwrap();
    assert!(bounds.converged && bounds.evaluations <= 500, "{bounds:?}");
}

#[test]
fn a_switching_rate_beats_every_constant_one() {
    let path = chain(Time::Continuous, 3, &[(0, 1, [0.5, 2.0]), (1, 2, [0.5, 2.0])]);
    let options = Options { only: Some(Side::Upper), ..from_first() };
    let upper = path.expectation(&[0.0, 1.0, 0.0], &[1.0], &options).unwrap().upper[0];
    assert!(upper.contains((-0.5_f64).exp() * (1.5 - 4_f64.ln() / 3.0)) && upper.width() < 1e-6);
}

#[test]
fn discrete_steps_match_the_products_of_the_ends() {
    let wear = chain(Time::Discrete, 2, &[(0, 0, [0.5, 0.75]), (0, 1, [0.25, 0.5])]);
    let target = [false, true];
    assert_encloses(
        wear.hitting_probability(&target, None, &[2.0], &from_first()),
        7.0 / 16.0,
        0.75,
    );
    assert_encloses(wear.hitting_time(&target, &from_first()), 2.0, 4.0);
    let stays_twice = [1.0, 0.0, 0.0, 0.0];
    assert_encloses(
        wear.joint_expectation(&stays_twice, &[1.0, 2.0], &from_first()),
        0.25,
        9.0 / 16.0,
    );
}

#[test]
fn a_slow_race_is_decided_by_the_ratio_of_its_rates() {
    let entries = [
        (0, 1, [0.9999996, 0.9999998]),
        (0, 2, [1e-7, 2e-7]),
        (0, 3, [1e-7, 2e-7]),
        (1, 0, [1.0; 2]),
    ];
    let race = chain(Time::Discrete, 4, &entries);
    let won = race.hitting_probability(&[false, false, true, false], None, EVER, &from_first());
    assert_encloses(won, 1.0 / 3.0, 2.0 / 3.0);
}

#[test]
fn an_optional_transition_gives_an_infinite_upper_mean() {
    let optional = chain(Time::Continuous, 2, &[(0, 1, [0.0, 0.5])]);
    assert_encloses(optional.hitting_time(&[false, true], &from_first()), 2.0, f64::INFINITY);
}

#[test]
fn a_periodic_chain_has_an_average_but_no_limit() {
    let entries = [(0, 1, [0.25, 0.5]), (0, 2, [0.5, 0.75]), (1, 0, [1.0; 2]), (2, 0, [1.0; 2])];
    let (periodic, f) = (chain(Time::Discrete, 3, &entries), vec![0.0, 1.0, 0.0]);
    assert_encloses(
        periodic.time_average(&Reward::new(f.clone()), EVER, &from_first()),
        0.125,
        0.25,
    );
    assert!(
        periodic
            .expectation(&f, EVER, &from_first())
            .unwrap_err()
            .to_string()
            .contains("time_average")
    );
    assert!(!periodic.is_ergodic(&from_first()).unwrap());
}

#[test]
fn discounted_jumps_sum_to_the_rate_over_the_discount() {
    let swap = chain(Time::Continuous, 2, &[(0, 1, [1.0, 2.0]), (1, 0, [1.0, 2.0])]);
    let jumps = Reward::new(vec![0.0; 2]).with_jumps(vec![true; 2], vec![true; 2], 1.0);
    assert_encloses(
        swap.accumulated(Accumulation::of(jumps.clone()).discounted(0.25), EVER, &from_first()),
        4.0,
        8.0,
    );
}

#[test]
fn a_perfect_test_makes_each_period_like_the_first() {
    let fails = chain(Time::Continuous, 2, &[(0, 1, [1.0, 2.0])]);
    let renew = chain(Time::Discrete, 2, &[(1, 0, [1.0; 2])]);
    let life = Chain::phased(&[Phase::Run(fails, 1.0), Phase::Jump(renew)], 5.0).unwrap();
    let down = |rate: f64| 1.0 + (-rate).exp_m1() / rate;
    assert_encloses(
        life.time_average(&Reward::new(vec![0.0, 1.0]), &[5.0], &from_first()),
        down(1.0),
        down(2.0),
    );
}

/// Fails at a rate in `rates`, and is renewed after each `period`.
fn tested(rates: [f64; 2], period: f64, repeat: f64) -> Chain {
    let fails = chain(Time::Continuous, 2, &[(0, 1, rates)]);
    let renew = chain(Time::Discrete, 2, &[(1, 0, [1.0; 2])]);
    Chain::phased(&[Phase::Run(fails, period), Phase::Jump(renew)], repeat).unwrap()
}

#[test]
fn the_float_below_a_test_is_before_it_in_every_cycle() {
    let life = tested([1e-7, 4e-7], 8760.0, 10.0);
    let stuck = |rate: f64| -(-rate * 8760.0).exp_m1();
    assert_eq!(life.phase_ends().count(), 10);
    for (end, year) in life.phase_ends().zip(1..) {
        let test = 8760.0 * f64::from(year);
        assert_eq!((end.time, end.just_before), (test, test.next_down()));
        let at = |time: f64| life.expectation(&[0.0, 1.0], &[time], &from_first());
        assert_encloses(at(end.just_before), stuck(1e-7), stuck(4e-7));
        assert_encloses(at(end.time), 0.0, 0.0);
    }
    assert!(life.expectation(&[0.0, 1.0], &[life.duration().next_up()], &from_first()).is_err());
}

#[test]
fn a_last_phase_may_never_end() {
    let [slow, fast] = [[0.25, 0.5], [1.0, 2.0]].map(|r| chain(Time::Continuous, 2, &[(0, 1, r)]));
    let phases = [Phase::Run(slow, 1.0), Phase::Run(fast, f64::INFINITY)];
    let mean = |first: f64, later: f64| -(-first).exp_m1() / first + (-first).exp() / later;
    let life = Chain::phased(&phases, 1.0).unwrap();
    assert_encloses(
        life.hitting_time(&[false, true], &from_first()),
        mean(0.5, 2.0),
        mean(0.25, 1.0),
    );
    assert!(Chain::phased(&phases, 2.0).is_err());
}

#[test]
fn a_harmless_state_is_a_failure_when_the_next_phase_begins() {
    let wears = chain(Time::Continuous, 2, &[(0, 1, [1.0, 2.0])]);
    let phases = [Phase::Run(wears.clone(), 1.0), Phase::Run(wears, 1.0)];
    let mission = Chain::phased(&phases, 1.0).unwrap();
    let failure =
        |worn_fails| Query::HittingProbability { target: vec![false, worn_fails], avoid: None };
    let query = Query::ByPhase(vec![failure(false), failure(true)]);
    let within = |time: f64| query.answer(&mission, &[time], &from_first());
    assert_encloses(within(1_f64.next_down()), 0.0, 0.0);
    assert_encloses(within(1.0), -(-1_f64).exp_m1(), -(-2_f64).exp_m1());
}

#[test]
fn a_jump_may_have_a_reward_of_its_own() {
    let life = tested([1.0, 2.0], 1.0, 3.0);
    let moves = |amount| Reward::new(vec![0.0; 2]).with_jumps(vec![true; 2], vec![true; 2], amount);
    let cost = |reward: Reward| life.accumulated(reward, &[3.0], &from_first());
    let total = |rate: f64| 3.0 * (1.0 + 10.0) * -(-rate).exp_m1();
    assert_encloses(cost(moves(1.0).with_jump_phase(1, moves(10.0))), total(1.0), total(2.0));
    assert!(cost(moves(1.0).with_jump_phase(0, moves(10.0))).is_err());
    assert!(cost(moves(1.0).with_jump_phase(1, Reward::new(vec![1.0; 2]))).is_err());
}

#[test]
fn queries_by_phase_must_match_the_phases_and_each_other() {
    let phase = Phase::Run(healthy_and_sick(), 1.0);
    let mission = Chain::phased(&[phase.clone(), phase], 1.0).unwrap();
    let cost = |discount| {
        Query::Accumulated(Accumulation::of(Reward::new(vec![0.0, 1.0])).discounted(discount))
    };
    for (queries, mention) in [
        (vec![], "0 queries for 2 phases"),
        (vec![cost(0.0)], "1 queries for 2 phases"),
        (vec![cost(0.0), cost(0.5)], "phase 1: its discount rate"),
        (vec![cost(0.0), Query::Expectation(vec![0.0, 1.0])], "phase 1: its query is of another"),
        (vec![cost(0.0), Query::ByPhase(vec![cost(0.0)])], "nested"),
    ] {
        let error = Query::ByPhase(queries).answer(&mission, &[2.0], &from_first()).unwrap_err();
        assert!(error.to_string().contains(mention), "{error}");
    }
}

/// 0 -> 1 at the rate of the first of `parameters`.
fn one_rate(parameters: &[Parameter]) -> Result<UnknownMatrix, Error> {
    let rows = Rows::new(2, [(0, 1, Term::parameter(0))]).unwrap();
    UnknownMatrix::parametric(Parametric::new(Time::Continuous, rows), parameters)
}

#[test]
fn homogeneous_phases_share_a_parameter_only_if_they_name_the_same_one() {
    let rate = || [Parameter::new(0.5, 2.0).unwrap()];
    let there = one_rate(&rate()).unwrap();
    let away = |back: UnknownMatrix| {
        let phases = [Phase::Run(there.clone(), 1.0), Phase::Run(back, 1.0)];
        let options = Options { rtol: 1e-2, ..from_first() };
        let trip = Homogeneous::phased(&phases, 1.0).unwrap();
        trip.answer(&Query::Expectation(vec![0.0, 1.0]), &[2.0], &options).map(|found| found.bounds)
    };
    // It is (1 - p) q, with p = exp(-rate there) and q = exp(-rate back).
    let [least, most] = [(-2_f64).exp(), (-0.5_f64).exp()];
    assert_encloses(away(there.renumbered(&[1, 0]).unwrap()), (1.0 - least) * least, 0.25);
    let apart = one_rate(&rate()).unwrap().renumbered(&[1, 0]).unwrap();
    assert_encloses(away(apart), (1.0 - most) * least, (1.0 - least) * most);
}

#[test]
fn an_unknown_matrix_with_false_numbers_or_a_missing_parameter_is_refused() {
    let matrix = one_rate(&[Parameter::new(0.5, 2.0).unwrap()]).unwrap();
    for new_numbers in [vec![0, 0], vec![0], vec![1, 2], vec![0, 1, 2]] {
        assert!(matrix.renumbered(&new_numbers).is_err());
    }
    assert!(one_rate(&[]).is_err());
}

#[test]
fn a_parameter_with_a_false_range_is_refused() {
    for [low, high] in [[2.0, 1.0], [f64::NAN, 1.0], [0.0, f64::INFINITY]] {
        assert!(Parameter::new(low, high).is_err());
    }
}

#[test]
fn an_observer_can_stop_a_query() {
    // So long a period is taken step by step.
    let states = 20_000;
    let moves: Vec<_> = (0..states).map(|x| (x, (x + 1) % states, [1.0; 2])).collect();
    let ring = chain(Time::Discrete, states, &moves);
    let positions: Vec<f64> = (0..states).map(|x| x as f64).collect();
    let options = Options { observer: Some(&|_| ControlFlow::Break(())), ..Options::default() };
    assert_eq!(ring.expectation(&positions, &[1e9], &options), Err(Error::Interrupted));
}

#[test]
fn bad_input_names_its_place() {
    let rows = Rows::new(2, [(1, 0, [2.0, 1.0])]).unwrap();
    assert!(matches!(
        Intervals::new(Time::Continuous, rows),
        Err(Error::Transition { from: 1, to: 0, .. })
    ));
    let not_a_number = healthy_and_sick().expectation(&[0.0, f64::NAN], &[1.0], &from_first());
    assert!(matches!(not_a_number, Err(Error::State { state: 1, .. })));
    assert!(Rows::new(2, [(0, 2, 1.0)]).is_err());
}
