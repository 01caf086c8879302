//! Uncertain rewards and discount factors, through the public interface. Expected values are closed forms.

use imarkov::{
    Accumulation, Bounds, Chain, Decisions, ErrorKind, Intervals, Options, Parameter, Phase, Query,
    Result, Reward, Rows, Time, UncertainQuery,
};

const FOR_EVER: [f64; 1] = [f64::INFINITY];

/// It leaves state 0 at a rate from 1 to 2.
fn decay() -> Result<Chain> {
    Chain::new(Intervals::new(Time::Continuous, Rows::new(2, [(0, 1, [1.0, 2.0])])?)?)
}

fn idle() -> Result<Chain> {
    Chain::new(Intervals::new(Time::Discrete, Rows::new(1, [(0, 0, [1.0; 2])])?)?)
}

fn total(rates: &[f64]) -> Query {
    Query::Accumulated(Reward::new(rates.to_vec()).into())
}

#[track_caller]
fn assert_bounds(found: &Bounds, lower: f64, upper: f64) {
    assert!(found.converged && found.lower[0].contains(lower), "{found:?}");
    assert!(found.upper[0].contains(upper), "{found:?}");
}

#[test]
fn each_side_has_its_own_amounts_and_its_own_witness() -> Result<()> {
    let cost = UncertainQuery::between(total(&[4.0, 0.0]), total(&[6.0, 0.0]))?;
    let (found, witnesses) = cost.witnessed(&decay()?, &FOR_EVER, &Options::starting_in(0))?;
    assert_bounds(&found, 2.0, 6.0);
    for (side, value) in [(witnesses.lower, 2.0), (witnesses.upper, 6.0)] {
        assert!(side[0].as_ref().is_some_and(|witness| witness.values[0].contains(value)));
    }
    Ok(())
}

#[test]
fn a_parameter_is_one_number_in_an_amount_also_once_it_is_narrowed() -> Result<()> {
    let price = Parameter::new(1.0, 10.0)?;
    let sales = UncertainQuery::from(total(&[3.0, 0.0])).times(&price)?;
    let net = sales.plus(&UncertainQuery::from(total(&[-1.0, 0.0])).times(&price)?)?;
    assert_eq!(net.parameters(), [price]);
    let options = Options::starting_in(0);
    assert_bounds(&net.answer(&decay()?, &FOR_EVER, &options)?, 1.0, 20.0);
    let narrowed = net.narrowed(|_| [2.0, 3.0])?;
    assert!(narrowed.parameters().is_empty());
    assert_bounds(&narrowed.answer(&decay()?, &FOR_EVER, &options)?, 2.0, 6.0);
    Ok(())
}

#[test]
fn each_phase_has_its_own_range() -> Result<()> {
    let mission = Chain::phased(&[Phase::Run(idle()?, 2.0), Phase::Run(idle()?, 3.0)], 1.0)?;
    let by_phase = |first, second| Query::ByPhase(vec![total(&[first]), total(&[second])]);
    let cost = UncertainQuery::between(by_phase(1.0, 100.0), by_phase(2.0, 200.0))?.scaled(-1.0)?;
    assert_bounds(&cost.answer(&mission, &[5.0], &Options::starting_in(0))?, -604.0, -302.0);
    Ok(())
}

#[test]
fn an_action_that_one_end_leaves_out_earns_the_rate_of_its_state() -> Result<()> {
    let process = Decisions::new(Time::Discrete, 1, [(0, 0, 0, [1.0; 2]), (0, 1, 0, [1.0; 2])])?;
    let income = |reward| Query::Accumulated(Accumulation::of(reward).discounted_by_factor(0.75));
    let low = Reward::new(vec![2.0]).with_actions([(0, 1, 1.0)]);
    let high = Reward::new(vec![3.0]).with_actions([(0, 0, 2.5)]);
    let income = UncertainQuery::between(income(low), income(high))?;
    let best = income.optimum(&process.maximise(), &FOR_EVER, &Options::starting_in(0))?;
    assert_bounds(&best.bounds, 8.0, 12.0);
    assert_eq!(best.lower_policies[0].first_actions(), [0]);
    assert_eq!(best.upper_policies[0].first_actions(), [1]);
    Ok(())
}

#[test]
fn queries_that_differ_in_more_than_their_amounts_have_no_sum() {
    let until = Accumulation::of(Reward::new(vec![1.0, 0.0])).until([false, true]);
    let hitting = Query::HittingProbability { target: vec![false, true], avoid: None };
    let others =
        [total(&[1.0]), Query::Accumulated(until), Query::Expectation(vec![0.0; 2]), hitting];
    for other in others {
        assert!(UncertainQuery::between(total(&[1.0, 0.0]), other).is_err());
    }
}

#[test]
fn a_parameter_may_not_multiply_itself() -> Result<()> {
    let price = Parameter::new(-1.0, 1.0)?;
    let squared = UncertainQuery::from(total(&[1.0])).times(&price)?.times(&price);
    assert_eq!(squared.unwrap_err().kind(), ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn a_factor_is_refused_beside_a_rate_or_outside_its_range() -> Result<()> {
    let wage = || Accumulation::of(Reward::new(vec![1.0]));
    let (chain, options) = (idle()?, Options::starting_in(0));
    let refusal = |total| chain.accumulated(total, &[3.0], &options).unwrap_err().kind();
    assert_eq!(refusal(wage().discounted(0.1).discounted_by_factor(0.9)), ErrorKind::Mismatch);
    for factor in [0.0, -0.5, 1.06, f64::NAN] {
        assert_eq!(refusal(wage().discounted_by_factor(factor)), ErrorKind::InvalidNumber);
    }
    assert_bounds(
        &chain.accumulated(wage().discounted_by_factor(0.5), &[3.0], &options)?,
        1.75,
        1.75,
    );
    Ok(())
}
