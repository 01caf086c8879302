//! Lumping, estimation and observations through the Rust API.

use imarkov::{
    Chain, Error, Intervals, Law, Observation, Options, Result, Reward, Rows, Side, Time,
};

fn from_state(state: usize) -> Options<'static> {
    Options { start: Some(Law::state(state)), ..Options::default() }
}

/// States 0 and 1 swap, and fail into 2 at the rates 1 and 3.
fn two_ways_to_fail() -> Result<Chain> {
    let rates = Rows::new(3, [(0, 1, 5.0), (1, 0, 5.0), (0, 2, 1.0), (1, 2, 3.0)])?;
    Chain::new(Intervals::precise(Time::Continuous, rates)?)
}

#[test]
fn a_block_fails_at_any_rate_between_those_of_its_states() -> Result<()> {
    let lumped = two_ways_to_fail()?.lump(&[0, 0, 1])?;
    let time = lumped.hitting_time(&[false, true], &from_state(0))?;
    assert!(time.converged && time.lower[0].contains(1.0 / 3.0) && time.upper[0].contains(1.0));
    Ok(())
}

#[test]
fn jumps_inside_a_block_and_empty_blocks_are_refused() -> Result<()> {
    let chain = two_ways_to_fail()?;
    let all = Reward::new(vec![0.0; 2]).with_jumps(vec![true; 2], vec![true; 2], 1.0);
    let counted = chain.lump(&[0, 0, 1])?.accumulated(&all, &[1.0], &from_state(0));
    assert!(matches!(counted, Err(Error::State { state: 0, .. })));
    assert!(chain.lump(&[0, 0, 2]).is_err());
    Ok(())
}

#[test]
fn estimated_rates_are_the_counts_and_the_strength_over_the_time() -> Result<()> {
    let counts = Rows::new(2, [(0, 1, 1.0), (0, 1, 1.0)])?;
    let chain = Chain::new(Intervals::estimated_rates(counts, &[8.0, f64::INFINITY], 2.0)?)?;
    let time = chain.hitting_time(&[false, true], &from_state(0))?;
    assert!(time.converged && time.lower[0].contains(2.0) && time.upper[0].contains(4.0));
    Ok(())
}

#[test]
fn a_confidence_set_has_the_closed_forms_for_no_events() -> Result<()> {
    let counts = Rows::new(3, [(0, 0, 40.0), (0, 0, 60.0)])?;
    let (allowed, times) = ([(0, 1)], [100.0, 0.0, f64::INFINITY]);
    let steps = Intervals::confidence_probabilities(&counts, 0.95, &[false; 3], Some(&allowed))?;
    let jumps = Intervals::confidence_rates(&counts, &times, 0.95, Some(&allowed))?;
    // At the upper limit, 100 steps or units of time without a move have the probability 0.025.
    for set in [steps, jumps] {
        let stays = Chain::new(set)?.expectation(&[1.0, 0.0, 0.0], &[100.0], &from_state(0))?;
        assert!((stays.lower[0].low / 0.025 - 1.0).abs() < 1e-5 && stays.upper[0].contains(1.0));
    }
    Ok(())
}

#[test]
fn a_count_that_contradicts_what_is_known_is_refused() -> Result<()> {
    let counts = Rows::new(2, [(0, 1, 3.0), (1, 0, 2.0)])?;
    for set in [
        Intervals::confidence_probabilities(&counts, 0.9, &[false, true], None),
        Intervals::confidence_rates(&counts, &[1.0; 2], 0.9, Some(&[(0, 1)])),
        Intervals::estimated_probabilities(counts.clone(), 2.0)?.with_allowed(&[(0, 1)]),
    ] {
        assert!(matches!(set, Err(Error::Transition { from: 1, to: 0, .. })));
    }
    Ok(())
}

#[test]
fn one_side_of_a_posterior_follows_bayes_rule() -> Result<()> {
    let rows = Rows::new(2, [(0, 0, [0.5, 0.75]), (0, 1, [0.25, 0.5])])?;
    let chain = Chain::new(Intervals::new(Time::Discrete, rows)?)?;
    let seen = [Observation { time: 1.0, likelihood: &[1.0, 3.0] }];
    let options = Options { only: Some(Side::Upper), ..from_state(0) };
    let bounds = chain.posterior(&[0.0, 1.0], &[1.0], &seen, &options)?;
    assert!(bounds.converged && bounds.upper[0].contains(0.75) && bounds.lower[0].contains(0.5));
    Ok(())
}
