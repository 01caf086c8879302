//! Whole questions on random sets. Whatever is proposed, the exact answer stays enclosed.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::oracle::{Exact, Precise, STATES, TwoRows, two_rows};
use super::{model_of, with_runtime};
use crate::certify::Answers;
use crate::certify::unbounded::equations::Approach;
use crate::certify::unbounded::gain::{GainAndBias, GainCertificate};
use crate::certify::unbounded::stopping::{Candidate, Offset, StoppingCertificate};
use crate::certify::unbounded::{Proposer, range_at_infinity};
use crate::model::{Chain, JumpRewards, Model};
use crate::numeric::DoubleDouble;
use crate::numeric::testing::{exact, seeded};
use crate::propose::unbounded::limit::solve_limit;
use crate::propose::unbounded::proposer::solve_equations;
use crate::query::{Definition, Kind, Options, OwnedQuestion, Payment, Reward, Side};
use crate::runtime::Halting;
use crate::sets::{Estimate, Intervals, RowSet, Rows, Time};

/// Offers every assignment of a few numbers to the nodes, and each choice of who stops. Among them
/// are the constants that solve the equations of an end component spuriously.
struct Hostile;

const GUESSES: [f64; 3] = [-0.75, 0.0, 0.75];

fn guess(assignment: usize, node: usize) -> DoubleDouble {
    GUESSES[assignment / GUESSES.len().pow(node as u32) % GUESSES.len()].into()
}

impl Proposer for Hostile {
    fn solve_stopping(&self, certificate: &mut StoppingCertificate) -> Halting {
        let problem = certificate.problem();
        let nodes = problem.nodes();
        for assignment in 0..GUESSES.len().pow(nodes.count() as u32) {
            let value = |x: usize| match nodes.of(x) {
                Some(node) => guess(assignment, node),
                None => problem.given(x).unwrap().into(),
            };
            let values: Vec<_> = (0..problem.dynamics().model.states).map(value).collect();
            let candidate = Candidate { values: &values, offset: Offset::NONE };
            certificate.check_subsolution(candidate, &mut |_| {})?;
            let mut representatives = vec![None; nodes.count()];
            certificate.check_supersolution(candidate, &representatives)?;
            for (x, node) in nodes.states_and_nodes() {
                representatives[node] = Some(x);
                certificate.check_supersolution(candidate, &representatives)?;
            }
        }
        Ok(())
    }

    fn solve_gains(&self, certificate: &mut GainCertificate) -> Halting {
        let states = certificate.dynamics().model.states;
        for index in 0..certificate.components().len() {
            for assignment in 0..GUESSES.len().pow(states as u32) {
                let bias: Vec<_> = (0..states).map(|x| guess(assignment, x)).collect();
                let proposal = GainAndBias { gain: guess(assignment, 0), bias: &bias };
                certificate.bound_below(index, proposal, &mut |_| {})?;
                for part in 0..1 << states {
                    certificate.bound_above(index, |x| part >> x & 1 == 1, proposal)?;
                }
            }
        }
        Ok(())
    }
}

/// Checks that the exact bounds, lower and upper for each state, are enclosed: by what the hostile
/// proposer proves, and within the tolerance by what policy iteration does.
fn check_enclosed(model: &Model, owned: &OwnedQuestion, bounds: &[[Exact; 2]]) {
    let question = owned.question();
    let options = Options { rtol: 1e-10, atol: 1e-10, ..Options::default() };
    with_runtime(|runtime| {
        let vacuous = || Answers::new(&options, model.states, vec![range_at_infinity(question)]);
        let mut hostile = vacuous();
        let mut honest = vacuous();
        match Approach::new(model, question, runtime).unwrap().unwrap() {
            Approach::Equations(equations) => {
                equations.narrow(&mut hostile, 1.0, &Hostile).unwrap();
                solve_equations(&equations, &mut honest, runtime).unwrap();
            }
            Approach::Limit(limit) => {
                for origin in [0.0, 1.0, f64::NAN, f64::INFINITY] {
                    limit.start(options.sides(), origin).narrow(&mut hostile, &Hostile).unwrap();
                }
                solve_limit(&limit, question, &mut honest, runtime).unwrap().unwrap();
            }
        }
        assert!(honest.converged());
        for (x, bounds) in bounds.iter().enumerate() {
            for (side, bound) in [Side::Lower, Side::Upper].into_iter().zip(bounds) {
                for found in [hostile.of_state(side, x), honest.of_state(side, x)] {
                    assert!(bound.lies_in(found), "{side:?} from {x}: {bound:?} in {found:?}");
                }
            }
        }
    });
}

/// [`check_enclosed`], with the least and the greatest `value` of the extreme policies.
fn check_against_policies(
    set: &TwoRows,
    question: &OwnedQuestion,
    value: impl Fn(&Precise) -> Vec<Exact>,
) {
    let stopped: Vec<bool> = (0..STATES).map(|x| question.definitions[0].is_stopped(x)).collect();
    let values: Vec<Vec<Exact>> = set.policies(&stopped).iter().map(value).collect();
    let bounds = |x: usize| {
        let from_x = values.iter().map(|values| values[x].clone());
        [from_x.clone().min().unwrap(), from_x.max().unwrap()]
    };
    check_enclosed(&set.model(), question, &(0..STATES).map(bounds).collect::<Vec<_>>());
}

/// The `rates`, and a reward for each jump into a state.
fn running(rates: &[f64], for_entering: &[f64], stopped: Option<Vec<bool>>) -> Definition {
    let pairs = (0..STATES).flat_map(|x| (0..STATES).map(move |y| (x, y, for_entering[y])));
    let listed: Vec<_> = pairs.filter(|&(_, _, reward)| reward != 0.0).collect();
    let jumps =
        (!listed.is_empty()).then(|| Arc::new(JumpRewards::new(STATES, &[], &listed).unwrap()));
    Definition { payment: Payment::Running { rates: rates.to_vec(), jumps }, stopped }
}

/// For each state a reward, which is often 0.
fn rewards(amounts: &'static [f64]) -> impl Strategy<Value = Vec<f64>> {
    vec(prop_oneof![2 => Just(0.0), 1 => select(amounts)], STATES)
}

const POSITIVE: &[f64] = &[0.1, 1.0];
const SIGNED: &[f64] = &[-1.0, -0.3, 0.1, 1.0];

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn hitting_probabilities_hold_the_best_policies(set in two_rows(), avoids in any::<bool>()) {
        let target = [false, false, false, true];
        let payment = Payment::Terminal(target.map(f64::from).to_vec());
        let definition = Definition { payment, stopped: Some(vec![false, false, avoids, true]) };
        let question = OwnedQuestion::uniform(Kind::HittingProbability, definition);
        check_against_policies(&set, &question, |policy| policy.hitting_probability(&target));
    }

    #[test]
    fn totals_of_either_sign_hold_the_best_policies(
        set in two_rows(),
        mut rates in rewards(POSITIVE),
        mut for_entering in rewards(POSITIVE),
        sign in select(&[-1.0, 1.0][..]),
    ) {
        rates.iter_mut().chain(&mut for_entering).for_each(|reward| *reward *= sign);
        rates[3] = 0.0;
        let definition = running(&rates, &for_entering, Some(vec![false, false, false, true]));
        let question = OwnedQuestion::uniform(Kind::Total, definition);
        check_against_policies(&set, &question, |policy| {
            policy.total(&policy.earnings(&rates, &for_entering))
        });
    }

    #[test]
    fn discounted_totals_hold_the_best_policies(
        set in two_rows().prop_filter("exp(-α) is irrational", |set| set.time == Time::Continuous),
        rates in rewards(SIGNED),
        for_entering in rewards(SIGNED),
        discount in select(&[1e-3, 0.3][..]),
    ) {
        let undiscounted = OwnedQuestion::uniform(Kind::Total, running(&rates, &for_entering, None));
        check_against_policies(&set, &OwnedQuestion { discount, ..undiscounted }, |policy| {
            policy.discounted_total(&policy.earnings(&rates, &for_entering), discount)
        });
    }

    #[test]
    fn long_run_averages_hold_the_best_policies(
        set in two_rows(),
        rates in rewards(SIGNED),
        for_entering in rewards(SIGNED),
    ) {
        let question = OwnedQuestion::uniform(Kind::Average, running(&rates, &for_entering, None));
        check_against_policies(&set, &question, |policy| {
            policy.average(&policy.earnings(&rates, &for_entering))
        });
    }
}

#[test]
fn a_limit_counts_a_state_that_a_process_can_enter_just_in_time() {
    // State 0 may wait, or step to 1, which leads to 2 for good. No end component holds 1, but a
    // process can be there at any instant. So from 0 the limit is that of 1, or of waiting.
    let waits = [(0, 0, 1.0), (1, 2, 1.0), (2, 2, 1.0)];
    let leaves = [(0, 1, 1.0), (1, 2, 1.0), (2, 2, 1.0)];
    let model = model_of(Time::Discrete, 3, &[&waits, &leaves]);
    let bounds = [[-1.0, 1.0], [0.5, 0.5], [0.5, 0.5]];
    let bounds = bounds.map(|bounds| bounds.map(|bound| Exact::Finite(exact(bound))));
    check_enclosed(&model, &OwnedQuestion::terminal(&[1.0, -1.0, 0.5]), &bounds);
}

#[test]
fn an_average_converges_where_slack_takes_an_end_component_below_every_gain() {
    // States 0, 1 and 2 can each stay for ever, and only 2 then earns. All can reach 2.
    let first = [(1, 0, 1.0), (3, 1, 0.375)];
    let second = [(0, 1, 0.125), (0, 2, 0.875), (3, 0, 1.0)];
    let model = model_of(Time::Continuous, STATES, &[&first, &second]);
    let definition = running(&[0.0, 0.0, -0.3, 1.0], &[0.0, 0.0, 0.1, 0.0], None);
    let bounds = [[-0.3, 0.0], [-0.3, 0.0], [-0.3, -0.3], [-0.3, 0.0]];
    let bounds = bounds.map(|bounds| bounds.map(|bound| Exact::Finite(exact(bound))));
    check_enclosed(&model, &OwnedQuestion::uniform(Kind::Average, definition), &bounds);
}

#[test]
fn a_total_of_both_signs_gets_no_equations() {
    let model = model_of(Time::Continuous, STATES, &[&[(0, 1, 1.0), (1, 0, 1.0)]]);
    let definition = running(&[1.0, 0.0, 0.0, 0.0], &[-1.0, 0.0, 0.0, 0.0], None);
    let total = OwnedQuestion::uniform(Kind::Total, definition);
    assert!(with_runtime(|runtime| {
        Approach::new(&model, total.question(), runtime).unwrap().is_err()
    }));
}

/// A set that holds its caller to the costs of Lemma "Least row".
struct Strict(Arc<dyn RowSet>);

impl RowSet for Strict {
    fn time(&self) -> Time {
        self.0.time()
    }

    fn states(&self) -> usize {
        self.0.states()
    }

    fn targets(&self, state: usize) -> &[u32] {
        self.0.targets(state)
    }

    fn minimise(&self, state: usize, costs: &[f64], row: &mut [f64]) -> Estimate {
        assert!(costs.iter().all(|&cost| cost > f64::NEG_INFINITY), "{costs:?}");
        self.0.minimise(state, costs, row)
    }
}

#[test]
fn a_listed_target_of_infinite_total_that_gets_no_mass_has_a_cost_that_sets_accept() {
    // The other two entries fill the row, so state 0 never reaches state 2, which earns for ever.
    let rows = Rows::new(3, [(0, 0, [0.5, 0.75]), (0, 1, [0.5, 0.75]), (0, 2, [0.0, 0.25])]);
    let set = Intervals::new(Time::Discrete, rows.unwrap()).unwrap();
    let chain = Chain::new(Strict(Arc::new(set))).unwrap();
    let reward = Reward::new(vec![1.0, 0.0, 1.0]);
    let found = chain.accumulated(reward, &[f64::INFINITY], &Options::default()).unwrap();
    assert!(found.converged && found.upper[0].contains(2.0));
    assert_eq!(found.upper[2].low, f64::INFINITY);
}
