//! Decision processes through the crate's public interface.

use imarkov::{
    Accumulation, Ball, Chain, Decisions, Error, ErrorKind, Intervals, Options, Policy, Query,
    Reward, Rows, Time, Zeros,
};

const FOREVER: [f64; 1] = [f64::INFINITY];

/// From state 0, action 0 stays, and the others end in state 1 or 2.
fn gamble() -> Decisions {
    let transitions = [
        (0, 0, 0, [1.0; 2]),
        (0, 1, 1, [0.625; 2]),
        (0, 1, 2, [0.375; 2]),
        (0, 7, 1, [0.5, 0.875]),
        (0, 7, 2, [0.125, 0.5]),
    ];
    Decisions::new(Time::Discrete, 3, transitions).unwrap()
}

#[test]
fn a_tie_with_staying_put_does_not_end_up_in_the_policy() {
    let (won, options) = ([false, true, false], Options::starting_in(0));
    let best = gamble().maximise().hitting_probability(&won, None, &FOREVER, &options).unwrap();
    assert!(best.bounds.converged);
    assert!(best.bounds.lower[0].contains(0.625) && best.bounds.upper[0].contains(0.875));
    assert_eq!(best.policies()[0].first_actions(), [1, 0, 0]);
    assert_eq!(best.upper_policies[0].first_actions(), [7, 0, 0]);
}

#[test]
fn the_chain_under_a_schedule_attains_the_bound_of_a_restated_query() {
    // Staying earns 1 a step, and the last step is better spent on a win that earns 4.
    let reward =
        Reward::new(vec![0.0; 3]).with_actions([(0, 0, 1.0)]).with_outcomes([(0, 1, 1, 4.0)]);
    let (query, options) = (Query::Accumulated(Accumulation::of(reward)), Options::starting_in(0));
    let best = gamble().maximise().answer(&query, &[5.0], &options).unwrap();
    assert!(best.bounds.lower[0].contains(6.5));
    let policy = &best.policies()[0];
    let pieces: Vec<_> = policy.pieces().map(|(steps, actions)| (steps, actions[0])).collect();
    assert_eq!(pieces, [(4.0, 0), (1.0, 1)]);

    let chain = gamble().under(policy).unwrap();
    assert_eq!(query.answer(&chain, &[5.0], &options).unwrap_err().kind(), ErrorKind::Mismatch);
    let attained = gamble().restated(&query, policy).unwrap().answer(&chain, &[5.0], &options);
    assert!(attained.unwrap().lower[0].contains(6.5));
}

#[test]
fn each_action_may_have_its_own_kind_of_set() {
    let rates = |rate| Rows::new(2, [(0, 1, rate)]).unwrap();
    let ball = Ball::new(Time::Continuous, rates(3.0), &[2.0, 0.0], Zeros::Keep).unwrap();
    let chains =
        [Chain::new(ball), Chain::new(Intervals::precise(Time::Continuous, rates(2.5)).unwrap())];
    let process = Decisions::from_chains(&chains.map(Result::unwrap), |_, _| true).unwrap();
    let time = process.minimise().hitting_time(&[false, true], &Options::starting_in(0)).unwrap();
    // The ball's rate is from 2 to 4.
    assert!(time.bounds.lower[0].contains(0.25) && time.bounds.upper[0].contains(0.4));
}

#[test]
fn faults_name_the_state_and_the_action() {
    let built = |ends| Decisions::new(Time::Discrete, 2, [(1, 5, 0, ends)]).unwrap_err();
    for error in [built([0.25, 0.5]), built([0.0; 2])] {
        assert!(matches!(error, Error::State { state: 1, .. }), "{error}");
        assert!(error.to_string().contains("action 5"), "{error}");
    }
    let unknown = gamble().under(&Policy::stationary(vec![2, 0, 0])).unwrap_err();
    assert_eq!(unknown.to_string(), "state 0: it has no action 2");
}
